#include "tests/support/reference/reference.h"

#include <algorithm>
#include <tuple>

namespace slotwarden::reference {
namespace {

using negotiator::Demand;
using negotiator::NodeState;
using negotiator::Offer;
using negotiator::Placement;

class Matchmaker {
 public:
  explicit Matchmaker(World world) : world_(std::move(world)), quotas_(world_) {}

  std::vector<Placement> negotiate() {
    std::vector<Placement> placements;
    for (const bool borrowing : {false, true}) {
      while (auto placement = place_one(borrowing)) placements.push_back(std::move(*placement));
    }
    return placements;
  }

 private:
  using Turn = QuotaTree::Turn;

  static bool may_use(const Demand& job, const Offer& offer) {
    return offer.state == NodeState::kOpen && offer.free_pods > 0 &&
           job.constraints.selects(offer.name, offer.labels) &&
           job.constraints.untolerated(offer.taints) == nullptr &&
           std::ranges::count(job.avoid, offer.name) == 0;
  }

  static std::pair<int, bool> dearness(const Offer& offer) {
    int devices = 0;
    for (const auto& [name, count] : offer.allocatable.extended)
      devices += name.find('/') != std::string::npos ? 1 : 0;
    return {devices, std::ranges::count(offer.taints, "PreferNoSchedule", &Taint::effect) > 0};
  }

  std::optional<Placement> best_fit(const Demand& job, const Resources& request, bool borrowing) {
    std::optional<std::tuple<std::pair<int, bool>, MilliCpu, Bytes, std::string_view>> least;
    std::optional<Placement> best;
    for (const Offer& offer : world_.offers) {
      const Bytes memory = std::min(offer.unrequested.memory, offer.headroom);
      if (!request.fits_in(offer.unrequested) || request.memory > memory || !may_use(job, offer)) continue;
      const auto consider = [&](const Resources& room, const Resources& granted, const std::string& slot) {
        const std::tuple fit(dearness(offer), room.cpus, room.memory, std::string_view(offer.name));
        if (least && fit >= *least) return;
        least = fit;
        best = {.node = offer.name, .granted = granted, .fixed_slot = slot};
      };
      if (offer.slots.empty()) consider({offer.unrequested.cpus, memory}, request, "");
      for (const auto& slot : offer.slots) {
        Resources size{slot.cpus, slot.memory, request.extended};
        if (slot.taken || !request.fits_in(size) || slot.memory > memory ||
            !quotas_.quota_allows(job.submitter, size, borrowing)) {
          continue;
        }
        size.cpus = std::min(size.cpus, offer.unrequested.cpus);
        consider(size, size, slot.name);
      }
    }
    return best;
  }

  std::vector<Demand*> jobs_in_turn() {
    std::map<Submitter, Turn> turns;
    std::vector<std::pair<const Turn*, Demand*>> jobs;
    for (Demand& job : world_.demands) {
      const Submitter& who = job.submitter;
      if (job.may_start == 0 || !quotas_.may_submit(who)) continue;
      if (!turns.contains(who)) turns[who] = quotas_.turn_of(who);
      jobs.emplace_back(&turns[who], &job);
    }
    std::ranges::sort(jobs, [](const auto& a, const auto& b) {
      if (a.first != b.first) return *a.first < *b.first;
      return std::tie(b.second->priority, a.second->created, a.second->name) <
             std::tie(a.second->priority, b.second->created, b.second->name);
    });
    std::vector<Demand*> order;
    order.reserve(jobs.size());
    for (const auto& [turn, job] : jobs) order.push_back(job);
    return order;
  }

  std::optional<Placement> place_one(bool borrowing) {
    for (Demand* job : jobs_in_turn()) {
      for (size_t index = 0; index < job->batches.size(); ++index) {
        auto& batch = job->batches[index];
        if (batch.count == 0 || !quotas_.quota_allows(job->submitter, batch.request, borrowing)) continue;
        auto placement = best_fit(*job, batch.request, borrowing);
        if (!placement) continue;
        placement->job = job->key();
        placement->batch = index;
        --batch.count;
        if (job->may_start) --*job->may_start;
        quotas_.book(job->submitter, placement->granted);
        occupy(*placement);
        return placement;
      }
    }
    return std::nullopt;
  }

  void occupy(const Placement& placement) {
    Offer& offer = *std::ranges::find(world_.offers, placement.node, &Offer::name);
    offer.unrequested -= placement.granted;
    offer.headroom -= placement.granted.memory;
    --offer.free_pods;
    for (auto& slot : offer.slots) slot.taken = slot.taken || slot.name == placement.fixed_slot;
  }

  World world_;
  QuotaTree quotas_;
};

}  // namespace

std::vector<Placement> negotiate(World world) {
  return Matchmaker(std::move(world)).negotiate();
}

bool could_start(const World& world, const RunningTask& task, MilliCpu asked) {
  const Offer& offer = *std::ranges::find(world.offers, task.node, &Offer::name);
  const Resources needed{asked, task.granted.memory, task.granted.extended};
  for (const auto& slot : offer.slots) {
    if (slot.name == task.fixed_slot && slot.taken) return false;
  }
  return offer.free_pods > 0 && needed.fits_in(offer.unrequested) && needed.memory <= offer.headroom &&
         QuotaTree(world).quota_allows(task.submitter, task.granted, true);
}

}  // namespace slotwarden::reference
