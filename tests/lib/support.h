#pragma once

#include <cmath>
#include <filesystem>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "lib/base/matrix.h"
#include "lib/service/snapshot.h"
#include "lib/transform/batches.h"
#include "lib/transform/fit.h"

namespace isotrope {

using testing::HasSubstr;

// Abseil's own status matchers are not in conda-forge's build.
inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER_P2(StatusIs, code, message, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status;
  return status.code() == code && testing::Value(std::string(status.message()), message);
}
inline auto StatusIs(absl::StatusCode code) { return StatusIs(code, testing::_); }
inline auto IsOk() { return StatusIs(absl::StatusCode::kOk); }

template <typename T>
T Must(absl::StatusOr<T> result) {
  CHECK_OK(result);
  return *std::move(result);
}

inline Matrix Gaussian(size_t rows, size_t cols, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  Matrix matrix(rows, cols);
  for (size_t i = 0; i < rows * cols; ++i) matrix.data()[i] = normal(random);
  return matrix;
}

// Rows around `topics` centres, with a falling spectrum and a large mean, as embeddings are. The
// centres are the same for every seed.
inline Matrix Embeddings(size_t rows, size_t cols, size_t topics, unsigned seed) {
  const Matrix centres = Gaussian(topics, cols, 99);
  Matrix matrix = Gaussian(rows, cols, seed);
  for (size_t r = 0; r < rows; ++r) {
    for (size_t c = 0; c < cols; ++c) {
      matrix[r][c] = (0.7f * matrix[r][c] + centres[r % topics][c]) / std::pow(c + 1.f, 0.3f) + 1;
    }
  }
  return matrix;
}

inline double ExactDot(std::span<const float> a, std::span<const float> b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

inline double ExactCosine(std::span<const float> a, std::span<const float> b) {
  return ExactDot(a, b) / std::sqrt(ExactDot(a, a) * ExactDot(b, b));
}

inline std::shared_ptr<const Transform> FitOn(const Matrix& rows, std::string_view text) {
  const Spec spec = Must(Spec::Parse(text, rows.cols()));
  if (spec.kind == TransformKind::kRaw) {
    return std::make_shared<Transform>(Transform::Identity(rows.cols()));
  }
  Moments moments(rows.cols());
  moments.Add(rows, ScalingFor(spec));
  const Spectrum spectrum = Must(SpectrumFor(spec, moments));
  return std::make_shared<Transform>(
      Must(Fit(spec, spectrum, LengthRange::Of(VectorsOf(rows)))).transform);
}

// An empty directory, removed with everything in it.
struct ScratchDirectory {
  ScratchDirectory() { CHECK(mkdtemp(path.data()) != nullptr); }
  ~ScratchDirectory() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / "isotrope-XXXXXX";
};

}  // namespace isotrope
