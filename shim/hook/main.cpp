#include <getopt.h>
#include <malloc.h>
#include <unistd.h>

#include <array>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "shim/hook/seccomp_filter.h"
#include "shim/hook/stages.h"

namespace slotwarden::hook {
namespace {

constexpr std::string_view kUsage =
    R"(usage: slotwarden-hook [--state-dir DIR] createRuntime|poststop|selftest
       slotwarden-hook --help|--version

An OCI hook that confines a container to its slot and writes its verdict.

  createRuntime    apply the slot and the node's policy, or refuse the start
  poststop         write the verdict to the container's termination file
  selftest         check that this node can confine a container
  --state-dir DIR  the policy and the slots' records (default /run/slotwarden)

The first two read the container's state from standard input.)";

// Returns `status`, for the caller to exit with.
int say(int status, int fd, std::string_view text) {
  const std::string line = std::string(text) + '\n';
  [[maybe_unused]] const ssize_t written = ::write(fd, line.data(), line.size());
  return status;
}

State read_state() {
  return parse_state(read_all(STDIN_FILENO, "the container's state", kLargestState));
}

int run_stage(std::string_view stage, const std::string& state_directory) {
  try {
    load_seccomp_filter();
    const slot::Store store(state_directory);
    if (stage == "selftest") return say(0, STDOUT_FILENO, selftest(store));
    if (stage == "poststop") {
      poststop(store, read_state());
      return 0;
    }
    const Verdict refusal = create_runtime(store, read_state());
    return say(1, STDERR_FILENO, encode_verdict(refusal));
  } catch (const std::exception& error) {
    if (stage == "createRuntime") return say(1, STDERR_FILENO, encode_verdict(cannot_confine(error)));
    // A poststop that fails would keep the runtime from running the hooks after it.
    return say(stage == "poststop" ? 0 : 1, STDERR_FILENO, "slotwarden-hook: " + printable(error.what()));
  }
}

int run(int argc, char** argv) {
  constexpr std::array<option, 4> kOptions{{{"state-dir", required_argument, nullptr, 'd'},
                                            {"help", no_argument, nullptr, 'h'},
                                            {"version", no_argument, nullptr, 'v'},
                                            {}}};
  std::string state_directory(slot::kStateDirectory);
  for (int flag = 0; (flag = ::getopt_long(argc, argv, "h", kOptions.data(), nullptr)) != -1;) {
    if (flag == 'h') return say(0, STDOUT_FILENO, kUsage);
    if (flag == 'v') return say(0, STDOUT_FILENO, version());
    if (flag != 'd') return say(2, STDERR_FILENO, kUsage);
    state_directory = optarg;
  }
  const std::string_view stage = optind + 1 == argc ? argv[optind] : "";
  if (stage != "createRuntime" && stage != "poststop" && stage != "selftest")
    return say(2, STDERR_FILENO, kUsage);
  // The keeper would hold open whatever the runtime let through.
  ::close_range(STDERR_FILENO + 1, ~0U, 0);
  return run_stage(stage, state_directory);
}

}  // namespace
}  // namespace slotwarden::hook

// _exit, because the handlers that run at exit, such as a sanitizer's, need calls that the seccomp filter
// denies.
int main(int argc, char** argv) {
  // Or each listing of a folder would grow the heap and shrink it again.
  ::mallopt(M_TRIM_THRESHOLD, 1 << 20);
  ::_exit(slotwarden::hook::run(argc, argv));
}
