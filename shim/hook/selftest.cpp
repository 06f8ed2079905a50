#include "common/base/error.h"
#include "common/base/text.h"
#include "shim/hook/stages.h"

namespace slotwarden::hook {

std::string selftest(const slot::Store& store) {
  const cgroup::Hierarchy hierarchy = cgroup::find_hierarchy();
  if (const auto missing = cgroup::missing_controllers(hierarchy); !missing.empty()) {
    throw Error("{} lacks the {} controller: enable it in the kernel", hierarchy.mount, missing.front());
  }
  const auto policy = store.policy();
  if (!(policy && policy->swap) && cgroup::has_unaccounted_swap(hierarchy)) {
    throw Error(
        "the node has swap and the kernel does not account it: boot with swapaccount=1, or turn swap off");
  }
  const std::string policy_name = !policy ? "none yet" : policy->name.empty() ? "the default" : policy->name;
  return fmt::format("cgroup v{}, policy: {}, {}", static_cast<int>(hierarchy.version),
                     printable(policy_name), counted(std::ssize(store.ids()), "live container"));
}

}  // namespace slotwarden::hook
