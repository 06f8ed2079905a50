#include "cli/objects/failures.h"

#include "cli/attempts/kept_output.h"
#include "cli/attempts/task_rows.h"
#include "cli/objects/jobs.h"
#include "common/base/text.h"

namespace slotwarden::cli {
namespace {

// Returns the first task whose output the spool has.
std::optional<TaskIndex> say_last_errors(Session& session, const SlotJob& job) {
  constexpr int kMostCauses = 3;
  constexpr int kLines = 5;
  KeptOutput kept(session);
  std::optional<TaskIndex> first;
  int causes = 0;
  for (const Failure& failure : job.status.failures) {
    if (failure.removed || failure.tasks.empty() || ++causes > kMostCauses) continue;
    const spool::OutputQuery query{.job = job.meta.name,
                                   .job_uid = job.meta.uid,
                                   .task = failure.tasks.lowest(),
                                   .stream = spool::Stream::kStderr};
    const int last = ended_attempts(job.status, query.task) - 1;
    if (!kept.find(query, std::chrono::seconds(causes == 1 ? 2 : 0), last).found) continue;
    if (!first) first = query.task;
    const std::vector<std::string> lines =
        kept.last_lines(query, kLines).value_or(std::vector<std::string>{});
    if (!lines.empty()) say(fmt::format("The standard error of task {} ends with:", query.task));
    for (const std::string& line : lines) say(shortened(line, 300), "  | ", Tone::kFaint);
  }
  return first;
}

// Only some pods are kept, so the first task that failed may have none.
std::optional<TaskIndex> failed_task_with_pod(Session& session, const SlotJob& job) {
  if (!may_list(session, {kube::kPods, job.meta.ns})) return std::nullopt;
  const IndexSet failed = failed_tasks(job.status);
  for (const Pod& pod : pods_of(session, job)) {
    if (const IndexSet there = intersection(tasks_of(pod), failed); !there.empty()) return there.lowest();
  }
  return std::nullopt;
}

}  // namespace

std::string upload_command(const Session& session, const JobFiles& files) {
  return fmt::format("kubectl slot upload {} PATH{}", files.workspace, session.same_place());
}

void say_how_to_mend_failures(Session& session, const SlotJob& job) {
  if (job.status.failures.empty()) return;
  std::optional<TaskIndex> example = say_last_errors(session, job);
  if (!example) example = failed_task_with_pod(session, job);
  const std::string& name = job.meta.name;
  if (example)
    say_command(fmt::format("kubectl slot logs {} {}{}", name, *example, session.same_place()), "See:");
  if (job.spec.files && job.spec.files->has_inputs())
    say_command(upload_command(session, *job.spec.files), "To send an input that you have changed:");
  say_command(fmt::format("kubectl slot retry {}{}", name, session.same_place()),
              "To run the failed tasks again:");
}

}  // namespace slotwarden::cli
