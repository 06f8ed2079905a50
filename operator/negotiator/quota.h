#pragma once

#include "operator/negotiator/accounts.h"

// Effective quotas, and what they allow.
namespace slotwarden::negotiator {

// Gives every group in the tree its shares of a pool of this size.
void divide_pool(Accounts& accounts, const Resources& pool);

// Whether this account's own quota covers `size` more, beside what it uses and has claimed.
bool within_quota(const Account& account, const Resources& size);
// Whether every quota above the user does. Such a task borrows nothing.
bool is_entitled(const Account& user, const Resources& size);

// The share of a capped account that does not admit `size` on top of `used`, or null.
const Share* exceeded_share(const Account& account, const Resources& used, const Resources& size);

// The lowest account above the user whose cap refuses the task now, or null.
Account* refusing_cap(Account& user, const Resources& size, Duration runtime, Time now);

// Whether `size` more stays within the ceiling of every cap above the user, beside the claims. It is for a
// task that was admitted already: which task may round a fraction up must not depend on the order in which
// they start.
bool within_ceilings(const Account& user, const Resources& size);

// Whether every cap above the user would admit `size` if all tasks ended, beside the claims if `with_claims`.
bool caps_could_admit(const Account& user, const Resources& size, bool with_claims);

}  // namespace slotwarden::negotiator
