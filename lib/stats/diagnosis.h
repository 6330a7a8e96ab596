#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/linalg/moments.h"

namespace isotrope {

// How a set of vectors crowds, and which of the two usual causes is present.
struct Diagnosis {
  // FailedPrecondition: fewer than two distinct rows.
  static absl::StatusOr<Diagnosis> Of(const Moments& moments);

  // The findings in plain sentences, with what to try.
  std::string Reading() const;

  size_t rows = 0;
  double mean_vector_norm = 0;
  double average_norm = 0;
  std::vector<double> eigenvalues;  // Largest first.
  std::vector<double> cumulative_explained_variance;
  double participation_ratio = 0;
  size_t rank = 0;

  // A few long vectors rule these figures. Cosine ignores length, so the cause must be read from
  // the diagnosis of the unit vectors.
  bool uneven_lengths = false;
  bool large_mean = false;
  size_t dominant_axes = 0;  // How many stand out; zero if the spectrum is flat enough.
};

}  // namespace isotrope
