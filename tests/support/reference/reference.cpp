#include "tests/support/reference/reference.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

namespace slotwarden::reference {
namespace {

using negotiator::Closure;
using negotiator::Demand;
using negotiator::Offer;
using negotiator::Placement;
using negotiator::Submitter;

// An account's name is its path from the top: groups, "" for the last group's own jobs, namespace, user.
using Path = std::vector<std::string>;

double amount(const Resources& resources, const std::string& name) {
  if (name == "cpus") return static_cast<double>(resources.cpus.value);
  if (name == "memory") return static_cast<double>(resources.memory.value);
  return resources.extended.contains(name) ? static_cast<double>(resources.extended.at(name)) : 0;
}

struct Quota {
  double due = 0;
  double most = INFINITY;  // What the last task may bring it to, if it is a cap.
};

struct Books {
  Resources use;
  int64_t charge = 0;
  int64_t past = 0;
  double weight = 1;
  std::map<std::string, Quota> quotas;
};

class Market {
 public:
  explicit Market(World world) : world_(std::move(world)) {
    specs_[names::kDefaultGroup].accept_surplus = true;
    std::set<std::string> resources{"cpus", "memory"};
    for (const QuotaGroup& group : world_.groups) {
      specs_[group.meta.name] = group.spec;
      for (const auto& [name, portion] : group.spec.quota) resources.insert(name);
    }
    Resources pool;
    for (const Offer& offer : world_.offers) {
      allocatable_ += offer.allocatable;
      pool += part_of_pool(offer);
    }
    for (const std::string& resource : resources) divide({}, resource, amount(pool, resource));
    for (const auto& task : world_.running) book(task.submitter, task.granted);
    for (const auto& [submitter, cores] : world_.past_cores) {
      for (const Path& path : paths_of(submitter)) books_[path].past += std::llround(cores * 1e9);
    }
  }

  std::vector<Placement> negotiate() {
    std::vector<Placement> placements;
    for (const bool borrowing : {false, true}) {
      while (auto placement = place_one(borrowing)) placements.push_back(std::move(*placement));
    }
    return placements;
  }

  std::vector<std::string> exceeded_quotas() const {
    std::vector<std::string> exceeded;
    for (const auto& [path, books] : books_) {
      for (const auto& [resource, quota] : books.quotas) {
        if (amount(books.use, resource) > quota.most) exceeded.push_back(path.back() + " " + resource);
      }
    }
    return exceeded;
  }

 private:
  using Turn = std::vector<std::tuple<double, double, std::string>>;

  static Resources part_of_pool(const Offer& offer) {
    Resources part = offer.capacity;
    if (!std::set{Closure::kOpen, Closure::kPressure, Closure::kBackedOff}.contains(offer.closure)) {
      return part -= offer.unrequested;
    }
    if (offer.slots.empty()) return part;
    Resources slots;
    for (const auto& slot : offer.slots) slots += {slot.cpus, slot.memory};
    return {std::min(part.cpus, slots.cpus), std::min(part.memory, slots.memory), part.extended};
  }

  std::optional<Portion> asked(const std::string& group, const std::string& resource) const {
    const auto& quota = specs_.at(group).quota;
    if (quota.contains(resource)) return quota.at(resource);
    return quota.empty() && resource == "cpus" && group != names::kDefaultGroup ? std::optional(Portion{})
                                                                                : std::nullopt;
  }

  static double tidy(double quota) {
    return std::abs(quota - std::round(quota)) < 1e-4 ? std::round(quota) : quota;
  }

