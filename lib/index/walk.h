#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "lib/index/frontier.h"
#include "lib/index/graph.h"
#include "lib/simd/level_codes.h"

namespace isotrope {

// A best-first walk down a graph's layers toward one query, by estimates alone.
//
// It ends when the best vertex left is further than the `width`-th best seen by a share of that
// distance. A fixed beam would spend as much on an easy query as on a hard one.
// One thread may use it for one walk after another.
class Walk {
 public:
  static constexpr size_t kMostAtOnce = 64;

  struct Limits {
    size_t width;
    float slack = 0;
    size_t most_estimates = std::numeric_limits<size_t>::max();
    // Any other vertex is only a way to these, and does not count toward `width`.
    std::optional<absl::FunctionRef<bool(Vertex)>> is_wanted;
  };

  // False if it gave up, on seeing that it would take more than `most_estimates`. `goal` is a
  // rotated vector or a vertex.
  bool Run(const Graph& graph, const auto& goal, const Limits& limits) {
    graph.codes().Prepare(goal, query_);
    return Descend(graph, limits);
  }
  // Goes on with the last walk, whose graph and limits must still exist, from up to kMostAtOnce
  // different places.
  bool Resume(std::span<const Vertex> starts);

  // Those that it went on from in the last layer, which include the `width` best. In no order.
  std::span<const ScoredVertex> trail() const { return trail_; }
  // The `width`-th best score, or the worst if it has seen fewer.
  float last_of_best() const;
  size_t estimates() const { return seen_count_; }

 private:
  static constexpr float kNoBar = std::numeric_limits<float>::lowest();

  bool Descend(const Graph& graph, const Limits& limits);
  void Enter(const Links& layer, const Limits& limits);
  // Starts fetching the codes of those that are new.
  void See(std::span<const Vertex> vertices);
  // Estimates those seen, up to `end`, and admits them.
  void Weigh(size_t end);
  // Lets up to kMostAtOnce weighed vertices raise the bar and join the frontier.
  void Admit(size_t begin, size_t end);
  size_t Forecast() const;

  const simd::LevelCodes* codes_ = nullptr;
  simd::LevelCodes::Query query_;

  std::vector<uint64_t> seen_bits_;
  std::vector<Vertex> seen_;   // In order, up to seen_count_.
  std::vector<float> scores_;  // Theirs, up to weighed_count_.
  size_t seen_count_ = 0;
  size_t weighed_count_ = 0;

  const Links* layer_ = nullptr;
  const Limits* limits_ = nullptr;  // In that layer.
  std::vector<float> best_;         // In falling order.
  float bar_ = 0;
  Frontier frontier_;
  std::vector<ScoredVertex> trail_;
};

}  // namespace isotrope
