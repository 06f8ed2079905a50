// A job of three tasks of 64Mi, of which task 0 has grown to 128Mi.
#include <gmock/gmock.h>

#include "operator/queue/job.h"

namespace slotwarden::queue {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class AGrownTask : public testing::Test {
 protected:
  static SlotJob stored_job() {
    return {.spec = {.count = 3, .memory = kMiB * 64, .retry_memory = MemoryRetry{.max = kGiB}},
            .status = {.retries = {{.tasks = IndexSet::first(1), .attempts = 1, .memory = kMiB * 128}}}};
  }

  std::vector<int64_t> mebibytes_demanded() {
    std::vector<int64_t> sizes;
    const negotiator::Demand demand = job_.renew_demand({}).value_or(negotiator::Demand{});
    sizes.reserve(demand.batches.size());
    for (const negotiator::Batch& batch : demand.batches)
      sizes.push_back(batch.request.memory.value / kMiB.value);
    return sizes;
  }

  Job job_{stored_job(), 1000};
};

TEST_F(AGrownTask, PausesAloneWhileAQuotaHasNoRoomForIt) {
  job_.pause({"ResourceQuota"}, job_.tasks().size_of(0));
  EXPECT_THAT(mebibytes_demanded(), ElementsAre(64));
  job_.pause({"ResourceQuota"}, job_.tasks().size_of(1));
  EXPECT_THAT(mebibytes_demanded(), IsEmpty());
  job_.resume();
  EXPECT_THAT(mebibytes_demanded(), ElementsAre(128, 64));
}

TEST_F(AGrownTask, IsHeldAloneWhenARuleRefusesIt) {
  job_.hold_refused(0, {.message = "No.", .remedy = "Ask."});
  EXPECT_THAT(mebibytes_demanded(), ElementsAre(64));
  EXPECT_EQ(job_.tasks().status().holds.at(0).message,
            "retry.memory has raised task 0 to 128Mi. No. Ask. That releases it.");
  EXPECT_EQ(job_.tasks().smallest_refused(), (Attempt{0, 1}));
  job_.hold_refused(1, {});
  EXPECT_EQ(job_.tasks().smallest_refused(), (Attempt{1, 0}));
  job_.release_refused();
  job_.begin_store({}, {});
  job_.end_store();
  EXPECT_THAT(mebibytes_demanded(), ElementsAre(128, 64));
}

}  // namespace
}  // namespace slotwarden::queue
