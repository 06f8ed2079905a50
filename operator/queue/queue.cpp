#include "operator/queue/queue.h"

#include <algorithm>

namespace slotwarden::queue {
namespace {

// So that a large graph delays nothing else.
constexpr int kChecksEachCycle = 50;
// Each pod that is then admitted changes the quota's status again, and so resumes more.
constexpr int kResumedPerQuotaChange = 8;

bool is_on_cycle(const Job& job) {
  return job.dependency() && job.dependency()->reason == "DependencyCycle";
}

bool lists(const std::vector<std::string>& names, const Job& job) {
  return std::ranges::find(names, job.meta().name) != names.end();
}

}  // namespace

const Job* Queue::find(const std::string& key) const {
  const auto found = jobs_.find(key);
  return found == jobs_.end() ? nullptr : &found->second;
}

std::vector<const Job*> Queue::unfinished_in(const std::string& ns) const {
  std::vector<const Job*> found;
  for (auto job = jobs_.lower_bound(ns + "/"); job != jobs_.end() && job->second.meta().ns == ns; ++job) {
    if (!job->second.stored().finished) found.push_back(&job->second);
  }
  return found;
}

Job& Queue::edit(const std::string& key) {
  changed_.insert(key);
  return jobs_.at(key);
}

void Queue::mark_namespace_changed(const std::string& ns) {
  for (const Job* job : unfinished_in(ns)) {
    if (job->has_demand()) changed_.insert(job->meta().key());
  }
}

bool Queue::set(SlotJob object, const std::vector<SlotPolicy>& policies) {
  const std::string key = object.meta.key();
  const std::string release = object.release;
  if (!jobs_.contains(key)) {
    jobs_.try_emplace(key, std::move(object), most_stopped_);
    recheck_dependents(key);
    check_dependents_now(key);
  } else {
    Job& known = jobs_.at(key);
    known.note_version(object.meta.resource_version);
    if (object.meta.generation == known.meta().generation) {
      const bool resized = object.spec.job_size != known.spec().job_size;
      known.resize(object.spec.job_size);
      if (known.release_on_request(release) || resized) changed_.insert(key);
      return false;
    }
    unlink(known);
    resume(key);
    known.respec(std::move(object.spec), object.meta.generation);
  }
  Job& job = edit(key);
  link(job);
  job.release_raised(policies);
  job.release_on_request(release);
  schedule_expiry(job);
  return true;
}

void Queue::remove(const std::string& key) {
  check_dependents_now(key);
  resume(key);
  unlink(edit(key));
  jobs_.erase(key);
  unchecked_.erase(key);
  expiries_.cancel(key);
  recheck_dependents(key);
}

void Queue::policies_changed(const std::vector<SlotPolicy>& policies) {
  for (auto& [key, job] : jobs_) {
    if (job.release_raised(policies)) changed_.insert(key);
  }
}

void Queue::pause(const std::string& key, Waiting why, Time now, Bytes size) {
  Job& job = edit(key);
  if (const auto length = job.pause(std::move(why), size)) {
    paused_[job.meta().ns].push_back(key);
    resumptions_.set(key, now + *length);
  }
}

void Queue::set_terms(const std::string& key, admission::Terms terms) {
  resume(key);
  edit(key).set_terms(std::move(terms));
}

void Queue::resume(const std::string& key) {
  const auto paused = paused_.find(jobs_.at(key).meta().ns);
  if (paused == paused_.end() || paused->second.remove(key) == 0) return;
  if (paused->second.empty()) paused_.erase(paused);
  resumptions_.cancel(key);
  edit(key).resume();
}

void Queue::resource_quota_changed(const std::string& ns) {
  for (int resumed = 0; resumed < kResumedPerQuotaChange && paused_.contains(ns); ++resumed) {
    resume(std::string(paused_.at(ns).front()));
  }
}

void Queue::link(const Job& job) {
  cycles_.erase(job.meta().ns);
  for (const std::string& name : job.spec().after)
    dependents_[job.meta().ns + "/" + name].insert(job.meta().key());
  if (job.spec().after.empty()) return check(job.meta().key());
  unchecked_.insert(job.meta().key());
}

void Queue::unlink(const Job& job) {
  cycles_.erase(job.meta().ns);
  for (const std::string& name : job.spec().after) {
    const auto entry = dependents_.try_emplace(job.meta().ns + "/" + name).first;
    entry->second.erase(job.meta().key());
    if (entry->second.empty()) dependents_.erase(entry);
  }
  if (is_on_cycle(job)) recheck_dependents(job.meta().key());
}

void Queue::recheck_dependents(const std::string& key) {
  if (const auto entry = dependents_.find(key); entry != dependents_.end()) {
    unchecked_.insert(entry->second.begin(), entry->second.end());
  }
}

// Most checks can wait their turn. Not those of dependents that are wrong about whether this job has
// completed, when it comes or goes: they would start too early, or miss a completion that is about to vanish.
void Queue::check_dependents_now(const std::string& key) {
  const auto dependents = dependents_.find(key);
  if (dependents == dependents_.end()) return;
  const Job& job = jobs_.at(key);
  const bool has_completed = job.stored().phase == JobPhase::kCompleted;
  for (const std::string& dependent : dependents->second) {
    if (lists(jobs_.at(dependent).after_facts().completed, job) != has_completed) check(dependent);
  }
}

void Queue::check(const std::string& key) {
  unchecked_.erase(key);
  Job& job = jobs_.at(key);
  const auto sibling = [&](const std::string& name) {
    const Job* other = find(job.meta().ns + "/" + name);
    return other != nullptr ? std::optional(other->after_facts()) : std::nullopt;
  };
  const bool was_on_cycle = is_on_cycle(job);
  // A job that has finished waits for nothing, and keeps its record of what it ran after.
  Dependencies dependencies = job.stored().finished ? Dependencies{.completed = job.stored().after_completed}
                                                    : queue::check_dependencies(job.meta().name, sibling);
  // A job that none runs after is on no cycle, which spares most new jobs the search.
  if (dependencies.waiting && dependencies.waiting->reason == "Dependency" && dependents_.contains(key)) {
    Cycles& cycles = cycles_[job.meta().ns];
    // A change elsewhere may have joined or parted the jobs behind it, though its own cycle is as it was.
    if (was_on_cycle && !cycles.has_answered(job.meta().name)) recheck_dependents(key);
    if (auto cycle = cycles.waiting_of(job.meta().name, sibling)) dependencies.waiting = std::move(cycle);
  }
  if (!job.set_dependencies(std::move(dependencies))) return;
  changed_.insert(key);
  // A cycle is news for every job on it.
  if (was_on_cycle || is_on_cycle(job)) recheck_dependents(key);
}

void Queue::check_dependencies(int most) {
  for (int checked = 0; checked < most && !unchecked_.empty(); ++checked)
    check(std::string(*unchecked_.begin()));
}

void Queue::schedule_expiry(const Job& job) {
  expiries_.cancel(job.meta().key());
  if (job.stored().finished && job.spec().ttl_after_finished) {
    expiries_.set(job.meta().key(), *job.stored().finished + *job.spec().ttl_after_finished);
  }
}

// Its dependents must have stored that it completed, or they would wait for a job that does not exist.
bool Queue::is_awaited(const Job& job) const {
  const auto dependents = dependents_.find(job.meta().key());
  return dependents != dependents_.end() && job.stored().phase == JobPhase::kCompleted &&
         std::ranges::any_of(dependents->second, [&](const std::string& key) {
           const Job& dependent = jobs_.at(key);
           return !dependent.stored().finished && !(lists(dependent.stored().after_completed, job) &&
                                                    lists(dependent.after_facts().completed, job));
         });
}

std::vector<ObjectMeta> Queue::advance(Time now) {
  for (const std::string& key : resumptions_.take_due(now)) resume(key);
  check_dependencies(kChecksEachCycle);
  std::vector<ObjectMeta> expired;
  for (const std::string& key : expiries_.take_due(now)) {
    if (const Job& job = jobs_.at(key); is_awaited(job)) {
      expiries_.set(key, now + std::chrono::seconds(1));
    } else {
      expired.push_back(job.meta());
    }
  }
  return expired;
}

std::optional<Time> Queue::next_deadline() const {
  if (!changed_.empty() || !unchecked_.empty()) return kAtOnce;
  return earliest({resumptions_.next(), expiries_.next()});
}

bool Queue::adopt(const std::string& key, Attempt attempt) {
  const bool adopted = jobs_.at(key).adopt(attempt);
  if (adopted) changed_.insert(key);
  return adopted;
}

std::optional<negotiator::Demand> Queue::renew_demand(const std::string& key, const RunSummary& runs) {
  return jobs_.at(key).renew_demand(runs);
}

std::optional<JobStatus> Queue::begin_store(const std::string& key, const Obstacles& obstacles, Time now) {
  if (unchecked_.contains(key)) check(key);
  return jobs_.at(key).begin_store(obstacles, now);
}

Stored Queue::end_store(const std::string& key, const std::string& resource_version) {
  Job& job = jobs_.at(key);
  job.note_version(resource_version);
  const bool tasks_return = job.tasks().returning() > 0;
  Stored stored = job.end_store();
  if (tasks_return || !stored.runs.empty() || stored.finished) changed_.insert(key);
  if (stored.finished) {
    if (is_on_cycle(job)) cycles_.erase(job.meta().ns);
    recheck_dependents(key);
    schedule_expiry(job);
  }
  return stored;
}

}  // namespace slotwarden::queue
