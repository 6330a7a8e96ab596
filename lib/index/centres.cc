#include "lib/index/centres.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/status/status_macros.h"
#include "faiss/Clustering.h"
#include "lib/index/router.h"
#include "lib/simd/rotation.h"
#include "lib/simd/vector.h"

namespace isotrope {
namespace {

constexpr int kIterations = 6;

// The assignment step of FAISS's k-means, done by the router that will assign the records. With
// thousands of centres it is several times faster than a matrix product.
class Assigner final : public faiss::Index {
 public:
  Assigner(size_t dimension, Task& task)
      : Index(static_cast<faiss::idx_t>(dimension), faiss::METRIC_INNER_PRODUCT), task_(task) {}

  void reset() override { ntotal = 0; }

  void add(faiss::idx_t count, const float* centres) override {
    router_.emplace(Matrix({centres, centres + count * d}, d));
    ntotal = count;
  }

  // Finds one neighbour. FAISS cannot be told to stop, so a cancelled task gives any labels.
  void search(faiss::idx_t count, const float* rows, faiss::idx_t, float* cosines,
              faiss::idx_t* labels, const faiss::SearchParameters*) const override {
    for (faiss::idx_t i = 0; i < count; ++i) labels[i] = i % ntotal;
    const auto assign = [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const CodedQuery query({rows + i * d, rows + (i + 1) * d}, router_->origin());
        const Router::Stop stop = Router::Closest(router_->Near(query, /*reach=*/0));
        labels[i] = stop.partition;
        cosines[i] = stop.closeness;
      }
    };
    task_.ForEachSlice(count, SliceFor((ntotal / 16 + 256) * d), assign).IgnoreError();
  }

 private:
  Task& task_;
  std::optional<Router> router_;
};

absl::StatusOr<std::vector<faiss::idx_t>> Cluster(const Matrix& rows, size_t partitions,
                                                  Task& task) {
  std::vector<faiss::idx_t> labels(rows.rows());
  if (partitions == 1) return labels;
  faiss::ClusteringParameters options;
  options.niter = kIterations - 1;  // The mean of each group, below, is the last.
  options.spherical = true;
  options.min_points_per_centroid = 1;
  options.check_input_data_for_NaNs = false;
  Assigner assigner(rows.cols(), task);
  faiss::Clustering(assigner.d, static_cast<int>(partitions), options)
      .train(std::ssize(labels), rows.data(), assigner);
  std::vector<float> cosines(rows.rows());
  assigner.search(std::ssize(labels), rows.data(), 1, cosines.data(), labels.data(), nullptr);
  ABSL_RETURN_IF_ERROR(task.Check());
  return labels;
}

}  // namespace

absl::StatusOr<Matrix> FindCentres(const Matrix& sample, size_t partitions, Task& task) {
  const simd::Rotation rotation(sample.cols());
  Matrix rotated(sample.rows(), rotation.padded_dimension());
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(sample.rows(), SliceFor(64 * rotated.cols()),
                                         [&](size_t begin, size_t end) {
                                           for (size_t i = begin; i < end; ++i)
                                             rotation.Apply(sample[i], rotated[i].data());
                                         }));
  ABSL_ASSIGN_OR_RETURN(const auto labels, Cluster(rotated, partitions, task));

  Matrix sums(partitions, rotated.cols());
  std::vector<size_t> sizes(partitions);
  for (size_t i = 0; i < labels.size(); ++i) {
    std::ranges::transform(sums[labels[i]], rotated[i], sums[labels[i]].begin(), std::plus());
    ++sizes[labels[i]];
  }
  std::vector<float> centres;
  for (size_t p = 0; p < partitions; ++p) {
    if (sizes[p] == 0 && partitions > 1) continue;
    simd::Scale(sums[p], 1 / static_cast<float>(std::max<size_t>(sizes[p], 1)));
    centres.insert(centres.end(), sums[p].begin(), sums[p].end());
  }
  return Matrix(std::move(centres), rotated.cols());
}

}  // namespace isotrope
