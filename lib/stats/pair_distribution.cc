#include "lib/stats/pair_distribution.h"

#include <algorithm>
#include <cmath>

#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/errors.h"
#include "lib/simd/packed_matrix.h"

namespace isotrope {
namespace {

// Cosines are rounded to the nearest of these cells, which include -1, 0 and 1.
constexpr double kCellsPerUnit = 1 << 15;
constexpr size_t kCells = (1 << 16) + 1;

size_t CellOf(double cosine) {
  return static_cast<size_t>(std::clamp((cosine + 1) * kCellsPerUnit + 0.5, 0.0, kCells - 1.0));
}

double CosineOf(size_t cell) { return static_cast<double>(cell) / kCellsPerUnit - 1; }

}  // namespace

// Multiplies `a` by `b` in tiles, and counts the cosines that `wanted(row of a, row of b)` keeps.
class PairDistribution::Tally {
 public:
  static absl::StatusOr<PairDistribution> Run(const Matrix& a, const Matrix& b, bool above_diagonal,
                                              std::span<const uint32_t> groups, Task& task) {
    constexpr size_t kColumns = 256;
    std::vector<simd::PackedMatrix> panels;
    for (size_t first = 0; first < b.rows(); first += kColumns) {
      const size_t size = std::min(kColumns, b.rows() - first) * b.cols();
      panels.emplace_back(Matrix({b[first].data(), b[first].data() + size}, b.cols()));
    }
    const size_t height = SliceFor(kColumns * (a.cols() + 64), /*least=*/6);
    const size_t bands = (a.rows() + height - 1) / height;

    absl::Mutex mu;
    std::vector<uint64_t> counts(kCells);
    ABSL_RETURN_IF_ERROR(task.ForEachSlice(bands * panels.size(), 1, [&](size_t tile, size_t) {
      const simd::PackedMatrix& panel = panels[tile / bands];
      const size_t left = tile / bands * kColumns;
      const size_t top = tile % bands * height;
      if (above_diagonal && top + 1 >= left + panel.outputs()) return;
      Matrix cosines(std::min(height, a.rows() - top), panel.outputs());
      panel.Multiply(a[top].data(), cosines.rows(), cosines.data());

      absl::MutexLock lock(mu);
      for (size_t i = top; i < top + cosines.rows(); ++i) {
        const uint32_t group = groups.empty() ? 0 : groups[i];
        for (size_t j = above_diagonal ? std::max(left, i + 1) : left; j < left + cosines.cols();
             ++j) {
          if (group == 0 || groups[j] != group) ++counts[CellOf(cosines[i - top][j - left])];
        }
      }
    }));
    PairDistribution distribution(counts);
    if (distribution.pairs() == 0) return Unmet("too few records: there is no pair to measure");
    return distribution;
  }
};

absl::StatusOr<PairDistribution> PairDistribution::Within(const Matrix& rows,
                                                          std::span<const uint32_t> groups,
                                                          Task& task) {
  return Tally::Run(rows, rows, /*above_diagonal=*/true, groups, task);
}

absl::StatusOr<PairDistribution> PairDistribution::Between(const Matrix& a, const Matrix& b,
                                                           Task& task) {
  return Tally::Run(a, b, /*above_diagonal=*/false, {}, task);
}

PairDistribution::PairDistribution(std::span<const uint64_t> counts) : below_(kCells + 1) {
  double sum = 0;
  double sum_of_squares = 0;
  for (size_t cell = 0; cell < kCells; ++cell) {
    below_[cell + 1] = below_[cell] + counts[cell];
    sum += static_cast<double>(counts[cell]) * CosineOf(cell);
    sum_of_squares += static_cast<double>(counts[cell]) * CosineOf(cell) * CosineOf(cell);
  }
  const auto total = static_cast<double>(pairs());
  mean_ = sum / total;
  stddev_ = std::sqrt(std::max(0.0, sum_of_squares / total - mean_ * mean_));
}

double PairDistribution::Quantile(double probability) const {
  const auto ranked = [&](double rank) {
    const auto after = std::ranges::upper_bound(below_, static_cast<uint64_t>(rank));
    return CosineOf(after - below_.begin() - 1);
  };
  const double rank = probability * static_cast<double>(pairs() - 1);
  return std::lerp(ranked(std::floor(rank)), ranked(std::ceil(rank)), rank - std::floor(rank));
}

double PairDistribution::AboveAll() const { return Quantile(1) + 1 / kCellsPerUnit; }

double PairDistribution::ShareFrom(double cosine) const {
  if (cosine > 1) return 0;
  return static_cast<double>(pairs() - below_[CellOf(cosine)]) / static_cast<double>(pairs());
}

std::vector<uint64_t> PairDistribution::Histogram(size_t bins) const {
  const size_t first = CellOf(Quantile(0));
  const size_t width = CellOf(Quantile(1)) + 1 - first;
  std::vector<uint64_t> counts;
  for (size_t bin = 0; bin < bins; ++bin) {
    counts.push_back(below_[first + (bin + 1) * width / bins] - below_[first + bin * width / bins]);
  }
  return counts;
}

}  // namespace isotrope
