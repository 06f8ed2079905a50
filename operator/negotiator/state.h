#pragma once

#include <deque>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "operator/negotiator/accounts.h"
#include "operator/negotiator/options.h"
#include "operator/negotiator/pool.h"
#include "operator/negotiator/task_table.h"

namespace slotwarden::negotiator {

// Quota, and perhaps room on one node, that is kept for one waiting task.
struct Claim {
  Entry* entry = nullptr;
  Host* host = nullptr;
  std::string slot;
  Resources size;
  int64_t charge = 0;
  bool preempting = false;

  // When a preempting claim is given up, and when another moves on from a node that does not drain.
  std::optional<Time> expires;
  std::optional<Time> falls_short;  // When it is given up if its node still could not hold it even drained.
  Duration patience{};
  size_t tasks_on_host = 0;
  // When its quota, and when all that it needs, will be free at the latest, if limits on run time say so.
  std::optional<Time> quota_ready;
  std::optional<Time> ready;
};

// Everything that a Negotiator knows, and the changes that must keep its parts in step. The steps of a cycle
// are in placing.h, reserving.h, serving.h and reclaiming.h.
struct State {
  explicit State(const Options& with) : options(with), accounts(with.half_life) {}

  void set_demand(const Demand& demand);
  void remove_demand(const std::string& key);

  Task& add_task(Task task);
  void remove_task(TaskId id);
  void set_stopping(Task& task, bool stopping);
  // Books a task as running. Its job knows nothing of that until count_starts.
  Task& start(User& user, const Shape& shape, const Spot& spot);
  // Takes tasks that have started off the entry, and off the job's allowance.
  void count_starts(Entry& entry, int32_t started);

  Claim& add_claim(Claim claim);
  // Counts the claim (1) or stops counting it (-1), and wakes nothing.
  void keep(const Claim& claim, int change);
  // The same for its quota alone.
  void keep_quota(const Claim& claim, int change);
  // Wakes what the claim may have kept waiting.
  void loosen(const Claim& claim);
  std::list<Claim>::iterator drop_claim(std::list<Claim>::iterator claim);

  // Brings quotas, charges and blocked shapes up to date with the nodes and groups.
  void settle();
  // A task's dominant resource, as the millicores that are the same part of the pool.
  int64_t price(const Resources& size) const;
  // The job's reason for waiting may have changed.
  void suspect(Job& job);
  void unmark_overtaken(Job& job);

  Options options;
  Time now;
  Pool pool;
  Accounts accounts;
  HashTable<Job> jobs;
  TaskTable tasks;
  std::list<Claim> claims;
  std::vector<Job*> overtaken;
  std::list<Job*> suspects;

  bool stirred = true;  // Something has changed that could alter a cycle's decisions.
  std::optional<Time> run_again;
  uint64_t round = 0;
  std::optional<Time> last_reclaim;

  std::optional<Resources> divided;  // The pool that the present quotas are shares of.
  Resources priced;                  // The pool that the present charges go by.
  uint64_t changes = 1;              // To accounts. With Pool::version, it dates the queues' reasons.
  std::pair<uint64_t, uint64_t> reasons_as_of;
};

// A task that this cycle has placed.
struct Start {
  const Task* task = nullptr;
  const Source* source = nullptr;
};

// One cycle's results and its allowance.
struct Cycle {
  // A Placement is large, so they are made at the end, when their number is known.
  std::deque<Start> starts;
  std::deque<Source> sources;
  Decisions decisions;
  size_t most_placements = 0;

  const Source* source_of(const Entry& entry) {
    return &sources.emplace_back(Source{entry.job->key, entry.batch()});
  }
  bool is_full() const { return starts.size() >= most_placements; }
  void run_again_by(Time time) { decisions.run_again = std::min(time, decisions.run_again.value_or(time)); }
};

}  // namespace slotwarden::negotiator
