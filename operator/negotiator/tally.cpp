#include "operator/negotiator/tally.h"

#include <fmt/core.h>

#include <tuple>

#include "common/base/text.h"

namespace slotwarden::negotiator {
namespace {

// The conditions that a node must meet, in the order in which they are tested.
enum class Hurdle {
  kSelector,
  kTaint,
  kAvoided,
  kSize,
  kSlotSize,
  kClosed,
  kPods,
  kSlot,
  kRequests,
  kHeadroom,
  kKept,
  kNone
};

std::optional<int> smallest_free_slot(const Host& host, const Resources& request) {
  if (host.offer.slots.empty()) return kCutToSize;
  std::optional<int> best;
  for (const int slot : host.slots_for(request)) {
    const OfferedSlot& each = host.offer.slots[slot];
    if (!each.taken && (!best || each.memory < host.offer.slots[*best].memory)) best = slot;
  }
  return best;
}

// Kubernetes taints a node that is cordoned, not ready or under pressure. Its state says that more plainly.
std::optional<Taint> taint_to_blame(const Offer& offer, const Shape& shape) {
  std::vector<Taint> taints = offer.taints;
  if (offer.state != NodeState::kOpen) {
    std::erase_if(taints, [](const Taint& taint) { return taint.key.starts_with("node.kubernetes.io/"); });
  }
  const Taint* taint = shape.filter->key->first.untolerated(taints);
  return taint != nullptr ? std::optional(*taint) : std::nullopt;
}

// The first of the conditions that no ending task can change.
Hurdle lasting_hurdle(const Host& host, const Shape& shape) {
  const Offer& offer = host.offer;
  if (!shape.filter->allows(host)) {
    const auto& [constraints, avoid] = *shape.filter->key;
    if (!constraints.selects(offer.name, offer.labels)) return Hurdle::kSelector;
    if (taint_to_blame(offer, shape)) return Hurdle::kTaint;
    if (std::ranges::count(avoid, offer.name) > 0) return Hurdle::kAvoided;
  }
  if (!shape.request.fits_in(offer.allocatable)) return Hurdle::kSize;
  if (!host.would_hold(shape.request, offer.allocatable)) return Hurdle::kSlotSize;
  return host.is_open() ? Hurdle::kNone : Hurdle::kClosed;
}

// Why one node cannot run a task now.
struct Miss {
  const Host* host = nullptr;
  Hurdle hurdle = Hurdle::kNone;
  Resources needed;  // For the hurdles that are a matter of amounts.
  Resources there;

