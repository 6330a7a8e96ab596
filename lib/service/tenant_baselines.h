#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/task.h"
#include "lib/stats/baseline.h"
#include "lib/transform/transform.h"

namespace isotrope {

struct Snapshot;

// Each tenant's corpus baseline under one version: a few numbers each, and no matrix. Thread-safe.
class TenantBaselines {
 public:
  // Fewer say too little about a spread, so the collection's baseline stands in.
  static constexpr size_t kFewestRecords = 64;
  // A larger tenant is measured on a sample, which most of its writes do not touch.
  static constexpr size_t kMostRecords = 2048;

  // `tenant` is a tenant's view.
  absl::StatusOr<Baseline> Of(const Snapshot& tenant, const Transform& transform, Task& task);

 private:
  struct Entry {
    // Records are only added at new revisions, so these two identify a tenant's state.
    size_t count = 0;
    uint64_t last_write = 0;
    size_t sample_hash = 0;
    Baseline baseline;
  };

  absl::Mutex mu_;
  absl::flat_hash_map<std::string, Entry> entries_ ABSL_GUARDED_BY(mu_);
};

}  // namespace isotrope
