#include "operator/negotiator/room_index.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace slotwarden::negotiator {

RoomIndex::Handle RoomIndex::insert(const Room& room) {
  if (unused_.empty()) {
    unused_.push_back(static_cast<Handle>(entries_.size()));
    entries_.emplace_back();
  }
  const Handle added = unused_.back();
  unused_.pop_back();
  entries_[added] = {.rank = static_cast<uint32_t>(ranks_()), .room = room};
  add_leaf(added);
  summarise(added);
  const Entry& entry = entries_[added];
  while (entry.parent != kNone && entry.rank > entries_[entry.parent].rank) lift(added);
  summarise_upwards(entry.parent);
  return added;
}

void RoomIndex::erase(Handle handle) {
  const Entry& entry = entries_[handle];
  if (handle == front_) {
    front_ = entry.right != kNone ? entry.right : entry.parent;
    while (entry.right != kNone && entries_[front_].left != kNone) front_ = entries_[front_].left;
  }
  while (entry.left != kNone && entry.right != kNone) {
    lift(entries_[entry.left].rank > entries_[entry.right].rank ? entry.left : entry.right);
  }
  replace(handle, entry.left != kNone ? entry.left : entry.right);
  summarise_upwards(entry.parent);
  unused_.push_back(handle);
}

bool RoomIndex::before(Handle a, Handle b) const {
  const Room& x = entries_[a].room;
  const Room& y = entries_[b].room;
  return std::tie(x.tier, x.cpus, x.memory, x.node, x.slot) <
         std::tie(y.tier, y.cpus, y.memory, y.node, y.slot);
}

void RoomIndex::add_leaf(Handle added) {
  Handle parent = front_;
  if (front_ == kNone || before(added, front_)) {
    if (front_ != kNone) entries_[front_].left = added;
    front_ = added;
  } else {
    while (entries_[parent].parent != kNone && before(entries_[parent].parent, added)) {
      parent = entries_[parent].parent;
    }
    Handle* link = &entries_[parent].right;
    while (*link != kNone) {
      parent = *link;
      link = before(added, parent) ? &entries_[parent].left : &entries_[parent].right;
    }
    *link = added;
  }
  entries_[added].parent = parent;
}

void RoomIndex::replace(Handle old, Handle heir) {
  const Handle parent = entries_[old].parent;
  if (heir != kNone) entries_[heir].parent = parent;
  if (parent != kNone) (entries_[parent].left == old ? entries_[parent].left : entries_[parent].right) = heir;
}

void RoomIndex::lift(Handle child) {
  const Handle parent = entries_[child].parent;
  Handle& inner = entries_[parent].left == child ? entries_[child].right : entries_[child].left;
  replace(child, inner);
  replace(parent, child);
  inner = parent;
  entries_[parent].parent = child;
  summarise(parent);
  summarise(child);
}

bool RoomIndex::summarise(Handle top) {
  Entry& entry = entries_[top];
  const Need& left = entries_[entry.left].most;
  const Need& right = entries_[entry.right].most;
  const Need most{std::max({entry.room.cpus, left.cpus, right.cpus}),
                  std::max({entry.room.memory, left.memory, right.memory}),
                  entry.room.traits | left.traits | right.traits};
  return std::exchange(entry.most, most) != most;
}

void RoomIndex::summarise_upwards(Handle from) {
  while (from != kNone && summarise(from)) from = entries_[from].parent;
}

}  // namespace slotwarden::negotiator
