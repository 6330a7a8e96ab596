#include "lib/eval/norms.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "absl/status/status_macros.h"

namespace isotrope::eval {

Norms::Norms(std::shared_ptr<const Library> library, std::shared_ptr<const Transform> transform)
    : library_(std::move(library)),
      transforms_{std::move(transform)},
      inverse_(1, library_->vectors.size()),
      covered_(library_->vectors.size()) {}

Norms::Norms(std::shared_ptr<const Library> library,
             std::span<const std::shared_ptr<const Fitted>> fits)
    : library_(std::move(library)),
      inverse_(fits.size(), library_->vectors.size()),
      covered_(library_->vectors.size()) {
  size_t used = 0;
  for (const auto& fit : fits) used = std::max(used, fit->gains.size());
  Matrix squared_gains(fits.size(), used);
  for (const auto& fit : fits) {
    std::ranges::transform(fit->gains, squared_gains[transforms_.size()].begin(),
                           [](double gain) { return gain * gain; });
    transforms_.push_back(TransformOf(fit));
  }
  const auto axes = std::span(fits.front()->spectrum->axes).first(used * library_->dimension);
  axes_ = simd::PackedMatrix(Matrix({axes.begin(), axes.end()}, library_->dimension));
  squared_gains_ = simd::PackedMatrix(squared_gains);
}

void Norms::Compute(std::span<const Row> rows) {
  std::vector<VectorRef> vectors;
  for (const Row row : rows) vectors.push_back(library_->vectors[row]);
  const Transform& first = *transforms_.front();
  if (axes_.outputs() == 0) {
    const std::vector<float> inverse = first.MapRecords(vectors).inverse_norms;
    for (size_t i = 0; i < rows.size(); ++i) inverse_[0][rows[i]] = inverse[i];
    return;
  }

  Matrix centred(rows.size(), axes_.inputs());
  for (size_t i = 0; i < rows.size(); ++i)
    first.Centre(vectors[i], Side::kRecord, centred[i].data());
  Matrix along(rows.size(), axes_.outputs());
  axes_.Multiply(centred.data(), rows.size(), along.data());
  simd::ScaleEach({along.data(), along.values().size()}, along.data());
  Matrix squares(rows.size(), transforms_.size());
  squared_gains_.Multiply(along.data(), rows.size(), squares.data());
  for (size_t t = 0; t < transforms_.size(); ++t) {
    for (size_t i = 0; i < rows.size(); ++i) {
      inverse_[t][rows[i]] = transforms_[t]->InverseNorm(vectors[i], std::sqrt(squares[i][t]));
    }
  }
}

absl::Status Norms::Cover(std::span<const Row> rows, Task& task) {
  std::vector<Row> missing;
  for (const Row row : rows) {
    if (!covered_[row]) missing.push_back(row);
  }
  const size_t cost = std::max(transforms_.front()->cost() / 2, axes_.inputs() * axes_.outputs());
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(
      missing.size(), SliceFor(cost, /*least=*/96),
      [&](size_t begin, size_t end) { Compute(std::span(missing).subspan(begin, end - begin)); }));
  for (const Row row : missing) covered_[row] = true;
  return absl::OkStatus();
}

absl::Status Norms::CoverAll(Task& task) {
  std::vector<Row> all(covered_.size());
  std::iota(all.begin(), all.end(), 0);
  return Cover(all, task);
}

Contender Contender::Alone(std::shared_ptr<const Library> library,
                           std::shared_ptr<const Transform> transform) {
  return {transform, std::make_shared<Norms>(std::move(library), transform)};
}

std::vector<Contender> Contender::Together(const std::shared_ptr<const Library>& library,
                                           std::span<const std::shared_ptr<const Fitted>> fits) {
  std::map<const Spectrum*, std::vector<std::shared_ptr<const Fitted>>> families;
  for (const auto& fit : fits) {
    if (!fit->gains.empty()) families[fit->spectrum.get()].push_back(fit);
  }
  std::map<const Fitted*, Contender> shared;
  for (const auto& [spectrum, family] : families) {
    const auto norms = std::make_shared<Norms>(library, family);
    for (size_t i = 0; i < family.size(); ++i) {
      shared[family[i].get()] = {TransformOf(family[i]), norms, i};
    }
  }
  std::vector<Contender> contenders;
  for (const auto& fit : fits) {
    contenders.push_back(fit->gains.empty() ? Alone(library, TransformOf(fit)) : shared[fit.get()]);
  }
  return contenders;
}

}  // namespace isotrope::eval
