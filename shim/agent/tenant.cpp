#include "shim/agent/tenant.h"

#include <sys/epoll.h>

#include <csignal>

namespace slotwarden::agent {
namespace {

constexpr std::chrono::seconds kStuckAfter{10};
constexpr std::chrono::hours kAbandonedAfter{24};  // For a plain OCI bundle, which nobody removes.

}  // namespace

Tenant::Tenant(const Premises& premises, slot::Record record)
    : premises_(premises),
      record_(std::move(record)),
      watcher_(slot::Watcher::open(premises.store, premises.hierarchy, record_)) {
  if (!watcher_) {
    gone_at_ = runtime::Clock::now();
    return;
  }
  watch_ = premises_.loop.watch(watcher_->descriptor(), EPOLLIN, [this](uint32_t) {
    // The descriptor may stay ready after a failure. The keeper still watches.
    if (!attempt("cannot watch a slot", [&] { watcher_->on_ready(); })) watch_.cancel();
  });
  attempt("cannot confine a pod", [&] { watcher_->confine_pod(); });
  read_evidence();
  if (const auto cause = premises_.store.evidence(record_.id).cause) {
    end(*cause, premises_.longest_grace);
  } else if (record_.max_runtime) {
    limit_runtime(*record_.max_runtime);
  }
}

bool Tenant::stuck() const {
  return kill_at_ && runtime::Clock::now() - *kill_at_ > kStuckAfter;
}

bool Tenant::abandoned() const {
  if (!gone_at_) return false;
  return !premises_.host.status(record_.bundle) || runtime::Clock::now() - *gone_at_ > kAbandonedAfter;
}

cgroup::MemoryUse Tenant::memory_use() const {
  return watcher_ ? watcher_->cgroup().memory_use().value_or(cgroup::MemoryUse{}) : cgroup::MemoryUse{};
}

std::chrono::microseconds Tenant::cpu_time() const {
  return (watcher_ ? watcher_->cgroup().cpu_time() : std::nullopt).value_or(std::chrono::microseconds{});
}

std::vector<pid_t> Tenant::processes() const {
  return watcher_ ? watcher_->cgroup().processes() : std::vector<pid_t>{};
}

void Tenant::inspect() {
  if (!watcher_) return;
  if (!watcher_->cgroup().exists()) {
    watch_.cancel();
    runtime_timer_.cancel();
    kill_timer_.cancel();
    watcher_.reset();
    gone_at_ = runtime::Clock::now();
    premises_.changed();
    return;
  }
  if (!premises_.store.is_kept(record_.id)) watcher_->sample();
  watcher_->repair();
  watcher_->confine_pod();
}

void Tenant::read_evidence() {
  const slot::Evidence evidence = premises_.store.evidence(record_.id);
  // Poststop removes the evidence a moment before or after the record.
  if (evidence.repairs < repairs_.value_or(0)) return;
  if (repairs_) premises_.counters.drift.add(static_cast<double>(evidence.repairs - *repairs_));
  repairs_ = evidence.repairs;
  if (evidence.drift == drift_) return;
  drift_ = evidence.drift;
  for (const cgroup::Drift& drift : drift_) {
    runtime::log_warning("a slot's setting was changed", {{"namespace", record_.pod.ns},
                                                          {"pod", record_.pod.name},
                                                          {"setting", drift.file},
                                                          {"expected", drift.expected},
                                                          {"found", drift.found},
                                                          {"repaired", drift.repaired}});
  }
  premises_.changed();
}

void Tenant::end(const slot::Cause& cause, Duration grace) {
  if (!watcher_ || ending()) return;
  // A full /run must not stop the node's rescue, although the verdict then lacks the cause.
  attempt("cannot note why a slot is ended", [&] { premises_.store.note_cause(record_.id, cause); });
  runtime::log_info("ending a slot", {{"namespace", record_.pod.ns},
                                      {"pod", record_.pod.name},
                                      {"container", record_.container},
                                      {"cause", cause.message},
                                      {"grace", approximate(grace)}});
  runtime_timer_.cancel();
  kill_after(grace);
  attempt("cannot signal a slot", [&] { watcher_->cgroup().signal(SIGTERM); });
  premises_.changed();
}

void Tenant::hurry(Duration grace) {
  if (watcher_ && kill_at_ && runtime::Clock::now() + grace < *kill_at_) kill_after(grace);
}

void Tenant::kill_after(Duration grace) {
  kill_at_ = runtime::Clock::now() + grace;
  kill_timer_ = premises_.loop.at(
      *kill_at_, [this] { attempt("cannot kill a slot", [&] { watcher_->cgroup().kill(); }); });
}

void Tenant::limit_runtime(std::chrono::seconds limit) {
  runtime_timer_ = premises_.loop.after(record_.started + limit - slot::uptime(), [this, limit] {
    if (processes().empty()) return;  // It ended in time, and only waits to be cleared away.
    premises_.counters.runtime_stops.add();
    end({slot::Cause::Kind::kRuntimeExceeded,
         fmt::format("It ran for longer than the {} that the node's SlotPolicy allows.",
                     to_string(Duration(limit)))},
        premises_.longest_grace);
  });
}

}  // namespace slotwarden::agent
