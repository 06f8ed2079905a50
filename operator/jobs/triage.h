#pragma once

#include <set>

#include "operator/jobs/context.h"
#include "operator/jobs/job.h"

namespace slotwarden::jobs {

// Tells a broken node from a broken task, so that no node can drain a queue.
//
// A failure is held for a few seconds before it counts. If its node's run of failures is too unlikely, given
// how the same work fares elsewhere, the node is backed off and the tasks are requeued without blame. A node
// that has yet to show that it works gets only a few pods at first.
class Triage {
 public:
  struct Listener {
    // The attempt's final outcome. It may be called inside `review`.
    std::function<void(const std::string& attempt, const Outcome&)> settled;
    // `admit` may say yes again, or the node has been closed.
    std::function<void(const std::string& node)> decided;
    // The node keeps rejecting a job, and stays open to others.
    std::function<void(const std::string& job, const Outcome&)> unwelcome;
    // Whether this Job::work must keep off the node, which stays open to others.
    std::function<void(const std::string& work, const std::string& node, bool)> shunned;
    // How many tasks of this job have been running on other nodes for at least this long.
    std::function<int(const std::string& job, const std::string& node, Duration)> running_elsewhere;
  };

  Triage(Context& context, Listener listener) : context_(context), listener_(std::move(listener)) {}

  void review(const std::string& attempt, const Job& job, TaskIndex index, Outcome outcome);
  // One of its tasks is running there.
  void started(const Job& job, const std::string& node);
  // Whether one more pod may be sent to the node now. A yes counts that pod.
  bool admit(const std::string& node);
  // It was running tasks before this operator started.
  void trust(const std::string& node) { nodes_[node].trusted = true; }
  void forget_job(const Job& job);

 private:
  struct Tally {
    int good = 0;
    int bad = 0;
  };
  // How one Job::work has fared.
  struct Record {
    Tally all;
    std::map<std::string, Tally> by_node;
    bool has_run = false;
    std::map<std::string, std::string> turned_away;  // The nodes that did so before it had, and their words.
    std::set<std::string> pardoned;  // Once each, so that a task that fails everywhere does fail.
  };
  struct Suspect {
    std::string attempt;  // Empty once it is settled.
    std::string ns;
    std::string job;
    std::string task;
    std::string record;
    Outcome outcome;
  };
  struct NodeState {
    bool trusted = false;
    int admitted = 0;
    int refusals = 0;
    int backoffs = 0;
    runtime::Clock::time_point last_backoff;
    std::string accuser;          // The namespace whose tasks led to that.
    std::vector<Suspect> streak;  // Failures since its last success.
    runtime::Timer probation;
    runtime::Timer deadline;
  };
  // Failures under review.
  struct Doubts {
    int failures = 0;
    int nodes = 0;
  };
  struct Shun {
    bool in_force = false;
    int times = 0;
    runtime::Timer end;
  };

  void succeeded(const Job& job, const std::string& node);
  void refused(const Job& job, const Outcome& outcome);
  void welcomed(const Job& job);
  void suspect(Suspect suspect);
  Tally elsewhere(const std::string& record, const std::string& node);
  // On the other nodes that have failed at least `streak` tasks in a row.
  Doubts doubts_elsewhere(const std::string& record, const std::string& node, size_t streak);
  bool fails_elsewhere(const std::string& record, const std::string& node);
  bool is_guilty(const std::string& node, bool count_running);
  void close_case(const std::string& node, bool guilty);
  bool is_shunned(const std::string& record, const std::string& node) const;
  void shun(const std::string& record, const std::string& node);
  bool back_off(const std::string& node, const std::string& accuser, const std::string& why);

  Context& context_;
  Listener listener_;
  std::map<std::string, NodeState> nodes_;
  std::map<std::string, Record> records_;
  std::map<std::pair<std::string, std::string>, Shun> shuns_;  // By record and node.
  std::set<std::string> open_cases_;
};

}  // namespace slotwarden::jobs
