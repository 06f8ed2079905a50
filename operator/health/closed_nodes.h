#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "common/api/deadlines.h"

namespace slotwarden::health {

// A set of jobs that a node can be closed to.
struct Jobs {
  std::string ns;              // Empty: everyone.
  std::string name;            // Empty: the whole namespace.
  bool one_task_only = false;  // Of the namespace, only the jobs that have one task.

  auto operator<=>(const Jobs&) const = default;
};

inline const Jobs kEveryone;

// A job, as far as the health of nodes goes.
struct JobId {
  std::string ns;
  std::string name;
  std::string uid;
  bool has_one_task = false;

  std::string key() const { return ns + "/" + name; }
  Jobs itself() const { return {ns, name}; }
  Jobs its_namespace() const { return {ns}; }
  // The tasks that are expected to fare alike: this job's, or those of all one-task jobs of its namespace.
  Jobs peers() const { return has_one_task ? Jobs{ns, "", true} : itself(); }
};

enum class Cause {
  kUnderReview,  // The job's tasks keep failing there, and it is not yet known whose fault that is.
  kTurnedAway,   // kubelet or kube-scheduler will not have the job's pods there.
  kBackoff,      // The node is to blame.
};

struct ClosedNode {
  std::string node;
  Jobs to;
  Time until;
  Cause cause = Cause::kBackoff;
  std::string message;
};

// The one table of which node is closed to whom, until when and why.
class ClosedNodes {
 public:
  // Returns whether the row is new. Of two for the same node and the same jobs, the one that lasts longer
  // stays.
  bool close(ClosedNode row);
  // Returns the rows that it removed.
  std::vector<ClosedNode> reopen_due(Time now);
  bool reopen(const std::string& node, const Jobs& to, Cause cause);
  void reopen_all(const Jobs& to);
  // Returns the rows that it removed.
  std::vector<ClosedNode> forget_node(const std::string& node);
  // Gives all the rows of one cause that close nodes to these jobs the same end.
  void reschedule(const Jobs& to, Cause cause, Time until);

  const ClosedNode* find(const std::string& node, const Jobs& to) const;
  // By any row, be it for everyone.
  bool is_closed(const std::string& node, const JobId& job) const;
  // Those that are closed to this job and not to everyone, in order.
  std::vector<std::string> nodes_closed_to(const JobId& job) const;
  // Whether any is closed to it as kTurnedAway.
  bool turns_away(const JobId& job) const;
  std::optional<Time> next_deadline() const { return ends_.next(); }

 private:
  using Key = std::pair<Jobs, std::string>;  // With the node.

  std::vector<const ClosedNode*> closed_to(const Jobs& to) const;

  std::map<Key, ClosedNode> rows_;
  Deadlines<Key> ends_;
};

}  // namespace slotwarden::health
