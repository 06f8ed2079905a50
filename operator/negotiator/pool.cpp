#include "operator/negotiator/pool.h"

#include <bit>
#include <utility>

#include "common/base/text.h"

namespace slotwarden::negotiator {
namespace {

// With more nodes grown than this, asking the index is faster than trying each.
constexpr size_t kFewHosts = 8;

// A node that fits a task has every kind of device that the task asks for, so preferring the fewest kinds
// keeps a task off devices that it would not use. Only vendors' resources have a '/' in their names.
int tier_of(const Offer& offer) {
  const auto devices = std::ranges::count_if(
      offer.allocatable.extended, [](const auto& each) { return each.first.find('/') != std::string::npos; });
  const bool shunned = std::ranges::any_of(
      offer.taints, [](const Taint& taint) { return taint.effect == "PreferNoSchedule"; });
  return static_cast<int>(devices) * 2 + (shunned ? 1 : 0);
}

Resources free_of(const Offer& offer) {
  Resources free = offer.unrequested;
  free.memory = std::min(free.memory, offer.headroom);
  return free;
}

Resources part_of_pool(const Offer& offer) {
  if (offer.state != NodeState::kOpen && offer.state != NodeState::kPressure &&
      offer.state != NodeState::kBackedOff) {
    return offer.capacity - offer.unrequested;
  }
  if (offer.slots.empty()) return offer.capacity;
  Resources part{.extended = offer.capacity.extended};
  for (const OfferedSlot& slot : offer.slots) {
    part.cpus = std::min(part.cpus + slot.cpus, offer.capacity.cpus);
    part.memory = std::min(part.memory + slot.memory, offer.capacity.memory);
  }
  return part;
}

bool offers_more(const Offer& offer, const Host& host) {
  const Offer& old = host.offer;
  return offer.state == NodeState::kOpen &&
         (!host.is_open() || shortfall(free_of(offer), host.free) != Resources{} ||
          offer.free_pods > old.free_pods || offer.slots != old.slots ||
          offer.max_runtime != old.max_runtime ||
          // A resource that is used up has no entry, and one that is overcommitted has a negative one.
          offer.unrequested.extended != old.unrequested.extended);
}

}  // namespace

bool Pool::set(Offer offer) {
  Host& host = this->host(offer.name);
  if (host.present && offer == host.offer) return false;
  const bool relabelled =
      !host.present || offer.labels != host.offer.labels || offer.taints != host.offer.taints;
  const bool grown = relabelled || offers_more(offer, host);
  const Resources size_before = size_;

  count(host, -1);
  host.offer = std::move(offer);
  host.present = true;
  host.tier = tier_of(host.offer);
  host.free = free_of(host.offer);
  count(host, 1);
  if (relabelled) {
    host.filter_traits = 0;
    for (auto& [key, filter] : filters_) match(filter, host);
  }
  reindex(host);
  if (grown) note_growth(host);
  return grown || host.kept.claims > 0 || size_ != size_before;
}

bool Pool::remove(const std::string& name) {
  const auto found = hosts_.find(name);
  if (found == hosts_.end() || !found->second.present) return false;
  Host& host = found->second;
  count(host, -1);
  host.present = false;
  reindex(host);
  forget_if_unused(host);
  return true;
}

Host& Pool::host(const std::string& name) {
  const auto [entry, is_new] = hosts_.try_emplace(name);
  Host& host = entry->second;
  if (is_new) {
    host.name = entry->first;
    host.number = unused_numbers_.empty() ? hosts_.size() - 1 : unused_numbers_.back();
    if (!unused_numbers_.empty()) unused_numbers_.pop_back();
  }
  return host;
}

void Pool::forget_if_unused(Host& host) {
  if (host.present || !host.tasks.empty() || host.kept.claims > 0) return;
  if (host.grown) std::erase(grown_, &host);
  unused_numbers_.push_back(host.number);
  hosts_.erase(std::string(host.name));
}

void Pool::count(const Host& host, int change) {
  if (!host.present) return;
  add(size_, part_of_pool(host.offer), change);
  add(allocatable_, host.offer.allocatable, change);
}

uint64_t Pool::traits_of(const Resources& resources) {
  uint64_t traits = 0;
  for (const auto& [name, amount] : resources.extended) {
    if (amount > 0) traits |= uint64_t{1} << (kFilterTraits + stable_hash(name) % (64 - kFilterTraits));
  }
  return traits;
}

void Pool::reindex(Host& host) {
  ++version_;
  for (const RoomIndex::Handle handle : host.rooms) index_.erase(handle);
  host.rooms.clear();
  if (!host.is_open() || host.offer.free_pods <= 0 || host.free.cpus <= MilliCpu{}) return;
  if (host.free.memory < least_memory_) return;

  Room room{host.tier, host.free.cpus.value, host.free.memory.value,
            host.name, kCutToSize,           host.filter_traits | traits_of(host.free),
            &host};
  if (host.offer.slots.empty()) host.rooms.push_back(index_.insert(room));
  const OfferedSlot* last = nullptr;
  for (room.slot = 0; room.slot < std::ssize(host.offer.slots); ++room.slot) {
    const OfferedSlot& slot = host.offer.slots[room.slot];
    if (slot.taken || slot.memory > host.free.memory) continue;
    // One slot stands for a run of equal ones.
    if (last != nullptr && last->cpus == slot.cpus && last->memory == slot.memory &&
        !host.keeps(last->name)) {
      continue;
    }
    last = &slot;
    room.cpus = std::min(slot.cpus, host.free.cpus).value;
    room.memory = slot.memory.value;
    host.rooms.push_back(index_.insert(room));
  }
}

// By powers of two, so that no order of requests makes it visit every node more than a few dozen times.
void Pool::lower_least_memory(Bytes request) {
  if (request >= least_memory_) return;
  least_memory_ = {static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(request.value)))};
  for (auto& [name, host] : hosts_) {
    if (host.rooms.empty()) reindex(host);
  }
}

