#include <nlohmann/json.hpp>

#include "shim/hook/excerpt.h"
#include "shim/hook/input.h"
#include "tests/fuzz/fuzz.h"

namespace {

bool is_file_name(const std::string& id) {
  return !id.starts_with('.') && id.find_first_of(std::string_view("/\0", 2)) == std::string::npos;
}

}  // namespace

void slotwarden::fuzz::check(std::string_view input) {
  if (const auto whole = parsed([](std::string_view text) { return hook::excerpt(text, {""}); }, input)) {
    require(*whole == nlohmann::json::parse(input), "an excerpt of everything is the document");
  }
  if (const auto state = parsed(hook::parse_state, input)) {
    require(!state->id.empty() && is_file_name(state->id), "a container's id stays within its folder");
  }
  if (const auto config = parsed(hook::parse_config, input)) {
    require(is_file_name(config->pod.uid), "a pod's uid stays within its folder");
    require(config->request.memory.value_or(kMiB) >= kMiB, "a slot has memory");
    require(config->request.cpus.value_or(kCore) > MilliCpu{}, "a slot has CPU");
  }
}
