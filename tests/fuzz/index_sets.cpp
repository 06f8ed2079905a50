#include "common/api/index_set.h"
#include "tests/fuzz/fuzz.h"

void slotwarden::fuzz::check(std::string_view input) {
  const auto set = parsed(IndexSet::parse, input);
  if (!set) return;
  require(IndexSet::parse(to_string(*set)) == *set, "a set is written exactly");
  TaskIndex previous = -2;
  for (const auto range : set->ranges()) {
    require(range.first > previous + 1 && range.first <= range.last, "ranges ascend and never touch");
    previous = range.last;
  }
  IndexSet rest = IndexSet::first(kMostTasks);
  rest.erase(*set);
  require(rest.size() + set->size() == kMostTasks, "a set and the rest are every task once");
  rest.insert(*set);
  require(rest == IndexSet::first(kMostTasks), "inserting undoes erasing");
}
