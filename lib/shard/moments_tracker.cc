#include "lib/shard/moments_tracker.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

// A long catch-up is published in steps, so that a cancelled or overtaken one is not lost.
constexpr size_t kRowsPerStep = 1 << 15;

}  // namespace

absl::StatusOr<std::shared_ptr<const Moments>> MomentsTracker::At(const Transform& transform,
                                                                  const Rows& rows, Task& task) {
  Tally tally = *Latest();
  // A request may still hold an older revision. It must not drag the others back there.
  const bool overtaken = !tally.rows.isEmpty() && tally.rows.maximum() >= rows.end();
  // Starting afresh is then less work, and leaves no rounding error from rows long gone.
  if (tally.rows.xor_cardinality(rows.live()) > rows.count()) tally = {};

  if (const RowSet gone = tally.rows - rows.live(); !gone.isEmpty()) {
    ABSL_ASSIGN_OR_RETURN(const Moments removed,
                          MomentsUnder(transform, rows.VectorsOfAnyRevision(gone), task));
    auto rest = std::make_shared<Moments>(*tally.moments);
    *rest -= removed;
    tally = {tally.rows - gone, std::move(rest)};
    if (!overtaken) Publish(tally.rows, tally.moments);
  }

  const std::vector<Row> added = RowsBetween(rows.live() - tally.rows, 0, rows.end());
  for (size_t first = 0; first < added.size() || tally.moments == nullptr; first += kRowsPerStep) {
    const auto step = std::span(added).subspan(first, std::min(kRowsPerStep, added.size() - first));
    ABSL_ASSIGN_OR_RETURN(Moments sum, MomentsUnder(transform, rows.Vectors(step), task));
    if (tally.moments != nullptr) sum += *tally.moments;
    tally.rows.addMany(step.size(), step.data());
    tally.moments = std::make_shared<Moments>(std::move(sum));
    if (!overtaken) Publish(tally.rows, tally.moments);
  }
  CHECK_EQ(tally.moments->count(), static_cast<int64_t>(rows.count()));
  return tally.moments;
}

size_t MomentsTracker::Lag(const Rows& rows) const {
  return Latest()->rows.xor_cardinality(rows.live());
}

std::shared_ptr<const MomentsTracker::Tally> MomentsTracker::Latest() const {
  absl::MutexLock lock(mu_);
  return latest_;
}

void MomentsTracker::Publish(RowSet rows, std::shared_ptr<const Moments> moments) {
  std::shared_ptr<const Tally> tally = std::make_shared<Tally>(std::move(rows), std::move(moments));
  absl::MutexLock lock(mu_);
  latest_.swap(tally);
}

}  // namespace isotrope
