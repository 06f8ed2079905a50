#pragma once

#include <map>
#include <string>

#include "shim/agent/eviction.h"
#include "shim/agent/live_containers.h"

namespace slotwarden::agent {

// Carries out eviction.h's decisions. Memory that is already on its way back is counted, so one shortage is
// answered once however often it is measured.
class Evictor {
 public:
  Evictor(LiveContainers& containers, metrics::Counter evictions, Duration longest_grace);

  // Call it with every measurement. It does nothing above the eviction threshold.
  void protect(Bytes available, const EvictionThresholds& thresholds);

 private:
  struct UnfreedShm {
    Bytes shared;
    runtime::Clock::time_point seen;
  };
  struct MemoryInUse {
    std::vector<Candidate> candidates;
    Bytes returning;
  };

  MemoryInUse measure_containers();

  LiveContainers& containers_;
  metrics::Counter evictions_;
  Duration longest_grace_;
  // A pod's /dev/shm outlives its processes, until kubelet unmounts it. By container id.
  std::map<std::string, UnfreedShm> unfreed_shm_;
};

}  // namespace slotwarden::agent
