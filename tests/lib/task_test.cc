#include "lib/base/task.h"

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

TEST(PoolTest, ForegroundOvertakesABacklogOfBackgroundWork) {
  absl::Notification queued;
  int background_done = 0;
  int done_before_foreground = -1;
  {
    Pool pool(1);
    pool.Post([&] { queued.WaitForNotification(); });
    for (int i = 0; i < 1000; ++i) pool.Post([&] { ++background_done; }, Priority::kBackground);
    pool.Post([&] { done_before_foreground = background_done; });
    queued.Notify();
  }
  EXPECT_EQ(background_done, 1000);
  EXPECT_THAT(done_before_foreground, testing::AllOf(testing::Ge(0), testing::Lt(100)));
}

TEST(HashTest, MatchesThePublishedValues) {
  EXPECT_EQ(HashId("foobar"), Mix(0x85944171f73967e8));  // FNV-1a's own test vector.
  EXPECT_EQ(Random(0).Next(), 0xe220a8397b1dcdaf);       // SplitMix64's first output.
}

}  // namespace
}  // namespace isotrope
