#include "operator/negotiator/lookahead.h"

namespace slotwarden::negotiator {
namespace {

void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // Without it g++ takes the callers for functions with no effect, and drops them.
}

// The lines from the start of `first` to the start of `last`.
void prefetch(const void* first, const void* last) {
  const auto* line = static_cast<const char*>(first) - reinterpret_cast<uintptr_t>(first) % kCacheLine;
  for (; line <= last; line += kCacheLine) prefetch_line(line);
}

void prefetch_account(const Account& account) {
  prefetch_line(&account);
  prefetch_line(&account.use);
}

// It reads only the links before `link`, which earlier calls have fetched.
void prefetch_link(const Account& space, uint64_t round, size_t link) {
  if (link == 0) return prefetch_account(space);
  if (space.round != round || space.heap.empty()) return;
  if (link == 1)
    return prefetch(&space.heap.front(), &space.heap[std::min<size_t>(space.heap.size() - 1, 2)].account);
  const auto& user = static_cast<const User&>(*space.heap.front().account);
  if (link == 2) {
    prefetch_account(user);
    return prefetch_line(&user.streak);
  }
  if (link == 3) prefetch_line(static_cast<const void*>(user.tasks.data() + user.tasks.size()));
  if (user.streak.allowed - user.streak.started > 1) return;

  // Its next task begins or ends a streak.
  if (link == 3) return prefetch(&user.cursor, &user.past_cores);
  if (user.cursor >= user.line.heads().size()) return;
  const Line::Head& head = user.line.heads()[user.cursor];
  if (link == 4) return prefetch(&head, &head.shape);
  const Entry& entry = *head.place.entry;
  if (link == 5) {
    prefetch_line(user.line.queues().address_of(head.shape));
    return prefetch(&entry, &entry.queue);
  }
  if (link == 6) {
    prefetch(entry.job, &entry.job->suspect);
    return prefetch(entry.queue, &entry.queue->reason);
  }
  prefetch_line(entry.job->key.data());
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

}  // namespace slotwarden::negotiator
