#include "operator/negotiator/lookahead.h"

namespace slotwarden::negotiator {
namespace {

void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // Without it g++ takes the callers for functions with no effect, and drops them.
}

// From the start of `first` to the start of `last`.
void prefetch(const void* first, const void* last) {
  constexpr ptrdiff_t kCacheLine = 64;
  const auto* bytes = static_cast<const char*>(first);
  for (ptrdiff_t offset = 0; offset < static_cast<const char*>(last) - bytes; offset += kCacheLine) {
    prefetch_line(bytes + offset);
  }
  prefetch_line(last);
}

// It reads only the links before `link`, which earlier calls have fetched.
void prefetch_link(const Account& space, uint64_t round, size_t link) {
  if (link == 0) return prefetch(&space, &space.use.memory);
  if (space.round != round || space.heap.empty()) return;
  if (link == 1)
    return prefetch(&space.heap.front(), &space.heap[std::min<size_t>(space.heap.size() - 1, 2)].account);
  const auto& user = static_cast<const User&>(*space.heap.front().account);
  if (link == 2) {
    prefetch(&user, &user.use.memory);
    return prefetch(&user.tasks, &user.past_cores);
  }
  if (user.cursor >= user.line.heads().size()) return;
  const Line::Head& head = user.line.heads()[user.cursor];
  if (link == 3) {
    prefetch_line(static_cast<const void*>(user.tasks.data() + user.tasks.size()));
    return prefetch(&head, &head.shape);
  }
  const Entry& entry = *head.place.entry;
  if (link == 4) return prefetch(&entry, &entry.queue);
  if (link == 5) prefetch(entry.job, &entry.job->key);
  if (entry.count > 1) return;
  // Its last task will take it out of the line.
  if (link == 5) {
    prefetch(&entry.job->created, &entry.job->priority);
    return prefetch(entry.queue, &entry.queue->reason);
  }
  prefetch_line(&*entry.queue->places.begin());
}

}  // namespace

void Lookahead::served(const User& user) {
  const Account& own = user.group->own;
  namespaces_[++count_ % kLinks] = own.heap.front().account;
  for (size_t link = 0; link < std::min(kLinks, count_); ++link) {
    prefetch_link(*namespaces_[(count_ - link) % kLinks], own.round, link);
  }
}

void prefetch_coming(std::span<const Start> starts) {
  constexpr size_t kAhead = 8;
  if (starts.size() <= 2 * kAhead) return;
  prefetch_line(&starts[2 * kAhead].job->key);
  prefetch(starts[2 * kAhead].task, &starts[2 * kAhead].task->started);
  prefetch_line(starts[kAhead].job->key.data());
}

}  // namespace slotwarden::negotiator
