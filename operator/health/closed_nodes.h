#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "common/api/deadlines.h"

namespace slotwarden::health {

// A job, as far as the health of nodes goes.
struct JobId {
  std::string ns;
  std::string name;
  bool has_one_task = false;

  std::string key() const { return ns + "/" + name; }
  // The tasks that are expected to fare alike: this job's, or those of all one-task jobs of its namespace.
  std::string peers() const { return has_one_task ? ns + "/" : key(); }
};

// Whom a node is closed to is this, a JobId::key or a JobId::peers.
inline const std::string kEveryone;

enum class Cause {
  kUnderReview,  // The job's tasks keep failing there, and it is not yet known whose fault that is.
  kTurnedAway,   // kubelet or kube-scheduler will not have the job's pods there.
  kBackoff,      // The node is to blame.
};

struct ClosedNode {
  std::string node;
  std::string to;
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
  bool reopen(const std::string& node, const std::string& to, Cause cause);
  void reopen_all(const std::string& to);
  // Gives all the rows of one cause that close nodes to these jobs the same end.
  void reschedule(const std::string& to, Cause cause, Time until);

  const ClosedNode* find(const std::string& node, const std::string& to) const;
  // By any row, be it for everyone.
  bool is_closed(const std::string& node, const JobId& job) const;
  // Those that are closed to this job and not to everyone, in order.
  std::vector<std::string> nodes_closed_to(const JobId& job) const;
  // Whether any is closed to it as kTurnedAway.
  bool turns_away(const JobId& job) const;
  std::optional<Time> next_deadline() const { return ends_.next(); }

 private:
  using Key = std::pair<std::string, std::string>;  // To whom, and the node.

  std::vector<const ClosedNode*> closed_to(const std::string& to) const;

  std::map<Key, ClosedNode> rows_;
  Deadlines<Key> ends_;
};

}  // namespace slotwarden::health
