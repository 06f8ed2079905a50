#include "operator/negotiator/state.h"

#include <cmath>
#include <utility>

#include "operator/negotiator/quota.h"

namespace slotwarden::negotiator {
namespace {

void leave_line(Job& job, Pool& pool) {
  for (Entry& entry : job.entries) {
    if (entry.queue != nullptr) job.user->line.erase(entry, pool);
  }
}

void add_charge(User& user, int64_t charge) {
  for (Account* above = &user; above != nullptr; above = above->parent) above->charge += charge;
}

void count_use(const Task& task, int change) {
  task.user->running_charge += task.charge * change;
  for (Account* above = task.user; above != nullptr; above = above->parent) {
    add(above->use, task.granted, change);
    above->charge += task.charge * change;
    if (change < 0) above->refused.clear();
  }
}

// Moves the job's claims to its new entries, oldest first, and drops those that it no longer needs.
void carry_claims(State& state, Job& job, const User& user, std::vector<Entry>& entries) {
  int32_t carried = 0;
  for (auto claim = state.claims.begin(); carried < job.claims;) {
    if (claim->entry->job != &job) {
      ++claim;
      continue;
    }
    const auto heir = std::ranges::find_if(entries, [&](const Entry& entry) {
      return entry.shape == claim->entry->shape && entry.count > entry.claims;
    });
    if (heir == entries.end() || &user != job.user || carried >= job.may_start.value_or(INT32_MAX)) {
      claim = state.drop_claim(claim);
      continue;
    }
    ++heir->claims;
    ++carried;
    (claim++)->entry = &*heir;
  }
}

void replace_entries(State& state, Job& job, User& user, std::vector<Entry> entries) {
  carry_claims(state, job, user, entries);
  if (job.overtaken_entry) {
    const auto heir = std::ranges::find(entries, job.entries[*job.overtaken_entry].shape, &Entry::shape);
    job.overtaken_entry = heir - entries.begin();
    if (heir == entries.end()) state.unmark_overtaken(job);
  }
  for (Entry& entry : job.entries) state.pool.release(*entry.shape);
  job.entries = std::move(entries);
}

}  // namespace

void State::set_demand(const Demand& demand) {
  std::string key = demand.key();
  jobs.expect(key);
  User& user = accounts.user(demand.submitter);
  const auto [job, is_new] = jobs.find_or_add(std::move(key));
  ++user.jobs;
  if (!is_new) {
    --job.user->jobs;
    leave_line(job, pool);
  }
  std::vector<Entry> entries;
  entries.reserve(demand.batches.size());
  for (const Batch& batch : demand.batches) {
    entries.push_back({&job, &pool.acquire(demand, batch.request), batch.count});
  }
  job.may_start = demand.may_start;
  job.max_running = demand.max_running;
  replace_entries(*this, job, user, std::move(entries));
  job.user = &user;
  job.priority = demand.priority;
  job.created = demand.created;
  for (Entry& entry : job.entries) {
    if (entry.count > 0 && job.may_start.value_or(1) > 0) user.line.insert(entry, pool);
  }
  suspect(job);
  stirred = true;
}

void State::remove_demand(const std::string& key) {
  Job* found = jobs.find(key);
  if (found == nullptr) return;
  Job& job = *found;
  leave_line(job, pool);
  replace_entries(*this, job, *job.user, {});
  --job.user->jobs;
  if (job.suspect) suspects.erase(*job.suspect);
  jobs.erase(job);
}

Task& State::add_task(Task task) {
  task.charge = price(task.granted);
  task.position = task.user->tasks.size();
  Task& added = tasks.add(std::move(task));
  added.user->tasks.push_back(&added);
  added.host->tasks.push_back(&added);
  count_use(added, 1);
  ++changes;
  return added;
}

void State::remove_task(TaskId id) {
  Task* found = tasks.find(id);
  if (found == nullptr) return;
  Task& task = *found;
  set_stopping(task, false);
  count_use(task, -1);
  auto& siblings = task.user->tasks;
  siblings.back()->position = task.position;
  siblings[task.position] = siblings.back();
  siblings.pop_back();
  std::erase(task.host->tasks, &task);
  pool.forget_if_unused(*task.host);
  tasks.erase(task);
  ++changes;
  stirred = true;
}

void State::set_stopping(Task& task, bool stopping) {
  if (std::exchange(task.stopping, stopping) == stopping) return;
  const int change = stopping ? 1 : -1;
  add(task.host->leaving, task.granted, change);
  for (Account* above = task.user; above != nullptr; above = above->parent) {
    add(above->leaving, task.granted, change);
  }
}

Task& State::start(User& user, const Shape& shape, const Spot& spot) {
  pool.take(spot);
  return add_task({.user = &user,
                   .host = spot.host,
                   .granted = spot.granted,
                   .fixed_slot = spot.host->slot_name(spot.slot),
                   .started = now,
                   .runtime = shape.runtime});
}

void State::count_starts(Entry& entry, int32_t started) {
  Job& job = *entry.job;
  job.starts += started;
  entry.count -= started;
  if (job.may_start) *job.may_start -= started;
  if (entry.count == 0) job.user->line.erase(entry, pool);
  if (job.may_start == 0) {
    leave_line(job, pool);
    // Its other entries may have stood before the cursor, and the heads have then moved up under it.
    if (job.entries.size() > 1) job.user->cursor = 0;
  }
  if (!job.overtaken_entry || job.overtaken_entry == entry.batch()) {
    job.overtaken_since.reset();
    unmark_overtaken(job);
  }
  suspect(job);
}

Claim& State::add_claim(Claim claim) {
  claim.charge = price(claim.size);
  keep(claim, 1);
  ++claim.entry->claims;
  ++claim.entry->job->claims;
  loosen(claim);  // For the sake of explanations, and of gaps that it may end.
  return claims.emplace_back(std::move(claim));
}

void State::keep(const Claim& claim, int change) {
  if (claim.host != nullptr) pool.keep(*claim.host, claim.size, claim.slot, change);
  keep_quota(claim, change);
}

void State::keep_quota(const Claim& claim, int change) {
  for (Account* above = claim.entry->job->user; above != nullptr; above = above->parent) {
    add(above->kept.size, claim.size, change);
    above->kept.claims += change;
    above->charge += claim.charge * change;
  }
}

void State::loosen(const Claim& claim) {
  if (claim.host != nullptr) pool.note_growth(*claim.host);
  for (Account* above = claim.entry->job->user; above != nullptr; above = above->parent)
    above->refused.clear();
  suspect(*claim.entry->job);
  ++changes;
}

std::list<Claim>::iterator State::drop_claim(std::list<Claim>::iterator claim) {
  keep(*claim, -1);
  loosen(*claim);
  --claim->entry->claims;
  --claim->entry->job->claims;
  if (claim->host != nullptr) pool.forget_if_unused(*claim->host);
  stirred = true;
  return claims.erase(claim);
}

void State::settle() {
  if (divided != pool.size()) {
    divided = pool.size();
    divide_pool(accounts, pool.size());
    ++changes;
  }
  if (priced != pool.allocatable()) {
    priced = pool.allocatable();
    tasks.for_each([&](Task& task) {
      const int64_t rise = price(task.granted) - task.charge;
      task.charge += rise;
      task.user->running_charge += rise;
      if (rise != 0) add_charge(*task.user, rise);
    });
  }
  pool.wake(now);
}

int64_t State::price(const Resources& size) const {
  const double share = std::min(dominant_share(size, priced), 1.0);
  return std::max<int64_t>(size.cpus.value, std::llround(share * static_cast<double>(priced.cpus.value)));
}

void State::suspect(Job& job) {
  if (!job.suspect) job.suspect = suspects.insert(suspects.end(), &job);
}

void State::unmark_overtaken(Job& job) {
  if (std::exchange(job.overtaken_entry, std::nullopt)) std::erase(overtaken, &job);
}

}  // namespace slotwarden::negotiator
