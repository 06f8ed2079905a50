#include <set>
#include <span>

#include "operator/negotiator/cycle.h"
#include "operator/negotiator/fair_share.h"
#include "operator/negotiator/quota.h"

namespace slotwarden::negotiator {
namespace {

// How many of the placements after a task's turn are searched for one that took what it needed.
constexpr size_t kMostRivals = 64;

// A task that could not start when its turn came.
struct PassedTask {
  QueuedJob* job;
  size_t batch;
  int32_t may_start;   // Its job's, at that moment. It tells whether the job has started a task since.
  size_t first_rival;  // In the cycle's placements.
};

// One round, either of the tasks that their quotas cover or of those that borrow. Room and quota only shrink
// during a round, so a batch that has been passed is not looked at again.
class PlacementRound {
 public:
  PlacementRound(State& state, Cycle& cycle, bool borrowing, std::vector<PassedTask>& passed)
      : state_(state), cycle_(cycle), borrowing_(borrowing), passed_(passed) {}

  void run() {
    const FairShareRound::Serve serve = std::bind_front(&PlacementRound::start_next_task, this);
    const FairShareRound::IsDone is_done = [&](const Account& account) {
      return is_out_of_cpu(account) || is_everything_blocked();
    };
    unblocked_ = state_.pool.any_worth_trying();
    FairShareRound round(state_.accountant.root());
    while (!cycle_.is_full() && round.serve_next(serve, is_done)) {
    }
  }

 private:
  // Every task needs CPU, so nothing beneath such an account can start in this round.
  bool is_out_of_cpu(const Account& account) const {
    if (account.quotas.empty()) return false;
    const EffectiveQuota& cpus = account.quotas.front();
    return static_cast<double>(account.use.cpus.value) >= cpus.amount &&
           (!borrowing_ || (account.is_cap() && cpus.named));
  }

  // This spares a full pool the walk through every queue.
  bool is_everything_blocked() {
    if (unblocked_ != nullptr && !unblocked_->is_worth_trying()) unblocked_ = state_.pool.any_worth_trying();
    return unblocked_ == nullptr;
  }

  bool start_next_task(SubmitterAccount& submitter, size_t& position) {
    const std::vector<QueuedBatch>& heads = submitter.queue.heads();
    const size_t first = position;
    std::optional<Match> match;
    for (; position < heads.size(); ++position) {
      const Autocluster& task = *heads[position].autocluster;
      if (!task.blocked) match = find_match(*submitter.group, task);
      if (match) break;
    }
    note_first_passed(submitter, std::span(heads).subspan(first, position - first));
    if (!match) return false;
    const QueuedBatch batch = heads[position];
    cycle_.placements.push_back(state_.start(*batch.job, batch.index, *match));
    // At its maxRunning a job leaves the queue, perhaps with earlier batches that were passed.
    if (batch.job->may_start == 0) position -= std::min(position, batch.index);
    return true;
  }

  std::optional<Match> find_match(const Group& group, const Autocluster& task) {
    if (borrowing_ && !may_borrow(group, task)) return std::nullopt;
    bool over_quota = false;
    auto match = state_.pool.best_match(task, state_.now, [&](const Resources& size) {
      const bool affordable = borrowing_ ? refusing_cap(group, size, task.runtime, state_.now) == nullptr
                                         : is_entitled(group, size);
      over_quota = over_quota || !affordable;
      return affordable;
    });
    if (match) return match;
    if (!over_quota) state_.pool.block(task);
    // A task that its quota does not cover is not refused yet: it is tried again in the round that borrows.
    if (!over_quota || borrowing_) ++cycle_.rejections;
    return std::nullopt;
  }

  // Whether the group's caps admit the request. A cap that does not remembers it.
  bool may_borrow(const Group& group, const Signature& task) {
    Refusal refusal{task.request, task.runtime};
    for (const Account* cap : group.caps) {
      if (std::ranges::any_of(cap->refused, [&](const Refusal& old) { return old.covers(refusal); }))
        return false;
    }
    Account* cap = refusing_cap(group, task.request, task.runtime, state_.now);
    if (cap == nullptr) return true;
    ++cycle_.rejections;
    // A shorter task is no better off, unless there is a reservation to backfill.
    if (cap->reserved.count == 0) refusal.runtime = {};
    std::erase_if(cap->refused, [&](const Refusal& old) { return refusal.covers(old); });
    cap->refused.push_back(std::move(refusal));
    return false;
  }

  // Only a submitter's first task is due. One that could never start is not, and must not hide the next.
  void note_first_passed(const SubmitterAccount& submitter, std::span<const QueuedBatch> heads) {
    if (heads.empty() || noted_.contains(&submitter)) return;
    for (const QueuedBatch& head : heads) {
      Autocluster& task = *head.autocluster;
      if (!state_.fits_a_drained_node(task) || !caps_could_admit(*submitter.group, task.request, false))
        continue;
      if (const QueuedBatch* due = submitter.queue.first_unreserved(head)) {
        passed_.push_back({due->job, due->index, due->job->may_start, cycle_.placements.size()});
        noted_.insert(&submitter);
        return;
      }
    }
  }

  State& state_;
  Cycle& cycle_;
  bool borrowing_;
  std::vector<PassedTask>& passed_;
  std::set<const SubmitterAccount*> noted_;  // Those that have a task in passed_ from this round.
  const Autocluster* unblocked_ = nullptr;
};

// Whether a later task took quota or room that this one needed, with no better right to it.
bool was_overtaken(const State& state, const Cycle& cycle, const PassedTask& passed, size_t first_borrower) {
  const size_t end = std::min(cycle.placements.size(), passed.first_rival + kMostRivals);
  if (passed.first_rival == end || passed.job->may_start != passed.may_start) return false;
  const Group& group = *passed.job->submitter->group;
  const Signature& task = *passed.job->batches[passed.batch].autocluster;
  const Account* cap = refusing_cap(group, task.request, task.runtime, state.now);
  const bool entitled = is_entitled(group, task.request);
  for (size_t each = passed.first_rival; each < end; ++each) {
    const Task& rival = state.tasks.at(cycle.placements[each].id);
    if (!entitled && each < first_borrower && rival.submitter->group != &group) continue;
    if (cap != nullptr ? cap->contains(*rival.submitter) : rival.node->could_serve(task)) return true;
  }
  return false;
}

}  // namespace

void place_waiting_tasks(State& state, Cycle& cycle) {
  state.pool.unblock(state.now);
  std::vector<PassedTask> passed;
  PlacementRound(state, cycle, /*borrowing=*/false, passed).run();
  const size_t first_borrower = cycle.placements.size();
  PlacementRound(state, cycle, /*borrowing=*/true, passed).run();

  for (const PassedTask& task : passed) {
    QueuedJob& job = *task.job;
    if (job.overtaken || !was_overtaken(state, cycle, task, first_borrower)) continue;
    job.overtaken_since = job.overtaken_since.value_or(state.now);
    job.overtaken = job.batches[task.batch].autocluster;
    state.overtaken.push_back(&job);
  }
}

}  // namespace slotwarden::negotiator
