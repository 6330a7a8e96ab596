#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "lib/index/graph.h"
#include "lib/index/walk.h"
#include "lib/simd/vector.h"

namespace isotrope {
namespace {

constexpr size_t kSpareDegree = 16;  // So that not every new link needs a pruning.
constexpr Walk::Limits kBuildLimits{.width = 96};
constexpr size_t kWrittenBeside = 16;  // On each side.
static_assert(2 * kWrittenBeside < Walk::kMostAtOnce);
// A link stays unless a kept one leads to its end from this much closer, in squared distance.
constexpr float kDetour = 1.1f;

// Takes the nearest first, and leaves out one that a taken one leads to by a shorter step.
std::vector<Vertex> ChooseNeighbours(std::vector<ScoredVertex> candidates, size_t degree,
                                     const simd::LevelCodes& codes) {
  thread_local simd::LevelCodes::Query taken;
  std::ranges::sort(candidates, std::greater<>(), &ScoredVertex::score);
  std::vector<Vertex> left(candidates.size());
  std::vector<float> reach(candidates.size());
  for (size_t i = 0; i < left.size(); ++i) {
    left[i] = candidates[i].vertex;
    reach[i] = 1 - (1 - candidates[i].score) / kDetour;
  }
  std::vector<float> scores(left.size());
  std::vector<Vertex> chosen;
  for (size_t first = 0, end = left.size(); first < end;) {
    chosen.push_back(left[first++]);
    if (chosen.size() == degree) break;
    codes.Prepare(chosen.back(), taken);
    codes.Estimate(taken, std::span(left).subspan(first, end - first), scores.data() + first);
    const auto margins = std::span(scores).subspan(first, end - first);
    simd::ScaleAndShift(reach.data() + first, 1, margins, margins.data());  // reach - score
    end = first;
    for (const uint32_t i : simd::IndicesFrom(margins, 0)) {
      left[end] = left[first + i];
      reach[end++] = reach[first + i];
    }
  }
  return chosen;
}

std::vector<Vertex> Pruned(Vertex vertex, std::span<const Vertex> neighbours, size_t degree,
                           const simd::LevelCodes& codes) {
  if (neighbours.size() <= degree) return {neighbours.begin(), neighbours.end()};
  thread_local simd::LevelCodes::Query query;
  codes.Prefetch(neighbours);
  codes.Prepare(vertex, query);
  std::vector<float> scores(neighbours.size());
  codes.Estimate(query, neighbours, scores.data());
  std::vector<ScoredVertex> candidates(neighbours.size());
  for (size_t i = 0; i < scores.size(); ++i) candidates[i] = {scores[i], neighbours[i]};
  return ChooseNeighbours(std::move(candidates), degree, codes);
}

}  // namespace

// Adds vertices in rounds. Within one, each finds its neighbours among the earlier rounds'.
class Graph::Builder {
 public:
  Builder(Graph& graph, size_t degree, std::span<const Vertex> as_written, Task& task)
      : graph_(graph),
        codes_(graph.codes()),
        degree_(degree),
        task_(task),
        is_twin_(codes_.rows()),
        as_written_(as_written),
        places_(as_written.size()) {
    for (Vertex place = 0; place < as_written.size(); ++place) places_[as_written[place]] = place;
    graph_.layers_.push_back(std::make_unique<Links>(codes_.rows(), degree + kSpareDegree));
    growing().Set(0, {});
    FindTwins();
  }

  absl::Status GrowTo(size_t size) {
    while (size_ < size) {
      const size_t end = std::min(size, size_ + size_ / 64 + 1);
      ABSL_RETURN_IF_ERROR(LinkOutward(end));
      ABSL_RETURN_IF_ERROR(LinkBack(end));
      size_ = end;
      ABSL_RETURN_IF_ERROR(task_.Check());
    }
    return absl::OkStatus();
  }

  // Adds the graph as it stands as a layer above the growing one.
  absl::Status Freeze(size_t degree) {
    auto frozen = std::make_unique<Links>(size_, degree);
    ABSL_RETURN_IF_ERROR(task_.ForEachSlice(size_, 64, [&](size_t begin, size_t end) {
      for (Vertex v = begin; v < end; ++v) {
        frozen->Set(v, Pruned(v, growing().NeighboursOf(v), degree, codes_));
      }
    }));
    graph_.layers_.insert(graph_.layers_.end() - 1, std::move(frozen));
    return absl::OkStatus();
  }

