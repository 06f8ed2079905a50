#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/api/node_report.h"
#include "shim/agent/folder_watch.h"
#include "shim/agent/tenant.h"
#include "shim/slot/node_memory.h"

namespace slotwarden::agent {

// Every container under the hook on this node, kept in step with the store. It needs no API server.
class Tenants {
 public:
  using ById = std::map<std::string, Tenant>;

  // Adopts the containers that are already there.
  explicit Tenants(Premises premises);

  ById& all() { return tenants_; }

  // The slots as the report lists them, in a stable order. Counting their processes is the dear part.
  enum class Detail { kMemory, kProcesses };
  std::vector<LiveSlot> describe(const std::vector<slot::ClaimUse>& claims, Detail detail) const;

 private:
  void refresh(const std::string& id);
  void refresh_all();
  void make_round();

  Premises premises_;
  ById tenants_;
  std::set<std::string> refused_;  // Records whose failure has been logged.
  FolderWatch records_;
  FolderWatch evidence_;
  FolderWatch claims_;
  runtime::Timer round_;
};

}  // namespace slotwarden::agent
