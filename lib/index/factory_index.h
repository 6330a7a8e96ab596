#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "faiss/Index.h"
#include "lib/base/matrix.h"
#include "lib/base/task.h"
#include "lib/index/search_parameters.h"

namespace isotrope {

// One of FAISS's own indexes, over its own copy of some rows. Immutable. It proposes candidates;
// the judge scores them, and deleted rows are dropped from them.
class FactoryIndex {
 public:
  // The transformed vectors of some rows.
  using Reader = absl::FunctionRef<absl::StatusOr<Matrix>(std::span<const Row>)>;

  // FAISS aborts on some strings that its factory accepts, so only known forms pass.
  // InvalidArgument: lists them.
  static absl::Status Validate(const std::string& factory, size_t dimension);

  // FailedPrecondition: too few rows to train it.
  static absl::StatusOr<FactoryIndex> Build(const std::string& factory, size_t dimension,
                                            std::vector<Row> rows, Reader read, Task& task);

  // As faiss::Index::search(), but always with k results where k rows are allowed.
  void Search(size_t count, const float* queries, size_t k, float* scores, faiss::idx_t* labels,
              const SearchParameters& parameters) const;

 private:
  FactoryIndex(std::unique_ptr<faiss::Index> index, std::vector<Row> rows)
      : index_(std::move(index)), rows_(std::move(rows)) {}

  std::vector<Row> Propose(const float* query, size_t count, float reach) const;

  std::unique_ptr<faiss::Index> index_;
  std::vector<Row> rows_;  // By FAISS's label.
};

}  // namespace isotrope
