#include "operator/negotiator/placing.h"

#include <utility>

#include "operator/negotiator/lookahead.h"
#include "operator/negotiator/quota.h"
#include "operator/negotiator/turns.h"

namespace slotwarden::negotiator {
namespace {

// How many of the placements after a task's turn are searched for one that took what it needed.
constexpr size_t kMostRivals = 64;

bool is_at_cap(const Account& account) {
  return account.capped && account.shares.front().named && has_no_quota_left(account);
}

bool is_ruled_out_by_cap(const User& user, const Shape& shape) {
  for (const Account* above = &user.group->all; above != nullptr; above = above->parent) {
    for (const Refusal& refusal : above->refused) {
      if (refusal.runtime <= shape.runtime && refusal.request.fits_in(shape.request)) return true;
    }
  }
  return false;
}

class Placer {
 public:
  Placer(State& state, Cycle& cycle) : state_(state), cycle_(cycle) {}

  void run_round(bool borrowing) {
    borrowing_ = borrowing;
    if (borrowing) first_borrowed_ = cycle_.starts.size();
    Turns turns(state_.accounts.root(), ++state_.round, borrowing ? is_at_cap : has_no_quota_left);
    Lookahead lookahead;
    while (state_.pool.has_hope() && !cycle_.is_full()) {
      User* user = turns.next();
      if (user == nullptr) break;
      if (start_next_task(*user)) {
        turns.served(*user);
        lookahead.served(*user);
      } else {
        Turns::drop(*user);
      }
    }
    for (User* user : served_) end_streak(*user);
    served_.clear();
  }

  void note_overtaken() {
    for (const Passed& passed : passed_) {
      Job& job = *passed.entry->job;
      if (job.overtaken_entry || job.starts != passed.starts || !was_overtaken(passed)) continue;
      job.overtaken_since = job.overtaken_since.value_or(state_.now);
      job.overtaken_entry = passed.entry->batch();
      state_.overtaken.push_back(&job);
    }
  }

 private:
  // A task that could not start when its turn came.
  struct Passed {
    Entry* entry;
    uint64_t starts;     // Its job's, at that moment.
    size_t first_rival;  // In Cycle::starts.
  };

  // Room only shrinks during a round, so a queue that has been passed over is not looked at again.
  bool start_next_task(User& user) {
    if (Shape* shape = user.streak.shape) {
      if (const auto spot = try_shape(user, *shape)) {
        extend_streak(user, *spot);
        return true;
      }
      end_streak(user);
      pass_over_head(user);
    }
    for (; user.cursor < user.line.heads().size(); pass_over_head(user)) {
      const Line::Head& head = user.line.heads()[user.cursor];
      if (const auto spot = try_shape(user, *head.shape)) {
        begin_streak(user, *head.place.entry);
        extend_streak(user, *spot);
        return true;
      }
    }
    return false;
  }

  void pass_over_head(User& user) {
    if (!user.passed_over) note_passed(user, user.line.heads()[user.cursor]);
    ++user.cursor;
  }

  void begin_streak(User& user, const Entry& entry) {
    const int32_t allowed = std::min(entry.count, entry.job->may_start.value_or(INT32_MAX));
    user.streak = {entry.shape, cycle_.source_of(entry), allowed};
    if (allowed > 1) served_.push_back(&user);
  }

  void extend_streak(User& user, const Spot& spot) {
    Streak& streak = user.streak;
    cycle_.starts.push_back({&state_.start(user, *streak.shape, spot), streak.source});
    if (++streak.started == streak.allowed) end_streak(user);
  }

  void end_streak(User& user) {
    const Streak streak = std::exchange(user.streak, {});
    if (streak.shape != nullptr)
      state_.count_starts(*user.line.heads()[user.cursor].place.entry, streak.started);
  }

