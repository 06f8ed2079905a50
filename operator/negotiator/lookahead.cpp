#include "operator/negotiator/lookahead.h"

namespace slotwarden::negotiator {
namespace {

void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // Without it g++ takes the callers for functions with no effect, and drops them.
}

template <class T>
void prefetch(const T* object) {
  constexpr size_t kCacheLine = 64;
  for (size_t offset = 0; offset < sizeof(T) + kCacheLine - 1; offset += kCacheLine) {
    prefetch_line(reinterpret_cast<const char*>(object) + std::min(offset, sizeof(T) - 1));
  }
}

// It reads only the links before `link`, which earlier calls have fetched.
void prefetch_link(const Account& space, uint64_t round, size_t link) {
  if (link == 0) return prefetch(&space);
  if (space.round != round || space.heap.empty()) return;
  if (link == 1) return prefetch(space.heap.data());
  const auto& user = static_cast<const User&>(*space.heap.front().account);
  if (link == 2) return prefetch(&user);
  if (user.cursor >= user.line.heads().size()) return;
  const Line::Head* head = &user.line.heads()[user.cursor];
  if (link == 3) {
    prefetch_line(static_cast<const void*>(user.tasks.data() + user.tasks.size()));
    return prefetch(head);
  }
  const Entry& entry = *head->place.entry;
  if (link == 4) return prefetch(&entry);
  if (link == 5) {
    if (entry.count == 1) prefetch(entry.queue);
    return prefetch(entry.job);
  }
  if (link == 6) return prefetch(entry.job->key.data());
  if (entry.count > 1) return;
  // Its last task will take it out of the line.
  prefetch(&*entry.queue->places.begin());
  for (const Line::Head& each : user.line.heads()) prefetch_line(&each);
}

}  // namespace

void Lookahead::served(const User& user) {
  const Account& own = user.group->own;
  namespaces_[++count_ % kLinks] = own.heap.front().account;
  for (size_t link = 0; link < std::min(kLinks, count_); ++link) {
    prefetch_link(*namespaces_[(count_ - link) % kLinks], own.round, link);
  }
}

}  // namespace slotwarden::negotiator
