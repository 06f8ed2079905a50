#include "operator/negotiator/turns.h"

#include <algorithm>
#include <functional>
#include <memory>

namespace slotwarden::negotiator {

static User* as_user(Account& account) {
  return account.is_user ? static_cast<User*>(&account) : nullptr;
}

static Rank place_of(Account& account, size_t by_name) {
  Rank rank = account.rank(by_name);
  rank.account = &account;
  return rank;
}

// One pass down, where pop_heap and push_heap would take one each way.
static void replace_first(std::span<Rank> heap, const Rank& rank) {
  size_t hole = 0;
  for (size_t child = 1; child < heap.size(); child = 2 * hole + 1) {
    if (child + 1 < heap.size()) child += heap[child + 1] < heap[child] ? 1 : 0;
    if (rank < heap[child]) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = rank;
}

void Turns::open(Account& account) {
  account.round = round_;
  account.due = nullptr;
  Rank* ranks = std::pmr::polymorphic_allocator<Rank>(&heaps_).allocate(account.children.size());
  size_t count = 0;
  for (size_t by_name = 0; by_name < account.children.size(); ++by_name) {
    Account& child = *account.children[by_name];
    if (User* user = as_user(child)) {
      if (user->line.heads().empty()) continue;
      user->cursor = 0;
      user->passed_over = false;
    }
    if (child.allowed) std::construct_at(ranks + count++, place_of(child, by_name));
  }
  account.heap = {ranks, count};
  std::ranges::make_heap(account.heap, std::greater());
}

User* Turns::next() {
  for (Account* account = &root_;;) {
    if (User* user = as_user(*account)) return user;
    const bool done = is_done_(*account);
    if (!done && account->round != round_) open(*account);
    if (!done && !account->heap.empty()) {
      account = account->heap.front().account;
    } else if (account == &root_) {
      return nullptr;
    } else {
      drop(*account);
      account = account->parent;
    }
  }
}

void Turns::served(User& user) {
  for (Account* account = &user; account != &root_; account = account->parent) {
    const std::span<Rank> heap = account->parent->heap;
    if (heap.size() > 1) replace_first(heap, place_of(*account, heap.front().by_name));
    const Account* first = heap.front().account;
    if (account->is_user) {
      account->parent->due = static_cast<const User*>(first);
    } else {
      account->parent->due = first->round == round_ ? first->due : nullptr;
    }
  }
}

void Turns::drop(Account& account) {
  std::span<Rank>& heap = account.parent->heap;
  std::ranges::pop_heap(heap, std::greater());
  heap = heap.first(heap.size() - 1);
}

}  // namespace slotwarden::negotiator
