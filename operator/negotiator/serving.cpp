#include "operator/negotiator/serving.h"

#include "operator/negotiator/placing.h"
#include "operator/negotiator/quota.h"
#include "operator/negotiator/reserving.h"

namespace slotwarden::negotiator {
namespace {

std::optional<Spot> spot_for(State& state, const Claim& claim) {
  User& user = *claim.entry->job->user;
  const Shape& shape = *claim.entry->shape;
  if (!claim.preempting) return allowed_spot(state, user, shape);
  const auto affordable = [&](const Resources& size) { return within_ceilings(user, size); };
  return affordable(shape.request) ? state.pool.best_spot(shape, state.now, affordable) : std::nullopt;
}

// Starts the claim's task, or renews or drops the claim. Returns the next.
std::list<Claim>::iterator serve(State& state, Cycle& cycle, std::list<Claim>::iterator claim) {
  if (cycle.is_full()) return std::next(claim);
  Entry& entry = *claim->entry;
  User& user = *entry.job->user;
  state.keep(*claim, -1);
  const bool may_run = user.group->in_tree() && user.parent->allowed;
  const auto spot = may_run ? spot_for(state, *claim) : std::nullopt;
  const bool stands = !spot && may_run && renew_claim(state, *claim);
  state.keep(*claim, 1);
  if (spot) {
    cycle.starts.push_back({&state.start(user, *entry.shape, *spot), cycle.source_of(entry)});
    state.count_starts(entry, 1);
  }
  // With a claim in hand it goes to the back of those that wait for one.
  if (stands && !entry.job->overtaken_entry) entry.job->overtaken_since.reset();
  return stands ? std::next(claim) : state.drop_claim(claim);
}

void serve_each(State& state, Cycle& cycle) {
  // A preempting claim does not count later reservations, which would take the quota that its victims free.
  for (const Claim& claim : state.claims) {
    if (!claim.preempting) state.keep_quota(claim, -1);
  }
  for (auto claim = state.claims.begin(); claim != state.claims.end();) {
    if (!claim->preempting) state.keep_quota(*claim, 1);
    claim = claim->preempting ? serve(state, cycle, claim) : std::next(claim);
  }
  for (auto claim = state.claims.begin(); claim != state.claims.end();) {
    claim = claim->preempting ? std::next(claim) : serve(state, cycle, claim);
  }
}

}  // namespace

void serve_claims(State& state, Cycle& cycle) {
  // A claim that ends can leave room over for one that was tried before it.
  for (size_t before = SIZE_MAX; state.claims.size() < before;) {
    before = state.claims.size();
    serve_each(state, cycle);
  }
}

}  // namespace slotwarden::negotiator
