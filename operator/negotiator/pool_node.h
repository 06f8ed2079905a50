#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "operator/negotiator/autocluster.h"
#include "operator/negotiator/resource.h"

namespace slotwarden::negotiator {

struct PoolNode;
struct SubmitterAccount;

// A running task. Its node and its submitter both list it.
struct Task {
  TaskId id = 0;
  SubmitterAccount* submitter = nullptr;
  PoolNode* node = nullptr;
  Resources granted;
  std::string fixed_slot;
  Time started;
  Duration runtime = kForever;
  int64_t charge = 0;  // Its dominant resource, in millicores.
  bool stopping = false;
};

// The sum of the reservations on one node or one account.
struct Reserved {
  Resources size;
  int count = 0;
  // No reserved task can start before this, so a task that will have ended by then may use what is reserved.
  std::optional<Time> backfill_until;

  bool excludes(Duration runtime, Time now) const {
    return count > 0 && !(backfill_until && runtime <= *backfill_until - now);
  }
};

// A slot is known by its position in the node's layout. This stands for it where slots are cut to size.
inline constexpr int kCutToSize = -1;

// A node, with the tasks and reservations on it.
struct PoolNode {
  Offer offer;           // Less what has been placed since.
  bool present = false;  // False before it is known and once it is removed, while tasks still name it.
  int tier = 0;          // Lower tiers are filled first.
  Resources free;        // What is both unrequested and really free.

  std::vector<Task*> tasks;
  Resources stopping;  // Granted to those that are stopping.
  Reserved reserved;
  std::multiset<std::string> reserved_slots;

  bool is_open() const { return present && offer.state == NodeState::kOpen; }
  // How long a task with this limit of its own may run here.
  Duration time_limit(Duration runtime) const {
    return std::min(runtime, offer.max_runtime.value_or(kForever));
  }
  // Whether it is open to the task, and large enough beside the pods that are not tasks.
  bool could_serve(const Signature& task) const;
  // Whether some slot would hold the task if `room` were free.
  bool would_hold(const Resources& request, const Resources& room) const;
  // What would be free if all its tasks ended. Memory that the node's owner holds would not be.
  Resources free_when_drained() const;

  // The slots, free or not, that are large enough.
  std::vector<int> slots_for(const Resources& request) const;
  std::string slot_name(int slot) const { return slot == kCutToSize ? "" : offer.slots[slot].name; }
  bool is_taken(int slot) const { return slot != kCutToSize && offer.slots[slot].taken; }
  // What a task takes in that slot, which is what quotas must have room for.
  Resources nominal(const Resources& request, int slot) const;
  // What must be free for it to start there. A fixed slot makes do with less CPU than its own, because
  // shares of a node that add up to 100% would otherwise never fit beside the node's daemons.
  Resources least(const Resources& request, int slot) const;

  // What the task would get in a slot that is large enough, or nothing if there is no room for it now.
  std::optional<Resources> grant(const Signature& task, int slot, Time now) const;
  bool has_room_for(const Signature& task, Time now) const;
};

// The earliest time by which enough of `tasks` must have ended. `enough` is shown each in the order of their
// ends, and says whether that will do. Nothing if it takes a task with no limit on its run time.
std::optional<Time> when_enough_end(const std::vector<Task*>& tasks,
                                    const std::function<bool(const Task&)>& enough);

}  // namespace slotwarden::negotiator
