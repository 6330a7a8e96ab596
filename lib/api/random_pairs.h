#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "isotrope/v1/statistics_service.pb.h"
#include "lib/base/task.h"
#include "lib/service/scope.h"

namespace isotrope::api {

// Which pairs a request about statistics or thresholds means.
struct PairChoice {
  std::string_view version;
  const v1::BaselineChoice& baseline;
  const v1::Query* query;  // May be null.
  const v1::Sampling& sampling;
  std::string_view encoder;

  static PairChoice Of(const auto& request) {
    return {request.version(), request.baseline(), request.has_query() ? &request.query() : nullptr,
            request.sampling(), request.encoder()};
  }
};

// Those pairs: all of them summed exactly, and a sample of them measured one by one.
struct RandomPairs {
  // The baseline is that of `measured`, and the pairs are drawn from the scope's matches.
  static absl::StatusOr<RandomPairs> Measure(const Scope& scope, const Snapshot& measured,
                                             const PairChoice& choice, Task& task);

  // Sets the fields that both kinds of response have.
  void Describe(auto& response) const {
    *response.mutable_baseline() = described;
    *response.mutable_sample() = sample;
    response.set_version(version);
  }

  VersionNumber version = 0;
  Baseline baseline;
  v1::Baseline described;
  std::shared_ptr<const PairDistribution> distribution;
  v1::SampleSummary sample;
  size_t candidates = 0;  // The records that one query is compared with.
};

}  // namespace isotrope::api
