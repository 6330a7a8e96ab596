#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "lib/index/links.h"
#include "lib/simd/level_codes.h"

namespace isotrope {

// A best-first walk through a graph toward one query, by estimates alone.
//
// It ends when the best vertex left is further than the `width`-th best seen by a share of that
// distance. A fixed beam would spend as much on an easy query as on a
// hard one. One thread may use it for one walk after another.
class Walk {
 public:
  static constexpr size_t kLeaders = 4;

  struct Step {
    float score;
    Vertex vertex;

    bool operator<(const Step& other) const { return score < other.score; }
    bool operator>(const Step& other) const { return score > other.score; }
  };

  struct Limits {
    size_t width;
    float slack = 0;
    size_t most_estimates = std::numeric_limits<size_t>::max();
    // Any other vertex is only a way to these, and does not count toward `width`.
    std::optional<absl::FunctionRef<bool(Vertex)>> is_wanted;
  };

  // False if it gave up, on seeing that it would take more than `most_estimates`.
  bool Run(const Links& links, const simd::LevelCodes& codes, const simd::LevelCodes::Query& query,
           std::span<const Vertex> starts, const Limits& limits);
  // Goes on with the last walk, from more places.
  bool Resume(const Links& links, const simd::LevelCodes& codes,
              const simd::LevelCodes::Query& query, std::span<const Vertex> starts,
              const Limits& limits);

  // Those that it went on from, which include the `width` best. In no order.
  std::vector<Step>& trail() { return trail_; }
  // The best few of them, best first.
  using Leaders = absl::InlinedVector<Vertex, kLeaders>;
  Leaders leaders();
  // The `width`-th best score, or the worst if it has seen fewer.
  float last_of_best() const { return best_.empty() ? 0 : best_.front(); }
  size_t estimates() const { return seen_count_; }

 private:
  size_t Forecast() const;
  void Forget(size_t vertices);
  void See(std::span<const Vertex> vertices, const simd::LevelCodes& codes);
  void Weigh(size_t begin, size_t end, const Links& links, const simd::LevelCodes& codes,
             const simd::LevelCodes::Query& query, const Limits& limits);

  std::vector<uint64_t> seen_bits_;
  std::vector<Vertex> seen_;  // In order, up to seen_count_.
  size_t seen_count_ = 0;
  std::vector<Step> open_;   // A heap, the best in front.
  std::vector<float> best_;  // A heap of `width` scores, the worst in front.
  float bar_ = 0;
  std::vector<Step> trail_;
};

}  // namespace isotrope
