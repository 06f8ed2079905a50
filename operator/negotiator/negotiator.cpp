#include "operator/negotiator/negotiator.h"

#include "operator/negotiator/explaining.h"
#include "operator/negotiator/placing.h"
#include "operator/negotiator/reclaiming.h"
#include "operator/negotiator/reserving.h"
#include "operator/negotiator/serving.h"
#include "operator/negotiator/standings.h"
#include "operator/negotiator/state.h"
#include "operator/negotiator/victims.h"

namespace slotwarden::negotiator {

static void advance_to(State& state, Time now) {
  state.now = std::max(state.now, now);
  state.settle();
  state.accounts.advance(state.now);
}

static std::vector<Placement> placements_of(const std::deque<Start>& starts) {
  std::vector<Placement> placements;
  placements.reserve(starts.size());
  for (const auto& [task, source] : starts) {
    placements.push_back(
        {task->id, source->job, source->batch, task->host->offer.name, task->granted, task->fixed_slot});
  }
  return placements;
}

Negotiator::Negotiator(const Options& options) : state_(std::make_unique<State>(options)) {}
Negotiator::Negotiator(Negotiator&&) noexcept = default;
Negotiator& Negotiator::operator=(Negotiator&&) noexcept = default;
Negotiator::~Negotiator() = default;

void Negotiator::set_node(Offer offer) {
  if (state_->pool.set(std::move(offer))) state_->stirred = true;
}

void Negotiator::remove_node(const std::string& name) {
  if (state_->pool.remove(name)) state_->stirred = true;
}

void Negotiator::set_groups(const std::vector<QuotaGroup>& groups) {
  // Claims are summed up the tree, which may be about to change.
  for (const Claim& claim : state_->claims) state_->keep(claim, -1);
  state_->accounts.set_groups(groups);
  for (const Claim& claim : state_->claims) state_->keep(claim, 1);
  state_->divided.reset();
  state_->stirred = true;
}

void Negotiator::set_demand(const Demand& demand) {
  state_->set_demand(demand);
}

void Negotiator::remove_demand(const std::string& job) {
  state_->remove_demand(job);
}

TaskId Negotiator::add_running(const RunningTask& task) {
  Task& added = state_->add_task({.user = &state_->accounts.user(task.submitter),
                                  .host = &state_->pool.host(task.node),
                                  .granted = task.granted,
                                  .fixed_slot = task.fixed_slot,
                                  .started = task.started,
                                  .runtime = task.max_runtime.value_or(kForever)});
  state_->set_stopping(added, task.stopping);
  state_->stirred = true;
  return added.id;
}

void Negotiator::remove_running(TaskId id) {
  state_->remove_task(id);
}

Decisions Negotiator::cycle(Time now, size_t most_placements) {
  State& state = *state_;
  if (!state.stirred && (!state.run_again || now < *state.run_again)) return {.run_again = state.run_again};
  advance_to(state, now);

  Cycle cycle{.most_placements = most_placements};
  reserve_for_overtaken(state);
  do {
    serve_claims(state, cycle);
    update_gaps(state);
    state.pool.wake(state.now);
    state.stirred = false;
    place_waiting_tasks(state, cycle);
    drop_needless_claims(state);
    if (!cycle.is_full() && !state.stirred) reclaim_borrowed(state, cycle);
  } while (state.stirred && !cycle.is_full());  // A claim was dropped, and what it kept is free.
  spare_needless_victims(state, cycle.decisions.preemptions);
  update_gaps(state);
  ask_to_review_claims(state, cycle);
  state.accounts.start_billing();

  state.stirred = cycle.is_full();
  if (cycle.is_full()) cycle.run_again_by(now);
  state.run_again = cycle.decisions.run_again;
  cycle.decisions.placements = placements_of(cycle.starts);
  return std::move(cycle.decisions);
}

std::optional<Waiting> Negotiator::explain(const std::string& job) {
  Job* found = state_->jobs.find(job);
  if (found == nullptr) return std::nullopt;
  state_->settle();
  return negotiator::explain(*state_, *found);
}

std::vector<std::string> Negotiator::jobs_to_explain(size_t most) {
  state_->settle();
  return negotiator::jobs_to_explain(*state_, most);
}

std::optional<Standing> Negotiator::standing(const std::string& job) {
  Job* found = state_->jobs.find(job);
  if (found == nullptr) return std::nullopt;
  state_->settle();
  return negotiator::standing(*found);
}

std::map<std::string, GroupStatus> Negotiator::group_statuses(Time now) {
  advance_to(*state_, now);
  return negotiator::group_statuses(*state_);
}

std::vector<Reservation> Negotiator::reservations() const {
  std::vector<Reservation> reservations;
  for (const Claim& claim : state_->claims) {
    reservations.push_back({claim.entry->job->key, claim.host != nullptr ? claim.host->offer.name : "",
                            claim.size, claim.slot, claim.preempting});
  }
  return reservations;
}

}  // namespace slotwarden::negotiator
