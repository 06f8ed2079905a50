#include "shim/slot/store.h"

#include "shim/slot/node_memory.h"
#include "tests/unit/shim/scratch.h"

namespace slotwarden::slot {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Optional;
using ::testing::SizeIs;

// A node of 16Gi with cgroup v2.
class FakeNode : public ::testing::Test {
 protected:
  FakeNode() { set_available(kGiB * 8); }

  void set_available(Bytes available) {
    disk_.write("", {{"meminfo", fmt::format("MemTotal: 16777216 kB\nMemFree: 1 kB\nMemAvailable: {} kB\n",
                                             available.value / 1024)}});
  }

  void set_cgroup(const std::string& path, const std::string& limit, Bytes use) {
    disk_.write("/cgroup" + path,
                {{"memory.max", limit},
                 {"memory.stat", fmt::format("anon {}\nfile 999999999\nshmem 0\n", use.value)}});
  }

  MemoryPromise promise_of(const std::string& key, Bytes limit, Bytes use = {}) {
    set_cgroup('/' + key, "max", use);
    return {.key = key, .limit = limit, .cgroup = {.memory = '/' + key}};
  }

  Scratch disk_;
  Store store_{disk_.path("/state")};
  MemorySources sources_{.hierarchy = {cgroup::Version::kV2, disk_.path("/cgroup")},
                         .meminfo = disk_.path("/meminfo")};
};

TEST_F(FakeNode, HeadroomIsAvailableLessWhatIsPromisedAndTheReserve) {
  store_.add(promise_of("growing", kGiB * 3, kGiB));
  store_.add(promise_of("over", kGiB, kGiB * 2));
  const MemoryAccount memory = read_node_memory(store_, sources_, kGiB);
  EXPECT_EQ(memory.total, kGiB * 16);
  EXPECT_EQ(memory.promised, kGiB * 2);
  EXPECT_EQ(memory.headroom, kGiB * 5);
}

TEST_F(FakeNode, AnEnclosingCgroupBindsOnlyWhereItIsTighter) {
  set_cgroup("", std::to_string((kGiB * 12).value), kGiB);
  EXPECT_EQ(read_free_memory(sources_).total, kGiB * 12);
  EXPECT_EQ(read_free_memory(sources_).available, kGiB * 8);
  set_cgroup("/a", std::to_string((kGiB * 4).value), kGiB);
  sources_.enclosing = "/a/gone";
  EXPECT_EQ(read_free_memory(sources_).available, kGiB * 3);
}

TEST_F(FakeNode, MemoryThatWasGivenBackCountsAtOnceThoughTheStatisticsLag) {
  set_cgroup("", std::to_string((kGiB * 8).value), kGiB * 7);
  store_.add(promise_of("pod", kGiB * 8, kGiB * 7));
  for (const char* path : {"/cgroup", "/cgroup/pod"})
    disk_.write(path, {{"memory.current", std::to_string(kGiB.value)}});
  const MemoryAccount memory = read_node_memory(store_, sources_, {});
  EXPECT_EQ(memory.available, kGiB * 7);
  EXPECT_EQ(memory.promised, kGiB * 7);
}

TEST_F(FakeNode, ThePromiseOfAVanishedCgroupIsDropped) {
  store_.add(MemoryPromise{.key = "gone", .limit = kGiB * 8, .cgroup = {.memory = "/gone"}});
  EXPECT_EQ(admit(store_, sources_, {}, promise_of("new", kGiB * 8)), std::nullopt);
  EXPECT_THAT(store_.promises(), ElementsAre(promise_of("new", kGiB * 8)));
}

TEST_F(FakeNode, MemoryThatASlotUsesIsNotCountedAgainAsPromised) {
  store_.add(promise_of("full", kGiB * 7, kGiB * 6));
  EXPECT_EQ(admit(store_, sources_, kGiB * 2, promise_of("fits", kGiB * 6)), std::nullopt);
  EXPECT_THAT(admit(store_, sources_, kGiB * 2, promise_of("late", kMiB)),
              Optional(HasSubstr("7Gi is promised")));
  EXPECT_THAT(store_.promises(), SizeIs(2));
}

TEST_F(FakeNode, APodIsNotRefusedTheMemoryThatItWasPromised) {
  EXPECT_EQ(admit(store_, sources_, {}, promise_of("pod", kGiB * 6)), std::nullopt);
  set_available(kMiB);
  EXPECT_EQ(admit(store_, sources_, {}, promise_of("pod", kGiB * 6)), std::nullopt);
}

TEST_F(FakeNode, APromiseOutlivesAnInitContainerAndEndsWithTheTask) {
  store_.add(promise_of("pod", kGiB));
  store_.remove({.id = "init", .promise = "pod", .ends_promise = false});
  EXPECT_THAT(store_.promises(), SizeIs(1));
  store_.remove({.id = "task", .promise = "pod"});
  EXPECT_THAT(store_.promises(), IsEmpty());
}

TEST_F(FakeNode, TheFirstCauseStandsAndGoesWithItsSlot) {
  store_.add(SlotRecord{.id = "a"});
  store_.note_cause("a", {Cause::Kind::kRuntimeExceeded, "first"});
  store_.note_cause("a", {Cause::Kind::kEvicted, "second"});
  EXPECT_EQ(store_.evidence("a").cause, (Cause{Cause::Kind::kRuntimeExceeded, "first"}));
  store_.remove({.id = "a"});
  store_.note_cause("a", {});
  EXPECT_TRUE(std::filesystem::is_empty(store_.evidence_directory()));
}

TEST_F(FakeNode, ASlotIsKeptOnlyWhileItsKeeperHoldsIt) {
  store_.add(SlotRecord{.id = "a"});
  Fd kept = store_.keep("a");
  EXPECT_TRUE(store_.is_kept("a"));
  kept = Fd();
  EXPECT_FALSE(store_.is_kept("a"));
}

TEST_F(FakeNode, OneDamagedRecordHidesNoOther) {
  store_.add(SlotRecord{.id = "good"});
  disk_.write("/state/slots", {{"bad", "{\"id\":"}, {".draft", "{}"}});
  EXPECT_THAT(store_.slot_records(), ElementsAre(SlotRecord{.id = "good"}));
}

TEST_F(FakeNode, AnIdCannotNameAFileOutsideTheStore) {
  for (const char* id : {"", "..", "../policy.json", "a/b", "a@1"}) {
    EXPECT_THAT([&] { store_.add(SlotRecord{.id = id}); }, fails_with("not a valid")) << id;
  }
}

TEST_F(FakeNode, APolicySavedByAWindowsEditorIsRead) {
  disk_.write("/state",
              {{"policy.json", "\xEF\xBB\xBF{\r\n  \"maxMemory\": \"1.5Gi\",\r\n  \"maxCpus\": 2\r\n}"}});
  EXPECT_EQ(store_.policy(), (Policy{.max_memory = kMiB * 1536, .max_cpus = kCore * 2}));
}

}  // namespace
}  // namespace slotwarden::slot
