#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/api/quota_group.h"

namespace slotwarden::cluster {

// The QuotaGroups as the watch shows them.
class Groups {
 public:
  void set(QuotaGroup group);
  void remove(const std::string& name);

  // All of them, if one has come, gone or changed its spec since the last call.
  std::optional<std::vector<QuotaGroup>> take_changed();

  bool contains(const std::string& name) const { return groups_.contains(name); }
  // Whether the group's stored status says less than this one. The group must exist.
  bool needs_storing(const std::string& name, const GroupStatus& status) const;

 private:
  std::map<std::string, QuotaGroup> groups_;
  bool changed_ = true;
};

}  // namespace slotwarden::cluster
