// Feedback on single hits, kept as notes until a probability curve is fitted on it.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "isotrope/v1/probability_service.pb.h"
#include "lib/kernel/logistic_curve.h"
#include "lib/shard/shard.h"
#include "lib/store/store.h"

namespace isotrope {

// One version's feedback. A z means something only under its baseline, so each has its own, and
// `baseline` must name its kind.
struct RelevanceNotes {
  absl::Status Add(const v1::BaselineChoice& baseline,
                   const google::protobuf::RepeatedPtrField<v1::Relevance>& hits) const;
  absl::StatusOr<std::vector<kernel::Event>> Read(const v1::BaselineChoice& baseline) const;
  absl::Status RemoveAll() const;

  Store& store;
  CollectionId collection;
  VersionNumber version;
};

}  // namespace isotrope
