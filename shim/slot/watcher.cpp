#include "shim/slot/watcher.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <array>

#include "common/base/error.h"
#include "shim/cgroup/parse.h"
#include "shim/slot/first_process.h"
#include "shim/slot/judge.h"

namespace slotwarden::slot {
namespace {

using namespace std::chrono_literals;

// After a notification the watcher stops listening and looks at these growing intervals instead. v1 notifies
// before it counts the kill, and v2 notifies a hundred times a second while page cache presses on the limit.
constexpr auto kFirstLook = 5ms;
constexpr auto kLastLook = 640ms;

// A kill is the slot's doing if its limit called the OOM killer this recently. The two are milliseconds apart
// unless the kernel's report goes to a slow console.
constexpr auto kLongestOom = 10s;
// A container that is read this long after an OOM, and is whole, was not its victim.
constexpr auto kUsualOom = 1s;

// Whether the container may use all of a slot that it shares with the rest of its pod.
bool has_whole_slot(const SlotRecord& record) {
  return record.shared_memory_limit && record.limits.memory == record.shared_memory_limit;
}

// The cgroup above outlives the container's, and never had fewer processes.
bool stayed_below_process_limit(const cgroup::Hierarchy& hierarchy, const SlotRecord& record) {
  const auto up = [](const std::string& path) { return cgroup::parent_of(cgroup::scope_of(path)); };
  const cgroup::Location& own = record.cgroup;
  const auto above = cgroup::open(hierarchy, {up(own.memory), up(own.cpu), up(own.cpuacct), up(own.pids)});
  const auto most = above ? above->most_processes() : std::nullopt;
  return most && most < record.limits.processes;
}

Bytes total_of(const std::optional<cgroup::MemoryUse>& use) {
  return use ? use->total() : Bytes{};
}

}  // namespace

std::unique_ptr<Watcher> Watcher::open(const Store& store, const cgroup::Hierarchy& hierarchy,
                                       SlotRecord record, std::unique_ptr<cgroup::Cgroup> pod) {
  std::unique_ptr<Watcher> watcher(new Watcher(store, std::move(record)));
  watcher->pod_ = std::move(pod);
  return watcher->subscribe(hierarchy) ? std::move(watcher) : nullptr;
}

Watcher::Watcher(const Store& store, SlotRecord record)
    : store_(store),
      record_(std::move(record)),
      pod_baseline_(record_.pod_baseline),
      timer_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)),
      epoll_(::epoll_create1(EPOLL_CLOEXEC)),
      kernel_log_(record_, KernelLog::From::kNow) {
  epoll_event event{.events = EPOLLIN, .data = {.fd = timer_.get()}};
  if (!timer_ || !epoll_ || ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, timer_.get(), &event) != 0) {
    throw system_error("watch the container", record_.id);
  }
}

bool Watcher::subscribe(const cgroup::Hierarchy& hierarchy) {
  hierarchy_ = hierarchy;
  cgroup_ = cgroup::open(hierarchy, record_.cgroup);
  if (cgroup_) oom_notifier_ = cgroup_->oom_notifier();
  if (!oom_notifier_) return false;
  // When the pod's limit equals the container's, it is the pod's that trips.
  if (record_.pod_cgroup && !pod_) pod_ = cgroup::open(hierarchy, *record_.pod_cgroup);
  if (pod_) pod_oom_notifier_ = pod_->oom_notifier();
  fork_notifier_ = cgroup_->fork_notifier();
  listen(EPOLL_CTL_ADD);
  // A latecomer knows of earlier kills only what others have noted, but it can finish them off.
  kills_counted_ = cgroup_->oom_kills().value_or(0);
  if (kills_counted_ > 0) {
    limit_kills_counted_ = std::min(kills_counted_, store_.evidence(record_.id).limit_kills);
    look_again_in(kFirstLook);
  }
  return true;
}

void Watcher::listen(int operation) {
  const auto add = [&](int fd, uint32_t events) {
    epoll_event event{.events = events | EPOLLONESHOT, .data = {.fd = fd}};
    if (::epoll_ctl(epoll_.get(), operation, fd, &event) != 0)
      throw system_error("watch the container", record_.id);
  };
  add(oom_notifier_->descriptor(), oom_notifier_->events());
  // One refused fork says all there is to say.
  if (fork_notifier_ && operation == EPOLL_CTL_ADD) add(fork_notifier_.get(), EPOLLPRI);
}

