#include "operator/negotiator/room_index.h"

#include <algorithm>
#include <tuple>

namespace slotwarden::negotiator {

RoomIndex::Handle RoomIndex::insert(const Room& room) {
  if (unused_.empty()) {
    unused_.push_back(static_cast<Handle>(entries_.size()));
    entries_.emplace_back();
  }
  const Handle added = unused_.back();
  unused_.pop_back();
  entries_[added] = {.rank = static_cast<uint32_t>(ranks_()), .room = room};
  root_ = insert_beneath(root_, added);
  return added;
}

void RoomIndex::erase(Handle handle) {
  root_ = erase_beneath(root_, handle);
  unused_.push_back(handle);
}

bool RoomIndex::before(Handle a, Handle b) const {
  const Room& x = entries_[a].room;
  const Room& y = entries_[b].room;
  return std::tie(x.tier, x.cpus, x.memory, x.node, x.slot) <
         std::tie(y.tier, y.cpus, y.memory, y.node, y.slot);
}

RoomIndex::Handle RoomIndex::summarise(Handle top) {
  Entry& entry = entries_[top];
  const Need& left = entries_[entry.left].most;
  const Need& right = entries_[entry.right].most;
  entry.most = {std::max({entry.room.cpus, left.cpus, right.cpus}),
                std::max({entry.room.memory, left.memory, right.memory}),
                entry.room.traits | left.traits | right.traits};
  return top;
}

RoomIndex::Handle RoomIndex::insert_beneath(Handle top, Handle added) {
  if (top == kNone) return summarise(added);
  const bool leftwards = before(added, top);
  const auto near = leftwards ? &Entry::left : &Entry::right;
  const auto far = leftwards ? &Entry::right : &Entry::left;
  const Handle child = insert_beneath(entries_[top].*near, added);
  if (entries_[child].rank <= entries_[top].rank) {
    entries_[top].*near = child;
    return summarise(top);
  }
  entries_[top].*near = entries_[child].*far;
  entries_[child].*far = summarise(top);
  return summarise(child);
}

RoomIndex::Handle RoomIndex::erase_beneath(Handle top, Handle erased) {
  Entry& entry = entries_[top];
  if (top == erased) return join(entry.left, entry.right);
  Handle& child = before(erased, top) ? entry.left : entry.right;
  child = erase_beneath(child, erased);
  return summarise(top);
}

RoomIndex::Handle RoomIndex::join(Handle left, Handle right) {
  if (left == kNone) return right;
  if (right == kNone) return left;
  if (entries_[left].rank > entries_[right].rank) {
    entries_[left].right = join(entries_[left].right, right);
    return summarise(left);
  }
  entries_[right].left = join(left, entries_[right].left);
  return summarise(right);
}

}  // namespace slotwarden::negotiator
