#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "common/kube/client.h"

namespace slotwarden::kube {

struct EventSubject {
  std::string api_version;
  std::string kind;
  std::string ns;  // events about cluster-wide objects go to the namespace "default"
  std::string name;
  std::string uid;
};

enum class EventType { kNormal, kWarning };

// A token bucket: `burst` at once, then one each `interval`.
struct EventRate {
  int burst;
  std::chrono::milliseconds interval;
};

struct EventOptions {
  std::string component;                             // such as "slotwarden-operator"
  std::string host;                                  // the pod or node that it runs as
  EventRate per_reason{5, std::chrono::minutes(1)};  // for one subject and reason
  EventRate overall{100, std::chrono::milliseconds(200)};
  std::function<runtime::Clock::time_point()> now = runtime::Clock::now;
};

// Creates core/v1 Events, as a courtesy: those over the rates are dropped, and failures are only logged.
// It needs `create` on events. The client must outlive it.
class EventRecorder {
 public:
  EventRecorder(Client& client, EventOptions options);

  // `reason` is a CamelCase word. Returns whether the event was sent.
  bool record(const EventSubject& subject, EventType type, std::string_view reason, std::string_view message);

 private:
  Client& client_;
  EventOptions options_;
  // A bucket is the time at which it will be full again.
  runtime::Clock::time_point overall_full_at_;
  std::map<std::string, runtime::Clock::time_point> full_at_;
};

}  // namespace slotwarden::kube
