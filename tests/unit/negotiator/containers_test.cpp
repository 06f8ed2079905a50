// The negotiator's own containers, each beside a standard one under the same random changes.

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <tuple>

#include "operator/negotiator/hash_table.h"
#include "operator/negotiator/room_index.h"
#include "operator/negotiator/task_table.h"

namespace slotwarden::negotiator {
namespace {

TEST(HashTable, FindsWhatItHoldsWhereItWasMade) {
  struct Item {
    std::string key;
  };
  HashTable<Item> table;
  std::map<std::string, Item*> expected;
  std::mt19937 random(1);
  for (unsigned step = 0; step < 20'000; ++step) {
    const std::string key = std::to_string(random() % (step / 50 + 1));
    ASSERT_EQ(table.find(key), expected[key]);
    const auto [item, is_new] = table.find_or_add(key);
    ASSERT_EQ(is_new, expected[key] == nullptr);
    expected[key] = &item;
    if (random() % 3 != 0) continue;
    table.erase(item);
    expected[key] = nullptr;
  }
  table.for_each([&](const Item& item) { EXPECT_EQ(std::exchange(expected[item.key], nullptr), &item); });
  EXPECT_THAT(expected, testing::Each(testing::Pair(testing::_, nullptr)));
}

TEST(TaskTable, AnIdIsNotUsedAgainThoughItsPlaceIs) {
  TaskTable table;
  std::vector<Task*> tasks(1000);
  for (Task*& task : tasks) task = &table.add({});
  for (Task* task : tasks) ASSERT_EQ(table.find(task->id), task);

  const TaskId ended = tasks.front()->id;
  table.erase(*tasks.front());
  EXPECT_EQ(table.find(ended), nullptr);
  EXPECT_EQ(table.find(0), nullptr);
  EXPECT_EQ(table.find(5000), nullptr);

  const Task& heir = table.add({});
  EXPECT_EQ(&heir, tasks.front());
  EXPECT_GT(heir.id, tasks.back()->id);
  EXPECT_EQ(table.find(ended), nullptr);
}

TEST(RoomIndex, OffersEveryRoomThatMeetsANeedInBestFitOrder) {
  RoomIndex index;
  std::map<std::tuple<int, int64_t, int64_t, int>, RoomIndex::Handle> rooms;
  std::mt19937 random(1);
  const auto below = [&](size_t limit) { return static_cast<int>(random() % limit); };
  for (int step = 0; step < 6000; ++step) {
    // It fills and empties several times.
    if (rooms.empty() || below(10) < (step / 500 % 2 == 0 ? 7 : 2)) {
      const Room room{below(2), below(8), below(50), "node", step, uint64_t{1} << below(3)};
      rooms[{room.tier, room.cpus, room.memory, room.slot}] = index.insert(room);
    } else {
      const auto gone = std::next(rooms.begin(), below(2) == 0 ? 0 : below(rooms.size()));
      index.erase(gone->second);
      rooms.erase(gone);
    }
    const RoomIndex::Need need{below(8), below(50), uint64_t{1} << below(3)};
    std::vector<int> expected;
    for (const auto& [order, handle] : rooms) {
      const Room& room = index.at(handle);
      if (room.cpus >= need.cpus && room.memory >= need.memory && room.traits == need.traits) {
        expected.push_back(room.slot);
      }
    }
    std::vector<int> offered;
    index.first(need, [&](const Room& room) {
      offered.push_back(room.slot);
      return false;
    });
    ASSERT_EQ(offered, expected) << "step " << step;
  }
}

}  // namespace
}  // namespace slotwarden::negotiator
