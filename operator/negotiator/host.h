#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "operator/negotiator/offer.h"
#include "operator/negotiator/room_index.h"
#include "operator/negotiator/task.h"

namespace slotwarden::negotiator {

// Stands for a slot's position on a node whose slots are cut to size.
inline constexpr int kCutToSize = -1;

// A node, with the tasks and claims on it.
struct Host {
  std::string_view name;
  Offer offer;           // Less what has been placed since.
  bool present = false;  // False once it is removed, or before it is known, while tasks or claims name it.
  size_t number = 0;     // Small and unique, for bit sets.
  int tier = 0;          // Lower tiers are filled first.
  Resources free;        // What is both unrequested and really free.

  std::vector<Task*> tasks;
  Resources leaving;  // Granted to those that are stopping.
  Kept kept;
  std::vector<std::string> kept_slots;

  uint64_t filter_traits = 0;
  std::vector<RoomIndex::Handle> rooms;
  bool grown = false;

  bool is_open() const { return present && offer.state == NodeState::kOpen; }
  bool keeps(const std::string& slot) const;
  // The name of the slot at a position, or "" for kCutToSize.
  const std::string& slot_name(int slot) const;

  // What a task takes in that slot, which is what quotas must have room for.
  Resources nominal(const Resources& request, int slot) const;
  // What must be free for it to start there. A fixed slot makes do with less CPU than its own, because
  // shares of a node that add up to 100% would otherwise never fit beside the node's daemons.
  Resources least(const Resources& request, int slot) const;
  // The positions of the slots, free or not, that are large enough.
  std::vector<int> slots_for(const Resources& request) const;
  // Whether some slot would hold the task if `room` were free.
  bool would_hold(const Resources& request, const Resources& room) const;

  // What the task would get in that slot now, or nothing if there is no room for it.
  std::optional<Resources> grant(const Resources& request, Duration runtime, int slot, Time now) const;

  // What would be free if all its tasks ended. Memory that the node's owner holds would not be.
  Resources when_drained() const;
  // The latest that a task here can end, if a limit says so.
  std::optional<Time> end_of(const Task& task) const;
};

// The earliest time by which enough of `tasks` must have ended for `enough`, which is shown each in the
// order of their ends and says whether that will do. Nothing if that takes a task with no limit.
template <class Enough>
std::optional<Time> when_enough_end(const std::vector<Task*>& tasks, Enough enough) {
  std::vector<std::pair<Time, const Task*>> ends;
  for (const Task* task : tasks) {
    if (const auto end = task->host->end_of(*task)) ends.emplace_back(*end, task);
  }
  std::ranges::sort(ends, {}, &std::pair<Time, const Task*>::first);
  for (const auto& [end, task] : ends) {
    if (enough(*task)) return end;
  }
  return std::nullopt;
}

}  // namespace slotwarden::negotiator
