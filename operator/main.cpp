#include <unistd.h>

#include <CLI/CLI.hpp>

#include "common/base/text.h"
#include "common/kube/election.h"
#include "common/metrics/endpoint.h"
#include "common/runtime/flags.h"
#include "common/runtime/log.h"
#include "operator/controller/controller.h"
#include "operator/helm/hooks.h"

namespace slotwarden {
namespace {

struct Settings {
  std::string kubeconfig;
  std::string listen = ":8080";
  Duration lease_duration = std::chrono::seconds(15);
  std::string identity;
  std::string node;
  controller::Options controller;
  std::string awaited_job;
  int hook_timeout_seconds = 240;
};

using runtime::add_duration;

void add_flags(CLI::App& app, Settings& settings) {
  using std::chrono::seconds;
  controller::Options& options = settings.controller;
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", std::string(version()));
  app.add_option("--kubeconfig", settings.kubeconfig,
                 "Default: as kubectl finds it, or the pod's service account");
  app.add_option("--namespace", options.ns, "Where the Lease is kept, and the spool runs");
  app.add_option("--identity", settings.identity, "This replica's name in the election");
  app.add_option("--node", settings.node, "The node that this replica runs on");
  app.add_option("--listen", settings.listen, "Address of /healthz, /readyz and /metrics");
  app.add_option_function<std::string>("--log-level", runtime::set_log_level,
                                       "debug, info, warning, error or off")
      ->default_str("info");
  app.add_option("--keep-pods", options.keep_pods, "Finished pods kept for each job")
      ->check(CLI::Range(0, 10'000));
  app.add_option("--max-stopped-tasks", options.max_stopped_tasks,
                 "Held or failed tasks at which a job starts no more")
      ->check(CLI::Range(1, 20'000));
  app.add_option("--max-in-flight", options.max_in_flight, "Pod creations in flight")
      ->check(CLI::Range(1, 512));
  add_duration(app, "--lease-duration", settings.lease_duration, seconds(2),
               "How long a silent leader stays leader");
  add_duration(app, "--report-max-age", options.nodes.report_max_age, seconds(1),
               "When a node's report is stale");
  add_duration(app, "--node-lost-after", options.nodes.node_lost_after, seconds(1),
               "How long a node may be not Ready before its tasks run elsewhere");
  add_duration(app, "--min-run-time", options.negotiator.min_run_time, seconds(0),
               "How long a task runs before it can be preempted");
  add_duration(app, "--start-timeout", options.start_timeout, seconds(30),
               "How long a pod may take to start before its task is held");
  app.add_flag("--new-nodes-use-nri", options.nodes.new_nodes_use_nri,
               "A node that an autoscaler adds will attach the hook through NRI");
}

void add_placeholder_flags(CLI::App& app, placeholders::Options& options) {
  app.add_option("--placeholders", options.most, "The most pods that ask an autoscaler for nodes")
      ->check(CLI::Range(0, 1000));
  app.add_option("--placeholder-image", options.image, "The image that they name, which is never pulled");
  const auto add_labels = [&options](const std::vector<std::string>& labels) {
    for (const std::string& label : labels) {
      const std::vector<std::string_view> parts = split(label, '=');
      if (parts.size() != 2 || parts[0].empty())
        throw CLI::ValidationError("--placeholder-node-label", "must be KEY=VALUE");
      options.node_selector.emplace(parts[0], parts[1]);
    }
  };
  app.add_option_function<std::vector<std::string>>("--placeholder-node-label", add_labels,
                                                    "KEY=VALUE that a new node needs to get an agent")
      ->allow_extra_args(false);
}

// What the chart's hooks run in place of the operator. They take --kubeconfig and --namespace too.
void add_hook_commands(CLI::App& app, Settings& settings) {
  const auto add = [&](const char* name, const char* help) {
    CLI::App* command = app.add_subcommand(name, help)->fallthrough();
    command->add_option("--timeout", settings.hook_timeout_seconds, "Seconds")->check(CLI::PositiveNumber);
    return command;
  };
  add("uninstall", "For helm uninstall: wait for the nodes, then take the finalizer off the tasks' pods")
      ->callback([&] {
        helm::finish_uninstall(kube::load_config({.kubeconfig = settings.kubeconfig}), settings.controller.ns,
                               std::chrono::seconds(settings.hook_timeout_seconds));
      });
  CLI::App* awaiting = add("await-job", "For helm test: wait until a SlotJob has completed");
  awaiting->add_option("job", settings.awaited_job, "Its name")->required();
  awaiting->callback([&] {
    helm::await_job(kube::load_config({.kubeconfig = settings.kubeconfig}), settings.controller.ns,
                    settings.awaited_job, std::chrono::seconds(settings.hook_timeout_seconds));
  });
  app.require_subcommand(0, 1);
}

kube::ClientOptions client_options(const Settings& settings, metrics::Registry& registry) {
  return {.user_agent = "slotwarden-operator",
          // Status writes, pod deletions and the rest have bounds of their own.
          .max_in_flight = settings.controller.max_in_flight + 48,
          .observe = [&registry](const kube::Request& request, int status) {
            registry
                .counter("slotwarden_operator_api_requests_total",
                         "Requests to the API server; code 0 got no answer.",
                         {{"verb", std::string(kube::verb_name(request.verb))},
                          {"resource", std::string(request.target.resource.plural)},
                          {"code", std::to_string(status)}})
                .add();
          }};
}

int run(const Settings& settings) {
  runtime::Loop loop;
  metrics::Registry registry;
  const metrics::Gauge leading = registry.gauge("slotwarden_operator_leader", "1 in the replica that leads.");
  kube::Client client(loop, kube::load_config({.kubeconfig = settings.kubeconfig}),
                      client_options(settings, registry));
  std::optional<controller::Controller> controller;
  int exit_code = 0;

  const auto elected = [&] {
    leading.set(1);
    controller.emplace(client, registry, settings.controller, settings.identity);
  };
  const auto deposed = [&] {
    runtime::log_error("the lease is lost; exiting, to start afresh as a standby");
    exit_code = 1;
    loop.stop();
  };
  kube::Election election(client,
                          {.ns = settings.controller.ns,
                           .name = "slotwarden-operator",
                           .identity = settings.identity,
                           .lease_duration = std::chrono::ceil<std::chrono::seconds>(settings.lease_duration),
                           .elected = elected,
                           .deposed = deposed});
  client.set_write_gate([&] { return election.is_leader(); });
  // A standby is ready too, or a rolling update would never finish.
  const metrics::Endpoint endpoint(loop, registry, settings.listen,
                                   [&] { return !controller || controller->ready(); });
  // Nothing needs saving first: what is not yet in a job's status is still in its pods. But a drain waits for
  // those pods, and may have left no node on which a successor could start. So the leader is the last to go.
  runtime::Timer stop_later;
  runtime::Task stop = [&] {
    if (controller && controller->is_needed_to_drain(settings.node)) {
      stop_later = loop.after(std::chrono::milliseconds(200), stop);
    } else {
      stop_later.cancel();
      election.resign([&] { loop.stop(); });
    }
  };
  loop.stop_on_signals(stop);
  runtime::log_info("operator started", {{"version", version()}, {"identity", settings.identity}});
  loop.run();
  return exit_code;
}

std::string default_identity() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format("{}-{}", host.data(), ::getpid());
}

}  // namespace
}  // namespace slotwarden

int main(int argc, char** argv) {
  using namespace slotwarden;
  try {
    Settings settings{.identity = default_identity()};
    CLI::App app("Matches the tasks of SlotJobs to nodes, creates their pods and records their verdicts.");
    add_flags(app, settings);
    add_placeholder_flags(app, settings.controller.placeholders);
    add_hook_commands(app, settings);
    CLI11_PARSE(app, argc, argv);
    return app.get_subcommands().empty() ? run(settings) : 0;
  } catch (const std::exception& error) {
    runtime::log_error("operator failed", {{"error", error.what()}});
    return 1;
  }
}
