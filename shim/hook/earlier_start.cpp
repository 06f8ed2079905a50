#include "shim/hook/earlier_start.h"

#include <algorithm>

#include "common/base/files.h"
#include "shim/hook/stages.h"
#include "shim/hook/termination.h"

namespace slotwarden::hook {

std::optional<Verdict> settle_earlier_starts(const slot::Store& store, const cgroup::Hierarchy& hierarchy,
                                             const slot::SlotRecord& record) {
  const std::vector<std::string> files = earlier_termination_files(record.termination_file);
  if (files.empty()) return std::nullopt;
  for (const slot::SlotRecord& other : store.slot_records()) {
    if (std::ranges::count(files, other.termination_file) == 0) continue;
    if (const auto left = cgroup::open(hierarchy, other.cgroup)) left->kill();
    poststop(store, {.id = other.id});
  }
  for (const std::string& file : files) {
    auto verdict = find_verdict(read_file_if_present(file, 1 << 16).value_or(""));
    if (verdict && verdict->started) return verdict;
  }
  return std::nullopt;
}

}  // namespace slotwarden::hook
