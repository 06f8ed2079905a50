#include <gmock/gmock.h>

#include "tests/unit/negotiator/site.h"

namespace slotwarden::negotiator {
namespace {

class Offers : public testing::Test {
 protected:
  static Occupant task(const std::string& name, Bytes memory, bool ended = false) {
    return {"lab", name, {kCore, memory}, true, true, memory, "", ended};
  }

  Node node{.meta = {.name = "a"},
            .capacity = {kCore * 8, kGiB * 16},
            .allocatable = {kCore * 8, kGiB * 15, {{kGpu, 2}}}};
  ReportStatus report{.time = Time{},
                      .hook_ready = true,
                      .memory = {.total = kGiB * 16, .reserve = kGiB * 2, .headroom = kGiB * 10}};
  NodeFacts facts{.node = &node, .report = &report};
};

TEST_F(Offers, EveryLivePodsRequestsAreTakenOff) {
  const Offer offer = make_offer(
      facts,
      {{.requests = {kCore * 2, kGiB * 3, {{kGpu, 1}}}}, task("live", kGiB), task("done", kGiB, true)});
  EXPECT_EQ(offer.unrequested, (Resources{kCore * 5, kGiB * 11, {{kGpu, 1}}}));
  EXPECT_EQ(offer.capacity, (Resources{kCore * 6, kGiB * 12, {{kGpu, 1}}}));
  EXPECT_EQ(offer.allocatable.memory, kGiB * 14);
  EXPECT_EQ(offer.free_pods, 108);
}

TEST_F(Offers, HeadroomCountsEachSlotOnceWhetherOrNotTheReportListsIt) {
  report.slots = {{.ns = "lab", .pod = "listed", .limit = kGiB},
                  {.ns = "lab", .pod = "ended", .limit = kGiB * 4}};
  EXPECT_EQ(make_offer(facts, {}).headroom, kGiB * 10);
  EXPECT_EQ(make_offer(facts, {task("listed", kGiB)}).headroom, kGiB * 10);
  EXPECT_EQ(make_offer(facts, {task("in-flight", kGiB * 3)}).headroom, kGiB * 7);
  EXPECT_EQ(make_offer(facts, {task("ended", kGiB * 4, true)}).headroom, kGiB * 14);
  EXPECT_EQ(make_offer(facts, {task("ended-and-unlisted", kGiB * 4, true)}).headroom, kGiB * 10);
  // Only its init container has started.
  EXPECT_EQ(make_offer(facts, {task("listed", kGiB * 3)}).headroom, kGiB * 8);
}

TEST_F(Offers, APlainPodThatHasNotStartedTakesItsRequestAndNotItsAnnotation) {
  const Pod plain{.requests = {.memory = kGiB}, .is_slot = true, .slot_memory = kGiB * 1024};
  EXPECT_EQ(make_offer(facts, {occupant_of(plain)}).headroom, kGiB * 9);
}

TEST_F(Offers, TheFirstReasonToBeClosedIsGiven) {
  const auto state = [&] { return make_offer(facts, {}).state; };
  EXPECT_EQ(state(), NodeState::kOpen);
  facts.backoff = "failed 3 tasks";
  EXPECT_EQ(state(), NodeState::kBackedOff);
  report.pressure.high = true;
  EXPECT_EQ(state(), NodeState::kPressure);
  report.pressure.high = false;
  node.pressure = "DiskPressure";
  EXPECT_EQ(make_offer(facts, {}).state_detail, "kubelet reports DiskPressure");
  report.hook_ready = false;
  EXPECT_EQ(state(), NodeState::kHookBroken);
  facts.report_is_stale = true;
  EXPECT_EQ(state(), NodeState::kStaleReport);
  facts.report = nullptr;
  EXPECT_EQ(state(), NodeState::kNoReport);
  node.cordoned = true;
  EXPECT_EQ(state(), NodeState::kCordoned);
  node.ready = false;
  EXPECT_EQ(state(), NodeState::kNotReady);
}

TEST_F(Offers, ALayoutIsCountedOutAndItsTakenSlotsMarked) {
  const PolicySpec policy{.slots = {{"quarter", parse_cpu_portion("25%"), parse_portion("20%"), 2}}};
  facts.policy = &policy;
  Occupant second = task("x", kGiB * 3);
  second.fixed_slot = "quarter-1";
  EXPECT_THAT(make_offer(facts, {second}).slots,
              testing::ElementsAre(OfferedSlot{"quarter-0", kCore * 2, kGiB * 3, false},
                                   OfferedSlot{"quarter-1", kCore * 2, kGiB * 3, true}));
}

TEST_F(Offers, ALayoutThatDoesNotFitSaysByHowMuch) {
  PolicySpec policy{.slots = {{"half", parse_cpu_portion("50%"), parse_portion("7Gi"), 2}}};
  EXPECT_EQ(layout_problem(policy, node), std::nullopt);
  policy.memory_reserve = parse_portion("25%");
  EXPECT_EQ(layout_problem(policy, node),
            "the slots add up to 14Gi memory, and node a has 12Gi memory beside the reserve of 4Gi");
  policy.slots[0].count = 3;
  EXPECT_EQ(layout_problem(policy, node), "the slots add up to 12 cpus, and node a has 8 cpus");
}

}  // namespace
}  // namespace slotwarden::negotiator
