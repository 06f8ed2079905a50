#include "operator/cluster/policy_status.h"

#include <fmt/core.h>

#include "common/base/text.h"
#include "operator/negotiator/offer.h"

namespace slotwarden::cluster {

std::vector<PolicyStatus> policy_statuses(const std::vector<SlotPolicy>& policies,
                                          const std::vector<const Node*>& nodes, Time now) {
  struct Tally {
    int32_t nodes = 0;
    int32_t misfits = 0;
    std::string example;
  };
  std::vector<Tally> tallies(policies.size());
  for (const Node* node : nodes) {
    const SlotPolicy* policy = policy_for(node->labels, policies);
    if (policy == nullptr) continue;
    Tally& tally = tallies[static_cast<size_t>(policy - policies.data())];
    ++tally.nodes;
    const auto problem = negotiator::layout_problem(policy->spec, *node);
    if (problem && tally.misfits++ == 0) tally.example = fmt::format("On {}: {}", node->meta.name, *problem);
  }

  std::vector<PolicyStatus> statuses;
  for (size_t i = 0; i < policies.size(); ++i) {
    const Tally& tally = tallies[i];
    Condition fits{"Fits", true, "Fits", fmt::format("It applies to {}.", counted(tally.nodes, "node"))};
    if (tally.misfits > 0) {
      fits = {"Fits", false, "SlotsTooLarge",
              fmt::format("Its slots do not fit {} of {}. {}", tally.misfits, counted(tally.nodes, "node"),
                          tally.example)};
    }
    statuses.push_back(
        {policies[i].meta.generation, tally.nodes, {dated(fits, policies[i].status.conditions, now)}});
  }
  return statuses;
}

}  // namespace slotwarden::cluster
