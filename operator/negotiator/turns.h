#pragma once

#include <cstdint>
#include <memory_resource>

#include "operator/negotiator/accounts.h"

namespace slotwarden::negotiator {

// One round of asking whose turn it is. At each level of the tree the account of lowest Rank goes next, so
// groups fill their quotas evenly and then share surplus in proportion to them, and submitters converge on
// their weights. Nobody is given a limit to round, so no capacity is lost to fractions.
//
// Each level is a heap that is built when it is first reached. Only one Turns may be in use at a time.
class Turns {
 public:
  // Whether nothing more can be done for anyone beneath this account in this round.
  using IsDone = bool (*)(const Account&);

  // `round` must differ from that of every earlier Turns.
  Turns(Account& root, uint64_t round, IsDone is_done) : root_(root), round_(round), is_done_(is_done) {}

  // Whose turn it is, or null at the end of the round.
  User* next();
  // The user that `next` gave has been charged for something, and takes its new place.
  void served(User& user);
  // It has no more turns in this round.
  static void drop(Account& account);

 private:
  void open(Account& account);

  Account& root_;
  uint64_t round_;
  IsDone is_done_;
  std::pmr::monotonic_buffer_resource heaps_;
};

}  // namespace slotwarden::negotiator
