#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/container/btree_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "lib/filter/predicate.h"
#include "roaring/roaring.hh"

namespace isotrope {

// Finds rows by their payloads, in a stretch of rows that only grows. A field is indexed when a
// filter first names it, so writes pay nothing and unused fields take no memory. Thread-safe.
class FieldIndex {
 public:
  struct Stretch {
    uint32_t begin;  // The same in every call.
    uint32_t end;
    absl::FunctionRef<std::string_view(uint32_t)> payload;
  };

  // The members of `among`, which lie in the stretch, that match.
  roaring::Roaring Select(const Predicate& predicate, roaring::Roaring among,
                          const Stretch& stretch);

 private:
  // Most values of an id or a time occur once, and a bitmap for each would triple the memory.
  struct Postings {
    uint32_t first;
    std::unique_ptr<roaring::Roaring> later;
  };

  struct Column {
    roaring::Roaring Within(const std::vector<KeyRange>& ranges, uint32_t begin) const;

    uint32_t rows = 0;
    absl::btree_map<std::string, Postings> by_key;
  };

  roaring::Roaring Test(const Predicate& test, const Stretch& stretch);

  absl::Mutex mu_;
  absl::node_hash_map<std::string, Column> columns_ ABSL_GUARDED_BY(mu_);
};

}  // namespace isotrope
