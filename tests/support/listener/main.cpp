// listener STATE_DIR ID: watches a live container as its keeper would, but takes no samples, so it learns
// only what the kernel announces. It says "listening" once it does.
#include <poll.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "shim/slot/watcher.h"

int main(int argc, char** argv) {
  using namespace slotwarden;
  try {
    if (argc != 3) throw Error("usage: listener STATE_DIR ID");
    const slot::Store store(argv[1]);
    const auto record = store.find(argv[2]);
    const auto watcher = record ? slot::Watcher::open(store, cgroup::find_hierarchy(), *record) : nullptr;
    if (!watcher) throw Error("{} is not a live container", argv[2]);
    write_all(STDOUT_FILENO, "the output", "listening\n");
    pollfd source{watcher->descriptor(), POLLIN, 0};
    while (watcher->cgroup().exists() && ::poll(&source, 1, -1) > 0) watcher->on_ready();
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