  void divide(const Path& parent, const std::string& resource, double whole) {
    std::vector<std::string> children;
    double absolute = 0;
    double percent = 0;
    for (const auto& [name, spec] : specs_) {
      if (spec.parent != (parent.empty() ? "" : parent.back())) continue;
      children.push_back(name);
      const Portion portion = asked(name, resource).value_or(Portion{});
      (portion.is_percent ? percent : absolute) += static_cast<double>(portion.value);
    }
    const double left = std::max(0.0, whole - absolute);
    const double rest = tidy(left * std::max(0.0, 1e5 - percent) / 1e5);
    for (const std::string& name : children) {
      const auto portion = asked(name, resource);
      const double value = portion ? static_cast<double>(portion->value) : 0;
      Quota quota{rest};
      if (portion && portion->is_percent) quota.due = tidy(left * value / std::max(percent, 1e5));
      if (portion && !portion->is_percent)
        quota.due = tidy(absolute > whole ? value * whole / absolute : value);
      if (!specs_[name].accept_surplus &&
          (portion || (name == names::kDefaultGroup && specs_[name].quota.empty()))) {
        quota.most = resource == "cpus" ? std::ceil(quota.due / 1000) * 1000 : std::ceil(quota.due);
        if (portion && !portion->is_percent) quota.most = std::min(quota.most, value);
      }
      Path path = parent;
      path.push_back(name);
      books_[path].quotas[resource] = quota;
      group_paths_[name] = path;
      divide(path, resource, quota.due);
    }
    if (children.empty() || parent.empty()) return;
    Path own = parent;
    own.emplace_back();
    books_[own].quotas[resource] = {rest};
  }

  // The accounts that a submitter's tasks count against, from the top. None if its group is out of use.
  std::vector<Path> paths_of(const Submitter& who) {
    if (!group_paths_.contains(who.group)) return {};
    Path whole = group_paths_[who.group];
    whole.insert(whole.end(), {"", who.ns, who.user});
    std::vector<Path> paths;
    for (auto end = whole.begin(); end != whole.end();) paths.emplace_back(whole.begin(), ++end);
    const auto& weights = specs_[who.group].weights;
    if (weights.contains(who.ns)) books_[paths[paths.size() - 2]].weight = weights.at(who.ns);
    if (weights.contains(who.ns + "/" + who.user)) books_[whole].weight = weights.at(who.ns + "/" + who.user);
    return paths;
  }

  void book(const Submitter& who, const Resources& granted) {
    double share = 0;
    std::vector<std::string> resources{"cpus", "memory"};
    for (const auto& [name, count] : granted.extended) resources.push_back(name);
    for (const std::string& name : resources) {
      if (amount(allocatable_, name) > 0)
        share = std::max(share, amount(granted, name) / amount(allocatable_, name));
    }
    const int64_t charge = std::llround(std::min(share, 1.0) * amount(allocatable_, "cpus"));
    for (const Path& path : paths_of(who)) {
      books_[path].use += granted;
      books_[path].charge += std::max(charge, granted.cpus.value);
    }
  }

  Turn turn_of(const Submitter& who) {
    Turn turn;
    for (const Path& path : paths_of(who)) {
      const Books& books = books_[path];
      double filled = 0;
      for (const auto& [resource, quota] : books.quotas) {
        const double used = amount(books.use, resource);
        if (quota.due > 0) filled = std::max(filled, used / quota.due);
        if (quota.due == 0 && (used > 0 || resource == "cpus")) filled = INFINITY;
      }
      const double use = static_cast<double>(books.charge) * 1e6 + 2 * static_cast<double>(books.past);
      turn.emplace_back(filled, use / books.weight, path.back());
    }
    return turn;
  }

  bool quota_allows(const Submitter& who, const Resources& size, bool borrowing) {
    for (const Path& path : paths_of(who)) {
      for (const auto& [resource, quota] : books_[path].quotas) {
        const double used = amount(books_[path].use, resource);
        const double after = used + amount(size, resource);
        if (after == used || after <= quota.due || (borrowing && std::isinf(quota.most))) continue;
        if (!borrowing || used >= quota.due || after > quota.most) return false;
      }
    }
    return true;
  }

  static bool may_use(const Demand& job, const Offer& offer) {
    return offer.closure == Closure::kOpen && offer.free_pods > 0 &&
           job.constraints.selects(offer.name, offer.labels) &&
           job.constraints.untolerated(offer.taints) == nullptr &&
           std::ranges::count(job.avoid, offer.name) == 0;
  }

