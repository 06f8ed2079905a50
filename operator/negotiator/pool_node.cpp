#include "operator/negotiator/pool_node.h"

#include <map>

namespace slotwarden::negotiator {

static bool slot_holds(const OfferedSlot& slot, const Resources& request) {
  return request.cpus <= slot.cpus && request.memory <= slot.memory;
}

bool PoolNode::could_serve(const Signature& task) const {
  return is_open() && would_hold(task.request, offer.capacity) && task.allows(offer);
}

bool PoolNode::would_hold(const Resources& request, const Resources& room) const {
  const auto holds = [&](const OfferedSlot& slot) {
    return slot_holds(slot, request) && slot.memory <= room.memory;
  };
  return request.fits_in(room) && (offer.slots.empty() || std::ranges::any_of(offer.slots, holds));
}

Resources PoolNode::free_when_drained() const {
  Resources room = free;
  for (const Task* task : tasks) room += task->granted;
  return room;
}

std::vector<int> PoolNode::slots_for(const Resources& request) const {
  if (offer.slots.empty()) return {kCutToSize};
  std::vector<int> slots;
  for (int slot = 0; slot < std::ssize(offer.slots); ++slot) {
    if (slot_holds(offer.slots[slot], request)) slots.push_back(slot);
  }
  return slots;
}

Resources PoolNode::nominal(const Resources& request, int slot) const {
  if (slot == kCutToSize) return request;
  return {offer.slots[slot].cpus, offer.slots[slot].memory, request.extended};
}

Resources PoolNode::least(const Resources& request, int slot) const {
  return {request.cpus, slot == kCutToSize ? request.memory : offer.slots[slot].memory, request.extended};
}

std::optional<Resources> PoolNode::grant(const Signature& task, int slot, Time now) const {
  const bool excluded = reserved.excludes(time_limit(task.runtime), now);
  const Resources room = excluded ? free - reserved.size : free;
  if (offer.free_pods <= (excluded ? reserved.count : 0) || !least(task.request, slot).fits_in(room) ||
      is_taken(slot) || (excluded && reserved_slots.contains(slot_name(slot)))) {
    return std::nullopt;
  }
  Resources granted = nominal(task.request, slot);
  granted.cpus = std::min(granted.cpus, room.cpus);
  return granted;
}

bool PoolNode::has_room_for(const Signature& task, Time now) const {
  return is_open() && task.request.fits_in(free) && task.allows(offer) &&
         std::ranges::any_of(slots_for(task.request),
                             [&](int slot) { return grant(task, slot, now).has_value(); });
}

std::optional<Time> when_enough_end(const std::vector<Task*>& tasks,
                                    const std::function<bool(const Task&)>& enough) {
  std::multimap<Time, const Task*> ends;
  for (const Task* task : tasks) {
    const Duration runtime = task->stopping ? Duration{} : task->node->time_limit(task->runtime);
    if (runtime != kForever) ends.emplace(task->started + runtime, task);
  }
  for (const auto& [end, task] : ends) {
    if (enough(*task)) return end;
  }
  return std::nullopt;
}

}  // namespace slotwarden::negotiator
