#include "operator/cluster/groups.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace slotwarden::cluster {
namespace {

// Past use follows from the stored figures and the time since, so its passing alone is no reason to write.
GroupStatus timeless(GroupStatus status) {
  status.as_of.reset();
  std::erase_if(status.submitters,
                [](const SubmitterStatus& each) { return each.running == 0 && each.idle == 0; });
  for (SubmitterStatus& submitter : status.submitters) submitter.past_use = submitter.share = 0;
  std::ranges::sort(status.submitters, {},
                    [](const SubmitterStatus& each) { return std::tie(each.ns, each.user); });
  return status;
}

// A task that came and went between two writes leaves the counts as they were.
bool has_unsaved_use(const GroupStatus& now, const GroupStatus& stored) {
  std::map<std::pair<std::string_view, std::string_view>, double> saved;
  for (const SubmitterStatus& each : stored.submitters) saved[{each.ns, each.user}] = each.past_use;
  return std::ranges::any_of(now.submitters, [&](const SubmitterStatus& each) {
    return each.running == 0 && each.past_use > saved[{each.ns, each.user}] * 1.001;
  });
}

}  // namespace

void Groups::set(QuotaGroup group) {
  const auto [known, added] = groups_.try_emplace(group.meta.name);
  changed_ = changed_ || added || known->second.spec != group.spec;
  known->second = std::move(group);
}

void Groups::remove(const std::string& name) {
  groups_.erase(name);
  changed_ = true;
}

std::optional<std::vector<QuotaGroup>> Groups::take_changed() {
  if (!std::exchange(changed_, false)) return std::nullopt;
  std::vector<QuotaGroup> all;
  all.reserve(groups_.size());
  for (const auto& [name, group] : groups_) all.push_back(group);
  return all;
}

bool Groups::needs_storing(const std::string& name, const GroupStatus& status) const {
  const GroupStatus& stored = groups_.at(name).status;
  return !stored.as_of || timeless(status) != timeless(stored) || has_unsaved_use(status, stored);
}

}  // namespace slotwarden::cluster
