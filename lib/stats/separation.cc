#include "lib/stats/separation.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <utility>

namespace isotrope {
namespace {

constexpr double kMostCurveSteps = 40;

double ShareBelow(const std::vector<double>& sorted, double z) {
  return static_cast<double>(std::ranges::lower_bound(sorted, z) - sorted.begin()) /
         static_cast<double>(sorted.size());
}

}  // namespace

Separation::Separation(std::vector<double> real, std::vector<double> off_topic)
    : real_(std::move(real)), off_topic_(std::move(off_topic)) {
  std::ranges::sort(real_);
  std::ranges::sort(off_topic_);
  std::ranges::merge(real_, off_topic_, std::back_inserter(both_));
}

EmptyShares Separation::At(double z) const {
  return {z, ShareBelow(real_, z), ShareBelow(off_topic_, z)};
}

EmptyShares Separation::Best() const {
  EmptyShares best = At(both_.front());
  for (size_t i = 1; i < both_.size(); ++i) {
    const EmptyShares next = At(std::midpoint(both_[i - 1], both_[i]));
    if (next.off_topic - next.real > best.off_topic - best.real + 1e-12) best = next;
  }
  return best;
}

bool Separation::IsSignificant() const {
  const EmptyShares best = Best();
  const double scale =
      1 / static_cast<double>(real_.size()) + 1 / static_cast<double>(off_topic_.size());
  return best.off_topic - best.real > std::sqrt(-std::log(0.05) / 2 * scale);
}

std::vector<EmptyShares> Separation::Curve() const {
  // A power of two, so that every step is an exact and short number.
  const double step = std::exp2(
      std::ceil(std::log2(std::max((both_.back() - both_.front()) / kMostCurveSteps, 0.25))));
  std::vector<EmptyShares> curve;
  for (auto i = static_cast<int64_t>(std::floor(both_.front() / step));
       curve.empty() || curve.back().z <= both_.back(); ++i) {
    curve.push_back(At(static_cast<double>(i) * step));
  }
  return curve;
}

}  // namespace isotrope
