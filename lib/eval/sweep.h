#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/eval/fold.h"
#include "lib/transform/fitter.h"

namespace isotrope::eval {

// A candidate, and what is known about its figure.
struct Entrant {
  Spec spec;
  absl::Status status;  // Why it is out, if it is.
  // For each fold. One that learns from labels has learned from the other fold.
  std::array<Contender, 2> contenders;
  Values values;  // Exact, or else upper bounds.
  double score = std::numeric_limits<double>::infinity();
  bool exact = false;
  size_t bounded_after = 0;  // How many exact scores its bound rests on.

  size_t output_dimension() const { return contenders[0].transform->output_dimension(); }
};

// Chooses among specs on the choosing half of a testbed, by branch and bound: the answer is what
// scoring every spec exactly would give, but only those whose bound could win are scored.
class Sweep {
 public:
  static constexpr std::array kFolds = {Part::kFirstFold, Part::kSecondFold};

  // `specs` are without raw, which is always the first entrant. `fitter` is taught anew.
  static absl::StatusOr<Sweep> Prepare(const Testbed& testbed, const v1::Measure& measure,
                                       std::span<const Spec> specs, Fitter& fitter, Task& task);

  // Adds one more entrant and scores it exactly. Each fold's fitter has learned from the other
  // fold.
  absl::Status Try(const Spec& spec, const std::shared_ptr<const Library>& library,
                   std::array<Fitter, 2>& fitters, Task& task);

  absl::Status ScoreAll(Task& task);

  // The best entrant besides raw. Null if none could be fitted.
  absl::StatusOr<const Entrant*> Best(Task& task);

  // The best of those with the fewest dimensions that pass against raw. Null if none does.
  absl::StatusOr<const Entrant*> Smallest(double max_loss, double confidence, Task& task);

  const std::vector<Entrant>& entrants() const { return entrants_; }

 private:
  Sweep(const Testbed& testbed, const v1::Measure& measure);

  // The best of `among`, unless its score is at most `floor`.
  absl::StatusOr<const Entrant*> BestOf(std::vector<Entrant*> among, double floor, Task& task);
  // Fails only if the task does; an entrant's own failure puts it out.
  absl::Status Update(Entrant& entrant, bool exactly, Task& task);

  v1::Metric metric_;
  std::array<Fold, 2> folds_;
  std::vector<Entrant> entrants_;
  size_t exact_scores_ = 0;
};

}  // namespace isotrope::eval
