#include "operator/jobs/job_table.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/runtime/log.h"
#include "operator/jobs/conditions.h"
#include "operator/negotiator/dependencies.h"

namespace slotwarden::jobs {
namespace {

using namespace std::chrono_literals;

// Running tasks leave gaps in the stored index sets. This many keeps the status far below an object's limit.
constexpr int32_t kMostLiveTasks = 20'000;
// A job whose status cannot be stored must not fill the cluster with finished pods.
constexpr int32_t kMostUnstoredOutcomes = 4000;
constexpr auto kDependencyTimeEachCycle = 20ms;
constexpr size_t kExplainedPerSecond = 200;
constexpr int kRewordedPerPoolChange = 3;

// The bound on live tasks is passed on only as it nears, so that a group's demand shows the whole queue.
bool nears_most_live_tasks(const Job& job) {
  return job.ledger.running() > kMostLiveTasks / 2;
}

std::optional<int32_t> may_start(const Job& job) {
  std::optional<int32_t> most;
  const auto bound = [&](int32_t by) { most = std::max(0, std::min(by, most.value_or(by))); };
  // A task that is about to be retried keeps its place.
  if (job.spec().max_running) bound(*job.spec().max_running - job.ledger.running() - job.ledger.returning());
  if (nears_most_live_tasks(job)) bound(kMostLiveTasks - job.ledger.running());
  if (std::ssize(job.attempts) - job.ledger.running() >= kMostUnstoredOutcomes) bound(0);
  if (job.brake) bound(job.brake->window - job.unbound);
  return most;
}

}  // namespace

JobTable::JobTable(Context& context, Listener listener)
    : context_(context),
      listener_(std::move(listener)),
      writer_(context, jobs_,
              {std::bind_front(&JobTable::render, this), std::bind_front(&JobTable::stored, this)}),
      deletions_(context.client, 4),
      explanations_(context.loop, 1s, [this] { explain(); }) {}

Job* JobTable::find(const std::string& key) {
  const auto found = jobs_.find(key);
  return found == jobs_.end() ? nullptr : &found->second;
}

void JobTable::set(SlotJob object) {
  const std::string key = object.meta.key();
  // The garbage collector is at work on it, and deletes or orphans its pods as it was asked to.
  if (object.meta.deletion_requested) return remove(key, false);

  const std::string release = object.release;
  Job* job = find(key);
  if (job == nullptr) {
    job = &jobs_.try_emplace(key, std::move(object), context_.options.max_stopped_tasks).first->second;
    check_dependents(key);
  } else {
    if (is_later_version(object.meta.resource_version, job->meta.resource_version)) {
      job->meta.resource_version = object.meta.resource_version;
    }
    if (object.meta.generation == job->meta.generation) return apply_release(*job, release);
    job->meta.generation = object.meta.generation;
    link(*job, false);
    job->ledger.respec(std::move(object.spec));
    job->brake.reset();
  }
  link(*job, true);
  if (job->spec().after.empty()) {
    check(*job);
  } else {
    stale_dependencies_.insert(key);
    job->dependency = Waiting{};  // It starts nothing until it has been checked.
  }
  job->ledger.release_raised(context_.pool.policies());
  apply_release(*job, release);
  await_expiry(*job, 0s);
  touch(*job);
  listener_.respecified(*job);
}

void JobTable::apply_release(Job& job, const std::string& release) {
  if (release.empty() || release == job.release) return;
  job.release = release;
  job.ledger.release_all();
  touch(job);
}

void JobTable::remove(const std::string& key, bool take_pods) {
  Job* job = find(key);
  if (job == nullptr) return;
  listener_.leaving(*job, take_pods);
  link(*job, false);
  context_.negotiator.remove_demand(key);
  jobs_.erase(key);
  check_dependents(key);
  context_.wake();
}

void JobTable::policies_changed() {
  for (auto& [key, job] : jobs_) {
    if (job.ledger.release_raised(context_.pool.policies())) touch(job);
  }
}

void JobTable::touch(Job& job) {
  stale_demands_.insert(job.meta.key());
  writer_.mark(job);
  context_.wake();
}

void JobTable::placed(Job& job) {
  nears_most_live_tasks(job) ? touch(job) : mark(job);
}

void JobTable::link(const Job& job, bool linked) {
  for (const std::string& name : job.spec().after) {
    const auto entry = dependents_.try_emplace(job.meta.ns + "/" + name).first;
    if (linked) {
      entry->second.insert(job.meta.key());
    } else if (entry->second.erase(job.meta.key()); entry->second.empty()) {
      dependents_.erase(entry);
    }
  }
}

void JobTable::check_dependents(const std::string& key) {
  if (const auto entry = dependents_.find(key); entry != dependents_.end()) {
    stale_dependencies_.insert(entry->second.begin(), entry->second.end());
    context_.wake();
  }
}

void JobTable::check(Job& job) {
  auto found = negotiator::check_dependencies(job.meta.name, [&](const std::string& name) {
    const Job* other = find(job.meta.ns + "/" + name);
    if (other == nullptr) return std::optional<negotiator::AfterFacts>();
    return std::optional(
        negotiator::AfterFacts{other->spec().after, other->after_completed, other->stored.phase});
  });
  if (found.waiting == job.dependency && found.completed == job.after_completed) return;
  const auto before = std::exchange(job.dependency, std::move(found.waiting));
  job.after_completed = std::move(found.completed);
  job.reword = job.reword || (before && !before->reason.empty());
  touch(job);
  // A cycle is news for every job on it.
  const auto on_cycle = [](const auto& waiting) { return waiting && waiting->reason == "DependencyCycle"; };
  if (on_cycle(before) || on_cycle(job.dependency)) check_dependents(job.meta.key());
}

void JobTable::publish_demands() {
  const auto until = runtime::Clock::now() + kDependencyTimeEachCycle;
  while (!stale_dependencies_.empty() && runtime::Clock::now() < until) {
    if (Job* job = find(stale_dependencies_.extract(stale_dependencies_.begin()).value())) check(*job);
  }
  if (!stale_dependencies_.empty()) context_.wake();
  for (const std::string& key : std::exchange(stale_demands_, {})) {
    if (Job* job = find(key)) publish_demand(*job);
  }
}

void JobTable::publish_demand(Job& job) {
  const JobSpec& spec = job.spec();
  const bool may_run = !job.stored.finished && !job.dependency && !(job.brake && job.brake->stopped);
  if (may_run && !spec.pod.problem.empty() && !job.ledger.queues().empty()) {
    job.ledger.hold_idle(quoted_sentence(spec.pod.problem));
    writer_.mark(job);
  }
  const std::vector<Ledger::Queue> queues = may_run ? job.ledger.queues() : std::vector<Ledger::Queue>();
  job.queue_keys.clear();
  if (queues.empty()) return context_.negotiator.remove_demand(job.meta.key());

  negotiator::Demand demand = negotiator::demand_of(job.meta, spec);
  demand.may_start = may_start(job);
  if (job.brake) demand.avoid.assign(job.brake->avoid.begin(), job.brake->avoid.end());
  if (const auto shunned = shunned_.find(job.work()); shunned != shunned_.end())
    demand.avoid.insert(demand.avoid.end(), shunned->second.begin(), shunned->second.end());
  for (const Ledger::Queue& queue : queues) {
    demand.batches.push_back({{spec.cpus, queue.memory, spec.pod.extended}, queue.count});
    job.queue_keys.push_back(queue.key);
  }
  context_.negotiator.set_demand(demand);
}

void JobTable::flush_statuses(bool pool_changed) {
  pool_changed_ = pool_changed_ || pool_changed;
  writer_.flush();
  explanations_.request();
}

void JobTable::explain() {
  const std::vector<std::string> changed = context_.negotiator.jobs_to_explain(kExplainedPerSecond);
  for (const std::string& key : changed) {
    context_.negotiator.explain(key);  // Or it would be named again while its write waits its turn.
    if (Job* job = find(key)) writer_.mark(*job);
  }
  if (!changed.empty()) explanations_.request();

  // A few messages get fresh figures too, in turn: all of a short queue's, and never all of a long one's.
  if (!std::exchange(pool_changed_, false)) return;
  auto next = jobs_.upper_bound(reworded_);
  for (int reworded = 0, seen = 0;
       reworded < kRewordedPerPoolChange && seen < 1000 && seen < std::ssize(jobs_); ++seen) {
    if (next == jobs_.end()) next = jobs_.begin();
    auto& [key, job] = *next++;
    reworded_ = key;
    if (!job.stored.waiting || job.queue_keys.empty() || runtime::Clock::now() - job.written < 10s) continue;
    job.reword = true;
    writer_.mark(job);
    ++reworded;
  }
}

std::optional<Waiting> JobTable::why_waiting(Job& job) {
  if (job.spec().hold) return std::nullopt;
  if (job.dependency && job.dependency->reason.empty()) check(job);
  if (job.dependency) return job.dependency;
  std::optional<Waiting> waiting = context_.negotiator.explain(job.meta.key());
  if (job.brake) {
    const bool binding =
        job.brake->stopped || job.unbound >= job.brake->window || (waiting && !job.brake->avoid.empty());
    if (binding) return job.brake->why;
  }
  if (!job.slow_starts.empty())
    return Waiting{.reason = "SlowStart", .message = job.slow_starts.begin()->second};
  return waiting;
}

JobStatus JobTable::render(Job& job) {
  JobStatus status = render_status(job.ledger, why_waiting(job), job.stored, wall_clock());
  status.observed_generation = job.meta.generation;
  status.observed_release = job.release;
  status.after_completed = job.after_completed;
  return status;
}

void JobTable::stored(Job& job, const JobStatus& before, const std::vector<std::string>& attempts) {
  listener_.outcomes_stored(job, attempts);
  stale_demands_.insert(job.meta.key());  // Tasks that were waiting for this write may start.
  context_.wake();
  if (before.finished || !job.stored.finished) return;

  const Condition& ending = *std::ranges::find(job.stored.conditions, true, &Condition::holds);
  const bool completed = job.stored.phase == JobPhase::kCompleted;
  context_.events.record(job.subject(), completed ? kube::EventType::kNormal : kube::EventType::kWarning,
                         to_string(job.stored.phase), ending.message);
  runtime::log_info("job finished", {{"job", job.meta.key()}, {"phase", to_string(job.stored.phase)}});
  check_dependents(job.meta.key());
  await_expiry(job, 0s);
}

void JobTable::await_expiry(Job& job, Duration at_least) {
  job.ttl_timer.cancel();
  if (!job.stored.finished || !job.spec().ttl_after_finished) return;
  const Duration left = *job.stored.finished + *job.spec().ttl_after_finished - wall_clock();
  job.ttl_timer = context_.loop.after(std::max(left, at_least), [this, &job] {
    // Its dependents must have stored that it completed, or they would wait for a job that does not exist.
    const auto dependents = dependents_.find(job.meta.key());
    if (dependents != dependents_.end() && job.stored.phase == JobPhase::kCompleted &&
        !std::ranges::all_of(dependents->second, [&](const std::string& key) {
          return std::ranges::count(jobs_.at(key).stored.after_completed, job.meta.name) > 0;
        })) {
      return await_expiry(job, 1s);
    }
    deletions_.put("deletion of " + job.meta.key(),
                   kube::remove({kube::kSlotJobs, job.meta.ns, job.meta.name}, {.uid = job.meta.uid}));
  });
}

void JobTable::describe(metrics::Registry& scrape) const {
  std::map<JobPhase, double> phases{{JobPhase::kIdle, 0}, {JobPhase::kRunning, 0}, {JobPhase::kHeld, 0}};
  double idle = 0;
  double running = 0;
  double held = 0;
  for (const auto& [key, job] : jobs_) {
    ++phases[job.stored.phase];
    if (job.stored.finished) continue;
    idle += job.stored.idle;
    running += job.stored.running;
    held += job.stored.held;
  }
  for (const auto& [phase, count] : phases) {
    scrape.gauge("slotwarden_jobs", "Jobs, by phase.", {{"phase", std::string(to_string(phase))}}).set(count);
  }
  for (const auto& [state, count] : {std::pair{"idle", idle}, {"running", running}, {"held", held}}) {
    scrape.gauge("slotwarden_tasks", "Unfinished tasks, by state.", {{"state", state}}).set(count);
  }
}

}  // namespace slotwarden::jobs
