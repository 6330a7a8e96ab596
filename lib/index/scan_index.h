#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "faiss/Index.h"
#include "lib/base/matrix.h"
#include "lib/index/partition.h"
#include "lib/index/router.h"
#include "lib/index/search_parameters.h"
#include "lib/simd/rotation.h"

namespace isotrope {

// Inner-product search over unit vectors, kept as one sign bit for each dimension (sign_code.h).
// It scans the codes of the partitions near a query, and has a Judge score those that look good.
//
// A copy is cheap and independent: append to a copy while others search the original.
class ScanIndex final : public faiss::Index {
 public:
  // Codes for rows that are not yet in the index.
  struct Codes {
    std::vector<uint32_t> partitions;
    std::vector<SignCode> codes;
    std::vector<uint8_t> bits;
  };

  // `centres` come from FindCentres().
  ScanIndex(size_t dimension, Matrix centres);

  // Adding comes in two halves, so that the costly one can run in parallel. Encode() fills places
  // [begin, end) of `codes` from as many vectors.
  Codes NewCodes(size_t count) const;
  void Encode(const float* vectors, size_t begin, size_t end, Codes& codes) const;
  void Append(const Codes& codes, std::span<const Row> rows);

  // The codes that Append() took for these rows, which are in order.
  Codes CodesOf(std::span<const Row> rows) const;

  // Numbers the rows from ntotal on.
  void add(faiss::idx_t count, const float* vectors) override;
  void reset() override;

  // `parameters` must be SearchParameters with a judge. Gives k results wherever k rows are
  // allowed. The queries share their passes over the codes, which changes none of their answers.
  void search(faiss::idx_t count, const float* queries, faiss::idx_t k, float* scores,
              faiss::idx_t* labels, const faiss::SearchParameters* parameters) const override;

  size_t partitions() const { return partitions_.size(); }
  size_t bytes() const;
  // The time to encode a vector, in multiply-adds.
  size_t encode_cost() const { return (partitions() > 1 ? partitions() / 16 + 320 : 96) * d; }

 private:
  class Pass;

  std::vector<float> Rotate(const float* vector) const;

  std::shared_ptr<const simd::Rotation> rotation_;
  std::shared_ptr<const Router> router_;
  std::vector<std::shared_ptr<const Partition>> partitions_;
};

}  // namespace isotrope
