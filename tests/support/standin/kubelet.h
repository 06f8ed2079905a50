#pragma once

#include <map>
#include <set>

#include "common/api/pod.h"
#include "common/kube/watch.h"

namespace slotwarden::standin {

// A pod, with the annotations that say how to play it:
//
//   standin/run      how long it runs, such as 100ms; absent: until it is stopped
//   standin/failing  the tasks that exit 1, as an index set
//   standin/rejected if present, no node admits it
//   standin/needs    it exceeds a slot smaller than this
struct PlayedPod {
  Pod pod;
  Labels annotations;
  bool past_deadline = false;
};

void from_json(const nlohmann::json& json, PlayedPod& played);

struct KubeletOptions {
  std::string prefix;     // Of the nodes to play.
  std::string failing;    // A node on which every pod exits 1.
  std::string rejecting;  // A node that admits no pod.
};

// Plays kubelet for simulated nodes. It prints a line for each event, in order:
//
//   start|overlap|succeed|fail  JOB TASK NODE POD
//
// "overlap" is a start while another pod of the same task was running.
class Kubelet {
 public:
  Kubelet(kube::Client& client, KubeletOptions options);

 private:
  struct Run {
    PlayedPod played;
    bool running = true;
    bool stopping = false;
    bool deleted = false;
    runtime::Timer timer;
  };

  void changed(PlayedPod played);
  void start(Run& run);
  void finish(Run& run, int exit_code, const std::string& pod_reason = "", const std::string& message = "");
  void halt(Run& run);
  void tell(const std::string& uid, const Pod& pod, int exit_code);

  kube::Client& client_;
  KubeletOptions options_;
  std::map<std::string, Run> runs_;  // By UID.
  std::multiset<std::string> running_tasks_;
  std::set<std::string> told_;
  kube::Watch<PlayedPod> watch_;
};

}  // namespace slotwarden::standin
