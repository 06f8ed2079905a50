#pragma once

#include <map>
#include <set>
#include <string>

#include "common/api/time.h"

namespace slotwarden::health {

// How one set of peers has fared, node by node. It is the evidence on whether a node or the work is at fault.
class Scores {
 public:
  struct Score {
    int succeeded = 0;
    int failed = 0;
  };

  void add(const std::string& node, Score score);
  // Returns whether that is news.
  bool note_running(const std::string& run, const std::string& node, Time since);
  void note_ended(const std::string& run) { running_.erase(run); }
  void forget(const std::string& node);

  // Whether any task has got as far as running, on that node or on any other.
  bool has_run_on(const std::string& node) const { return ran_on_.contains(node); }
  bool has_run_elsewhere(const std::string& node) const { return ran_on_.size() > ran_on_.count(node); }
  Score elsewhere(const std::string& node) const;
  // How many tasks on other nodes have been running since then or longer. It stops counting at 100.
  int running_elsewhere(const std::string& node, Time since) const;

 private:
  struct Running {
    std::string node;
    Time since;
  };

  Score total_;
  std::map<std::string, Score> by_node_;
  std::map<std::string, Running> running_;  // By run.
  std::set<std::string> ran_on_;
};

}  // namespace slotwarden::health