  // Lower is nearer. All that waiting can mend is compared by the part of the request that is lacking.
  std::pair<int, double> distance() const {
    const Hurdle stage = hurdle > Hurdle::kClosed && hurdle < Hurdle::kKept ? Hurdle::kPods : hurdle;
    return {-static_cast<int>(stage),
            needed == Resources{} ? 1 : dominant_share(shortfall(needed, there), needed)};
  }
};

Miss miss_of(const Host& host, const Shape& shape, Time now) {
  const Offer& offer = host.offer;
  const Hurdle lasting = lasting_hurdle(host, shape);
  if (lasting == Hurdle::kSize) return {&host, lasting, shape.request, offer.allocatable};
  if (lasting == Hurdle::kSlotSize) {
    const auto largest =
        std::ranges::max(offer.slots, {}, [](const auto& slot) { return std::pair(slot.memory, slot.cpus); });
    return {&host, lasting, shape.request, {largest.cpus, largest.memory, shape.request.extended}};
  }
  if (lasting != Hurdle::kNone) return {&host, lasting};
  if (offer.free_pods <= 0) return {&host, Hurdle::kPods};
  const auto slot = smallest_free_slot(host, shape.request);
  if (!slot) return {&host, Hurdle::kSlot};
  const Resources needed = host.least(shape.request, *slot);
  if (!needed.fits_in(host.free)) {
    const Resource lacking = *first_short(needed, host.free);
    const bool by_report = lacking.name() == "memory" && offer.headroom < offer.unrequested.memory;
    return {&host, by_report ? Hurdle::kHeadroom : Hurdle::kRequests, needed, host.free};
  }
  const bool fits = std::ranges::any_of(host.slots_for(shape.request), [&](int each) {
    return host.grant(shape.request, shape.runtime, each, now).has_value();
  });
  return {&host, fits ? Hurdle::kNone : Hurdle::kKept};
}

std::string taint_text(const Miss& miss, const Shape& shape) {
  const Taint taint = *taint_to_blame(miss.host->offer, shape);
  return fmt::format("{}{}{}:{}", taint.key, taint.value.empty() ? "" : "=", taint.value, taint.effect);
}

std::string lacking_name(const Miss& miss) {
  const auto lacking = first_short(miss.needed, miss.there);
  return !lacking ? "memory" : lacking->is_cpus() ? "CPU" : lacking->name();
}

// Completes "3 nodes ...". There are few of these, whatever the number of nodes.
std::string condition_of(const Miss& miss) {
  switch (miss.hurdle) {
    case Hurdle::kSelector:
      return "not selected by the template";
    case Hurdle::kTaint:
      return "with a taint that is not tolerated";
    case Hurdle::kAvoided:
      return "tried already without success";
    case Hurdle::kSize:
      return fmt::format("with too little {} in all", lacking_name(miss));
    case Hurdle::kSlotSize:
      return "with no fixed slot that large";
    case Hurdle::kClosed:
      return std::string(to_string(miss.host->offer.state));
    case Hurdle::kPods:
      return "with no room for another pod";
    case Hurdle::kSlot:
      return "with no free slot that large";
    case Hurdle::kRequests:
      return fmt::format("with too little unrequested {}", lacking_name(miss));
    case Hurdle::kHeadroom:
      return "with too little memory really free";
    case Hurdle::kKept:
      return "reserved for another task";
    case Hurdle::kNone:
      break;
  }
  return "";
}

// Completes "node NAME ...".
std::string detail_of(const Miss& miss, const Shape& shape) {
  const Offer& offer = miss.host->offer;
  const auto lacking = first_short(miss.needed, miss.there);
  const std::string there = lacking ? lacking->describe(lacking->in(miss.there)) : "";
  const std::string needed = lacking ? lacking->figure(lacking->in(miss.needed)) : "";
  switch (miss.hurdle) {
    case Hurdle::kSelector:
      return "does not match the node selector or affinity";
    case Hurdle::kTaint:
      return "has the taint " + taint_text(miss, shape);
    case Hurdle::kAvoided:
      return "has been tried already";
    case Hurdle::kSize:
      return fmt::format("has {} in all, of {} needed", there, needed);
    case Hurdle::kSlotSize:
      return "has fixed slots of at most " + describe({miss.there.cpus, miss.there.memory});
    case Hurdle::kClosed:
      return fmt::format("is {}{}{}", to_string(offer.state), offer.state_detail.empty() ? "" : ": ",
                         shortened(offer.state_detail, 200));
    case Hurdle::kPods:
      return "runs as many pods as it can";
    case Hurdle::kSlot:
      return "has all its slots of that size in use";
    case Hurdle::kRequests:
      return fmt::format("has {} unrequested, of {} needed", there, needed);
    case Hurdle::kHeadroom:
      return fmt::format("has {} really free, of {} needed", there, needed);
    case Hurdle::kKept:
      return "has the room, and keeps it for a task that was due earlier";
    case Hurdle::kNone:
      break;
  }
  return "has room for it";
}

std::string remedy_for(const Miss& miss, const Shape& shape) {
  const auto lacking = first_short(miss.needed, miss.there);
  const bool less_would_do = lacking && lacking->in(miss.there) > 0;
  const std::string at_most =
      less_would_do ? "ask for at most " + lacking->describe(lacking->in(miss.there)) : "";
  const bool is_fixed = !miss.host->offer.slots.empty();
  // The pods of DaemonSets and services do not end.
  const Resources& capacity = miss.host->offer.capacity;
  if (const auto never = first_short(miss.needed, capacity);
      never && miss.hurdle == Hurdle::kRequests && !is_fixed && never->in(capacity) > 0) {
    return fmt::format("ask for at most {}, since pods that are not tasks request the rest",
                       never->describe(never->in(capacity)));
  }
  switch (miss.hurdle) {
    case Hurdle::kSelector:
      return "correct the template's nodeSelector or affinity, or label a node to match";
    case Hurdle::kTaint:
      return "add a toleration for " + taint_text(miss, shape) + " to the template";
    case Hurdle::kAvoided:
      return "see the job's events for why its pods did not start there";
    case Hurdle::kSize:
      return less_would_do ? at_most + ", or add a larger node" : "add a node that has " + lacking->name();
    case Hurdle::kSlotSize:
      return (less_would_do ? at_most + ", or " : "") + "have the SlotPolicy offer a larger slot";
    case Hurdle::kClosed:
      return "have an admin look at the node: kubectl slot doctor " + miss.host->offer.name;
    case Hurdle::kHeadroom:
      return "wait for memory to be freed" + (less_would_do && !is_fixed ? ", or " + at_most : "");
    case Hurdle::kKept:
      return "wait, or set a maxRuntime short enough to run before that task";
    case Hurdle::kNone:
      return "";
    default:
      return "wait for running pods to end" + (less_would_do && !is_fixed ? ", or " + at_most : "");
  }
}

Waiting count_misses(Pool& pool, const Shape& shape, Time now) {
  std::map<std::pair<Hurdle, std::string>, int32_t> counts;
  std::optional<Miss> nearest;
  int64_t nodes = 0;
  for (const auto& [name, host] : pool.hosts()) {
    if (!host.present) continue;
    ++nodes;
    Miss miss = miss_of(host, shape, now);
    if (miss.hurdle != Hurdle::kNone) ++counts[{miss.hurdle, condition_of(miss)}];
    if (!nearest || miss.distance() < nearest->distance()) nearest = std::move(miss);
  }
  const std::string needs = "each task needs " + describe(shape.request);
  if (!nearest) return {.message = needs + ", and the pool has no nodes", .remedy = "add a node"};

  Waiting waiting;
  for (const auto& [key, count] : counts) waiting.ruled_out.push_back({key.second, count});
  waiting.nearest = fmt::format("{} {}", nearest->host->name, detail_of(*nearest, shape));
  waiting.message = nodes == 1 ? fmt::format("{}; node {}", needs, waiting.nearest)
                               : fmt::format("{}; of {} nodes the nearest, {}, {}", needs, nodes,
                                             nearest->host->name, detail_of(*nearest, shape));
  waiting.remedy = remedy_for(*nearest, shape);
  return waiting;
}

std::optional<WaitReason> find_obstacle(Pool& pool, const Shape& shape) {
  std::optional<Hurdle> furthest;
  for (const auto& [name, host] : pool.hosts()) {
    if (host.present) furthest = std::max(furthest, std::optional(lasting_hurdle(host, shape)));
    if (furthest == Hurdle::kNone) return std::nullopt;
  }
  if (!furthest || furthest == Hurdle::kClosed) return WaitReason::kNoNodes;
  return furthest < Hurdle::kSize ? WaitReason::kNoMatchingNode : WaitReason::kTooLarge;
}

}  // namespace

std::optional<WaitReason> obstacle_to(Pool& pool, Shape& shape) {
  if (shape.obstacle_version != pool.version()) shape.obstacle = find_obstacle(pool, shape);
  shape.obstacle_version = pool.version();
  return shape.obstacle;
}

const Waiting& tally_of(Pool& pool, Shape& shape, Time now) {
  if (shape.tally_version != pool.version())
    shape.tally = std::make_unique<Waiting>(count_misses(pool, shape, now));
  shape.tally_version = pool.version();
  return *shape.tally;
}

}  // namespace slotwarden::negotiator
