#pragma once

#include <map>
#include <string>
#include <vector>

#include "operator/negotiator/negotiator.h"

// The policy of docs/quotas.md, written as plainly as it can be, without reservations or preemption. It
// shares no code with the negotiator. For each placement it sorts all waiting work and tries it on every
// node.
namespace slotwarden::reference {

struct World {
  std::vector<negotiator::Offer> offers;
  std::vector<QuotaGroup> groups;
  std::vector<negotiator::Demand> demands;
  std::vector<negotiator::RunningTask> running;
  std::map<negotiator::Submitter, double> past_cores;
};

// The placements of one cycle, in order. Their ids are 0.
std::vector<negotiator::Placement> negotiate(World world);

// "GROUP RESOURCE" for each group that refuses surplus and uses more than it may.
std::vector<std::string> exceeded_quotas(World world);

}  // namespace slotwarden::reference