void Pool::match(Filter& filter, Host& host) {
  const auto& [constraints, avoid] = *filter.key;
  const Offer& offer = host.offer;
  const bool allowed = constraints.selects(offer.name, offer.labels) &&
                       constraints.untolerated(offer.taints) == nullptr &&
                       std::ranges::find(avoid, offer.name) == avoid.end();
  if (filter.allowed.size() <= host.number) filter.allowed.resize(host.number + 1);
  filter.allowed[host.number] = allowed;
  if (allowed) host.filter_traits |= uint64_t{1} << filter.trait;
}

Filter& Pool::filter_for(const Demand& demand) {
  const auto [entry, is_new] = filters_.try_emplace({demand.constraints, demand.avoid});
  Filter& filter = entry->second;
  if (!is_new) return filter;
  filter.key = &entry->first;
  filter.id = ++last_filter_;
  filter.trait = std::ranges::min_element(filters_by_trait_) - filters_by_trait_.begin();
  const bool shares_trait = filters_by_trait_[filter.trait]++ > 0;
  for (auto& [name, host] : hosts_) {
    if (!host.present) continue;
    const uint64_t before = host.filter_traits;
    if (!shares_trait) host.filter_traits &= ~(uint64_t{1} << filter.trait);
    match(filter, host);
    if (host.filter_traits != before) reindex(host);
  }
  return filter;
}

Shape& Pool::acquire(const Demand& demand, const Resources& request) {
  Filter& filter = filter_for(demand);
  const Duration runtime = demand.max_runtime.value_or(kForever);
  Shape& shape = filter.shapes[{request, runtime}];
  if (shape.references++ == 0) {
    shape.request = request;
    shape.runtime = runtime;
    shape.need = {request.cpus.value, request.memory.value, uint64_t{1} << filter.trait | traits_of(request)};
    shape.filter = &filter;
    lower_least_memory(request.memory);
  }
  return shape;
}

void Pool::release(Shape& shape) {
  if (--shape.references > 0) return;
  Filter& filter = *shape.filter;
  filter.shapes.erase({shape.request, shape.runtime});
  if (!filter.shapes.empty()) return;
  --filters_by_trait_[filter.trait];
  filters_.erase(filters_.find(*filter.key));
}

void Pool::count_queue(Shape& shape, int change) {
  if (!shape.blocked && (shape.queues == 0 || shape.queues + change == 0)) hopeful_ += change;
  shape.queues += change;
}

void Pool::set_blocked(Shape& shape, bool blocked) {
  if (shape.blocked != blocked && shape.queues > 0) hopeful_ += blocked ? -1 : 1;
  shape.blocked = blocked;
}

bool Pool::has_room(const Shape& shape, Time now) const {
  return best_spot(shape, now, [](const Resources&) { return true; }).has_value();
}

void Pool::take(const Spot& spot) {
  Offer& offer = spot.host->offer;
  offer.unrequested -= spot.granted;
  offer.headroom -= spot.granted.memory;
  --offer.free_pods;
  if (spot.slot != kCutToSize) offer.slots[spot.slot].taken = true;
  spot.host->free -= spot.granted;
  reindex(*spot.host);
}

void Pool::rule_out(Shape& shape) {
  // Shapes are sorted by CPU and then memory, so no larger one comes before this.
  auto& shapes = shape.filter->shapes;
  const Resources smallest{shape.request.cpus, shape.request.memory};
  for (auto each = shapes.lower_bound({smallest, Duration{}}); each != shapes.end(); ++each) {
    Shape& other = each->second;
    // A shorter task may fit a gap before a reservation.
    if (!other.blocked && shape.request.fits_in(other.request) &&
        (claims_ == 0 || shape.runtime <= other.runtime)) {
      set_blocked(other, true);
    }
  }
}

void Pool::wake(Time now) {
  if (grown_.empty()) return;
  const auto has_grown_room = [&](const Shape& shape) {
    if (grown_.size() > kFewHosts) return has_room(shape, now);
    return std::ranges::any_of(grown_, [&](const Host* host) {
      return shape.filter->allows(*host) && std::ranges::any_of(host->rooms, [&](RoomIndex::Handle room) {
               return host->grant(shape.request, shape.runtime, index_.at(room).slot, now).has_value();
             });
    });
  };
  for (auto& [key, filter] : filters_) {
    for (auto& [size, shape] : filter.shapes) {
      if (shape.blocked && has_grown_room(shape)) set_blocked(shape, false);
    }
  }
  for (Host* host : grown_) host->grown = false;
  grown_.clear();
}

void Pool::keep(Host& host, const Resources& size, const std::string& slot, int change) {
  add(host.kept.size, size, change);
  host.kept.claims += change;
  claims_ += change;
  if (slot.empty()) return;
  if (change > 0) {
    host.kept_slots.push_back(slot);
  } else {
    // Only one: a claim and the one that replaces it name the same slot for a moment.
    host.kept_slots.erase(std::ranges::find(host.kept_slots, slot));
  }
  reindex(host);
}

void Pool::note_growth(Host& host) {
  ++version_;
  if (!std::exchange(host.grown, true)) grown_.push_back(&host);
}

}  // namespace slotwarden::negotiator
