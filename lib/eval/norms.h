#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "lib/base/task.h"
#include "lib/eval/testbed.h"
#include "lib/transform/fitter.h"

namespace isotrope::eval {

// 1 / |W (x - mean)| of a library's rows under some transforms, worked out when first needed.
//
// That is all that exact scores need of the records (see Scorer). Transforms that stretch the same
// axes by gains g share the costly part: with z the row along those axes, |W (x - mean)|^2 is the
// sum of g^2 z^2, so each row is rotated once for all of them.
class Norms {
 public:
  // For one transform of any kind.
  Norms(std::shared_ptr<const Library> library, std::shared_ptr<const Transform> transform);
  // For fits that have gains along the same spectrum.
  Norms(std::shared_ptr<const Library> library,
        std::span<const std::shared_ptr<const Fitted>> fits);

  // Makes these rows ready. Not thread-safe.
  absl::Status Cover(std::span<const Row> rows, Task& task);
  absl::Status CoverAll(Task& task);

  // For each row, under the `member`-th transform.
  std::span<const float> inverse(size_t member) const { return inverse_[member]; }

 private:
  void Compute(std::span<const Row> rows);

  std::shared_ptr<const Library> library_;
  std::vector<std::shared_ptr<const Transform>> transforms_;
  simd::PackedMatrix axes_;  // Empty for a single transform, as is the next.
  simd::PackedMatrix squared_gains_;
  Matrix inverse_;
  std::vector<bool> covered_;
};

// A transform that is ready to be scored on a library.
struct Contender {
  static Contender Alone(std::shared_ptr<const Library> library,
                         std::shared_ptr<const Transform> transform);
  // In the same order, sharing their norms wherever they can.
  static std::vector<Contender> Together(const std::shared_ptr<const Library>& library,
                                         std::span<const std::shared_ptr<const Fitted>> fits);

  std::span<const float> inverse_norms() const { return norms->inverse(member); }

  std::shared_ptr<const Transform> transform;
  std::shared_ptr<Norms> norms;
  size_t member = 0;
};

inline std::shared_ptr<const Transform> TransformOf(const std::shared_ptr<const Fitted>& fit) {
  return {fit, &fit->transform};
}

}  // namespace isotrope::eval
