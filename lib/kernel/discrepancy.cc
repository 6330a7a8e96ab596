#include "lib/kernel/discrepancy.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

#include "absl/status/status_macros.h"
#include "lib/base/hash.h"
#include "lib/kernel/kernel.h"
#include "lib/linalg/eigen.h"

namespace isotrope::kernel {
namespace {

constexpr Eigen::Index kPermutations = 999;
// Unit vectors closer than this are copies of one, up to rounding.
constexpr double kSameDirection = 1e-3;
// Keeps rounding from passing for an effect where all vectors are such copies.
constexpr double kLeastVariance = 1e-3;

// Each group goes to the block that has the fewest rows so far.
std::vector<std::vector<VectorRef>> Deal(std::span<const VectorRef> vectors,
                                         std::span<const uint64_t> groups, size_t count) {
  std::vector<std::pair<uint64_t, size_t>> shuffled;
  for (size_t i = 0; i < groups.size(); ++i) shuffled.emplace_back(Mix(groups[i]), i);
  std::ranges::sort(shuffled);
  using Load = std::pair<size_t, size_t>;  // Rows, and the block.
  std::priority_queue<Load, std::vector<Load>, std::greater<>> emptiest;
  for (size_t block = 0; block < count; ++block) emptiest.emplace(0, block);
  std::vector<std::vector<VectorRef>> dealt(count);
  for (auto row = shuffled.begin(); row != shuffled.end();) {
    const size_t block = emptiest.top().second;
    for (const uint64_t group = row->first; row != shuffled.end() && row->first == group; ++row) {
      dealt[block].push_back(vectors[row->second]);
    }
    emptiest.pop();
    emptiest.emplace(dealt[block].size(), block);
  }
  return dealt;
}

void MergeDownTo(size_t count, std::vector<Block>& blocks) {
  for (size_t i = count; i < blocks.size(); ++i)
    blocks[i % count].Add(blocks[i].rows, blocks[i].sum);
  blocks.resize(count);
}

Eigen::VectorXd SumOf(const Block& block) {
  return Eigen::Map<const Eigen::VectorXf>(block.sum.data(), std::ssize(block.sum)).cast<double>();
}

// One side's blocks as columns.
struct Columns {
  explicit Columns(std::span<const Block> blocks)
      : sums(blocks[0].sum.size(), blocks.size()), rows(blocks.size()) {
    for (Eigen::Index i = 0; const Block& block : blocks) {
      sums.col(i) = SumOf(block);
      rows[i++] = static_cast<double>(block.rows);
    }
  }

  Eigen::VectorXd Mean() const { return sums.rowwise().sum() / rows.sum(); }
  // Columns whose mean is Mean() - centre, however unequal the blocks are.
  Eigen::MatrixXd Around(const Eigen::VectorXd& centre) const {
    return (sums - centre * rows.transpose()) / rows.mean();
  }

