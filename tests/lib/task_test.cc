#include "lib/base/task.h"

#include <unistd.h>

#include "absl/synchronization/notification.h"
#include "lib/base/hash.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

TEST(TaskTest, NestedLoopsCoverEveryItemOnceWithoutDeadlock) {
  for (const size_t threads : {1, 3}) {
    Pool pool(threads);
    Task task(pool, Priority::kBackground);
    std::vector<std::atomic<int>> visits(20 * 101);
    const auto outer = [&](size_t i, size_t) {
      CHECK_OK(task.ForEachSlice(101, 7, [&](size_t begin, size_t end) {
        for (size_t j = begin; j < end; ++j) ++visits[i * 101 + j];
      }));
    };
    ASSERT_THAT(task.ForEachSlice(20, 1, outer), IsOk());
    EXPECT_TRUE(std::ranges::all_of(visits, [](const auto& count) { return count == 1; }));
  }
}

TEST(TaskTest, AnAbandonedLoopStopsAtTheNextSlice) {
  Pool pool(1);
  std::atomic<int> slices = 0;
  Task task(pool, Priority::kForeground, [&] { return slices == 3; });
  EXPECT_THAT(task.ForEachSlice(1000, 1, [&](size_t, size_t) { ++slices; }),
              StatusIs(absl::StatusCode::kCancelled));
  EXPECT_EQ(slices, 3);
}

TEST(PoolTest, ForegroundWorkNeverWaitsForBackgroundWorkWhichIsNicer) {
  absl::Notification searched;
  int foreground_nice = -1;
  int background_nice = -1;
  {
    Pool pool(1);
    pool.Post([&] { searched.WaitForNotification(); }, Priority::kBackground);
    pool.Post([&] { background_nice = nice(0); }, Priority::kBackground);
    pool.Post([&] {
      foreground_nice = nice(0);
      searched.Notify();
    });
  }
  EXPECT_EQ(foreground_nice, nice(0));
  EXPECT_EQ(background_nice, std::min(foreground_nice + 5, 19));
}

TEST(PoolTest, FinishesWhatItsWorkPostsWhileItCloses) {
  int done = 0;
  {
    std::function<void()> relay;
    Pool pool(2);
    relay = [&] {
      if (++done < 1000) pool.Post(relay, done % 2 ? Priority::kBackground : Priority::kForeground);
    };
    pool.Post(relay);
  }
  EXPECT_EQ(done, 1000);
}

TEST(HashTest, MatchesThePublishedValues) {
  EXPECT_EQ(HashId("foobar"), Mix(0x85944171f73967e8));  // FNV-1a's own test vector.
  EXPECT_EQ(Random(0).Next(), 0xe220a8397b1dcdaf);       // SplitMix64's first output.
}

}  // namespace
}  // namespace isotrope
