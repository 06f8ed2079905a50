#include <algorithm>
#include <thread>

#include "cli/commands/commands.h"
#include "cli/objects/jobs.h"
#include "common/base/text.h"

namespace slotwarden::cli {
namespace {

struct LogsOptions {
  std::string job;
  std::optional<int64_t> task, tail;
  bool follow = false;
};

bool has_output(const Pod& pod) {
  const ContainerStatus* task = pod.task->task();
  // A command that could not be started leaves a container that has ended, with an empty log.
  return task != nullptr && task->state != ContainerStatus::State::kWaiting && task->reason != "StartError";
}

// The pod of the task's latest attempt that started; without a task, that of the lowest task that has one.
// With `live`, an attempt that ended and will be followed by another does not count.
std::optional<Pod> choose_pod(std::vector<Pod> pods, const SlotJob& job, bool live) {
  IndexSet unfinished = job.unfinished();
  std::optional<Pod> chosen;
  for (Pod& pod : pods) {
    bool superseded = std::ranges::any_of(job.status.retries, [&](const Retry& retry) {
      return retry.tasks.contains(pod.task->index) && retry.attempts > pod.task->attempt;
    });
    if (!has_output(pod) || (live && superseded && unfinished.contains(pod.task->index))) continue;
    if (!chosen || chosen->task->index == pod.task->index) chosen = std::move(pod);
  }
  return chosen;
}

Error no_output(const SlotJob& job, std::optional<TaskIndex> task) {
  std::string subject = task ? fmt::format("task {} of {}", *task, job.meta.name) : job.meta.name;
  for (const Hold& hold : job.status.holds) {
    if (!task || hold.tasks.contains(*task)) {
      return Error("{} is held, and no output of it is kept: {}", subject, hold.message);
    }
  }
  if (task ? job.unfinished().contains(*task) : !job.unfinished().empty()) {
    return Error("{} has not started yet; -f waits for it", subject);
  }
  return Error("{} has finished and its pod is no longer kept; only a job's newest pods are", subject);
}

Pod find_pod(Session& session, const LogsOptions& options) {
  for (bool said = false;; said = true) {
    SlotJob job = session.job(options.job);
    if (options.task && (*options.task < 0 || *options.task >= job.spec.count)) {
      throw Error("{} has {}", job.meta.name, named_tasks(IndexSet::first(job.spec.count)));
    }
    std::optional<TaskIndex> task = options.task;
    if (auto pod = choose_pod(pods_of(session, job, task), job, options.follow)) {
      if (!task && job.spec.count > 1)
        note(fmt::format("Showing task {}; name another after the job.", pod->task->index));
      return *pod;
    }
    IndexSet to_run = job.unfinished();
    if (!options.follow || (task ? !to_run.contains(*task) : to_run.empty())) throw no_output(job, task);
    if (!said) note("Waiting for the task to start.");
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

Exit show_logs(Session& session, const LogsOptions& options) {
  Pod pod = find_pod(session, options);
  kube::Request request = kube::get({kube::kPods, pod.meta.ns, pod.meta.name, "log"});
  request.query.emplace_back("container", pod.task->task()->name);
  if (options.follow) request.query.emplace_back("follow", "true");
  if (options.tail.value_or(-1) >= 0) request.query.emplace_back("tailLines", std::to_string(*options.tail));

  TerminalFilter filter;
  bool filtered = output_is_terminal();
  std::optional<kube::Response> end;
  kube::Client& client = session.client().async();
  auto stream = client.stream(
      request, options.follow ? std::chrono::days(365) : client.options().timeout,
      [&](std::string_view chunk) { filtered ? write_out(filter.feed(chunk)) : write_out(chunk); },
      [&](const kube::Response& response) { end = response; });
  client.loop().run_until([&] { return end.has_value(); });
  write_out(filter.finish());
  if (end->not_found()) throw Error("the pod of task {} is no longer kept", pod.task->index);
  if (!end->ok()) throw failure_of(*end);
  return kSuccess;
}

}  // namespace

Command logs_command() {
  auto options = std::make_shared<LogsOptions>();
  return {.name = "logs",
          .summary = "Print a task's output",
          .examples = "  kubectl slot logs sweep 7\n  kubectl slot logs sweep 7 -f",
          .arguments = {{"JOB", "The job", &options->job, "", true, Completion::kJobs},
                        {"TASK", "Its number (default: the lowest that has output)", &options->task},
                        {"-f,--follow", "Wait for the task, and print until it ends", &options->follow},
                        {"--tail", "Only the last lines", &options->tail, "N"}},
          .run = [options](Session& session) { return show_logs(session, *options); }};
}

}  // namespace slotwarden::cli
