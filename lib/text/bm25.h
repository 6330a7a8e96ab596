#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace isotrope {

// How much text some records hold. Records without a word do not count.
struct TextSize {
  TextSize& operator+=(const TextSize& other) {
    texts += other.texts;
    words += other.words;
    return *this;
  }

  uint64_t texts = 0;
  uint64_t words = 0;
};

// What BM25 weighs a query's words by.
struct WordCounts {
  TextSize size;
  std::vector<uint64_t> holders;  // For each word, how many of the texts hold it.
};

// Okapi BM25 with the usual k1 = 1.2 and b = 0.75, and Lucene's idf, which is never negative.
class Bm25 {
 public:
  explicit Bm25(const WordCounts& counts) {
    const TextSize& size = counts.size;
    per_word_ = static_cast<float>(kK1 * kB * static_cast<double>(size.texts) /
                                   static_cast<double>(size.words));
    for (const uint64_t count : counts.holders) {
      const double odds =
          (static_cast<double>(size.texts - count) + 0.5) / (static_cast<double>(count) + 0.5);
      weights_.push_back(static_cast<float>(std::log1p(odds) * (kK1 + 1)));
    }
  }

  // What one of the query's words adds to the score of a text of `length` words.
  float Score(size_t word, float occurrences, float length) const {
    return weights_[word] * occurrences / (occurrences + kK1 * (1 - kB) + per_word_ * length);
  }

 private:
  static constexpr float kK1 = 1.2f;
  static constexpr float kB = 0.75f;

  float per_word_;
  std::vector<float> weights_;
};

}  // namespace isotrope
