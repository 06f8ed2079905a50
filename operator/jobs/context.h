#pragma once

#include <functional>

#include "common/kube/events.h"
#include "common/metrics/metrics.h"
#include "operator/pool/pool.h"

namespace slotwarden::jobs {

struct JobOptions {
  size_t keep_pods = 20;
  int32_t max_stopped_tasks = 1000;
  size_t max_in_flight = 32;  // Of pod creations.
  Duration start_timeout = std::chrono::minutes(30);
};

// What the classes of this folder work with. All of it outlives them, and all belongs to the loop's thread.
struct Context {
  runtime::Loop& loop;
  kube::Client& client;
  kube::EventRecorder& events;
  metrics::Registry& metrics;
  negotiator::Negotiator& negotiator;
  pool::Pool& pool;
  JobOptions options;
  std::function<void()> wake;  // Asks for a cycle soon.
};

}  // namespace slotwarden::jobs
