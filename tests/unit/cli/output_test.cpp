#include "cli/terminal/output.h"

#include <gmock/gmock.h>

#include "cli/objects/jobs.h"
#include "cli/terminal/progress.h"

namespace slotwarden::cli {
namespace {

using namespace std::chrono_literals;

TEST(Text, WrapsAtSpacesAndCutsNoWord) {
  EXPECT_THAT(wrapped("one two\nthree unbreakable é é é é", 7),
              testing::ElementsAre("one two", "three", "unbreakable", "é é é é"));
}

TEST(Table, AlignsWideCharactersAndRemovesControlOnes) {
  Table table({"NAME", ">N", "NOTE"});
  table.add({"日本語", "1", "a\x1b[2Jb", "dropped"});
  table.add({"é", "200"});
  EXPECT_EQ(table.take_text(), "NAME      N  NOTE\n日本語    1  a\uFFFD[2Jb\né       200\n");
  table.add({"x", "3"});
  EXPECT_EQ(table.take_text(), "x         3\n");
}

std::string table_within(size_t width) {
  Table table({"NS", "JOB", ">N", "NOTE"}, 2);
  table.add({"a", "b", "1", "held"});
  table.add({"a", "a-long-name", "20"});
  return table.take_text(width);
}

TEST(Table, GivesALongNameALineOfItsOwnOnlyIfThatMakesItFit) {
  std::string plain = "NS  JOB           N  NOTE\na   b             1  held\na   a-long-name  20\n";
  EXPECT_EQ(table_within(25), plain);
  EXPECT_EQ(table_within(16), "NS/JOB   N  NOTE\na/b      1  held\na/a-long-name\n        20\n");
  EXPECT_EQ(table_within(10), plain);
}

TEST(TerminalFilter, GivesTheSameTextWhereverChunksEnd) {
  std::string_view stream = "é\t日\U0001F600\n\x1b]0;title\x07\xc2\x9b\n";
  for (size_t size = 1; size <= stream.size(); ++size) {
    TerminalFilter filter;
    std::string shown;
    for (size_t at = 0; at < stream.size(); at += size) shown += filter.feed(stream.substr(at, size));
    EXPECT_EQ(shown + filter.finish(), "é\t日\U0001F600\n\uFFFD]0;title\uFFFD\uFFFD\n") << size;
  }
}

TEST(Progress, GivesARateAndTheTimeLeftOnceATaskFinishes) {
  Progress progress;
  auto start = runtime::Clock::now();
  EXPECT_EQ(progress.line({.idle = 86, .running = 4, .succeeded = 10}, start, 79),
            "[##..................] 10/100  4 running");
  JobStatus later{.idle = 45, .running = 4, .held = 1, .succeeded = 48, .failed = 2};
  EXPECT_EQ(progress.line(later, start + 20s, 79),
            "[##########..........] 50/100  2.0/s  25s left  2 failed  1 held  4 running");
  EXPECT_EQ(progress.line(later, start + 80s, 40), "[##########..........] 50/100  30.0/min");
}

TEST(Tasks, AreNamedBriefly) {
  IndexSet scattered;
  for (TaskIndex task = 0; task < 1000; task += 2) scattered.insert(task);
  EXPECT_EQ(named_tasks(scattered), "tasks 0,2,4,6,8,10,12,14,16,18,20,22,24,26,28,... (500 in all)");
  EXPECT_EQ(named_tasks(IndexSet::first(1)), "task 0");
}

}  // namespace
}  // namespace slotwarden::cli
