#pragma once

#include <string_view>

// containerd starts a container without asking a plugin that is absent or slow. So under NRI each container
// of a task has a gate: a variable whose value is a NUL byte, with which runc starts no program. The agent
// gives it a plain value in the same answer that adds the hook.
namespace slotwarden {

inline constexpr const char* kGateVariable = "SLOTWARDEN_GATE";
inline constexpr std::string_view kClosedGate{"\0", 1};
inline constexpr std::string_view kOpenGate = "open";

// The agent refuses a container with these words when the fault is the node's and not the task's.
inline constexpr std::string_view kDefaultIsNotRunc = "this node's default runtime is not runc";

// With "true", containerd gives a pod that has no RuntimeClass the handler "untrusted", which may not be
// runc.
inline constexpr const char* kUntrustedAnnotation = "io.kubernetes.cri.untrusted-workload";

}  // namespace slotwarden
