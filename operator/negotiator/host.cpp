#include "operator/negotiator/host.h"

namespace slotwarden::negotiator {

static bool slot_holds(const OfferedSlot& slot, const Resources& request) {
  return request.cpus <= slot.cpus && request.memory <= slot.memory;
}

bool Host::keeps(const std::string& slot) const {
  return std::ranges::find(kept_slots, slot) != kept_slots.end();
}

const std::string& Host::slot_name(int slot) const {
  static const std::string kNone;
  return slot == kCutToSize ? kNone : offer.slots[slot].name;
}

Resources Host::nominal(const Resources& request, int slot) const {
  if (slot == kCutToSize) return request;
  return {offer.slots[slot].cpus, offer.slots[slot].memory, request.extended};
}

Resources Host::least(const Resources& request, int slot) const {
  if (slot == kCutToSize) return request;
  return {request.cpus, offer.slots[slot].memory, request.extended};
}

std::vector<int> Host::slots_for(const Resources& request) const {
  if (offer.slots.empty()) return {kCutToSize};
  std::vector<int> slots;
  for (int slot = 0; slot < std::ssize(offer.slots); ++slot) {
    if (slot_holds(offer.slots[slot], request)) slots.push_back(slot);
  }
  return slots;
}

bool Host::would_hold(const Resources& request, const Resources& room) const {
  return request.fits_in(room) &&
         (offer.slots.empty() || std::ranges::any_of(offer.slots, [&](const OfferedSlot& slot) {
            return slot_holds(slot, request) && slot.memory <= room.memory;
          }));
}

std::optional<Resources> Host::grant(const Resources& request, Duration runtime, int slot, Time now) const {
  const bool bound = kept.binds(std::min(runtime, offer.max_runtime.value_or(kForever)), now);
  const Resources unkept = bound ? free - kept.size : Resources{};
  const Resources& room = bound ? unkept : free;
  if (offer.free_pods <= (bound ? kept.claims : 0) || !request.fits_in(room)) return std::nullopt;
  if (slot == kCutToSize) return request;

  const OfferedSlot& fixed = offer.slots[slot];
  if (fixed.taken || (bound && keeps(fixed.name)) || !slot_holds(fixed, request) ||
      fixed.memory > room.memory) {
    return std::nullopt;
  }
  return Resources{std::min(fixed.cpus, room.cpus), fixed.memory, request.extended};
}

Resources Host::when_drained() const {
  Resources room = free;
  for (const Task* task : tasks) room += task->granted;
  return room;
}

std::optional<Time> Host::end_of(const Task& task) const {
  if (task.stopping) return task.started;
  const Duration runtime = std::min(task.runtime, offer.max_runtime.value_or(kForever));
  return runtime == kForever ? std::nullopt : std::optional(task.started + runtime);
}

}  // namespace slotwarden::negotiator
