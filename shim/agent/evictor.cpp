#include "shim/agent/evictor.h"

#include <algorithm>

namespace slotwarden::agent {
namespace {

constexpr std::chrono::seconds kUnmountTime{5};

const std::string& eviction_key(const slot::SlotRecord& record) {
  return record.pod.uid.empty() ? record.id : record.pod.uid;
}

// What a pod would lose, by measurement alone: its annotations are its author's to inflate.
struct PodUse {
  Bytes use;
  std::chrono::duration<double> cpu_time{};
  std::chrono::duration<double> run_time{};
};

}  // namespace

Evictor::Evictor(LiveContainers& containers, metrics::Counter evictions, Duration longest_grace)
    : containers_(containers), evictions_(evictions), longest_grace_(longest_grace) {}

void Evictor::protect(Bytes available, const EvictionThresholds& thresholds) {
  if (available >= thresholds.evict) return;
  MemoryInUse in_use = measure_containers();
  std::vector<std::string> victims;
  if (available + in_use.returning < thresholds.evict) {
    victims = choose_victims(std::move(in_use.candidates), thresholds.restore - available - in_use.returning);
  }
  evictions_.add(static_cast<double>(victims.size()));

  const Duration grace = grace_period(available, thresholds, longest_grace_);
  const slot::Cause cause{
      slot::Cause::Kind::kEvicted,
      fmt::format("The node ran short of memory: {} was available, and tasks are evicted below {}.",
                  approximate(std::max(available, Bytes{})), approximate(thresholds.evict))};
  for (auto& [id, container] : containers_.all()) {
    if (std::find(victims.begin(), victims.end(), eviction_key(container.slot_record())) != victims.end()) {
      unfreed_shm_[id] = {container.memory_use().shared, runtime::Clock::now()};
      container.end(cause, grace);
    }
    container.hurry(grace);
  }
}

Evictor::MemoryInUse Evictor::measure_containers() {
  const auto now = runtime::Clock::now();
  MemoryInUse in_use;
  std::map<std::string, PodUse> pods;
  for (const auto& [id, container] : containers_.all()) {
    const cgroup::MemoryUse use = container.memory_use();
    if (use.total() == Bytes{} || container.stuck()) continue;
    if (container.ending()) {
      in_use.returning += use.anonymous;
      unfreed_shm_[id] = {use.shared, now};
      continue;
    }
    PodUse& pod = pods[eviction_key(container.slot_record())];
    pod.use += use.total();
    pod.cpu_time += container.cpu_time();
    pod.run_time = std::max<std::chrono::duration<double>>(pod.run_time,
                                                           slot::uptime() - container.slot_record().started);
  }
  std::erase_if(unfreed_shm_, [&](const auto& entry) { return now - entry.second.seen > kUnmountTime; });
  for (const auto& [id, unfreed] : unfreed_shm_) in_use.returning += unfreed.shared;
  for (const auto& [key, pod] : pods) {
    in_use.candidates.push_back({key, pod.use, std::max(pod.cpu_time, pod.run_time).count()});
  }
  return in_use;
}

}  // namespace slotwarden::agent
