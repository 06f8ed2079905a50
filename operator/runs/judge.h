#pragma once

#include <optional>
#include <string>

#include "common/api/pod.h"
#include "common/api/slot_job.h"
#include "common/api/slot_policy.h"
#include "operator/runs/containers.h"

// From an ended pod to its attempt's one verdict.
namespace slotwarden::runs {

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

// `pod` is a task's, and has ended or is gone. `policy` is that of its node, or null.
queue::Outcome judge(const Pod& pod, OomPolicy oom_policy, const SlotPolicy* policy);

}  // namespace slotwarden::runs
