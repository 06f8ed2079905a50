#pragma once

#include <deque>
#include <functional>
#include <string>
#include <unordered_map>

#include "common/kube/client.h"

namespace slotwarden::pool {

// Writes that must land sooner or later, with a bound on how many are in flight. Each has a key: writes with
// one key never overlap, and a newer one replaces an older one that is still waiting.
//
// A write is repeated until it succeeds or cannot apply any more, because its object is gone or replaced.
class Outbox {
 public:
  // The client must outlive it.
  Outbox(kube::Client& client, size_t most_in_flight) : client_(client), most_in_flight_(most_in_flight) {}

  // `then` runs once the write is settled, unless a newer one has replaced it.
  void put(const std::string& key, kube::Request request, std::function<void()> then = nullptr);
  bool has(const std::string& key) const { return entries_.contains(key); }

 private:
  struct Entry {
    kube::Request request;
    std::function<void()> then;
    uint64_t revision = 0;
    runtime::Timer retry;
  };

  void pump();
  void answered(const std::string& key, uint64_t revision, const kube::Response& response);

  kube::Client& client_;
  size_t most_in_flight_;
  size_t in_flight_ = 0;
  std::unordered_map<std::string, Entry> entries_;
  std::deque<std::string> ready_;
};

// Replaces the whole status of a cluster-wide object.
kube::Request replace_status(kube::Resource resource, const std::string& name, const nlohmann::json& status);

}  // namespace slotwarden::pool
