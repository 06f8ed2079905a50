#include "tests/bench/negotiate/condor_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "common/base/error.h"

namespace slotwarden::negotiator {
namespace {

int64_t cores(const Resources& size) {
  return size.cpus.value / kCore.value;
}
int64_t mebibytes(const Resources& size) {
  return size.memory.value / kMiB.value;
}

// HTCondor names a group by its path, as in "group_0.group_3".
using GroupPaths = std::map<std::string, std::string>;

GroupPaths paths_of(const std::vector<QuotaGroup>& groups) {
  GroupPaths paths;
  for (const QuotaGroup& group : groups) {
    std::string name = group.meta.name;
    std::ranges::replace(name, '-', '_');  // It becomes part of a setting's name.
    paths[group.meta.name] = group.spec.parent.empty() ? name : paths.at(group.spec.parent) + "." + name;
  }
  return paths;
}

std::string format_groups(const std::vector<QuotaGroup>& groups, const GroupPaths& paths) {
  std::string text;
  for (const QuotaGroup& group : groups) {
    const std::string& path = paths.at(group.meta.name);
    const auto [is_percentage, thousandths] = group.spec.quota.at("cpus");
    const double amount = static_cast<double>(thousandths) / 1000;
    text += fmt::format("GROUP_NAMES = $(GROUP_NAMES) {}\n", path);
    if (is_percentage) {
      text += fmt::format("GROUP_QUOTA_DYNAMIC_{} = {}\n", path, amount / 100);
    } else {
      text += fmt::format("GROUP_QUOTA_{} = {}\n", path, amount);
    }
    text += fmt::format("GROUP_ACCEPT_SURPLUS_{} = {}\n", path, group.spec.accept_surplus);
  }
  return text;
}

// Only what matching needs: a startd's own ad is many times longer, and is sent with every match.
//
// The Consumption attributes let one cycle match many jobs to a slot. A match normally takes a claim id from
// the slot's private ad, which condor_advertise cannot send; WantClaiming lifts that need. The schedd drops
// such a match, so nothing starts and nothing contacts the address.
std::string format_slots(const std::vector<Offer>& offers) {
  std::string text;
  for (const Offer& offer : offers) {
    text += fmt::format(R"(MyType = "Machine"
Name = "slot1@{0}"
Machine = "{0}"
MyAddress = "<127.0.0.1:9>"
StartdIpAddr = "<127.0.0.1:9>"
State = "Unclaimed"
Activity = "Idle"
PartitionableSlot = true
WantClaiming = false
Requirements = true
Rank = 0
Cpus = {1}
Memory = {2}
SlotWeight = Cpus
MachineResources = "Cpus Memory"
ConsumptionCpus = TARGET.RequestCpus
ConsumptionMemory = TARGET.RequestMemory

)",
                        offer.name, cores(offer.allocatable), mebibytes(offer.allocatable));
  }
  return text;
}

std::string format_tasks(std::vector<Demand> demands, const GroupPaths& paths) {
  std::string text;
  std::ranges::stable_sort(demands, {}, &Demand::created);
  for (const Demand& job : demands) {
    const Batch& batch = job.batches.front();
    for (int task = 0; task < batch.count; ++task) {
      text += fmt::format("{} {} {} {} {}\n", paths.at(job.submitter.group), job.submitter.user, job.priority,
                          cores(batch.request), mebibytes(batch.request));
    }
  }
  return text;
}

}  // namespace

void write_condor_files(const Workload& workload, const std::filesystem::path& folder) {
  const auto save = [&](const char* name, const std::string& text) {
    std::ofstream file(folder / name);
    if (!(file << text << std::flush)) throw Error("cannot write {}", (folder / name).string());
  };
  const GroupPaths paths = paths_of(workload.groups);
  save("groups.conf", format_groups(workload.groups, paths));
  save("slots.ads", format_slots(workload.offers));
  save("tasks.txt", format_tasks(workload.demands, paths));
}

}  // namespace slotwarden::negotiator
