#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "lib/index/judge.h"
#include "lib/index/shortlist.h"
#include "lib/index/sign_code.h"
#include "lib/simd/sign_scan.h"

namespace isotrope {

// The codes around one centre, in the order written. Copies share their chunks, and appending
// replaces only the last one, so a write costs little and never disturbs a search.
class Partition {
 public:
  struct Entry {
    Row row;
    SignCode code;
    const uint8_t* bits;
  };

  // One query's part in a scan.
  struct Visit {
    simd::SignBlocks::Probe probe;
    Shortlist* shortlist;
  };

  void Append(std::span<const Entry> entries, size_t dimension);

  // An entry's bits are valid during the call.
  void ForEach(size_t dimension, absl::FunctionRef<void(const Entry&)> visit) const;

  // Adds the promising rows to each visit's shortlist. The visits share one pass over memory.
  void Scan(std::span<const Visit> visits) const;

  size_t size() const { return size_; }
  size_t bytes() const;

 private:
  struct Chunk {
    simd::SignBlocks codes;
    std::vector<Row> rows;
  };

  std::vector<std::shared_ptr<const Chunk>> chunks_;
  size_t size_ = 0;
};

}  // namespace isotrope
