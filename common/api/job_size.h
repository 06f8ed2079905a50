#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/api/quantity.h"

// A SlotJob and its status are one object, and etcd takes none above 1.5 MiB. So the larger the job, the less
// room its status has.
namespace slotwarden {

inline constexpr Bytes kLargestObject = kKiB * 1536;
// A status of this size is enough for any job to finish. See operator/queue/status_budget.h.
inline constexpr Bytes kLeastStatusRoom = kKiB * 16;
// The largest job that is admitted; the chart's admission policy has the same figure. What is left beyond
// kLeastStatusRoom is for etcd's own framing, and for small edits such as a hold.
inline constexpr Bytes kLargestJob = kLargestObject - kKiB * 20;

// The bytes that the API server stores for a value. It writes each of & < > as six.
Bytes stored_size(const nlohmann::json& json);

// The stored size of a SlotJob without its status, but with the parts of it that the status repeats.
// managedFields may be absent, since the API server drops them from an object that would not fit otherwise.
Bytes job_size(const nlohmann::json& job);

// What a job of that size leaves for its status.
Bytes status_room(Bytes size);

// Why a job of that size is refused, and what to do about it.
std::string too_large_to_store(Bytes size);

}  // namespace slotwarden
