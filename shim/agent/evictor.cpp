#include "shim/agent/evictor.h"

#include <algorithm>

namespace slotwarden::agent {
namespace {

constexpr std::chrono::seconds kUnmountTime{5};

const std::string& eviction_key(const slot::Record& record) {
  return record.pod.uid.empty() ? record.id : record.pod.uid;
}

// What a pod would lose, by measurement alone: its annotations are its author's to inflate.
struct Stake {
  Bytes use;
  std::chrono::duration<double> cpu_time{};
  std::chrono::duration<double> run_time{};
};

}  // namespace

Evictor::Evictor(Tenants& tenants, metrics::Counter evictions, Duration longest_grace)
    : tenants_(tenants), evictions_(evictions), longest_grace_(longest_grace) {}

void Evictor::protect(Bytes available, const Waterlines& lines) {
  if (available >= lines.evict) return;
  Census census = take_census();
  std::vector<std::string> victims;
  if (available + census.returning < lines.evict) {
    victims = choose_victims(std::move(census.candidates), lines.restore - available - census.returning);
  }
  evictions_.add(static_cast<double>(victims.size()));

  const Duration grace = grace_period(available, lines, longest_grace_);
  const slot::Cause cause{
      slot::Cause::Kind::kEvicted,
      fmt::format("The node ran short of memory: {} was available, and tasks are evicted below {}.",
                  approximate(std::max(available, Bytes{})), approximate(lines.evict))};
  for (auto& [id, tenant] : tenants_.all()) {
    if (std::find(victims.begin(), victims.end(), eviction_key(tenant.record())) != victims.end()) {
      residues_[id] = {tenant.memory_use().shared, runtime::Clock::now()};
      tenant.end(cause, grace);
    }
    tenant.hurry(grace);
  }
}

Evictor::Census Evictor::take_census() {
  const auto now = runtime::Clock::now();
  Census census;
  std::map<std::string, Stake> pods;
  for (const auto& [id, tenant] : tenants_.all()) {
    const cgroup::MemoryUse use = tenant.memory_use();
    if (use.total() == Bytes{} || tenant.stuck()) continue;
    if (tenant.ending()) {
      census.returning += use.anonymous;
      residues_[id] = {use.shared, now};
      continue;
    }
    Stake& pod = pods[eviction_key(tenant.record())];
    pod.use += use.total();
    pod.cpu_time += tenant.cpu_time();
    pod.run_time =
        std::max<std::chrono::duration<double>>(pod.run_time, slot::uptime() - tenant.record().started);
  }
  std::erase_if(residues_, [&](const auto& entry) { return now - entry.second.seen > kUnmountTime; });
  for (const auto& [id, residue] : residues_) census.returning += residue.shared;
  for (const auto& [key, pod] : pods) {
    census.candidates.push_back({key, pod.use, std::max(pod.cpu_time, pod.run_time).count()});
  }
  return census;
}

}  // namespace slotwarden::agent