  static std::pair<int, bool> dearness(const Offer& offer) {
    int devices = 0;
    for (const auto& [name, count] : offer.allocatable.extended)
      devices += name.find('/') != std::string::npos ? 1 : 0;
    return {devices, std::ranges::count(offer.taints, "PreferNoSchedule", &Taint::effect) > 0};
  }

  std::optional<Placement> best_fit(const Demand& job, const Resources& request, bool borrowing) {
    std::optional<std::tuple<std::pair<int, bool>, MilliCpu, Bytes, std::string_view>> least;
    std::optional<Placement> best;
    for (const Offer& offer : world_.offers) {
      const Bytes memory = std::min(offer.unrequested.memory, offer.headroom);
      if (!request.fits_in(offer.unrequested) || request.memory > memory || !may_use(job, offer)) continue;
      const auto consider = [&](const Resources& room, const Resources& granted, const std::string& slot) {
        const std::tuple fit(dearness(offer), room.cpus, room.memory, std::string_view(offer.name));
        if (least && fit >= *least) return;
        least = fit;
        best = {.node = offer.name, .granted = granted, .fixed_slot = slot};
      };
      if (offer.slots.empty()) consider({offer.unrequested.cpus, memory}, request, "");
      for (const auto& slot : offer.slots) {
        Resources size{slot.cpus, slot.memory, request.extended};
        if (slot.taken || !request.fits_in(size) || slot.memory > memory ||
            !quota_allows(job.submitter, size, borrowing)) {
          continue;
        }
        size.cpus = std::min(size.cpus, offer.unrequested.cpus);
        consider(size, size, slot.name);
      }
    }
    return best;
  }

  std::vector<Demand*> jobs_in_turn() {
    std::map<Submitter, Turn> turns;
    std::vector<std::pair<const Turn*, Demand*>> jobs;
    for (Demand& job : world_.demands) {
      const Submitter& who = job.submitter;
      if (!group_paths_.contains(who.group) || job.may_start == 0) continue;
      const auto& listed = specs_[who.group].namespaces;
      if (listed && std::ranges::count(*listed, who.ns) == 0) continue;
      if (!turns.contains(who)) turns[who] = turn_of(who);
      jobs.emplace_back(&turns[who], &job);
    }
    std::ranges::sort(jobs, [](const auto& a, const auto& b) {
      if (a.first != b.first) return *a.first < *b.first;
      return std::tie(b.second->priority, a.second->created, a.second->name) <
             std::tie(a.second->priority, b.second->created, b.second->name);
    });
    std::vector<Demand*> order;
    order.reserve(jobs.size());
    for (const auto& [turn, job] : jobs) order.push_back(job);
    return order;
  }

  std::optional<Placement> place_one(bool borrowing) {
    for (Demand* job : jobs_in_turn()) {
      for (size_t index = 0; index < job->batches.size(); ++index) {
        auto& batch = job->batches[index];
        if (batch.count == 0 || !quota_allows(job->submitter, batch.request, borrowing)) continue;
        auto placement = best_fit(*job, batch.request, borrowing);
        if (!placement) continue;
        placement->job = job->key();
        placement->batch = index;
        --batch.count;
        if (job->may_start) --*job->may_start;
        book(job->submitter, placement->granted);
        occupy(*placement);
        return placement;
      }
    }
    return std::nullopt;
  }

  void occupy(const Placement& placement) {
    Offer& offer = *std::ranges::find(world_.offers, placement.node, &Offer::name);
    offer.unrequested -= placement.granted;
    offer.headroom -= placement.granted.memory;
    --offer.free_pods;
    for (auto& slot : offer.slots) slot.taken = slot.taken || slot.name == placement.fixed_slot;
  }

  World world_;
  std::map<std::string, GroupSpec> specs_;
  std::map<std::string, Path> group_paths_;  // Only for the groups that can be reached from the top.
  std::map<Path, Books> books_;
  Resources allocatable_;
};

}  // namespace

std::vector<Placement> negotiate(World world) {
  return Market(std::move(world)).negotiate();
}

std::vector<std::string> exceeded_quotas(World world) {
  return Market(std::move(world)).exceeded_quotas();
}

}  // namespace slotwarden::reference
