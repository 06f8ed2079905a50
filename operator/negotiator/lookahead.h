#pragma once

#include <array>
#include <cstddef>

#include "operator/negotiator/accounts.h"

namespace slotwarden::negotiator {

// Prefetches what coming turns will read. It changes no decision.
//
// With a thousand submitters, each one's accounts, line and first job have left the cache by its next turn,
// and each is found through the one before. But once a top-level group has been served, its next submitter is
// known, and other groups go before it. So each placement follows that chain one link further for each of the
// last few groups served.
class Lookahead {
 public:
  // Call it after Turns::served, within one round.
  void served(const User& user);

 private:
  static constexpr size_t kLinks = 6;

  std::array<const User*, kLinks> due_{};  // By the link that each has had.
};

}  // namespace slotwarden::negotiator
