// BM25 over one shard's rows, in two rounds: shards first count, and then score by the sums.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/index/top_k.h"
#include "lib/shard/rows.h"
#include "lib/text/bm25.h"

namespace isotrope {

// Brings the text indexes up to date, on the calling thread. The functions below do so themselves.
absl::Status IndexTexts(const Rows& rows, const Task& task);

absl::StatusOr<TextSize> MeasureTexts(const Rows& rows, Task& task);

// Adds to `holders` how many live rows hold each word.
absl::Status CountHolders(const Rows& rows, std::span<const std::string> words,
                          std::span<uint64_t> holders, Task& task);

// The best k live rows that hold any of the words, with ties in order of id.
absl::StatusOr<std::vector<Match>> RankTexts(const Rows& rows, std::span<const std::string> words,
                                             const Bm25& bm25, size_t k, Task& task);

}  // namespace isotrope
