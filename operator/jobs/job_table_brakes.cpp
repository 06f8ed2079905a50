// How jobs are slowed down, and kept off nodes, while their pods fare badly.
#include <algorithm>

#include "operator/jobs/job_table.h"

namespace slotwarden::jobs {
namespace {

using namespace std::chrono_literals;

constexpr int32_t kWindowThatEndsBraking = 64;
constexpr size_t kResumedPerQuotaChange = 8;

}  // namespace

Brake& JobTable::brake(Job& job, Waiting why) {
  if (!job.brake) job.brake = std::make_unique<Brake>();
  context_.events.record(job.subject(), kube::EventType::kWarning, why.reason, why.message);
  job.brake->why = std::move(why);
  job.brake->window = 1;
  touch(job);
  return *job.brake;
}

void JobTable::halt(Job& job, Waiting why) {
  Brake& held_back = brake(job, std::move(why));
  if (std::exchange(held_back.stopped, true)) return;
  halted_[job.meta.ns].push_back(job.meta.key());
  const Duration pause = std::min<Duration>(1s * (1 << std::min(held_back.refusals++, 9)), 5min);
  held_back.resume = context_.loop.after(pause, [this, &job] { resume(job); });
}

void JobTable::avoid(Job& job, const std::string& node, Waiting why) {
  Brake& held_back = brake(job, std::move(why));
  held_back.avoid.insert(node);
  // It fires only once no further node has been turned down for a while, which means that all were tried.
  held_back.resume = context_.loop.after(20s, [this, &job] { resume(job); });
}

void JobTable::resume(Job& job) {
  if (const auto halted = halted_.find(job.meta.ns); halted != halted_.end()) {
    halted->second.remove(job.meta.key());
    if (halted->second.empty()) halted_.erase(halted);
  }
  if (!job.brake) return;
  job.brake->stopped = false;
  job.brake->avoid.clear();
  job.brake->resume.cancel();
  touch(job);
}

void JobTable::encourage(Job& job) {
  if (!job.brake || job.brake->stopped) return;
  job.brake->refusals = 0;
  // It has found a node, perhaps the only one with its volume. The next task need not search again.
  if (!job.brake->avoid.empty()) job.brake->resume = context_.loop.after(5min, [this, &job] { resume(job); });
  if (++job.brake->window >= kWindowThatEndsBraking && job.brake->avoid.empty()) job.brake.reset();
  touch(job);
}

// A few at a time: each pod that is then admitted changes the quota's status again, and so resumes more.
void JobTable::resource_quota_changed(const std::string& ns) {
  for (size_t resumed = 0; resumed < kResumedPerQuotaChange && halted_.contains(ns); ++resumed) {
    std::list<std::string>& halted = halted_.at(ns);
    Job* job = find(halted.front());
    halted.pop_front();
    if (halted.empty()) halted_.erase(ns);
    if (job != nullptr) resume(*job);
  }
}

void JobTable::shun(const std::string& work, const std::string& node, bool shunned) {
  if (shunned) {
    shunned_[work].insert(node);
  } else if (shunned_[work].erase(node); shunned_[work].empty()) {
    shunned_.erase(work);
  }
  for (auto& [key, job] : jobs_) {
    if (!job.queue_keys.empty() && job.work() == work) touch(job);
  }
}

}  // namespace slotwarden::jobs
