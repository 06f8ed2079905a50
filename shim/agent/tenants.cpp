#include "shim/agent/tenants.h"

#include <algorithm>
#include <tuple>

#include "shim/agent/vitals.h"

namespace slotwarden::agent {
namespace {

// Drift is to be repaired within 5 s on a busy node, also that of a pod or of a container without its keeper.
constexpr std::chrono::milliseconds kRoundInterval{4000};
constexpr std::chrono::milliseconds kRoundIntervalWithoutInotify{1500};
// The bounds of the NodeReport's schema.
constexpr size_t kMostSlotsListed = 1024;
constexpr size_t kMostDriftListed = 16;

void add_tenant(LiveSlot& slot, const Tenant& tenant, Tenants::Detail detail) {
  slot.ending |= tenant.ending();
  for (const cgroup::Drift& drift : tenant.drift()) {
    if (slot.drift.size() == kMostDriftListed) break;
    slot.drift.push_back({drift.file, drift.expected, drift.found, drift.repaired});
  }
  if (detail != Tenants::Detail::kProcesses) return;
  const std::vector<pid_t> processes = tenant.processes();
  slot.processes += static_cast<int32_t>(processes.size());
  slot.busy += count_busy_threads(processes);
}

}  // namespace

Tenants::Tenants(Premises premises)
    : premises_(std::move(premises)),
      records_(premises_.loop, premises_.store.slots_directory(),
               [this](const std::set<std::string>& ids) {
                 for (const std::string& id : ids) refresh(id);
               }),
      evidence_(premises_.loop, premises_.store.evidence_directory(),
                [this](const std::set<std::string>& ids) {
                  for (const std::string& id : ids) {
                    const auto found = tenants_.find(id);
                    if (found == tenants_.end()) continue;
                    attempt("cannot read a slot's evidence", [&] { found->second.read_evidence(); });
                  }
                }),
      claims_(premises_.loop, premises_.store.claims_directory(),
              [this](const std::set<std::string>&) { premises_.changed(); }) {
  make_round();
}

void Tenants::refresh(const std::string& id) {
  try {
    std::optional<slot::Record> record = premises_.store.find(id);
    const auto known = tenants_.find(id);
    if (known != tenants_.end() && known->second.record() == record) return;
    if (known != tenants_.end()) tenants_.erase(known);
    if (record) tenants_.try_emplace(id, premises_, std::move(*record));
    refused_.erase(id);
    premises_.changed();
  } catch (const std::exception& error) {
    if (refused_.insert(id).second) {
      runtime::log_warning("cannot watch a slot", {{"id", id}, {"error", error.what()}});
    }
  }
}

// Catches up with what inotify did not tell: what came before this agent, and what a full queue dropped.
void Tenants::refresh_all() {
  std::set<std::string> differing;
  for (std::string& id : premises_.store.ids()) differing.insert(std::move(id));
  for (const auto& [id, tenant] : tenants_) {
    if (differing.erase(id) == 0) differing.insert(id);
  }
  for (const std::string& id : differing) refresh(id);
}

void Tenants::make_round() {
  const bool polling = !records_.works() || !evidence_.works() || !claims_.works();
  if (polling) premises_.changed();
  round_ =
      premises_.loop.after(polling ? kRoundIntervalWithoutInotify : kRoundInterval, [this] { make_round(); });
  attempt("cannot list the slots", [&] { refresh_all(); });
  for (auto& entry : tenants_) {
    Tenant& tenant = entry.second;
    attempt("cannot inspect a slot", [&] {
      tenant.inspect();
      if (polling) tenant.read_evidence();
      if (!tenant.abandoned()) return;
      // The container may have been restarted under the same claim, which then goes with the pod's cgroup.
      slot::Record record = tenant.record();
      record.ends_claim = false;
      premises_.store.remove(record);
      premises_.counters.stale_records.add();
      runtime::log_info("removed the record of a container that is long gone", {{"id", record.id}});
    });
  }
}

std::vector<LiveSlot> Tenants::describe(const std::vector<slot::ClaimUse>& claims, Detail detail) const {
  std::map<std::string_view, LiveSlot> by_claim;
  for (const auto& [claim, use] : claims) {
    by_claim[claim.key] = {.ns = claim.pod.ns,
                           .pod = claim.pod.name.empty() ? claim.key : claim.pod.name,
                           .slot = claim.fixed_slot,
                           .limit = claim.limit,
                           .use = use,
                           .cpus = claim.cpus.value_or(MilliCpu{}),
                           .started = claim.started_at};
  }
  for (const auto& [id, tenant] : tenants_) {
    const auto found = by_claim.find(tenant.record().claim);
    if (found != by_claim.end()) add_tenant(found->second, tenant, detail);
  }
  std::vector<LiveSlot> slots;
  slots.reserve(by_claim.size());
  for (auto& [key, slot] : by_claim) slots.push_back(std::move(slot));
  std::stable_sort(slots.begin(), slots.end(), [](const LiveSlot& a, const LiveSlot& b) {
    return std::tie(a.ns, a.pod) < std::tie(b.ns, b.pod);
  });
  slots.resize(std::min(slots.size(), kMostSlotsListed));
  return slots;
}

}  // namespace slotwarden::agent
