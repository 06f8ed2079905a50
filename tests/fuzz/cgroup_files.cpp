#include "shim/cgroup/parse.h"
#include "tests/fuzz/fuzz.h"

void slotwarden::fuzz::check(std::string_view input) {
  require(cgroup::parse_number(input).value_or(0) >= 0, "a number is not negative");
  for (const auto* key : {"anon", "oom_kill", "MemAvailable:"}) {
    require(cgroup::parse_field(input, key).value_or(0) >= 0, "a field is not negative");
  }
  for (const auto version : {cgroup::Version::kV1, cgroup::Version::kV2}) {
    const auto location = parsed([&](auto text) { return cgroup::parse_membership(version, text); }, input);
    if (!location) continue;
    for (const std::string& path : {location->memory, location->cpu, location->cpuacct, location->pids}) {
      require(path.starts_with('/') && (path + '/').find("/../") == std::string::npos,
              "a cgroup is beneath the mount");
      require(path.starts_with(cgroup::parent_of(path)), "a cgroup is beneath its parent");
    }
    if (const auto pod = cgroup::pod_of(*location, "1-2")) {
      require(location->memory.starts_with(pod->memory), "a container is beneath its pod");
    }
  }
}
