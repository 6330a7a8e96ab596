#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "isotrope/v1/search_service.pb.h"
#include "lib/api/queries.h"

namespace isotrope::api {

// A version's probability curve as one search applies it: under the curve's own baseline, whichever
// the request measures z against.
class HitProbabilities {
 public:
  // `measured` has each query's baseline under `chosen`. With `min_probability`, InvalidArgument:
  // it is no probability. FailedPrecondition: there is no curve that can be applied.
  static absl::StatusOr<HitProbabilities> For(const v1::SearchRequest& request,
                                              const Snapshot& snapshot, const Version& version,
                                              const Queries& queries, const Baselines& chosen,
                                              std::span<const Baseline> measured, Task& task);

  // Whether a hit of query `q` reaches `min_probability`.
  bool Passes(size_t q, float cosine) const {
    return min_z_ == kAnyZ || baselines_[q].ZOf(cosine) >= min_z_;
  }
  std::optional<double> Of(size_t q, float cosine) const;

  // Adds what `min_probability` amounts to.
  void Describe(size_t q, v1::SearchResult& result) const;

 private:
  static constexpr double kAnyZ = -std::numeric_limits<double>::infinity();

  const v1::ProbabilityCurve* curve_ = nullptr;
  std::vector<Baseline> baselines_;
  bool same_baseline_ = false;
  double min_z_ = kAnyZ;
};

}  // namespace isotrope::api
