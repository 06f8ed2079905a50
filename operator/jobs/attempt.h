#pragma once

#include <unordered_map>

#include "operator/jobs/job.h"
#include "operator/jobs/task_pod.h"
#include "operator/negotiator/work.h"

namespace slotwarden::jobs {

// One try of one task, from its placement until its outcome is stored.
struct Attempt {
  enum class Stage {
    kStaged,    // Placed; nothing has been sent.
    kCreating,  // Its pod may or may not exist.
    kLive,
    kEnded,  // Its outcome is under review, or waits to be stored.
  };

  std::string key() const { return ns + "/" + name; }

  std::string ns;
  std::string name;    // Of its pod.
  Job* job = nullptr;  // Null once the job is gone.
  std::string job_uid;
  PodOrder order;
  negotiator::TaskId id = 0;
  Stage stage = Stage::kStaged;
  bool queued = false;  // Placed, and its pod not yet seen.
  bool bound = false;
  bool take_pod = false;  // Its job is gone, and its pod is to follow.
  std::optional<Pod> pod;
  bool pod_is_gone = false;
  std::optional<Stop> stop;
  bool stop_sent = false;
  std::optional<Time> in_trouble_since;
  Reason outcome = Reason::kExited;
  runtime::Timer timer;
};

// By the key of the pod.
using AttemptMap = std::unordered_map<std::string, Attempt>;

}  // namespace slotwarden::jobs
