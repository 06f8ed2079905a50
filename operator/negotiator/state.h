#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "operator/negotiator/accountant.h"
#include "operator/negotiator/options.h"
#include "operator/negotiator/pool.h"

namespace slotwarden::negotiator {

// Quota, and perhaps room on one node, that is kept for one waiting task. Callers see it as a Reservation.
struct ActiveReservation {
  QueuedJob* job = nullptr;
  std::shared_ptr<Autocluster> task;
  PoolNode* node = nullptr;
  std::string slot;
  Resources size;
  int64_t charge = 0;
  bool preempting = false;

  // When a preempting one is given up, and when another moves on from a node that does not drain.
  std::optional<Time> expires;
  std::optional<Time> falls_short;  // When it is given up if its node still could not hold it even drained.
  Duration patience{};              // How long its node may go without draining.
  size_t tasks_on_node = 0;         // At the last look. Fewer now means that the node drains.
  // When its quota, and when all that it needs, will be free at the latest, if limits on run time say so.
  std::optional<Time> quota_ready;
  std::optional<Time> ready;

  Group& group() const { return *job->submitter->group; }
  // The position of its slot, or nothing if its node can no longer serve it.
  std::optional<int> usable_slot() const;
};
using Reservations = std::list<ActiveReservation>;  // The oldest first.

// Everything that a Negotiator knows, and the changes that must keep its parts in step.
struct State {
  explicit State(const Options& with) : options(with), accountant(with.half_life) {}

  void set_demand(const Demand& demand);
  void remove_demand(const std::string& key);
  void unmark_overtaken(QueuedJob& job);

  Task& add_task(Task task);
  void remove_task(TaskId id);
  void set_stopping(Task& task, bool stopping);
  // Books one task of the batch as running, and takes it off the job.
  Placement start(QueuedJob& job, size_t batch, const Match& match);

  void add_reservation(ActiveReservation reservation);
  Reservations::iterator drop_reservation(Reservations::iterator reservation);
  // Drops the newest reservations of jobs that no longer have the tasks for them.
  void drop_needless_reservations();
  // Counts it against its node and its accounts (`sign` is 1), or stops counting it (-1), as when asking what
  // would fit without it.
  void count_reservation(const ActiveReservation& reservation, int sign);
  // The same, for the accounts alone.
  void count_reserved_quota(const ActiveReservation& reservation, int sign);
  // Has the tasks that it may have kept out tried again, and their reasons for waiting looked at again.
  void retry_tasks_behind(const ActiveReservation& reservation);

  // Brings quotas, charges and blocked autoclusters up to date with the nodes and groups.
  void settle();
  // The same, and past use too.
  void advance_to(Time time);
  // A task's dominant resource, as the millicores that are the same part of the pool.
  int64_t price(const Resources& size) const;
  // The best match that the group's caps allow, whoever's turn it is.
  std::optional<Match> allowed_match(const Group& group, const Signature& task) const;
  // Whether waiting could ever bring it room. The answer may be a minute old.
  bool fits_a_drained_node(Autocluster& task);

  Options options;
  Time now;
  Pool pool;
  Accountant accountant;
  std::map<std::string, QueuedJob> jobs;
  std::unordered_map<TaskId, Task> tasks;
  TaskId last_task = 0;
  Reservations reservations;
  std::vector<QueuedJob*> overtaken;  // Those that wait for a reservation.

  bool needs_cycle = true;  // Something has changed that could alter a cycle's decisions.
  std::optional<Time> run_again;
  std::optional<Resources> divided;  // The pool that the present quotas are parts of.
  Resources priced;                  // The pool that the present charges go by.

  std::optional<Time> last_victim_search;
  // By group, the tasks for which the search under way has found no victims. Each stands for every larger
  // one. A search that is cut short leaves them for the next, which then gets further.
  std::map<std::string, std::vector<Signature>> without_victims;

  // The Pool::version at which every job's reason was found explained. A change to jobs or accounts clears
  // it.
  std::optional<uint64_t> all_explained;
  std::string explain_from;  // The job at which the search for changed reasons goes on.
};

}  // namespace slotwarden::negotiator
