#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/api/node_report.h"
#include "shim/agent/folder_watch.h"
#include "shim/agent/live_container.h"
#include "shim/slot/node_memory.h"

namespace slotwarden::agent {

// Every container under the hook on this node, kept in step with the store. It needs no API server.
class LiveContainers {
 public:
  using ById = std::map<std::string, LiveContainer>;

  // Adopts the containers that are already there.
  explicit LiveContainers(ContainerDependencies deps);

  ById& all() { return containers_; }

  // The slots as the report lists them, in a stable order. Counting their processes is the dear part.
  enum class Detail { kMemory, kProcesses };
  std::vector<LiveSlot> describe(const std::vector<slot::PromiseUse>& promises, Detail detail) const;

 private:
  void refresh(const std::string& id);
  void refresh_all();
  void inspect_all();

  ContainerDependencies deps_;
  ById containers_;
  std::set<std::string> refused_;  // Slot records whose failure has been logged.
  FolderWatch slot_records_;
  FolderWatch evidence_;
  FolderWatch promises_;
  runtime::Timer inspection_timer_;
};

}  // namespace slotwarden::agent
