#include "lib/service/tenant_baselines.h"

#include <vector>

#include "absl/hash/hash.h"
#include "absl/status/status_macros.h"
#include "lib/service/snapshot.h"
#include "lib/store/vector_bytes.h"
#include "lib/transform/batches.h"

namespace isotrope {

absl::StatusOr<Baseline> TenantBaselines::Of(const Snapshot& tenant, const Transform& transform,
                                             Task& task) {
  Entry now{.count = tenant.count(), .last_write = tenant.last_write};
  Entry known;
  if (absl::ReaderMutexLock lock(mu_); entries_.contains(tenant.tenant))
    known = entries_.at(tenant.tenant);
  if (known.count == now.count && known.last_write == now.last_write) return known.baseline;

  ABSL_ASSIGN_OR_RETURN(const auto sample, tenant.Sample(kMostRecords, /*seed=*/0, task));
  for (const RecordView& record : sample) {
    now.sample_hash = absl::HashOf(now.sample_hash, BytesOf(record.vector));
  }
  now.baseline = known.baseline;
  if (now.sample_hash != known.sample_hash) {
    ABSL_ASSIGN_OR_RETURN(const Moments moments, MomentsUnder(transform, VectorsOf(sample), task));
    now.baseline = Baseline::Within(moments);
  }
  absl::MutexLock lock(mu_);
  entries_[tenant.tenant] = now;
  return now.baseline;
}

}  // namespace isotrope