  std::optional<Spot> try_shape(User& user, Shape& shape) {
    if (shape.blocked) return std::nullopt;
    if (!(borrowing_ ? may_borrow(user, shape) : is_entitled(user, shape.request))) return std::nullopt;
    bool slot_too_dear = false;
    auto spot = state_.pool.best_spot(shape, state_.now, [&](const Resources& size) {
      const bool affordable = borrowing_ ? refusing_cap(user, size, shape.runtime, state_.now) == nullptr
                                         : is_entitled(user, size);
      slot_too_dear = slot_too_dear || !affordable;
      return affordable;
    });
    if (spot) return spot;
    if (!slot_too_dear) state_.pool.rule_out(shape);
    if (!slot_too_dear || borrowing_) ++cycle_.decisions.rejections;
    return std::nullopt;
  }

  bool may_borrow(User& user, const Shape& shape) {
    if (is_ruled_out_by_cap(user, shape)) return false;
    Account* cap = refusing_cap(user, shape.request, shape.runtime, state_.now);
    if (cap == nullptr) return true;
    ++cycle_.decisions.rejections;
    // A shorter task might have fitted the gap before a claim.
    const Duration runtime = cap->kept.claims > 0 ? shape.runtime : Duration{};
    std::erase_if(cap->refused, [&](const Refusal& larger) {
      return runtime <= larger.runtime && shape.request.fits_in(larger.request);
    });
    cap->refused.push_back({shape.request, runtime});
    return false;
  }

  // A task that could never start is not due, and must not hide the one behind it.
  void note_passed(User& user, const Line::Head& head) {
    if (!would_fit_a_drained_node(state_, *head.shape) || !caps_could_admit(user, head.shape->request, false))
      return;
    Entry* entry = head.place.entry->queue->first_unclaimed();
    if (entry == nullptr) return;
    user.passed_over = true;
    passed_.push_back({entry, entry->job->starts, cycle_.starts.size()});
  }

  // Whether a later task took quota or room that this one needed, with no better right to it.
  bool was_overtaken(const Passed& passed) const {
    const size_t end = std::min(cycle_.starts.size(), passed.first_rival + kMostRivals);
    if (passed.first_rival == end) return false;
    User& user = *passed.entry->job->user;
    const Shape& shape = *passed.entry->shape;
    const Account* cap = refusing_cap(user, shape.request, shape.runtime, state_.now);
    const bool entitled = is_entitled(user, shape.request);
    for (size_t each = passed.first_rival; each < end; ++each) {
      const Task& rival = *cycle_.starts[each].task;
      if (!entitled && each < first_borrowed_ && rival.user->group != user.group) continue;
      if (cap != nullptr ? cap->contains(*rival.user) : could_serve(*rival.host, shape)) return true;
    }
    return false;
  }

  State& state_;
  Cycle& cycle_;
  bool borrowing_ = false;
  std::vector<Passed> passed_;
  std::vector<User*> served_;  // Those who may have a streak. Some are listed more than once.
  size_t first_borrowed_ = 0;  // In Cycle::starts.
};

}  // namespace

bool has_no_quota_left(const Account& account) {
  return !account.shares.empty() &&
         static_cast<double>(account.use.cpus.value) >= account.shares.front().quota;
}

bool would_fit_a_drained_node(State& state, Shape& shape) {
  if (!shape.drains_known_until || *shape.drains_known_until < state.now) {
    shape.drains_known_until = state.now + std::chrono::minutes(1);
    shape.drains = std::ranges::any_of(state.pool.hosts(), [&](const auto& named) {
      const Host& host = named.second;
      return could_serve(host, shape) && host.would_hold(shape.request, host.when_drained());
    });
  }
  return shape.drains;
}

std::optional<Spot> allowed_spot(State& state, User& user, const Shape& shape) {
  const auto affordable = [&](const Resources& size) {
    return refusing_cap(user, size, shape.runtime, state.now) == nullptr;
  };
  return affordable(shape.request) ? state.pool.best_spot(shape, state.now, affordable) : std::nullopt;
}

void place_waiting_tasks(State& state, Cycle& cycle) {
  Placer placer(state, cycle);
  placer.run_round(false);
  placer.run_round(true);
  placer.note_overtaken();
}

}  // namespace slotwarden::negotiator
