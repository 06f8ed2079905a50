#pragma once

#include <list>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "operator/negotiator/hash_table.h"
#include "operator/negotiator/pool.h"

namespace slotwarden::negotiator {

struct Job;
struct Queue;

// One Batch of a job.
struct Entry {
  Job* job = nullptr;
  Shape* shape = nullptr;
  int32_t count = 0;
  int32_t claims = 0;
  Queue* queue = nullptr;  // Null while it has no task that may start.

  // Its position in the Demand.
  size_t batch() const;
};

struct Job {
  std::string key;
  User* user = nullptr;
  int32_t priority = 0;
  Time created;
  std::optional<int32_t> may_start;
  std::vector<Entry> entries;
  uint64_t starts = 0;
  int32_t claims = 0;

  // Since when others have been starting ahead of it. Starting a task, or claiming room for one, clears it.
  std::optional<Time> overtaken_since;
  Time reserve_not_before;
  std::optional<size_t> overtaken_entry;  // Set while the job is in State::overtaken.

  std::optional<int32_t> max_running;
  std::optional<WaitReason> told;                    // By the last explanation.
  std::optional<std::list<Job*>::iterator> suspect;  // In State::suspects.

  // Whether the entry has a task that may start and has no claim.
  bool has_unclaimed(const Entry& entry) const {
    return entry.count > entry.claims && (!may_start || *may_start > claims);
  }
};

// An entry's place among its submitter's: by priority, age, name and batch. The first two are copied so that
// most comparisons touch no job.
struct Place {
  int32_t priority = 0;
  Time created;
  Entry* entry = nullptr;

  explicit Place(Entry& of) : priority(of.job->priority), created(of.job->created), entry(&of) {}
  bool operator<(const Place& other) const;
};

// One submitter's waiting tasks of one shape. If the first cannot start, none can.
struct Queue {
  const Shape* key = nullptr;
  std::set<Place> places;
  std::optional<WaitReason> reason;  // When it was last looked at.

  // The first entry with a task that has no claim, or null.
  Entry* first_unclaimed() const;
};

// An entry as a Placement names it.
struct Source {
  std::string job;
  size_t batch = 0;
};

// Tasks that start one after another from the head at a submitter's cursor. It has copies of what each start
// needs, and the starts are counted against the entry together, so that of a job's tasks only the first and
// the last read the job.
struct Streak {
  Shape* shape = nullptr;  // Null if there is no streak, as is always so between rounds.
  const Source* source = nullptr;
  int32_t allowed = 0;
  int32_t started = 0;
};

// One submitter's waiting tasks.
class Line {
 public:
  struct Head {
    Place place;
    Shape* shape;
  };

  // The first entry of each queue, in order. Taking out an entry leaves the heads before it where they are.
  std::span<const Head> heads() const { return std::span(heads_).subspan(first_); }

  const HashTable<Queue>& queues() const { return queues_; }

  void insert(Entry& entry, Pool& pool);
  void erase(Entry& entry, Pool& pool);

 private:
  std::vector<Head>::iterator find_head(const Place& place);
  void erase_head(const Place& place);

  // Heads mostly leave from the front, so those before `first_` are dead and the rest stay where they are.
  std::vector<Head> heads_;
  ptrdiff_t first_ = 0;
  HashTable<Queue> queues_;
};

}  // namespace slotwarden::negotiator
