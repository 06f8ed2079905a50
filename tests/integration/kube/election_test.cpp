#include "common/kube/election.h"

#include "tests/integration/kube/api_server.h"

namespace slotwarden::kube {
namespace {

// Long enough for a renewal to be answered on a loaded machine.
constexpr std::chrono::seconds kLeaseDuration{6};

struct Candidate {
  Candidate(Client& client, const std::string& ns, const std::string& identity)
      : election(client,
                 {ns, "lease", identity, kLeaseDuration, [this] { ++elected; }, [this] { ++deposed; }}) {}

  int elected = 0;
  int deposed = 0;
  Election election;
};

class Elections : public ApiServer {
 protected:
  void SetUp() override {
    first_.emplace(client_.async(), ns_, "first");
    ASSERT_TRUE(await([&] { return first_->election.is_leader(); }));
  }
  nlohmann::json lease() { return fetch({kLeases, ns_, "lease"})["spec"]; }

  std::optional<Candidate> first_;
};

TEST_F(Elections, ALeaderKeepsItsLeaseUntilItResigns) {
  Candidate second(client_.async(), ns_, "second");
  EXPECT_FALSE(
      client_.loop().run_until([&] { return second.elected + first_->deposed > 0; }, kLeaseDuration + 2s));

  bool resigned = false;
  first_->election.resign([&] { resigned = true; });
  EXPECT_FALSE(first_->election.is_leader());
  ASSERT_TRUE(await([&] { return resigned; }));
  EXPECT_NE(lease()["holderIdentity"], "first");
  ASSERT_TRUE(await([&] { return second.elected == 1; }));
  EXPECT_EQ(lease()["leaseTransitions"], 1);
  EXPECT_EQ(first_->elected, 1);
  EXPECT_EQ(first_->deposed, 0);
}

TEST_F(Elections, AFrozenLeaderStopsWritingBeforeAnotherTakesOver) {
  client_.async().set_write_gate([&] { return first_->election.is_leader(); });
  // The first one's loop stands still meanwhile.
  BlockingClient other(config_);
  Candidate second(other.async(), ns_, "second");
  ASSERT_TRUE(other.loop().run_until([&] { return second.elected == 1; }, 60s));
  EXPECT_FALSE(first_->election.is_leader());
  EXPECT_TRUE(client_.send(create({kConfigMaps, ns_}, R"({"metadata":{"name":"late"}})")).withheld);
  EXPECT_TRUE(await([&] { return first_->deposed == 1; }));
  EXPECT_EQ(lease()["holderIdentity"], "second");
}

TEST_F(Elections, ALeaderWhoseLeaseIsTakenStepsDown) {
  client_.must(merge_patch({kLeases, ns_, "lease"}, R"({"spec":{"holderIdentity":"another"}})"));
  EXPECT_TRUE(await([&] { return first_->deposed == 1; }));
  EXPECT_EQ(lease()["holderIdentity"], "another");
}

TEST_F(Elections, ALeaderWhoseLeaseIsDeletedMakesItAgain) {
  client_.must(remove({kLeases, ns_, "lease"}));
  for (int tries = 0; tries < 300 && !client_.send(get({kLeases, ns_, "lease"})).ok(); ++tries) {
    client_.loop().run_until([] { return false; }, 100ms);
  }
  EXPECT_EQ(lease()["holderIdentity"], "first");
  EXPECT_EQ(first_->deposed, 0);
}

}  // namespace
}  // namespace slotwarden::kube
