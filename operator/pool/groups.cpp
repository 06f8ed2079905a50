#include "operator/pool/groups.h"

#include "common/api/fields.h"

namespace slotwarden::pool {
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

void describe_resources(metrics::Registry& scrape, const std::string& name, const char* help,
                        const std::string& group, const Resources& amounts) {
  const auto set = [&](const std::string& resource, double value) {
    scrape.gauge(name, help, {{"group", group}, {"resource", resource}}).set(value);
  };
  set("cpus", static_cast<double>(amounts.cpus.value) / 1000);
  set("memory", static_cast<double>(amounts.memory.value));
  for (const auto& [resource, amount] : amounts.extended) set(resource, static_cast<double>(amount));
}

}  // namespace

Groups::Groups(runtime::Loop& loop, Outbox& outbox, negotiator::Negotiator& negotiator)
    : outbox_(outbox),
      negotiator_(negotiator),
      statuses_(loop, std::chrono::seconds(5), [this] { write_statuses(); }) {}

void Groups::set(QuotaGroup group) {
  const auto [known, added] = groups_.try_emplace(group.meta.name);
  changed_ = changed_ || added || known->second.spec != group.spec;
  known->second = std::move(group);
}

void Groups::remove(const std::string& name) {
  groups_.erase(name);
  changed_ = true;
}

void Groups::publish() {
  if (!std::exchange(changed_, false)) return;
  std::vector<QuotaGroup> all;
  all.reserve(groups_.size());
  for (const auto& [name, group] : groups_) all.push_back(group);
  negotiator_.set_groups(all);
}

void Groups::write_statuses() {
  for (const auto& [name, status] : negotiator_.group_statuses(wall_clock())) {
    const auto group = groups_.find(name);
    if (group != groups_.end()) {
      const GroupStatus& stored = group->second.status;
      if (stored.as_of && timeless(status) == timeless(stored) && !has_unsaved_use(status, stored)) continue;
      outbox_.put("status of group " + name, replace_status(kube::kQuotaGroups, name, status));
    } else if (name == names::kDefaultGroup && !status.submitters.empty()) {
      const std::string object =
          fmt::format(R"({{"apiVersion":"{}","kind":"QuotaGroup","metadata":{{"name":"{}"}}}})",
                      names::kApiVersion, name);
      outbox_.put("the default group", kube::create({kube::kQuotaGroups}, object));
    }
  }
}

void Groups::describe(metrics::Registry& scrape) const {
  for (const auto& [name, status] : negotiator_.group_statuses(wall_clock())) {
    describe_resources(scrape, "slotwarden_group_quota", "A group's quota in effect.", name, status.quota);
    describe_resources(scrape, "slotwarden_group_use", "What a group's running tasks hold.", name,
                       status.use);
    describe_resources(scrape, "slotwarden_group_demand", "What a group's idle tasks ask for.", name,
                       status.demand);
  }
}

}  // namespace slotwarden::pool
