#include "lib/service/origin.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>

#include "absl/status/status_macros.h"
#include "lib/filter/field_hashes.h"
#include "lib/service/assignment.h"

namespace isotrope {
namespace {

// With this many, sampling alone gives less than half of the default least effect.
constexpr size_t kOriginRows = 2048;
constexpr float kInt16Scale = 32767;

std::string_view DirectionBytes(std::span<const int16_t> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace

absl::StatusOr<stored::Origin> SampleOrigin(const Snapshot& fitted_on, uint64_t seed, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const auto sample, fitted_on.Sample(kOriginRows, seed, task));
  stored::Origin origin;
  origin.set_rows(fitted_on.count());
  std::vector<int16_t> direction(fitted_on.info->dimension);
  for (const RecordView& record : sample) {
    const float inverse_length = VectorRef::Of(record.vector).inverse_length;
    std::ranges::transform(record.vector, direction.begin(), [&](float value) {
      return static_cast<int16_t>(std::lrint(value * inverse_length * kInt16Scale));
    });
    stored::OriginRow& row = *origin.add_sample();
    row.set_direction(DirectionBytes(direction));
    row.set_length(1 / inverse_length);
    for (const uint64_t hash : FieldHashes(record.payload)) row.add_fields(hash);
  }
  return origin;
}

absl::Status AddFingerprints(const Snapshot& snapshot, Revision through, stored::Origin& origin,
                             Task& task) {
  ABSL_ASSIGN_OR_RETURN(std::vector<uint32_t> prints, snapshot.FingerprintsThrough(through, task));
  std::ranges::sort(prints);
  origin.mutable_fingerprints()->Assign(prints.begin(), prints.end());
  origin.set_revision(through);
  origin.set_id(UnpredictableNumber());
  return absl::OkStatus();
}

absl::StatusOr<stored::Origin> OriginOf(const Snapshot& snapshot, Task& task) {
  ABSL_ASSIGN_OR_RETURN(stored::Origin origin, SampleOrigin(snapshot, /*seed=*/0, task));
  ABSL_RETURN_IF_ERROR(AddFingerprints(snapshot, snapshot.revision, origin, task));
  return origin;
}

Matrix SampledVectors(const stored::Origin& origin, size_t dimension) {
  Matrix vectors(origin.sample_size(), dimension);
  std::vector<int16_t> direction(dimension);
  for (size_t i = 0; const stored::OriginRow& row : origin.sample()) {
    row.direction().copy(reinterpret_cast<char*>(direction.data()),
                         DirectionBytes(direction).size());
    const float scale = row.length() / kInt16Scale;
    std::ranges::transform(direction, vectors[i++].begin(),
                           [&](int16_t value) { return scale * static_cast<float>(value); });
  }
  return vectors;
}

absl::StatusOr<std::vector<RecordView>> RecordsSince(const Snapshot& snapshot,
                                                     const stored::Origin& origin, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const auto written,
                        snapshot.WrittenBetween(origin.revision(), snapshot.revision, task));
  ABSL_ASSIGN_OR_RETURN(const std::vector<uint32_t> prints, FingerprintsOf(written, task));
  const std::span<const uint32_t> known = origin.fingerprints();
  std::vector<RecordView> changed;
  for (size_t i = 0; i < written.size(); ++i) {
    if (!std::ranges::binary_search(known, prints[i])) changed.push_back(written[i]);
  }
  return changed;
}

}  // namespace isotrope
