#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "lib/linalg/shrinkage.h"

namespace isotrope {

// With covariance V L V^T, the matrix W of y = W (x - mean).
enum class TransformKind {
  kRaw,          // The identity, and no centring.
  kCenter,       // The identity.
  kStandardize,  // Diagonal: each coordinate's variance to the power -power / 2.
  kAbtt,         // I - V_k V_k^T: all but the top k axes.
  kZca,          // V L^(-power / 2) V^T.
  kPca,          // The top `dims` rows of L^(-power / 2) V^T.
  kWithin,       // Whitens the differences between related vectors. Needs labels.
};

// Which transform to fit, as in "pca:dims=128,power=0.5".
struct Spec {
  // Fills in the defaults for vectors of `dimension`.
  // InvalidArgument: names the part that is wrong, and what is accepted there.
  static absl::StatusOr<Spec> Parse(std::string_view text, size_t dimension);

  // Every option that applies to the kind. Parse() gives the same spec back.
  std::string ToString() const;

  // It acts on each coordinate alone, so it needs no eigendecomposition.
  bool by_coordinate() const {
    return kind == TransformKind::kCenter || kind == TransformKind::kStandardize;
  }
  bool needs_labels() const { return kind == TransformKind::kWithin || query_mean; }

  TransformKind kind = TransformKind::kRaw;
  size_t k = 0;
  size_t dims = 0;
  // How far to flatten the spectrum: 0 only centres, 1 whitens.
  double power = 1;
  // kWithin weights an axis of L times the noise's variance by max(0, 1 - 1 / L) to this power.
  double denoise = 1;
  Regularisation regularisation;
  // Centre queries on the mean of the labelled queries instead of the records'.
  bool query_mean = false;
  // Scale inputs to unit length first. Cosine ignores length, but centring does not.
  bool normalize = true;
};

}  // namespace isotrope
