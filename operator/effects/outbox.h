#pragma once

#include <deque>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/kube/client.h"

namespace slotwarden::effects {

// Writes that must land sooner or later, with a bound on how many are in flight. Each has a key, and writes
// with one key land in order.
//
// A write is repeated until it succeeds or cannot apply any more, because its object is gone or replaced.
class Outbox {
 public:
  // The client must outlive it.
  Outbox(kube::Client& client, size_t most_in_flight) : client_(client), most_in_flight_(most_in_flight) {}

  // Takes the server's words.
  using OnRefusal = std::function<void(const std::string& message)>;

  // With `on_refusal`, a write that admission refuses is not repeated. The later ones of its key are dropped.
  void append(const std::string& key, kube::Request request, OnRefusal on_refusal = nullptr);
  // For a write that makes the earlier ones of its key needless.
  void replace(const std::string& key, kube::Request request);
  bool empty() const { return entries_.empty(); }

 private:
  struct Write {
    kube::Request request;
    OnRefusal on_refusal;
  };

  struct Entry {
    std::vector<Write> writes;
    bool replaced = false;  // Since its first write was sent.
    runtime::Timer retry;
  };

  void send_ready();
  void answered(const std::string& key, const kube::Response& response);

  kube::Client& client_;
  size_t most_in_flight_;
  size_t in_flight_ = 0;
  std::unordered_map<std::string, Entry> entries_;
  std::deque<std::string> ready_;
};

}  // namespace slotwarden::effects
