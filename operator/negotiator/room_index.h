#pragma once

#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

namespace slotwarden::negotiator {

struct Host;

// A place where one more task could start: what a node has free, or one of its free fixed slots.
// The first five fields are the best-fit order.
struct Room {
  int tier = 0;
  int64_t cpus = 0;
  int64_t memory = 0;
  std::string_view node;
  int slot = -1;  // Its position in the node's layout; -1 where slots are cut to size.
  // Bits that stand for what else a task may need. Several needs may share a bit, so a clear bit rules
  // the room out and a set bit proves nothing.
  uint64_t traits = 0;
  Host* host = nullptr;
};

// The pool's rooms in best-fit order. It is a treap in which each subtree knows its largest CPU, its largest
// memory and the union of its traits, so a search passes over whole subtrees that cannot hold the task.
//
// Best fit works at the front of that order, among the few nodes that are partly full. So searches and
// insertions climb from the first room instead of descending from the root, and cost the logarithm of the
// number of rooms that they pass, however many empty nodes come after.
class RoomIndex {
 public:
  using Handle = uint32_t;

  struct Need {
    int64_t cpus = 0;
    int64_t memory = 0;
    uint64_t traits = 0;

    bool operator==(const Need&) const = default;
  };

  Handle insert(const Room& room);
  void erase(Handle handle);
  const Room& at(Handle handle) const { return entries_[handle].room; }

  // The first room that meets `need` and that `accept` agrees to, or null. Valid until the next change.
  template <class Accept>
  const Room* first(const Need& need, const Accept& accept) const {
    for (Handle top = front_; top != kNone; top = entries_[top].parent) {
      if (suits(entries_[top].room, need, accept)) return &entries_[top].room;
      if (const Room* found = first_beneath(entries_[top].right, need, accept)) return found;
    }
    return nullptr;
  }

 private:
  static constexpr Handle kNone = 0;

  struct Entry {
    Need most;  // Over the subtree.
    Handle parent = kNone;
    Handle left = kNone;
    Handle right = kNone;
    uint32_t rank = 0;
    Room room;
  };

  static bool meets(const Need& have, const Need& need) {
    return have.cpus >= need.cpus && have.memory >= need.memory && (have.traits & need.traits) == need.traits;
  }

  template <class Accept>
  static bool suits(const Room& room, const Need& need, const Accept& accept) {
    return meets({room.cpus, room.memory, room.traits}, need) && accept(room);
  }

  template <class Accept>
  const Room* first_beneath(Handle top, const Need& need, const Accept& accept) const {
    for (; top != kNone && meets(entries_[top].most, need); top = entries_[top].right) {
      if (const Room* found = first_beneath(entries_[top].left, need, accept)) return found;
      if (suits(entries_[top].room, need, accept)) return &entries_[top].room;
    }
    return nullptr;
  }

  bool before(Handle a, Handle b) const;
  void add_leaf(Handle added);
  // Puts `heir`, which may be kNone, where `old` hangs from its parent.
  void replace(Handle old, Handle heir);
  // Rotates it above its parent.
  void lift(Handle child);
  // Returns whether the subtree's figures changed.
  bool summarise(Handle top);
  void summarise_upwards(Handle from);

  std::vector<Entry> entries_{1};  // Entry 0 is the empty subtree.
  std::vector<Handle> unused_;
  Handle front_ = kNone;    // The first room. Its ancestors are all later, and the last of them is the root.
  std::minstd_rand ranks_;  // Ranks balance the tree and have no effect on results.
};

}  // namespace slotwarden::negotiator
