#include "common/api/verdict.h"
#include "tests/fuzz/fuzz.h"

void slotwarden::fuzz::check(std::string_view input) {
  if (const auto found = find_verdict(input)) {
    const auto again = find_verdict(encode_verdict(*found));
    require(again && again->reason == found->reason && again->peak_memory == found->peak_memory,
            "a verdict that was read can be written");
  }

  const std::string text(input);
  const std::string line = encode_verdict({.reason = Reason::kMemoryLimitExceeded,
                                           .message = text,
                                           .memory_limit = kGiB,
                                           .killed_process = text,
                                           .task_message = text});
  require(line.size() <= 4000 && line.find('\n') == std::string::npos, "kubelet keeps a verdict whole");
  const auto verdict = find_verdict(text + line);
  require(verdict && verdict->reason == Reason::kMemoryLimitExceeded && verdict->memory_limit == kGiB,
          "no text from a task changes its verdict");
}