void Watcher::look_again_in(std::chrono::milliseconds delay) {
  static_assert(kLastLook < 1s);
  next_look_ = delay;
  const itimerspec once{.it_value = {.tv_nsec = std::chrono::nanoseconds(delay).count()}};
  ::timerfd_settime(timer_.get(), 0, &once, nullptr);
}

bool Watcher::on_ready() {
  std::array<epoll_event, 3> events;
  if (::epoll_wait(epoll_.get(), events.data(), events.size(), 0) <= 0) return false;
  // Setting the timer also clears it. This comes first, so that an error below cannot deafen the watcher.
  const auto delay = next_look_ == 0ms ? kFirstLook : next_look_ * 2;
  const bool alive = cgroup_->exists();
  look_again_in(alive && delay <= kLastLook ? delay : 0ms);
  if (alive && delay > kLastLook) listen(EPOLL_CTL_MOD);

  const auto before = std::pair(saved_.oom_kills, saved_.refused_forks);
  sample();
  return before != std::pair(saved_.oom_kills, saved_.refused_forks);
}

void Watcher::sample() {
  read_use();
  read_counters();
  // A slowly growing task is not worth a write each time; finish() has the exact figure.
  if (seen_.oom_kills != saved_.oom_kills || seen_.refused_forks != saved_.refused_forks ||
      total_of(seen_.peak) > total_of(saved_.peak) + total_of(saved_.peak) / 8) {
    save();
  }
}

// What a pod's other containers hold comes out of the same slot. One with a lower limit of its own is
// measured against that.
std::optional<cgroup::MemoryUse> Watcher::slot_use() const {
  const auto of_pod = pod_ && has_whole_slot(record_) ? pod_->memory_use() : std::nullopt;
  // The kernel may leave a parent's statistics up to 2 s behind its child's.
  const auto own = cgroup_->memory_use();
  return of_pod && total_of(of_pod) >= total_of(own) ? of_pod : own;
}

void Watcher::read_use() {
  // The runtime's memory is not the task's.
  if (!seen_.started && read_stat(record_.pid).value_or(ProcessStat{}).has_executed) seen_.started = true;
  const auto use = seen_.started ? slot_use() : std::nullopt;
  if (total_of(use) > total_of(seen_.peak)) seen_.peak = use;
}

bool Watcher::slot_ran_out_lately() {
  const int64_t ooms = oom_notifier_->count() + (pod_oom_notifier_ ? pod_oom_notifier_->count() : 0);
  if (ooms > limit_ooms_) last_limit_oom_ = uptime();
  limit_ooms_ = ooms;
  return last_limit_oom_ && uptime() - *last_limit_oom_ <= kLongestOom;
}

// A task that never came to its own limit met an ancestor's.
std::optional<int64_t> Watcher::forks_past_own_limit() const {
  const auto refused = cgroup_->refused_forks();
  const auto most = refused > 0 ? cgroup_->most_processes() : std::nullopt;
  return most && most < record_.limits.processes ? 0 : refused;
}

// Returns whether the cgroup was still there to be read.
bool Watcher::read_counters() {
  // First, so that whatever of this is the container's own is in the counts below.
  const auto pod_counters = pod_baseline_ && pod_ ? pod_->oom_counters() : std::nullopt;
  const auto forks = forks_past_own_limit();
  const auto kills = cgroup_->oom_kills();
  // After the kills, so that the OOM behind each of them is in the count.
  const bool slot_ran_out = slot_ran_out_lately();
  if (kills > kills_counted_) {
    if (slot_ran_out) limit_kills_counted_ += *kills - kills_counted_;
    kills_counted_ = *kills;
    seen_ = merged(std::move(seen_), kernel_log_.read());
  }
  seen_ = merged(
      std::move(seen_),
      {.oom_kills = kills_counted_, .limit_kills = limit_kills_counted_, .refused_forks = forks.value_or(0)});
  if (seen_.oom_kills > 0 && record_.limits.kill_together) cgroup_->kill();
  if (kills && (!last_limit_oom_ || uptime() - *last_limit_oom_ > kUsualOom)) {
    settled_ooms_ = limit_ooms_;
    if (pod_counters) pod_baseline_ = pod_counters;
  }
  return kills && forks;
}