 private:
  Links& growing() { return *graph_.layers_.back(); }

  void FindTwins() {
    absl::flat_hash_map<std::string_view, Vertex> last_with(codes_.rows());
    for (Vertex v = 0; v < codes_.rows(); ++v) {
      const std::span<const uint8_t> code = codes_.CodeOf(v);
      const auto [last, fresh] =
          last_with.try_emplace({reinterpret_cast<const char*>(code.data()), code.size()}, v);
      if (fresh) continue;
      is_twin_[v] = true;
      graph_.twins_.resize(codes_.rows());
      graph_.twins_[std::exchange(last->second, v)] = v;
    }
  }

  // The chunks of a document are written together, and may be an island that no walk would find.
  std::vector<Vertex> WrittenBeside(Vertex vertex) const {
    const size_t first = places_[vertex] - std::min<size_t>(places_[vertex], kWrittenBeside);
    const size_t end = std::min(as_written_.size(), places_[vertex] + kWrittenBeside + 1);
    std::vector<Vertex> linked;
    std::ranges::copy_if(as_written_.subspan(first, end - first), std::back_inserter(linked),
                         [&](Vertex other) { return other < size_ && !is_twin_[other]; });
    return linked;
  }

  absl::Status LinkOutward(size_t end) {
    return task_.ForEachSlice(end - size_, 8, [&](size_t begin, size_t stop) {
      thread_local Walk walk;
      for (Vertex v = size_ + begin; v < size_ + stop; ++v) {
        growing().Set(v, {});
        if (is_twin_[v]) continue;
        walk.Run(graph_, v, kBuildLimits);
        walk.Resume(WrittenBeside(v));
        growing().Set(
            v, ChooseNeighbours({walk.trail().begin(), walk.trail().end()}, degree_, codes_));
      }
    });
  }

  absl::Status LinkBack(size_t end) {
    std::vector<std::pair<Vertex, Vertex>> edges;
    for (Vertex v = size_; v < end; ++v) {
      for (const Vertex to : growing().NeighboursOf(v)) edges.emplace_back(to, v);
    }
    std::ranges::sort(edges);
    return task_.ForEachSlice(edges.size(), 512, [&](size_t i, size_t stop) {
      // A vertex belongs to the slice that has its first edge.
      while (i > 0 && i < stop && edges[i].first == edges[i - 1].first) ++i;
      std::vector<Vertex> all;
      while (i < stop) {
        const Vertex vertex = edges[i].first;
        const auto held = growing().NeighboursOf(vertex);
        all.assign(held.begin(), held.end());
        for (; i < edges.size() && edges[i].first == vertex; ++i) all.push_back(edges[i].second);
        if (all.size() > growing().degree()) all = Pruned(vertex, all, degree_, codes_);
        growing().Set(vertex, all);
      }
    });
  }

  Graph& graph_;
  const simd::LevelCodes& codes_;
  const size_t degree_;
  Task& task_;
  std::vector<bool> is_twin_;
  std::span<const Vertex> as_written_;
  std::vector<Vertex> places_;  // In as_written_.
  size_t size_ = 1;
};

absl::StatusOr<std::shared_ptr<const Graph>> Graph::Build(std::unique_ptr<simd::LevelCodes> codes,
                                                          std::span<const Vertex> as_written,
                                                          Task& task) {
  auto graph = std::make_shared<Graph>();
  graph->codes_ = std::move(codes);
  const auto layers = LayersFor(graph->codes().rows());
  CHECK_LE(layers.back().second + kSpareDegree, Walk::kMostAtOnce);
  Builder builder(*graph, layers.back().second, as_written, task);
  for (const auto& [vertices, degree] : layers) {
    ABSL_RETURN_IF_ERROR(builder.GrowTo(vertices));
    ABSL_RETURN_IF_ERROR(builder.Freeze(degree));
  }
  graph->layers_.pop_back();  // The growing one.
  return graph;
}

}  // namespace isotrope
