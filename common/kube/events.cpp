#include "common/kube/events.h"

#include <nlohmann/json.hpp>

#include "common/api/fields.h"
#include "common/api/time.h"
#include "common/base/text.h"
#include "common/runtime/log.h"

namespace slotwarden::kube {
namespace {

constexpr size_t kLongestEventMessage = 1024;
constexpr size_t kMostEventBuckets = 4096;

bool has_token(runtime::Clock::time_point full_at, EventRate rate, runtime::Clock::time_point now) {
  return full_at <= now + (rate.burst - 1) * rate.interval;
}

void take_token(runtime::Clock::time_point& full_at, EventRate rate, runtime::Clock::time_point now) {
  full_at = std::max(full_at, now) + rate.interval;
}

// Fixed before it is sent, so that a repeated request makes no second event.
std::string event_name(const std::string& subject) {
  std::string stem = subject.substr(0, 200);
  stem.erase(stem.find_last_not_of(".-") + 1);
  return fmt::format("{}.{:x}", stem, std::chrono::system_clock::now().time_since_epoch().count());
}

}  // namespace

EventRecorder::EventRecorder(Client& client, EventOptions options)
    : client_(client), options_(std::move(options)) {}

bool EventRecorder::record(const EventSubject& subject, EventType type, std::string_view reason,
                           std::string_view message) {
  auto now = options_.now();
  if (!has_token(overall_full_at_, options_.overall, now)) return false;
  if (full_at_.size() >= kMostEventBuckets) {
    std::erase_if(full_at_, [&](const auto& bucket) { return bucket.second <= now; });
  }
  auto& full_at =
      full_at_[fmt::format("{}/{}/{}/{}/{}", subject.kind, subject.ns, subject.name, subject.uid, reason)];
  if (!has_token(full_at, options_.per_reason, now)) return false;
  take_token(full_at, options_.per_reason, now);
  take_token(overall_full_at_, options_.overall, now);

  std::string time = to_string(wall_clock());
  nlohmann::json event = {{"metadata", {{"name", event_name(subject.name)}}},
                          {"involvedObject",
                           {{"apiVersion", subject.api_version},
                            {"kind", subject.kind},
                            {"namespace", subject.ns},
                            {"name", subject.name},
                            {"uid", subject.uid}}},
                          {"type", type == EventType::kNormal ? "Normal" : "Warning"},
                          {"reason", reason},
                          {"message", shortened(printable(message), kLongestEventMessage)},
                          {"source", {{"component", options_.component}, {"host", options_.host}}},
                          {"firstTimestamp", time},
                          {"lastTimestamp", time},
                          {"count", 1}};
  Request request = create({kEvents, subject.ns.empty() ? "default" : subject.ns}, serialize(event));
  request.max_attempts = 2;
  client_.send(std::move(request), [](const Response& response) {
    if (response.ok() || response.already_exists() || response.withheld) return;
    runtime::log_warning("cannot record an event", {{"error", response.message}});
  });
  return true;
}

}  // namespace slotwarden::kube
