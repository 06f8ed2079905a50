#include "cli/objects/explanation.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "cli/objects/advice.h"
#include "cli/objects/dead_end.h"
#include "cli/objects/failures.h"
#include "cli/objects/jobs.h"
#include "cli/objects/rehearsal.h"
#include "cli/objects/reports.h"
#include "cli/terminal/output.h"
#include "common/base/text.h"

namespace slotwarden::cli {
namespace {

using negotiator::WaitReason;

struct Diagnosis {
  std::optional<Waiting> waiting;
  bool live = false;  // Worked out here, and not taken from the job's status.
  std::string free_memory;
  std::string quota;
  std::string place;
  std::string dead_end;
  std::string needed_memory;
};

// A job's author may read little beyond the namespace: by default the reports, groups and policies.
Snapshot read_pool(Session& session, const SlotJob& job, bool whole) {
  const std::string scope = whole ? "" : job.meta.ns;
  Snapshot pool{.reports = list_if_allowed<NodeReport>(session, {kube::kNodeReports}),
                .policies = list_if_allowed<SlotPolicy>(session, {kube::kSlotPolicies}),
                .groups = list_if_allowed<QuotaGroup>(session, {kube::kQuotaGroups}),
                .jobs = session.list<SlotJob>({kube::kSlotJobs, scope}),
                .pods = list_if_allowed<Pod>(session, {kube::kPods, scope}),
                .report_max_age = kReportMaxAge};
  if (whole) pool.nodes = session.list<Node>({kube::kNodes});
  pool.now = wall_clock();
  return pool;
}

bool may_read_whole_pool(Session& session) {
  return std::ranges::all_of(std::array{kube::kNodes, kube::kPods, kube::kSlotJobs, kube::kNodeReports,
                                        kube::kSlotPolicies, kube::kQuotaGroups},
                             [&](kube::Resource resource) { return may_list(session, {resource}); });
}

// Whether the operator's reason rests on claims, or on what admission injects.
bool rests_on_terms(const Waiting& stored) {
  return std::ranges::count(stored.ruled_out, negotiator::kOutOfReach, &Waiting::RuledOut::condition) > 0 ||
         contains(stored.message, admission::kForInjected) ||
         contains(stored.message, admission::kDevicePrefix);
}

// Those, reservations, nodes that were tried and refusals by the API server are known only to the operator.
bool operator_knows_better(const Waiting& stored, const Waiting& live) {
  if (live.reason == to_string(WaitReason::kQueued) || rests_on_terms(stored)) return true;
  for (int reason = 0; reason <= static_cast<int>(WaitReason::kQueued); ++reason) {
    if (stored.reason == to_string(static_cast<WaitReason>(reason)))
      return stored.reason == to_string(WaitReason::kReserved);
  }
  return true;
}

// Such a job has neither a share of its group nor a place in its line.
bool is_shut_out(const Waiting& waiting) {
  return waiting.reason == to_string(WaitReason::kUnknownGroup) ||
         waiting.reason == to_string(WaitReason::kInvalidGroup) ||
         waiting.reason == to_string(WaitReason::kNamespaceNotAllowed);
}

std::string most_free_memory(const Snapshot& pool) {
  const NodeReport* best = nullptr;
  for (const NodeReport& report : pool.reports) {
    if (!report.status.hook_ready || is_stale(report.status, pool.now)) continue;
    if (best == nullptr || report.status.memory.headroom > best->status.memory.headroom) best = &report;
  }
  if (best == nullptr) return "no node has a fresh report and a working hook";
  return fmt::format("the most memory that any node reports free is {}, on {}",
                     approximate(std::max(best->status.memory.headroom, Bytes{})), best->meta.name);
}

std::string cores_of(MilliCpu cpus) {
  return fmt::format("{}", static_cast<double>(cpus.value) / 1000);
}

std::string quota_in_words(const SlotJob& job, const GroupStatus& group, bool accepts_surplus) {
  std::string text =
      fmt::format("group {} uses {} of its {} cpus and {} borrow", job.group(), cores_of(group.use.cpus),
                  cores_of(group.quota.cpus), accepts_surplus ? "may" : "may not");
  for (const SubmitterStatus& each : group.submitters) {
    if (each.ns != job.meta.ns || each.user != job.spec.user || each.share == 1) continue;
    text += fmt::format("; submitter {}{}{} uses {} ({:.1f} on average) and is due {:.0f}% of the group",
                        each.ns, each.user.empty() ? "" : "/", each.user, cores_of(each.use.cpus),
                        each.past_use, each.share * 100);
  }
  return text;
}

// `group` is null if its status cannot be had.
std::string submitters_place(const SlotJob& job, const GroupStatus* group) {
  constexpr const char* kUnknown = "; how many other submitters go first is not known";
  if (group == nullptr) return kUnknown;
  const auto own = std::ranges::find_if(group->submitters, [&](const SubmitterStatus& each) {
    return each.ns == job.meta.ns && each.user == job.spec.user;
  });
  if (own == group->submitters.end()) return kUnknown;
  // One that maxRunning keeps from starting any task is not in the line.
  if (own->place == 0) return own->idle > 0 ? kUnknown : "";
  const int32_t last = std::ranges::max(group->submitters, {}, &SubmitterStatus::place).place;
  if (last == 1) return "";
  return fmt::format("; its submitter is number {} of {} waiting in the group", own->place, last);
}

std::string place_in_words(const SlotJob& job, const Snapshot& pool, Rehearsal& rehearsal,
                           const GroupStatus* group) {
  // A job that no node can run is in nobody's way.
  for (const SlotJob& other : pool.jobs) {
    const std::string reason = other.status.waiting.value_or(Waiting{}).reason;
    const bool cannot_run =
        reason == to_string(WaitReason::kTooLarge) || reason == to_string(WaitReason::kNoMatchingNode);
    if (cannot_run) rehearsal.negotiator.remove_demand(other.meta.key());
  }
  const auto standing = rehearsal.negotiator.standing(job.meta.key());
  if (!standing) return "";
  const std::string among_own =
      standing->jobs_ahead == 0
          ? "first among its submitter's jobs"
          : fmt::format("behind {} in {} of the same submitter", counted(standing->tasks_ahead, "task"),
                        counted(standing->jobs_ahead, "job"));
  return among_own + submitters_place(job, group);
}

// The job's own status names only the jobs that it runs after directly.
std::string distant_dead_end(const SlotJob& job, const Snapshot& pool) {
  JobGraph graph;
  for (const SlotJob& each : pool.jobs) {
    if (each.meta.ns == job.meta.ns) graph[each.meta.name] = graph_job_of(each);
  }
  const auto dead_end = find_dead_end(graph, job.meta.name);
  return dead_end ? describe(*dead_end) : "";
}

// The negotiator may advise a smaller size, and knows nothing of what the tasks have used.
std::string needed_memory(const SlotJob& job, const Waiting& waiting) {
  const auto advice = advise_memory(job);
  if (!advice || waiting.remedy.find("ask for") == std::string::npos) return "";
  if (advice->basis == MemoryAdvice::Basis::kKilled) {
    return fmt::format("tasks were killed for memory in {}, so keep it above that",
                       to_string(*advice->exceeded));
  }
  return fmt::format("tasks have used {}, and less than {} may not be enough", approximate(advice->most_used),
                     to_string(advice->next));
}

Diagnosis diagnose_waiting(Session& session, const SlotJob& job) {
  const bool whole = may_read_whole_pool(session);
  const Snapshot pool = read_pool(session, job, whole);
  Rehearsal rehearsal = rehearse(pool);
  const std::string key = job.meta.key();
  Diagnosis diagnosis{.waiting = job.status.waiting};
  if (rehearsal.set_aside.contains(key)) {
    if (!diagnosis.waiting) diagnosis.waiting = rehearsal.set_aside.at(key);
    if (diagnosis.waiting->reason == "Dependency") diagnosis.dead_end = distant_dead_end(job, pool);
    return diagnosis;
  }

  const auto statuses = rehearsal.negotiator.group_statuses(pool.now);
  const auto live = whole ? rehearsal.negotiator.explain(key) : std::nullopt;
  diagnosis.live = live && !(diagnosis.waiting && operator_knows_better(*diagnosis.waiting, *live));
  if (diagnosis.live) diagnosis.waiting = live;
  if (diagnosis.waiting && is_shut_out(*diagnosis.waiting)) return diagnosis;
  if (diagnosis.waiting) diagnosis.needed_memory = needed_memory(job, *diagnosis.waiting);
  if (!diagnosis.live && may_list(session, {kube::kNodeReports}))
    diagnosis.free_memory = most_free_memory(pool);

  // Worked out here, a group's status would lack the namespaces that cannot be read.
  const auto object =
      std::ranges::find(pool.groups, job.group(), [](const QuotaGroup& each) { return each.meta.name; });
  const bool has_object = object != pool.groups.end();
  const GroupStatus* group = has_object && object->status.as_of ? &object->status : nullptr;
  if (whole && statuses.contains(job.group())) group = &statuses.at(job.group());
  if (group != nullptr)
    diagnosis.quota = quota_in_words(job, *group, !has_object || object->spec.accept_surplus);
  // Without the pods, running tasks would count as waiting.
  if (may_list(session, {kube::kPods, job.meta.ns}))
    diagnosis.place = place_in_words(job, pool, rehearsal, group);
  return diagnosis;
}

void say_waiting(const SlotJob& job, const Diagnosis& diagnosis, int32_t idle) {
  const auto line = [](std::string_view label, const std::string& text) {
    if (!text.empty()) say(text, fmt::format("{:<10}", label), Tone::kStrong);
  };
  const Waiting waiting = diagnosis.waiting.value_or(Waiting{});
  say(counted(idle, "task") + (waiting.reason.empty() ? "" : ", " + waiting.reason),
      "Waiting: ", Tone::kWarning);
  say(diagnosis.waiting ? waiting.message
                        : "the operator has given no reason yet; if that lasts, see kubectl slot doctor",
      "  ");
  say("");
  std::string_view label = "Nodes:";
  for (const Waiting::RuledOut& each : waiting.ruled_out) {
    line(std::exchange(label, ""), fmt::format("{} {}", each.nodes, each.condition));
  }
  line("Blocked:", diagnosis.dead_end);
  line("Nearest:", waiting.nearest);
  line("Now:", diagnosis.free_memory);
  if (job.group() != job.spec.group)
    line("Group:",
         fmt::format("{}, by the namespace's annotation {}", job.group(), names::kDefaultGroupAnnotation));
  line("Quota:", diagnosis.quota);
  line("In line:", diagnosis.place);
  line("Remedy:", waiting.remedy);
  line("Memory:", diagnosis.needed_memory);
  if (waiting.ruled_out.empty() && waiting.nearest.empty()) return;
  line("Source:", diagnosis.live ? "the pool as it is now"
                                 : "the operator's count of the nodes, from when it gave this reason");
}

// The messages of the holds say what to change. This is how.
void say_how_to_release(const Session& session, const SlotJob& job) {
  if (job.status.holds.empty() && !job.spec.hold) return;
  std::string command = "kubectl slot release " + job.meta.name + session.same_place();
  if (held_at_memory(job)) command += " --memory " + to_string(advise_memory(job)->next);
  if (const auto runtime = advise_runtime(job)) command += " --max-runtime " + to_string(*runtime);
  if (const auto disk = advise_disk(job)) command += " --disk " + to_string(*disk);
  if (std::ranges::count(job.status.holds, Reason::kInputMissing, &Hold::reason) > 0 && job.spec.files)
    say_command(upload_command(session, *job.spec.files), "To send a file:");
  say_command(command, "To release it:");
}

// A task counts as running from when it has a slot, even if kubelet cannot start it. Returns whether any is
// so.
bool say_stuck_tasks(Session& session, const SlotJob& job) {
  if (job.status.running == 0 || !may_list(session, {kube::kPods, job.meta.ns})) return false;
  IndexSet tasks;
  ContainerStatus example;
  for (const Pod& pod : pods_of(session, job)) {
    if (const ContainerStatus* stuck = stuck_container(pod)) {
      tasks.insert(pod.task->index);
      example = *stuck;
    }
  }
  if (tasks.empty()) return false;
  say(named_tasks(tasks) + ", " + example.reason, "Not started: ", Tone::kWarning);
  say(example.message, "  ");
  return true;
}

nlohmann::json diagnosis_as_data(const SlotJob& job, JobStatus status, const Diagnosis& diagnosis) {
  status.waiting = diagnosis.waiting;
  const nlohmann::json whole_status = status;
  nlohmann::json data;
  data["namespace"] = job.meta.ns;
  data["job"] = job.meta.name;
  data["group"] = job.group();
  for (const char* name : {"phase", "idle", "running", "held", "waiting", "holds", "failures"}) {
    if (whole_status.contains(name) && !whole_status[name].is_null()) data[name] = whole_status[name];
  }
  if (diagnosis.waiting) data["source"] = diagnosis.live ? "live" : "status";
  if (!diagnosis.quota.empty()) data["quota"] = diagnosis.quota;
  if (!diagnosis.place.empty()) data["place"] = diagnosis.place;
  if (!diagnosis.dead_end.empty()) data["blocked"] = diagnosis.dead_end;
  if (!diagnosis.needed_memory.empty()) data["memory"] = diagnosis.needed_memory;
  return data;
}

}  // namespace

void explain_job(Session& session, const SlotJob& job) {
  const JobStatus status = current_status(job);
  const Diagnosis diagnosis =
      status.idle > 0 ? diagnose_waiting(session, job) : Diagnosis{.waiting = status.waiting};
  if (session.wants_data()) return session.print_data(diagnosis_as_data(job, status, diagnosis));
  say(fmt::format("{} is {}: {}.", job.meta.name, to_string(status.phase), task_counts(status)));
  if (status.requeued > 0) {
    say(fmt::format("{}; the last: {}", counted(status.requeued, "attempt"), status.last_requeue),
        "Requeued: ");
  }
  say_stopped_tasks(job);
  say_how_to_mend_failures(session, job);
  say_how_to_release(session, job);
  const bool stuck = say_stuck_tasks(session, job);
  if (status.idle > 0) {
    say_waiting(job, diagnosis, status.idle);
  } else if (status.waiting) {
    say(status.waiting->message, status.waiting->reason + ": ", Tone::kWarning);
  } else if (status.held == 0 && status.failed == 0 && !stuck) {
    say("Nothing is waiting or held.");
  }
}

}  // namespace slotwarden::cli
