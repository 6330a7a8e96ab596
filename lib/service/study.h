// The work of Evaluate and Tune jobs.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "isotrope/v1/evaluation_service.pb.h"
#include "lib/service/matched_set.h"
#include "lib/service/new_version.h"

namespace isotrope {

// What a job judges by, checked and pinned when it is accepted.
struct Study {
  // The start of its report.
  v1::Report NewReport() const;

  SnapshotPtr snapshot;
  std::shared_ptr<const stored::EvaluationSet> set;
  bool store_set = false;  // It came with the request, and is stored when the job succeeds.
  MatchedSet matched;
  v1::Measure measure;
  double confidence = 0;
};

struct Variant {
  std::variant<const Version*, Spec>
      source;                              // A version of its study's snapshot, or a spec to fit.
  std::shared_ptr<const Study> elsewhere;  // Set if it is scored in another collection.
};

absl::StatusOr<v1::Report> EvaluateVariants(const Study& study, std::span<const Variant> variants,
                                            const v1::EvaluateRequest& options, Task& task);

struct Tuned {
  v1::Report report;
  std::optional<Draft> draft;  // Absent where raw is kept.
};

// Tries `specs`, or the built-in candidates if there are none.
absl::StatusOr<Tuned> TuneTransform(const Study& study, std::vector<Spec> specs,
                                    const v1::TuneRequest& options, Task& task);

}  // namespace isotrope
