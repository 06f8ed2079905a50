#pragma once

#include <map>
#include <string>

#include "shim/agent/eviction.h"
#include "shim/agent/tenants.h"

namespace slotwarden::agent {

// Carries out eviction.h's decisions. Memory that is already on its way back is counted, so one shortage is
// answered once however often it is measured.
class Evictor {
 public:
  Evictor(Tenants& tenants, metrics::Counter evictions, Duration longest_grace);

  // Call it with every measurement. It does nothing above the eviction line.
  void protect(Bytes available, const Waterlines& lines);

 private:
  struct Residue {
    Bytes shared;
    runtime::Clock::time_point seen;
  };
  struct Census {
    std::vector<Candidate> candidates;
    Bytes returning;
  };

  Census take_census();

  Tenants& tenants_;
  metrics::Counter evictions_;
  Duration longest_grace_;
  // A pod's /dev/shm outlives its processes, until kubelet unmounts it. By container id.
  std::map<std::string, Residue> residues_;
};

}  // namespace slotwarden::agent
