#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "isotrope/v1/types.pb.h"
#include "lib/base/task.h"
#include "lib/service/snapshot.h"

namespace isotrope {

// Whether the version was fitted on too few rows for its dimension, and those may be most of these
// records; another collection's could be copies. Such rows look more orthogonal than new queries
// are, and z against them is up to 1.9 times too high.
bool IsProvisional(const CollectionInfo& info, size_t count, const v1::FitReport& report);

v1::Baseline ToProto(const Baseline& baseline, v1::BaselineKind kind);

// What one request measures z against.
class Baselines {
 public:
  enum class Default { kCorpus, kQuery, kQueryIfProvisional };

  // A view is measured by its own records, unless it is that of a very small tenant.
  // InvalidArgument: the choice contradicts itself. NotFound: no such reference set.
  static absl::StatusOr<Baselines> Choose(const Snapshot& snapshot, const Version& version,
                                          const v1::BaselineChoice& choice, Default otherwise,
                                          Task& task);

  const v1::BaselineChoice& choice() const { return choice_; }
  // The records that it measures.
  const Snapshot& records() const { return *records_; }
  bool by_query() const { return choice_.kind() == v1::BASELINE_KIND_QUERY; }
  // Null unless that is the choice.
  const ReferenceSet* reference_set() const { return reference_set_; }

  // For one transformed query, which matters only if by_query().
  Baseline For(std::span<const float> query, bool is_a_record) const;
  absl::StatusOr<std::vector<Baseline>> ForEach(const Matrix& queries,
                                                absl::FunctionRef<bool(size_t)> is_a_record,
                                                Task& task) const;
  v1::Baseline Describe(const Baseline& baseline) const;

  // FailedPrecondition: says why there is no z.
  static absl::Status RequireZ(const Baseline& baseline);

 private:
  Baselines() = default;

  v1::BaselineChoice choice_;
  const Snapshot* records_ = nullptr;
  bool tenant_too_small_ = false;
  bool provisional_ = false;
  std::shared_ptr<const Corpus> corpus_;
  const ReferenceSet* reference_set_ = nullptr;
  Baseline shared_;
};

}  // namespace isotrope
