#include "operator/negotiator/task_table.h"

#include <utility>

#include "common/base/error.h"

namespace slotwarden::negotiator {

// A hundred times the pods that Kubernetes supports, and it leaves serial numbers for 10^12 tasks.
constexpr size_t kMostPlaces = size_t{1} << 24;
constexpr size_t kPlacesPerBlock = 256;

Task& TaskTable::at(size_t place) {
  return blocks_[place / kPlacesPerBlock][place % kPlacesPerBlock];
}

Task& TaskTable::add(Task task) {
  if (!unused_.empty()) {
    const size_t place = unused_.back();
    unused_.pop_back();
    task.id = ++serial_ * kMostPlaces + place;
    return at(place) = std::move(task);
  }
  if (places_ == kMostPlaces) throw Error("more than {} tasks are running at once", kMostPlaces);
  if (places_ % kPlacesPerBlock == 0) blocks_.emplace_back().reserve(kPlacesPerBlock);
  task.id = ++serial_ * kMostPlaces + places_++;
  return blocks_.back().emplace_back(std::move(task));
}

Task* TaskTable::find(TaskId id) {
  const size_t place = id % kMostPlaces;
  return id != 0 && place < places_ && at(place).id == id ? &at(place) : nullptr;
}

void TaskTable::erase(Task& task) {
  unused_.push_back(task.id % kMostPlaces);
  task = {};
}

}  // namespace slotwarden::negotiator
