#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "operator/negotiator/negotiator.h"

namespace slotwarden::reference {

using negotiator::RunningTask;
using negotiator::Submitter;

struct World {
  std::vector<negotiator::Offer> offers;
  std::vector<QuotaGroup> groups;
  std::vector<negotiator::Demand> demands;
  std::vector<RunningTask> running;
  std::map<Submitter, double> past_cores;
};

// The quotas of a world, and who uses how much of them.
class QuotaTree {
 public:
  // Lower goes first.
  using Turn = std::vector<std::tuple<double, double, std::string>>;

  explicit QuotaTree(const World& world);

  void book(const Submitter& who, const Resources& granted);
  // Whether its group is in use and lists its namespace.
  bool may_submit(const Submitter& who);
  Turn turn_of(const Submitter& who);
  bool quota_allows(const Submitter& who, const Resources& size, bool borrowing);

  // "GROUP RESOURCE" for each group that refuses surplus and uses more than it may.
  std::vector<std::string> exceeded_quotas() const;

  // These two start where the preemptor's path down the tree parts from the holder's.
  // Whether every account on the task's side is over its quota, in something that the task holds.
  bool borrows_from(const RunningTask& held, const Submitter& preemptor);
  // Whether the first account on the preemptor's side has quota left for `size`.
  bool is_owed(const Submitter& preemptor, const Resources& size, const Submitter& holder);

 private:
  // An account's name is its path from the top: groups, "" for the last group's own jobs, namespace, user.
  using Path = std::vector<std::string>;

  struct Quota {
    double due = 0;
    double most = INFINITY;  // What the last task may bring it to, if it is a cap.
  };

  struct Account {
    Resources use;
    int64_t charge = 0;
    int64_t past = 0;
    double weight = 1;
    std::map<std::string, Quota> quotas;
  };

  std::optional<Portion> asked(const std::string& group, const std::string& resource) const;
  void divide(const Path& parent, const std::string& resource, double whole);
  // The accounts that a submitter's tasks count against, from the top. None if its group is out of use.
  std::vector<Path> paths_of(const Submitter& who);
  // Those of them that have quotas and that the other does not share.
  std::vector<Path> side_of(const Submitter& who, const Submitter& other);

  std::map<std::string, GroupSpec> specs_;
  std::map<std::string, Path> group_paths_;  // Only for the groups that can be reached from the top.
  std::map<Path, Account> accounts_;
  Resources allocatable_;
};

}  // namespace slotwarden::reference
