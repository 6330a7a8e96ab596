#include "lib/eval/exploration.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "lib/base/hash.h"
#include "lib/eval/candidates.h"
#include "lib/eval/lessons.h"
#include "lib/kernel/acquisition.h"

namespace isotrope::eval {
namespace {

// Expected improvement is maximised over this many random specs, and over variations of each spec
// that has been the best.
constexpr size_t kSpecsDrawn = 1024;
constexpr size_t kVariationsDrawn = 64;
// Before this many, a Gaussian process has nothing to go on.
constexpr size_t kBlindTrials = 3;
constexpr size_t kOptions = 7;

bool HasPower(const Spec& spec) {
  return spec.kind == TransformKind::kZca || spec.kind == TransformKind::kPca;
}

class SpecDrawer {
 public:
  SpecDrawer(const Spectrum& spectrum, const Exploration& options)
      : spectrum_(spectrum), separate_queries_(options.separate_queries), random_(options.seed) {
    const std::set<size_t> gaps = LargestGaps(spectrum);
    gaps_.assign(gaps.begin(), gaps.end());
  }

  Spec Next() {
    const size_t dimension = spectrum_.dimension();
    Spec spec{.dims = dimension, .query_mean = separate_queries_ && OneIn(2)};
    if (OneIn(10)) {
      spec.kind = TransformKind::kAbtt;
      spec.k = std::min(Axes(1, dimension / 16), spectrum_.rank - 1);
      return spec;
    }
    // Each shrinkage of `within` costs a decomposition, so there are only ten.
    if (const double shrinkage = Step(10); shrinkage > 0) {
      spec.regularisation.shrinkage = std::min(shrinkage, 0.9);
    }
    if (OneIn(2)) {
      spec.kind = TransformKind::kWithin;
      spec.denoise = Step(20);
      return spec;
    }
    spec.power = Step(50);
    if (OneIn(2))
      spec.dims = std::min(std::max<size_t>(Axes(dimension / 8, dimension), 2), spectrum_.rank);
    spec.kind = spec.dims < dimension ? TransformKind::kPca : TransformKind::kZca;
    return spec;
  }

  // `spec` with one option drawn again.
  Spec Vary(Spec spec) {
    Spec other = Next();
    while (other.kind != spec.kind && !(HasPower(other) && HasPower(spec))) other = Next();
    switch (random_.Below(4)) {
      case 0:
        std::tie(spec.power, spec.denoise) = std::tie(other.power, other.denoise);
        break;
      case 1:
        std::tie(spec.kind, spec.dims, spec.k) = std::tie(other.kind, other.dims, other.k);
        break;
      case 2:
        spec.regularisation = other.regularisation;
        break;
      default:
        spec.query_mean = other.query_mean;
    }
    return spec;
  }

 private:
  bool OneIn(uint64_t odds) { return random_.Below(odds) == 0; }

  // A multiple of 1 / steps, from 0 to 1. The best value is often at an end.
  double Step(uint64_t steps) {
    if (OneIn(4)) steps = 1;
    return static_cast<double>(random_.Below(steps + 1)) / static_cast<double>(steps);
  }

  // A gap in the spectrum, or else even in its logarithm.
  size_t Axes(size_t least, size_t most) {
    if (!gaps_.empty() && OneIn(4)) return gaps_[random_.Below(gaps_.size())];
    return std::lround(std::exp(std::lerp(std::log(std::max<size_t>(least, 1)),
                                          std::log(std::max<size_t>(most, 1)), Step(100))));
  }

  const Spectrum& spectrum_;
  bool separate_queries_;
  Random random_;
  std::vector<size_t> gaps_;
};

// Where a spec lies for the kernel. Each option spans about 1, and is 0 where it does not apply.
std::array<double, kOptions> PlaceOf(const Spec& spec, size_t dimension) {
  const bool within = spec.kind == TransformKind::kWithin;
  return {within ? 1.0 : 0.0,
          HasPower(spec) ? spec.power : 0,
          within ? spec.denoise : 0,
          spec.regularisation.shrinkage.value_or(0),
          std::log2(static_cast<double>(dimension) / static_cast<double>(spec.dims)) / 4,
          std::log2(1 + spec.k) / 4,
          spec.query_mean ? 0.5 : 0.0};
}

// Scores on a scale where the poor ones, which may be far off, do not hide the order of the good.
std::vector<kernel::Trial> Warped(std::vector<kernel::Trial> trials) {
  std::ranges::stable_sort(trials, {}, &kernel::Trial::value);
  const double best = trials.back().value;
  const double usual_gap = best - trials[trials.size() / 2].value + 1e-3;
  for (kernel::Trial& trial : trials) trial.value = -std::log(best - trial.value + usual_gap);
  return trials;
}

}  // namespace

absl::Status Explore(const Exploration& options, const Testbed& testbed, Fitter& fitter,
                     Sweep& sweep, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const auto spectrum, fitter.PrincipalAxes());
  SpecDrawer drawer(*spectrum, options);
  std::vector<Spec> specs;
  std::vector<float> coordinates;
  std::set<std::string> distinct;
  const auto offer = [&](const Spec& spec) {
    if (!distinct.insert(spec.ToString()).second) return;
    specs.push_back(spec);
    const auto place = PlaceOf(spec, spectrum->dimension());
    coordinates.insert(coordinates.end(), place.begin(), place.end());
  };
  for (size_t i = 0; i < kSpecsDrawn; ++i) offer(drawer.Next());

  std::array<Fitter, 2> fitters = {fitter, fitter};
  for (size_t fold = 0; fold < fitters.size(); ++fold) {
    ABSL_ASSIGN_OR_RETURN(Lessons lessons,
                          Learn(testbed.Only(Sweep::kFolds[1 - fold]), Scaling::kUnitLength, task));
    fitters[fold].Teach(std::move(lessons));
  }
  std::vector<kernel::Trial> trials;
  while (trials.size() < std::min(options.budget, specs.size())) {
    size_t row = trials.size();
    if (options.strategy != v1::TUNE_STRATEGY_RANDOM && trials.size() >= kBlindTrials) {
      const Spec best = specs[std::ranges::max(trials, {}, &kernel::Trial::value).row];
      for (size_t i = 0; i < kVariationsDrawn; ++i) offer(drawer.Vary(best));
      ABSL_ASSIGN_OR_RETURN(row,
                            kernel::MostPromising(Matrix(coordinates, kOptions), Warped(trials)));
    }
    ABSL_RETURN_IF_ERROR(sweep.Try(specs[row], testbed.library, fitters, task));
    const Entrant& tried = sweep.entrants().back();
    trials.push_back({row, tried.status.ok() ? tried.score : 0});
  }
  return absl::OkStatus();
}

}  // namespace isotrope::eval
