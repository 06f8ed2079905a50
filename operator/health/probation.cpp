#include "operator/health/probation.h"

namespace slotwarden::health {
namespace {

constexpr int kPodsOnProbation = 6;
constexpr Duration kProbationTime = std::chrono::seconds(5);
// A slow image or a busy server can keep a failure from showing for longer than that.
constexpr Duration kProbationTimeAfterBackoff = std::chrono::seconds(30);
// A job with this many pods out has its evidence on the way, and one node's load is a small part of it.
constexpr int kPodsOfAWideJob = 200;

}  // namespace

bool Probation::admit(const std::string& node, int pods_out, Time now) {
  Trial& trial = trials_[node];
  if (trial.passed) return true;
  const bool allowed =
      trial.after_backoff ? trial.pods == 0 : trial.pods < kPodsOnProbation || pods_out >= kPodsOfAWideJob;
  if (allowed && trial.pods++ == 0) {
    ends_.set(node, now + (trial.after_backoff ? kProbationTimeAfterBackoff : kProbationTime));
  }
  return allowed;
}

void Probation::pass(const std::string& node) {
  trials_[node].passed = true;
  ends_.cancel(node);
}

void Probation::restart(const std::string& node) {
  trials_[node] = {.after_backoff = true};
  ends_.cancel(node);
}

void Probation::forget(const std::string& node) {
  trials_.erase(node);
  ends_.cancel(node);
}

}  // namespace slotwarden::health
