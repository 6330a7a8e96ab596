#pragma once

#include <optional>
#include <vector>

#include "lib/linalg/spectrum.h"

namespace isotrope {

// How to keep small, badly estimated variances from being blown up by whitening.
struct Regularisation {
  // The pull toward the mean variance, in [0, 1]. Unset: chosen from the data by OAS.
  std::optional<double> shrinkage;
  // Added to every variance.
  double ridge = 0;
  // No variance stays below this share of the mean. LayerNorm encoders leave one direction at
  // about 1e-6 of it, which holds nothing but rounding error.
  double floor = 1e-3;
};

struct RegularisedVariances {
  std::vector<double> variances;
  double shrinkage;  // As given, or as chosen.
};

// max((1 - shrinkage) * variance + shrinkage * mean + ridge, floor * mean) for each variance.
RegularisedVariances Regularise(const Spectrum& spectrum, const Regularisation& options);

}  // namespace isotrope
