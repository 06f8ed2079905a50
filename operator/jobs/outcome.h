#pragma once

#include <optional>
#include <string>

#include "common/api/hold_codes.h"
#include "common/api/pod.h"
#include "common/api/slot_job.h"
#include "common/api/slot_policy.h"
#include "operator/jobs/containers.h"

// From an ended pod to its attempt's one verdict. Pure.
namespace slotwarden::jobs {

// Why the operator ends an attempt. It is kept in an annotation of the pod, so that it survives the operator.
struct Stop {
  Reason reason = Reason::kExited;  // kExited: the task has ended, and only its companions are stopped.
  std::string message;
  int code = 0;
  std::string limit;
};

// For a pod that has a `lost_helper`.
Stop stop_for(const Verdict& verdict);

std::string encode_stop(const Stop& stop);
std::optional<Stop> decode_stop(std::string_view text);

struct Outcome {
  Reason reason = Reason::kFailed;  // Never kExited.
  std::string message;              // What happened, as sentences, without the remedy.
  std::string node;
  int exit_code = 0;
  int code = 0;  // For a hold, with `limit` and `policy` as in Hold.
  std::string limit;
  std::string policy;
  Bytes memory;  // The slot's.
  AttemptUsage usage;
  bool lost_a_process = false;  // The task outlived a kill in some container, and `message` says so.
};

// `pod` is a task's, and has ended or is gone. `policy` is that of its node, or null.
Outcome judge(const Pod& pod, OomPolicy oom_policy, const SlotPolicy* policy);

// Whether the task runs again with no retry used up.
bool is_blameless(Reason reason);

}  // namespace slotwarden::jobs
