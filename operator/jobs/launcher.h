#pragma once

#include <deque>

#include "operator/jobs/attempt.h"
#include "operator/jobs/context.h"

namespace slotwarden::jobs {

// Why the API server would not create a pod.
struct Refusal {
  bool lasting = false;  // Only a change to the job, or to what it is checked against, can help.
  Waiting why;
};

Refusal classify_refusal(const kube::Response& response);

// Creates the pods of staged attempts, in order, with a bound on requests in flight. A template that the API
// server has not yet accepted is tried once before the rest follow.
class Launcher {
 public:
  struct Listener {
    std::function<bool(const std::string& node)> admit;  // If not, the attempt waits for `reconsider`.
    std::function<void(Attempt&)> created;
    std::function<void(Attempt&)> unwanted;  // Its node has closed since it was placed.
    // The digest is that of the spec that was refused.
    std::function<void(Attempt&, const Refusal&, const std::string& digest)> refused;
  };

  Launcher(Context& context, AttemptMap& attempts, Listener listener)
      : context_(context), attempts_(attempts), listener_(std::move(listener)) {}

  void stage(const Attempt& attempt) { ready_.push_back(attempt.key()); }
  void reconsider(const std::string& node);
  void forget_job(const std::string& uid) { trials_.erase(uid); }
  // Sends what may be sent. Call it after each cycle.
  void pump();

 private:
  struct Trial {
    std::string accepted;  // The digest of the spec whose pods the server takes.
    bool in_flight = false;
    std::vector<std::string> waiting;
  };

  void launch(Attempt& attempt);
  void send(const std::string& key, kube::Request request, const std::string& digest);
  void answered(Attempt& attempt, const kube::Response& response, const std::string& digest);

  Context& context_;
  AttemptMap& attempts_;
  Listener listener_;
  std::deque<std::string> ready_;  // Keys, which may be of attempts that have been withdrawn since.
  std::map<std::string, std::vector<std::string>> on_probation_;  // By node.
  std::unordered_map<std::string, Trial> trials_;                 // By job UID.
  size_t in_flight_ = 0;
};

}  // namespace slotwarden::jobs
