#pragma once

#include "operator/negotiator/accountant.h"

// Effective quotas, and what they allow. A cap is the account of a group that refuses surplus.
namespace slotwarden::negotiator {

// Gives every group in the tree its quotas of a pool of this size.
void divide_pool(Accountant& accountant, const Resources& pool);

// Whether this account's own quota covers `size` more, beside what it uses and has reserved.
bool within_quota(const Account& account, const Resources& size);
// Whether every quota over the group's jobs does. Such a task borrows nothing.
bool is_entitled(const Group& group, const Resources& size);

// The quota of a cap that does not admit `size` on top of `used`, or null. Below its quota a group may start
// a task that ends within the ceiling. So two quotas of 7.5 cores run 15 tasks of one core between them, and
// tasks of half a core stop at 7.5 each.
const EffectiveQuota* exceeded_quota(const Account& cap, const Resources& used, const Resources& size);

// The lowest of the group's caps that refuses the task now, or null.
Account* refusing_cap(const Group& group, const Resources& size, Duration runtime, Time now);

// Whether `size` more stays within the ceiling of every cap, beside the reservations. It is for a task that
// was admitted already: which task may round a fraction up must not depend on the order in which they start.
bool within_ceilings(const Group& group, const Resources& size);

// Whether every cap would admit `size` if all tasks ended, beside the reservations if `beside_reserved`.
bool caps_could_admit(const Group& group, const Resources& size, bool beside_reserved);

// A quota that the account has exceeded, not counting its stopping tasks, of a resource that both `held` and
// `wanted` have. Null if there is none.
const EffectiveQuota* overdrawn_quota(const Account& account, const Resources& held, const Resources& wanted);

// Whether a job of `group` may take `size` from one of `holder`. Where their paths to the top part, the
// group's side must have quota left, and every account on the holder's side must borrow. So a group within
// its quota never loses a task, and what it takes back cannot be taken from it again.
bool has_better_right(const Group& group, const Resources& size, const Group& holder,
                      const std::function<bool(const Account&)>& borrows);

}  // namespace slotwarden::negotiator
