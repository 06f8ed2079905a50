#include "shim/hook/seccomp_filter.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "common/base/error.h"

namespace slotwarden::hook {

void load_seccomp_filter() {
  const auto steps = compiled_allowlist();
  const sock_fprog program{static_cast<unsigned short>(steps.size()), const_cast<sock_filter*>(steps.data())};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    throw system_error("load", "the hook's seccomp filter");
  }
}

}  // namespace slotwarden::hook
