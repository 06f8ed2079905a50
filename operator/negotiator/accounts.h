#pragma once

#include <map>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/api/quota_group.h"
#include "operator/negotiator/line.h"
#include "operator/negotiator/prefetch.h"
#include "operator/negotiator/task.h"

namespace slotwarden::negotiator {

struct Account;
struct Group;

// Past use is summed in whole billionths of a core, so that equal histories compare equal.
inline constexpr double kPastUnitsPerCore = 1e9;

// A group's effective quota of one resource.
struct Share {
  Resource resource;
  double quota = 0;     // It has a fraction if it was scaled down or is a percentage.
  int64_t ceiling = 0;  // The quota, with such a fraction rounded up to a whole core or device.
  bool named = false;   // In the group's spec. Only then can it be a cap.

  // Below its quota a group may start a task that ends within the ceiling. So two quotas of 7.5 cores run 15
  // tasks of one core between them, and tasks of half a core stop at 7.5 each.
  bool admits(int64_t used, int64_t wanted) const {
    return static_cast<double>(used + wanted) <= quota ||
           (static_cast<double>(used) < quota && used + wanted <= ceiling);
  }
};

// An account's place in its parent's order of service. Lower goes first.
struct Rank {
  double quota_used = 0;
  double fair_use = 0;
  size_t by_name = 0;
  Account* account = nullptr;

  bool operator<(const Rank& other) const {
    if (quota_used != other.quota_used) return quota_used < other.quota_used;
    return fair_use != other.fair_use ? fair_use < other.fair_use : by_name < other.by_name;
  }
  bool operator>(const Rank& other) const { return other < *this; }
};

// A task that was refused. It stands for every larger and longer one.
struct Refusal {
  Resources request;
  Duration runtime{};
  uint64_t filter = 0;
};

// A point in the tree by which the pool is shared. From the top: the pool, groups and their subgroups, each
// group's own jobs, namespaces, users. Every figure covers all that is beneath.
struct alignas(kCacheLine) Account {
  // What every placement reads comes first, to touch few cache lines.
  Account* parent = nullptr;
  Group* group = nullptr;  // Null for the pool.
  int64_t charge = 0;      // For running tasks and claims, in millicores.
  int64_t past = 0;
  double weight = 1;
  bool is_user = false;
  bool allowed = true;  // False for a namespace that its group does not list.
  bool capped = false;  // It refuses surplus.
  uint64_t round = 0;   // Of the Turns that the next two belong to.
  std::span<Rank> heap;
  const User* due = nullptr;  // Who is likely to be served next beneath it, if that is known.
  std::vector<Share> shares;  // CPU first. Only groups, and their own jobs beside subgroups, have them.
  Resources use;
  Kept kept;

  Resources leaving;               // The part of `use` that stopping tasks have.
  std::vector<Account*> children;  // By name.
  std::vector<Refusal> refused;    // By its cap, since it last had more room.
  std::vector<Refusal> hopeless;   // Nothing can be taken back for these, as far as the present search goes.

  bool contains(const Account& other) const;
  Rank rank(size_t by_name) const;
};

// A submitter: the account at the bottom of the tree.
struct User : Account {
  explicit User(std::pmr::memory_resource* memory) : tasks(memory) {}

  // As in Account, what every placement reads comes first.
  alignas(kCacheLine) Streak streak;
  std::pmr::vector<Task*> tasks;
  int64_t running_charge = 0;
  size_t cursor = 0;  // In the line's heads. This round has passed over those before it.
  bool passed_over = false;
  int jobs = 0;
  Line line;

  double past_cores = 0;
  std::optional<Time> past_as_of;
  std::optional<int64_t> billed;  // The running charge since past_as_of. Not known for restored use.
  Time last_active;
};

struct Namespace {
  explicit Namespace(std::pmr::memory_resource* memory) : users(memory) {}

  Account account;
  std::pmr::map<std::string, User> users;
};

struct Group {
  explicit Group(std::pmr::memory_resource* memory) : namespaces(memory) {}

  std::string name;
  GroupSpec spec;
  bool declared = false;  // It has an object.
  std::string problem;    // Why it is not in the tree, although it is declared.
  Account all;
  Account own;
  std::pmr::map<std::string, Namespace> namespaces;

  bool in_tree() const { return all.parent != nullptr; }
};

// The tree of accounts. A group that is unknown or invalid has accounts too, outside the tree.
class Accounts {
 public:
  explicit Accounts(Duration half_life);
  Accounts(const Accounts&) = delete;
  Accounts& operator=(const Accounts&) = delete;

  void set_groups(const std::vector<QuotaGroup>& groups);
  // Made if need be. It stays while it has jobs or tasks, or past use to speak of.
  User& user(const Submitter& submitter);

  // Brings past use up to `now`, and forgets users who have left no trace.
  void advance(Time now);
  // From here on each user's past use grows by what it runs at this moment.
  void start_billing();

  Account& root() { return root_; }
  std::map<std::string, Group>& groups() { return groups_; }

  template <class Visit>
  void for_each_user(Visit visit) {
    for (auto& [name, group] : groups_) {
      for (auto& [ns, space] : group.namespaces) {
        for (auto& [user_name, user] : space.users) visit(user);
      }
    }
  }

 private:
  Group& group(const std::string& name);
  std::pair<User&, bool> find_or_add(Group& group, const std::string& ns, const std::string& user);
  void restore(const QuotaGroup& object);
  std::string ancestry_problem(const Group& group) const;
  void build_tree();
  bool advance(User& user, Time now) const;

  Duration half_life_;
  // Placements visit the accounts in turn. Apart from the jobs they lie on few pages, which the TLB can hold.
  std::pmr::unsynchronized_pool_resource memory_;
  Account root_;
  std::map<std::string, Group> groups_;
};

}  // namespace slotwarden::negotiator
