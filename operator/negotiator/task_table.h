#pragma once

#include <cstddef>
#include <vector>

#include "operator/negotiator/task.h"

namespace slotwarden::negotiator {

// Owns the running tasks, side by side in memory. A task never moves.
//
// An id is a serial number followed by the task's place in the table. So ids rise and are never used twice,
// and there is no index to keep.
class TaskTable {
 public:
  // Gives the task its id.
  Task& add(Task task);
  // Null if it has been erased, or never was.
  Task* find(TaskId id);
  void erase(Task& task);

  template <class Visit>
  void for_each(Visit visit) {
    for (std::vector<Task>& block : blocks_) {
      for (Task& task : block) {
        if (task.id != 0) visit(task);
      }
    }
  }

 private:
  Task& at(size_t place);

  std::vector<std::vector<Task>> blocks_;  // None outgrows its first capacity. An unused place has the id 0.
  std::vector<size_t> unused_;
  size_t places_ = 0;
  TaskId serial_ = 0;
};

}  // namespace slotwarden::negotiator
