// A transform as a safetensors file, for NumPy and other databases.
//
//   mean        F32 [input dimension]
//   query_mean  F32 [input dimension], only where queries have their own
//   matrix      F32 [output dimension, input dimension]
//   metadata: normalize ("true" or "false"), spec, encoder, rows, and without normalize
//             shortest_length and longest_length. All are optional on import.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "lib/transform/transform.h"

namespace isotrope {

// Where a transform came from.
struct Provenance {
  std::string spec;
  std::string encoder;
  size_t rows = 0;  // How many it was fitted on.
};

struct ImportedTransform {
  Transform transform;
  Provenance provenance;
};

std::string ToSafetensors(const Transform& transform, const Provenance& provenance);

// Accepts F64 tensors too. InvalidArgument: says what is missing or malformed.
absl::StatusOr<ImportedTransform> FromSafetensors(std::string_view file);

}  // namespace isotrope
