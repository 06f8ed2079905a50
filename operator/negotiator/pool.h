#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "operator/negotiator/pool_node.h"

namespace slotwarden::negotiator {

// Where a task can start, and what it gets there.
struct Match {
  PoolNode* node = nullptr;
  int slot = kCutToSize;
  Resources granted;
};

// The nodes, ordered by what they have free, and the autoclusters that wait for them.
class Pool {
 public:
  // Each returns whether a cycle might now decide otherwise.
  bool set(Offer offer);
  bool remove(const std::string& name);

  // Each is made if need be, a node as absent. It stays while anything refers to it.
  PoolNode& node(const std::string& name) { return nodes_[name]; }
  std::shared_ptr<Autocluster> autocluster(const Signature& signature);
  void forget_unused();

  std::map<std::string, PoolNode>& nodes() { return nodes_; }
  // What quotas divide. A node that is cordoned, lost or without a hook adds only what its tasks still use.
  // One that is under pressure or backed off counts in full, so that quotas do not swing with it.
  const Resources& size() const { return size_; }
  // Of all nodes. It sets the rate between CPU and the other resources.
  const Resources& allocatable() const { return allocatable_; }
  // Rises with every change.
  uint64_t version() const { return version_; }
  void note_change() { ++version_; }

  // The best fit. If `affordable` is given, it must agree to the request, and to the size of a fixed slot.
  std::optional<Match> best_match(const Signature& task, Time now,
                                  const std::function<bool(const Resources&)>& affordable = {}) const;
  void take(const Match& match);
  // Adds a reservation to the node (`sign` is 1) or takes one off (-1). It unblocks nothing.
  void count_reservation(PoolNode& node, const Resources& size, const std::string& slot, int sign);

  // Blocks an autocluster that has no room, and every larger one that allows the same nodes.
  void block(const Autocluster& refused);
  // Unblocks those that fit one of the nodes that have been noted as grown since the last call.
  void unblock(Time now);
  void note_growth(PoolNode& node);
  // Any autocluster that is worth trying, or null.
  const Autocluster* any_worth_trying() const;

 private:
  // A place where one more task could start: what a node has free, or one of its free fixed slots.
  struct Room {
    Bytes memory;
    std::string_view name;
    int slot = kCutToSize;
    PoolNode* node = nullptr;

    auto operator<=>(const Room&) const = default;
  };

  // A node is taken out (`sign` is -1) before it changes, and put back (1) afterwards.
  void count(PoolNode& node, int sign);
  void list_rooms(PoolNode& node, int sign);

  std::map<std::string, PoolNode> nodes_;
  // In best-fit order: by tier and CPU, and then by memory.
  std::map<std::pair<int, MilliCpu>, std::set<Room>> rooms_;
  std::set<const PoolNode*> grown_;
  std::map<Signature, std::shared_ptr<Autocluster>> autoclusters_;
  Resources size_;
  Resources allocatable_;
  uint64_t version_ = 1;
  int present_nodes_ = 0;
  int reservations_ = 0;  // Those that have a node.
};

}  // namespace slotwarden::negotiator
