#include <gmock/gmock.h>

#include <random>
#include <set>

#include "common/api/index_set.h"
#include "common/api/quantity.h"
#include "common/api/time.h"
#include "common/base/error.h"
#include "common/base/text.h"

namespace slotwarden {
namespace {

using namespace std::chrono_literals;

TEST(Quantity, ReadsEveryFormThatKubernetesDoes) {
  const std::vector<std::pair<const char*, int64_t>> cases{{"0", 0},
                                                           {"700Mi", 734003200},
                                                           {"1.5Gi", 1610612736},
                                                           {"2G", 2000000000},
                                                           {"1k", 1000},
                                                           {"1e3", 1000},
                                                           {"1E+3", 1000},
                                                           {"1500e-3", 2},
                                                           {".5Ki", 512},
                                                           {"+1.", 1},
                                                           {"700m", 1},
                                                           {"1n", 1},
                                                           {"0.000", 0},
                                                           {"8Ei", kLargestQuantity},
                                                           {"1e9999", kLargestQuantity},
                                                           {"99999999999999999999999999", kLargestQuantity}};
  for (const auto& [text, bytes] : cases) EXPECT_EQ(parse_bytes(text).value, bytes) << text;
  EXPECT_EQ(parse_cpus("0.1").value, 100);
  EXPECT_EQ(parse_cpus("250m").value, 250);
  EXPECT_EQ(parse_cpus("100u").value, 1);
}

TEST(Quantity, RefusesAnythingElse) {
  for (const char* text :
       {"", ".", "Mi", "2GB", "2 Gi", "-1", "1.2.3", "1e", "1e+-2", "1K", "1mi", "0x10", " 1"}) {
    EXPECT_THROW(parse_bytes(text), Error) << text;
  }
  EXPECT_THROW(parse_bytes(std::string(65, '1')), Error);
}

TEST(Quantity, IsWrittenExactlyOrRoundedDown) {
  EXPECT_EQ(to_string(kMiB * 1200), "1200Mi");
  EXPECT_EQ(to_string(Bytes{2'000'000'000}), "2G");
  EXPECT_EQ(to_string(Bytes{1025}), "1025");
  EXPECT_EQ(to_string(MilliCpu{2500}), "2500m");
  EXPECT_EQ(approximate(kMiB * 64 - Bytes{1}), "63.9Mi");
  EXPECT_EQ(approximate(kMiB * 1200), "1200Mi");
  EXPECT_EQ(approximate(kMiB * -1537), "-1.5Gi");
}

TEST(Portion, IsAnAmountOrAPercentage) {
  EXPECT_EQ(parse_portion("12.5%").of(kLargestQuantity), kLargestQuantity / 8);
  EXPECT_EQ(parse_cpu_portion("2").of(64'000), 2000);
  for (const char* text : {"101%", "%", "1k%"}) EXPECT_THROW(parse_portion(text), Error) << text;
}

TEST(Duration, RoundTripsAndRefusesABareNumber) {
  EXPECT_EQ(parse_duration("1.5h"), 90min);
  EXPECT_EQ(to_string(parse_duration("1d90m250ms")), "1d1h30m250ms");
  EXPECT_EQ(approximate(Duration(76h + 59min)), "3d4h");
  for (const char* text : {"", "90", "h", "-1s", "1 h", "1w", "1..5s", "99999d"}) {
    EXPECT_THROW(parse_duration(text), Error) << text;
  }
}

TEST(Time, ReadsFractionsAndOffsets) {
  EXPECT_EQ(parse_time("1970-01-01T01:00:01.250999+01:00"), Time(1250ms));
  EXPECT_EQ(to_string(parse_time("2030-01-31T08:00:00Z")), "2030-01-31T08:00:00Z");
  EXPECT_THROW(parse_time("2030-01-31"), Error);
}

TEST(IndexSet, ReadsRangesInAnyOrder) {
  EXPECT_EQ(to_string(IndexSet::parse("9,0-3,2-5,6,999999")), "0-6,9,999999");
  for (const char* text : {"1,", ",", "3-1", "-1", "1-", "1--2", "1000000", "a", "1, 2"}) {
    EXPECT_THROW(IndexSet::parse(text), Error) << text;
  }
}

TEST(IndexSet, AgreesWithAPlainSet) {
  std::mt19937 random(1);
  IndexSet set;
  std::set<TaskIndex> plain;
  for (int step = 0; step < 5000; ++step) {
    const auto first = static_cast<TaskIndex>(random() % 60);
    const IndexSet::Range range{first, first + static_cast<TaskIndex>(random() % 5)};
    const bool insert = random() % 2 == 0;
    insert ? set.insert(range) : set.erase(range);
    for (TaskIndex i = range.first; i <= range.last; ++i)
      insert ? void(plain.insert(i)) : void(plain.erase(i));

    std::set<TaskIndex> listed;
    set.for_each([&](TaskIndex index) { listed.insert(index); });
    ASSERT_EQ(listed, plain);
    ASSERT_EQ(set.size(), std::ssize(plain));
    ASSERT_EQ(set.contains(30), plain.contains(30));
    ASSERT_EQ(IndexSet::parse(to_string(set)), set);
  }
}

TEST(Text, ControlCharactersAndBadBytesNeverPass) {
  EXPECT_EQ(printable("naïve\n\x1b[2J\xc2\x9b\xff."), "naïve \uFFFD[2J\uFFFD\uFFFD.");
  EXPECT_EQ(shortened("aïïï", 5), "a...");
}

TEST(Text, TheStableHashNeverChanges) {
  EXPECT_EQ(stable_hash("a"), 0xaf63dc4c8601ec8cULL);
}

}  // namespace
}  // namespace slotwarden
