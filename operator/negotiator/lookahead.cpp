#include "operator/negotiator/lookahead.h"

#include <utility>

#include "operator/negotiator/prefetch.h"

namespace slotwarden::negotiator {
namespace {

void prefetch_account(const Account& account) {
  prefetch(&account);
  prefetch(&account.use);
}

// Here and in follow_line, a link reads only what the links before it have fetched.
[[gnu::always_inline]] inline void follow_accounts(const User& user, size_t link) {
  if (link == 0) {
    prefetch_account(user);
    prefetch(&user.streak);
  } else if (link == 1) {
    prefetch(static_cast<const void*>(user.tasks.data() + user.tasks.size()));
    prefetch_account(*user.parent);
    prefetch_account(user.group->own);
    prefetch_account(user.group->all);
  } else if (link == 2) {
    prefetch(user.parent->heap.data());
    prefetch(user.group->own.heap.data());
    prefetch(user.group->all.heap.data());
    prefetch(&user.group->all.shares.front().quota);
  }
}

// Only a task that begins or ends a streak reads the line.
[[gnu::always_inline]] inline void follow_line(const User& user, size_t link) {
  if (link == 0 || user.streak.allowed - user.streak.started > 1) return;
  if (link == 1) return prefetch(&user.cursor, &user.past_cores);
  if (user.cursor >= user.line.heads().size()) return;
  const Line::Head& head = user.line.heads()[user.cursor];
  if (link == 2) return prefetch(&head, static_cast<const void*>(&head.shape));
  const Entry& entry = *head.place.entry;
  if (link == 3) return prefetch(&entry, static_cast<const void*>(&entry.queue));

  const bool begins = user.streak.shape == nullptr;
  const bool ends = !begins || entry.count == 1;
  if (link == 4)
    prefetch(entry.job, ends ? static_cast<const void*>(&entry.job->suspect) : &entry.job->starts);
  if (link == 4 && ends) prefetch(entry.queue, &entry.queue->reason);
  if (link == 5 && begins) prefetch(entry.job->key.data());
  if (link == 5 && ends) {
    prefetch(&*entry.queue->places.begin());
    user.line.queues().expect(head.shape);
  }
}

}  // namespace

void Lookahead::served(const User& user) {
  const Account* top = &user.group->all;
  while (top->parent->parent != nullptr) top = top->parent;
  const User* due = top->due;
  // Unrolled and inlined, each link's tests are decided at compile time.
#pragma GCC unroll 6
  for (size_t link = 0; link < kLinks; ++link) {
    if (due != nullptr) {
      follow_accounts(*due, link);
      follow_line(*due, link);
    }
    std::swap(due, due_[link]);
  }
}

}  // namespace slotwarden::negotiator
