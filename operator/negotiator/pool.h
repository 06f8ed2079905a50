#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/api/job_status.h"
#include "operator/negotiator/host.h"

namespace slotwarden::negotiator {

struct Filter;

// All that placement needs to know about a task. Tasks of one shape are accepted or refused alike.
struct Shape {
  // The pool has refused this shape or a smaller one, and no node has had room for it since.
  bool blocked = false;
  Resources request;
  Duration runtime = kForever;
  RoomIndex::Need need;
  Filter* filter = nullptr;
  int references = 0;
  int queues = 0;  // That have a task waiting.

  // Whether some node would hold it once drained. Asked again after `drains_known_until`.
  bool drains = false;
  std::optional<Time> drains_known_until;
  // For explanations, each good for one Pool::version.
  std::optional<WaitReason> obstacle;
  uint64_t obstacle_version = 0;
  std::unique_ptr<Waiting> tally;
  uint64_t tally_version = 0;
};

// The nodes that a job allows, and the shapes of all jobs that allow the same.
struct Filter {
  using Key = std::pair<Constraints, std::vector<std::string>>;  // With the nodes to avoid.

  const Key* key = nullptr;
  uint64_t id = 0;
  size_t trait = 0;
  std::vector<bool> allowed;  // By Host::number.
  std::map<std::pair<Resources, Duration>, Shape> shapes;

  bool allows(const Host& host) const { return host.number < allowed.size() && allowed[host.number]; }
};

// Whether the host is open to the shape, and large enough beside the pods that are not tasks.
inline bool could_serve(const Host& host, const Shape& shape) {
  return host.is_open() && shape.filter->allows(host) && host.would_hold(shape.request, host.offer.capacity);
}

// Where a task can start, and what it gets there.
struct Spot {
  Host* host = nullptr;
  int slot = kCutToSize;
  Resources granted;
};

// The nodes, indexed by what they have free, and the shapes that wait for them.
class Pool {
 public:
  // Each returns whether a cycle might now decide otherwise.
  bool set(Offer offer);
  bool remove(const std::string& name);

  // The named host, made as absent if it is not known. Call forget_if_unused when done with it.
  Host& host(const std::string& name);
  void forget_if_unused(Host& host);
  std::map<std::string, Host>& hosts() { return hosts_; }
  // Every Host::number is below this.
  size_t host_numbers() const { return hosts_.size() + unused_numbers_.size(); }

  // What quotas divide. A node that is cordoned, lost or without a hook adds only what its tasks still use.
  // One that is under pressure or backed off counts in full, so that quotas do not swing with it.
  const Resources& size() const { return size_; }
  // Of all nodes. It sets the rate between CPU and the other resources.
  const Resources& allocatable() const { return allocatable_; }
  // Rises with every change.
  uint64_t version() const { return version_; }

  // The shape lives until each acquire has had its release.
  Shape& acquire(const Demand& demand, const Resources& request);
  void release(Shape& shape);
  void count_queue(Shape& shape, int change);
  // Whether any waiting shape is not blocked.
  bool has_hope() const { return hopeful_ > 0; }

  // The best fit. A fixed slot is taken only if `affordable` agrees to its nominal size.
  template <class Affordable>
  std::optional<Spot> best_spot(const Shape& shape, Time now, const Affordable& affordable) const {
    std::optional<Spot> best;
    index_.first(shape.need, [&](const Room& room) {
      Host& host = *room.host;
      if (!shape.filter->allows(host)) return false;
      auto granted = host.grant(shape.request, shape.runtime, room.slot, now);
      if (!granted || (room.slot != kCutToSize && !affordable(host.nominal(shape.request, room.slot)))) {
        return false;
      }
      best = {&host, room.slot, std::move(*granted)};
      return true;
    });
    return best;
  }
  bool has_room(const Shape& shape, Time now) const;
  void take(const Spot& spot);

  // Blocks a shape that has no room, and every larger one.
  void rule_out(Shape& shape);
  // Unblocks the shapes for which a node that has grown has room.
  void wake(Time now);

  // Adds a claim to the host (`change` is 1) or takes one off (-1). Only note_growth wakes anything.
  void keep(Host& host, const Resources& size, const std::string& slot, int change);
  void note_growth(Host& host);

 private:
  static constexpr size_t kFilterTraits = 48;  // The other bits of Room::traits are for extended resources.

  static uint64_t traits_of(const Resources& resources);
  Filter& filter_for(const Demand& demand);
  void match(Filter& filter, Host& host);
  void count(const Host& host, int change);
  void reindex(Host& host);
  void lower_least_memory(Bytes request);
  void set_blocked(Shape& shape, bool blocked);

  std::map<std::string, Host> hosts_;
  std::vector<size_t> unused_numbers_;
  std::vector<Host*> grown_;
  RoomIndex index_;
  // No shape has ever asked for less. A full pool is mostly nodes with a sliver of memory left, and the index
  // is spared them.
  Bytes least_memory_{INT64_MAX};
  Resources size_;
  Resources allocatable_;
  uint64_t version_ = 1;
  int claims_ = 0;

  std::map<Filter::Key, Filter> filters_;
  std::array<int, kFilterTraits> filters_by_trait_{};
  uint64_t last_filter_ = 0;
  int64_t hopeful_ = 0;
};

}  // namespace slotwarden::negotiator