  Eigen::MatrixXd sums;
  Eigen::VectorXd rows;
};

// A column of signs for each split of the blocks into halves. The first is the true one.
Eigen::MatrixXd Splits(Eigen::Index half) {
  Eigen::MatrixXd signs = Eigen::MatrixXd::Ones(2 * half, kPermutations + 1);
  signs.bottomRows(half) *= -1;
  Random random(0);
  for (Eigen::Index split = 1; split < signs.cols(); ++split) {
    for (Eigen::Index i = 2 * half - 1; i > 0; --i) {
      std::swap(signs(i, split), signs(static_cast<Eigen::Index>(random.Below(i + 1)), split));
    }
  }
  return signs;
}

std::vector<float> ToFloats(const Eigen::VectorXd& values) {
  return {values.begin(), values.end()};
}

}  // namespace

void Block::Add(size_t more, std::span<const float> features) {
  rows += more;
  sum.resize(features.size());
  Eigen::Map<Eigen::VectorXf>(sum.data(), std::ssize(sum)) +=
      Eigen::Map<const Eigen::VectorXf>(features.data(), std::ssize(sum));
}

absl::StatusOr<std::vector<Block>> SumInBlocks(const FourierFeatures& features,
                                               std::span<const VectorRef> vectors,
                                               std::span<const uint64_t> groups, size_t count,
                                               Task& task) {
  // Pieces are summed apart and added in order, so the threads' timing changes no bit.
  struct Piece {
    size_t block;
    std::span<const VectorRef> vectors;
    Block total;
  };
  const std::vector<std::vector<VectorRef>> dealt = Deal(vectors, groups, count);
  const size_t most = SliceFor(features.cost(), /*least=*/32);
  std::vector<Piece> pieces;
  for (size_t block = 0; block < count; ++block) {
    for (std::span rest(dealt[block]); !rest.empty();) {
      pieces.push_back({block, rest.first(std::min(most, rest.size()))});
      rest = rest.subspan(pieces.back().vectors.size());
    }
  }
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(pieces.size(), 1, [&](size_t piece, size_t) {
    const Matrix mapped = features.MapUnit(pieces[piece].vectors);
    for (size_t row = 0; row < mapped.rows(); ++row) pieces[piece].total.Add(1, mapped[row]);
  }));
  std::vector<Block> blocks(count);
  for (const Piece& piece : pieces) blocks[piece.block].Add(piece.total.rows, piece.total.sum);
  return blocks;
}

double MedianWidth(std::span<const VectorRef> vectors, size_t dimension) {
  return MedianDistance(AsEigen(UnitRows(vectors, dimension)).cast<double>(), kSameDirection);
}

Discrepancy Discrepancy::Between(std::vector<Block> reference, std::vector<Block> changed) {
  // One side's blocks may be far noisier than the other's. A permutation test bears that only where
  // the sides have equally many.
  const size_t count = std::min(reference.size(), changed.size());
  MergeDownTo(count, reference);
  MergeDownTo(count, changed);
  const Columns a(reference);
  const Columns b(changed);
  const Eigen::VectorXd centre = (a.sums + b.sums).rowwise().sum() / (a.rows + b.rows).sum();
  const auto half = static_cast<Eigen::Index>(count);
  Eigen::MatrixXd blocks(centre.size(), 2 * half);
  blocks << a.Around(centre), b.Around(centre);
  Eigen::MatrixXd products = blocks.transpose() * blocks;
  products.diagonal().setZero();

  // The products within the halves less those across them, which the estimate rises with.
  const Eigen::MatrixXd signs = Splits(half);
  const Eigen::ArrayXd contrasts = (products * signs).cwiseProduct(signs).colwise().sum();
  const auto n = static_cast<double>(count);
  const double within = (products.sum() + contrasts[0]) / 2 / (n * (n - 1));
  const double across = (products.sum() - contrasts[0]) / 2 / (n * n);
  const auto as_extreme = (contrasts >= contrasts[0] - 1e-9 * std::abs(contrasts[0])).count();

  const double variance = std::max(1 - a.Mean().squaredNorm(), kLeastVariance);
  return {.squared = within - across,
          .effect = std::sqrt(std::max(within - across, 0.0) / variance),
          .p_value = static_cast<double>(as_extreme) / static_cast<double>(contrasts.size()),
          .reference_mean = ToFloats(a.Mean()),
          .difference = ToFloats(b.Mean() - a.Mean())};
}

absl::StatusOr<std::vector<float>> Discrepancy::Witness(const FourierFeatures& features,
                                                        std::span<const VectorRef> vectors,
                                                        Task& task) const {
  const float zero = simd::Dot(reference_mean, difference);
  const float unit = simd::Dot(difference, difference);
  std::vector<float> scores(vectors.size());
  if (unit == 0) return scores;
  const auto score = [&](size_t begin, size_t end) {
    const Matrix mapped = features.MapUnit(vectors.subspan(begin, end - begin));
    for (size_t i = begin; i < end; ++i) {
      scores[i] = (simd::Dot(mapped[i - begin], difference) - zero) / unit;
    }
  };
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(scores.size(), SliceFor(features.cost(), 32), score));
  return scores;
}

}  // namespace isotrope::kernel
