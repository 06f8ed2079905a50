#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/api/job_status.h"
#include "common/api/node_report.h"
#include "operator/health/closed_nodes.h"
#include "operator/health/probation.h"
#include "operator/health/scores.h"
#include "operator/queue/attempt.h"

namespace slotwarden::health {

struct EndedAttempt {
  std::string run;
  JobId job;
  queue::Attempt attempt;
  queue::Outcome outcome;
  bool is_pinned = false;  // Its task could have run on no other node.
};

// What has been decided since it was last taken.
struct Findings {
  std::vector<EndedAttempt> outcomes;  // Final, and to be recorded.
  std::vector<ClosedNode> closed;
  std::vector<ClosedNode> reopened;
  std::vector<std::pair<JobId, Waiting>> turned_away;  // These jobs should slow down.
};

// Tells a broken node from a broken job, so that no node can drain a queue and no job can close the pool.
//
// Three failures or rejections in a row close a node to the job that met them, or to its namespace if several
// jobs failed. If the job does so well elsewhere that this had a chance below 1 in 1,000, the node is to
// blame: it is backed off, and the failed tasks are requeued with no retry used. A failure waits up to 10 s
// for that review. A back-off is for everyone, until one namespace has closed a tenth of the nodes; further
// ones close to its job alone. A task that is pinned to its node has nothing to be compared with, so it
// never counts against that node.
class Health {
 public:
  // A worker is a node that could take tasks, now or once a passing trouble is over.
  void set_worker(const std::string& node, bool is_worker);
  // It is deleted. A new node of its name starts with a clean record.
  void forget_node(const std::string& node, Time now);
  void forget_job(const JobId& job);
  // Its new spec may suit the nodes that turned the old one away.
  void job_respecified(const JobId& job);
  // From before this operator started: a back-off in the node's report, and a task that runs there.
  void restore(const std::string& node, const Backoff& backoff);
  void trust(const std::string& node) { probation_.pass(node); }

  void running(const std::string& run, const JobId& job, const std::string& node, Time since, Time now);
  // Its outcome comes back among the findings, at once or after a review.
  void ended(EndedAttempt ended, Time now);
  // The run's job is gone, so it has no outcome.
  void abandoned(const std::string& run, const JobId& job);
  // Ends the reviews, probations and closures whose time has come.
  void advance(Time now);
  Findings take_findings() { return std::exchange(findings_, {}); }

  // Whether one more pod may be sent to an open node now. See Probation.
  bool admit(const std::string& node, int pods_out, Time now);
  const ClosedNodes& closed() const { return closed_; }
  std::optional<Time> next_deadline() const;

 private:
  // A failure or a rejection.
  struct FailedAttempt {
    JobId job;
    bool is_rejection = false;
    Duration run_time{};
  };
  // What has gone wrong on a node since its last success.
  struct ConsecutiveFailures {
    std::vector<FailedAttempt> attempts;
    std::string last_message;
    std::vector<EndedAttempt> under_review;
    int backoffs = 0;
    bool had_rejection = false;
  };
  // Of one JobId::peers.
  struct History {
    Scores scores;
    std::set<std::string> failed_on;                      // Whose reviews their successes bear on.
    std::set<std::pair<std::string, TaskIndex>> excused;  // Once each, so that a bad task does fail.
    std::map<std::string, size_t> pinned_rejections;      // In a row, by node.
  };

  History& history_of(const JobId& job);
  History* find_history(const JobId& job);
  bool has_other_worker(const std::string& node) const;
  void succeeded(const EndedAttempt& ended, Time now);
  void reconsider_reviews(const JobId& job, Time now);
  void note_pinned_rejection(const EndedAttempt& ended, Time now);
  bool needs_review(const EndedAttempt& failure);
  void charge(EndedAttempt failure);
  void excuse(EndedAttempt failure);
  void note_failure(const EndedAttempt& ended, Time now);
  // `review_end` is given when the review is over. Tasks that by then have run far longer elsewhere count as
  // successes.
  double chance_of(const FailedAttempt& failed_attempt, const std::string& node,
                   std::optional<Time> review_end) const;
  bool is_to_blame(const std::string& node, std::optional<Time> review_end = std::nullopt) const;
  bool fails_tasks(const std::string& node, Time now) const;
  void end_review(const std::string& node, bool to_blame, Time now);
  void back_off(const std::string& node, Time now);
  bool may_close_to_everyone(const std::string& ns) const;
  void turn_away(const JobId& job, const std::string& node, Waiting why, Time now);
  void close(ClosedNode row);
  void reopened(ClosedNode row);

  ClosedNodes closed_;
  Probation probation_;
  std::set<std::string> nodes_;  // Those that exist. Nothing is noted of any other.
  std::set<std::string> workers_;
  std::map<std::string, ConsecutiveFailures> failures_;  // By node.
  std::map<std::string, std::string> closed_by_;         // The namespace behind each back-off for everyone.
  std::map<std::string, History> histories_;
  Deadlines<std::string> reviews_;  // By node.
  Findings findings_;
};

}  // namespace slotwarden::health
