#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

namespace isotrope {

// Which of a growing list of texts hold a word, and how often. It is an FTS5 table in memory, which
// also stems English and drops accents.
//
// FTS5's own bm25() is not used: it would count deleted rows and other tenants' rows, so one
// revision could give two rankings. Thread-safe.
class TextIndex {
 public:
  struct Posting {
    uint16_t slot;
    uint16_t occurrences;
  };
  using Postings = std::shared_ptr<const std::vector<Posting>>;

  explicit TextIndex(size_t capacity);
  ~TextIndex();

  // Indexes a few more of the first `count` texts. True once it holds them all.
  absl::StatusOr<bool> Advance(size_t count, absl::FunctionRef<std::string_view(size_t)> text);

  // In order of slot. `word` is one that ForEachWord() gave.
  absl::StatusOr<Postings> Find(std::string_view word);

  // The words in a text that has been indexed.
  uint32_t length(size_t slot) const { return lengths_[slot]; }

 private:
  class Table;

  struct Found {
    size_t among = 0;  // How many texts there were.
    Postings postings;
  };

  std::unique_ptr<uint32_t[]> lengths_;
  absl::Mutex mu_;
  size_t size_ ABSL_GUARDED_BY(mu_) = 0;
  std::unique_ptr<Table> table_ ABSL_GUARDED_BY(mu_);  // Null until a text has a word.
  // Common words, whose lists take far longer to read from FTS5 than to score.
  absl::flat_hash_map<std::string, Found> common_ ABSL_GUARDED_BY(mu_);
};

}  // namespace isotrope