void Watcher::save() {
  saved_ = seen_;
  store_.note(record_.id, seen_);
}

std::vector<cgroup::Drift> Watcher::repair() {
  std::vector<cgroup::Drift> drift = cgroup_->repair(record_.limits);
  note_drift(drift);
  return drift;
}

void Watcher::confine_pod() {
  if (!pod_ || !record_.shared_memory_limit) return;
  std::vector<cgroup::Drift> drift;
  const auto limit = pod_->memory_limit();
  if (limit && *limit <= *record_.shared_memory_limit) {
    pod_was_confined_ = true;
  } else if (auto memory =
                 pod_->restore(cgroup::memory_write(hierarchy_.version, *record_.shared_memory_limit))) {
    // Finding no limit at first is kubelet's way, and no drift. v1 declines while more than the slot is in
    // use.
    if (std::exchange(pod_was_confined_, true) || !memory->repaired) drift.push_back(std::move(*memory));
  }
  if (auto weight = record_.pod_weight ? pod_->restore(*record_.pod_weight) : std::nullopt) {
    drift.push_back(std::move(*weight));
  }
  // Only a container that the pod names as its task pays for the others' CPU, and only that one ends the
  // promise.
  if (record_.ends_promise && record_.limits.cpu_cap) {
    for (const cgroup::Write& write : cgroup::cap_writes(hierarchy_.version, *record_.limits.cpu_cap)) {
      auto cap = pod_->restore(write);
      if (cap && (pod_was_capped_ || !cap->repaired)) drift.push_back(std::move(*cap));
    }
    pod_was_capped_ = true;
  }
  for (cgroup::Drift& item : drift) item.file.insert(0, "pod/");
  note_drift(drift);
}

void Watcher::note_drift(const std::vector<cgroup::Drift>& drift) {
  if (drift.empty()) return;
  store_.note(record_.id,
              {.repairs = std::ranges::count(drift, true, &cgroup::Drift::repaired), .drift = drift});
}

Evidence Watcher::finish(const Evidence& news) {
  seen_ = merged(std::move(seen_), news);
  seen_.ended = uptime();
  const bool in_time = read_counters();
  // The processes have given their memory back, but what they put in a tmpfs is still there to be measured.
  const auto left = slot_use();
  if (left && left->shared >= kMiB && left->total() > total_of(seen_.peak)) seen_.peak = left;
  seen_.cpu_time = cgroup_->cpu_time();
  seen_.high_water = (pod_ && has_whole_slot(record_) ? pod_ : cgroup_)->highest_charge();
  if (!in_time) {
    oom_notifier_->await_last_count();
    if (slot_ran_out_lately() && limit_ooms_ > settled_ooms_)
      seen_ = merged(std::move(seen_), {.oom_kills = 1, .limit_kills = 1});
    SlotRecord lately = record_;
    lately.pod_baseline = pod_baseline_;
    seen_ = merged(std::move(seen_), surviving_evidence(hierarchy_, lately, kernel_log_));
  }
  return store_.note(record_.id, seen_);
}

Evidence surviving_evidence(const cgroup::Hierarchy& hierarchy, const SlotRecord& record, KernelLog& log) {
  Evidence found = log.read();
  if (found.refused_forks > 0 && stayed_below_process_limit(hierarchy, record)) found.refused_forks = 0;
  const auto pod = record.pod_cgroup ? cgroup::open_memory(hierarchy, record.pod_cgroup->memory) : nullptr;
  if (!pod) return found;
  if (has_whole_slot(record)) found.high_water = pod->highest_charge();
  // The log tells this container's kills from a sidecar's, and the pod's counters do not.
  const auto now = found.oom_kills == 0 && record.pod_baseline ? pod->oom_counters() : std::nullopt;
  return now ? merged(std::move(found), evidence_from_pod(*record.pod_baseline, *now)) : found;
}

}  // namespace slotwarden::slot
