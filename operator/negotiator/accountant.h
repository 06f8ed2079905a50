#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/api/quota_group.h"
#include "operator/negotiator/job_queue.h"
#include "operator/negotiator/pool_node.h"

namespace slotwarden::negotiator {

struct Group;

// A group's quota of one resource, as the present pool allows it.
struct EffectiveQuota {
  ResourceKind resource;
  double amount = 0;    // It has a fraction if it was scaled down or is a percentage.
  int64_t ceiling = 0;  // The amount, with such a fraction rounded up to a whole core or device.
  bool named = false;   // In the group's spec. Only then can it be a cap.

  // The figure for people. A device cannot be had in part, so for those it is how many the group may have.
  int64_t shown() const;
};

// A task that a quota has refused. It stands for every larger and longer one.
struct Refusal {
  Resources request;
  Duration runtime;

  bool covers(const Refusal& other) const {
    return runtime <= other.runtime && request.fits_in(other.request);
  }
};

// A point in the tree by which the pool is shared. From the top: the pool, groups and their subgroups, each
// group's own jobs, namespaces, submitters. Every figure covers all that is beneath.
struct Account {
  Account* parent = nullptr;
  std::map<std::string, Account*> children;
  Group* group = nullptr;  // Null for the pool.
  bool is_submitter = false;
  bool allowed = true;  // False for a namespace that its group does not list.
  double weight = 1;
  std::vector<EffectiveQuota> quotas;  // CPU first. Only groups, and own jobs beside subgroups, have them.

  Resources use;
  Resources stopping;  // The part of `use` that stopping tasks have.
  Reserved reserved;
  int64_t charge = 0;  // For running and reserved tasks, in millicores.
  int64_t past = 0;    // In whole billionths of a core, so that equal histories compare equal.

  std::vector<Refusal> refused;  // As a cap, since it last had more room.

  // What it uses or has reserved: now, and once its stopping tasks have gone.
  Resources committed() const { return use + reserved.size; }
  Resources committed_once_stopped() const { return committed() - stopping; }

  bool contains(const Account& other) const;
  // Whether it is a group that refuses surplus, which limits all that is beneath it.
  bool is_cap() const;
  // Its place among its siblings: use for its quota, then use for its weight. The lowest has the next turn.
  std::pair<double, double> rank() const;
};

// The account at the bottom of the tree.
struct SubmitterAccount : Account {
  JobQueue queue;
  int jobs = 0;
  std::vector<Task*> tasks;
  int64_t running_charge = 0;

  double past_cores = 0;
  std::optional<Time> past_as_of;
  std::optional<int64_t> billed;  // The running charge since past_as_of. Not known for restored use.
  Time last_active;

  // Whether its group takes jobs from its namespace.
  bool is_allowed() const { return parent->allowed; }
};

struct Group {
  std::string name;
  GroupSpec spec;
  bool declared = false;  // It has an object.
  std::string problem;    // Why it is not in the tree, although it is declared.
  Account all;
  Account own;
  std::map<std::string, Account> namespaces;
  std::vector<Account*> caps;  // Those over its jobs, from the lowest up.

  bool in_tree() const { return all.parent != nullptr; }
  // The account whose quota its jobs draw on first.
  const Account& home() const { return own.quotas.empty() ? all : own; }
};

// Keeps the tree of accounts and their past use. A group that is unknown or invalid has accounts too, outside
// the tree.
class Accountant {
 public:
  explicit Accountant(Duration half_life) : half_life_(half_life) { set_groups({}); }
  Accountant(const Accountant&) = delete;
  Accountant& operator=(const Accountant&) = delete;

  void set_groups(const std::vector<QuotaGroup>& objects);
  // Made if need be. It stays while it has jobs or tasks, or past use to speak of.
  SubmitterAccount& submitter(const Submitter& who);

  // Brings past use up to `now`, and forgets submitters who have left no trace.
  void advance(Time now);
  // From here on each submitter's past use grows by what it runs at this moment.
  void start_billing();

  Account& root() { return root_; }
  std::map<std::string, Group>& groups() { return groups_; }
  std::map<Submitter, SubmitterAccount>& submitters() { return submitters_; }

 private:
  Group& group(const std::string& name);
  void restore_past_use(const QuotaGroup& object);
  std::string ancestry_problem(const Group& group) const;
  void build_tree();
  bool advance(SubmitterAccount& submitter, Time now) const;

  Duration half_life_;
  Account root_;
  std::map<std::string, Group> groups_;
  std::map<Submitter, SubmitterAccount> submitters_;
};

}  // namespace slotwarden::negotiator
