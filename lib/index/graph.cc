#include "lib/index/graph.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <cstdlib>

#include "absl/status/status_macros.h"

namespace isotrope {
namespace {

float Knob(const char* name, float usual) { const char* v = getenv(name); return v ? atof(v) : usual; }
const size_t kDegree = Knob("DEG", 32);
const size_t kSpareDegree = 16;  // While building, so that not every new link needs a pruning.
const size_t kUpperDegree = 16;
const size_t kBuildWidth = Knob("BW", 64);
const float kDetour = Knob("ALPHA", 1.1);
const size_t kStarts = Knob("STARTS", 4);
constexpr size_t kVerticesPerUpper = 32;

using Step = Walk::Step;

// Takes the nearest first, and leaves out one that a taken one leads to by a shorter step.
std::vector<Vertex> ChooseNeighbours(std::vector<Step>& candidates, size_t degree,
                                     const simd::LevelCodes& codes) {
  thread_local simd::LevelCodes::Query taken;
  std::ranges::sort(candidates, std::greater<>());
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
    codes.Estimate(taken, std::span(left).subspan(first, end - first), &scores[first - 1] + 1);
    size_t kept = first;
    for (size_t i = first; i < end; ++i) {
      const bool stays = scores[i] < reach[i];
      left[kept] = left[i];
      reach[kept] = reach[i];
      kept += stays;
    }
    end = kept;
  }
  return chosen;
}

std::vector<Vertex> Pruned(Vertex vertex, std::span<const Vertex> neighbours, size_t degree,
                           const simd::LevelCodes& codes) {
  if (neighbours.size() <= degree) return {neighbours.begin(), neighbours.end()};
  thread_local simd::LevelCodes::Query query;
  for (const Vertex neighbour : neighbours) codes.Prefetch(neighbour);
  codes.Prepare(vertex, query);
  std::vector<float> scores(neighbours.size());
  codes.Estimate(query, neighbours, scores.data());
  std::vector<Step> candidates(neighbours.size());
  for (size_t i = 0; i < scores.size(); ++i) candidates[i] = {scores[i], neighbours[i]};
  return ChooseNeighbours(candidates, degree, codes);
}

}  // namespace

// Adds vertices in rounds. Within one, each finds its neighbours among the earlier rounds'.
class Graph::Builder {
 public:
  Builder(const simd::LevelCodes& codes, size_t vertices, Task& task) : codes_(codes), task_(task) {
    graph_.layers_.push_back(std::make_unique<Links>(vertices, kDegree + kSpareDegree));
    growing().Set(0, {});
  }

  absl::Status GrowTo(size_t size) {
    while (size_ < size) {
      const size_t end = std::min(size, size_ + size_ / 64 + 1);
      ABSL_RETURN_IF_ERROR(LinkOutward(end));
      ABSL_RETURN_IF_ERROR(LinkBack(end));
      size_ = end;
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

  Graph Finish() && {
    graph_.layers_.pop_back();
    return std::move(graph_);
  }

 private:
  Links& growing() { return *graph_.layers_.back(); }

  absl::Status LinkOutward(size_t end) {
    return task_.ForEachSlice(end - size_, 8, [&](size_t begin, size_t stop) {
      thread_local Walk walk;
      thread_local simd::LevelCodes::Query query;
      for (Vertex v = size_ + begin; v < size_ + stop; ++v) {
        codes_.Prepare(v, query);
        graph_.Search(codes_, query, {kBuildWidth}, walk);
        growing().Set(v, ChooseNeighbours(walk.trail(), kDegree, codes_));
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
        if (all.size() > growing().degree()) all = Pruned(vertex, all, kDegree, codes_);
        growing().Set(vertex, all);
      }
    });
  }

  const simd::LevelCodes& codes_;
  Task& task_;
  Graph graph_;
  size_t size_ = 1;
};

absl::StatusOr<Graph> Graph::Build(const simd::LevelCodes& codes, size_t vertices, Task& task) {
  std::vector<size_t> sizes = {vertices};
  while (sizes.back() > kVerticesPerUpper * kUpperDegree) {
    sizes.push_back(sizes.back() / kVerticesPerUpper);
  }
  Builder builder(codes, vertices, task);
  for (; !sizes.empty(); sizes.pop_back()) {
    ABSL_RETURN_IF_ERROR(builder.GrowTo(sizes.back()));
    ABSL_RETURN_IF_ERROR(builder.Freeze(sizes.size() == 1 ? kDegree : kUpperDegree));
  }
  return std::move(builder).Finish();
}

bool Graph::Search(const simd::LevelCodes& codes, const simd::LevelCodes::Query& query,
                   const Walk::Limits& limits, Walk& walk) const {
  std::vector<Vertex> starts = {0};
  for (const auto& layer : std::span(layers_).first(layers_.size() - 1)) {
    walk.Run(*layer, codes, query, starts, {kStarts});
    std::vector<Step>& trail = walk.trail();
    starts.resize(std::min(kStarts, trail.size()));
    std::ranges::partial_sort(trail, trail.begin() + std::ssize(starts), std::greater<>());
    for (size_t i = 0; i < starts.size(); ++i) starts[i] = trail[i].vertex;
  }
  return walk.Run(*layers_.back(), codes, query, starts, limits);
}

size_t Graph::bytes() const {
  size_t total = 0;
  for (const auto& layer : layers_) total += layer->vertices() * layer->degree() * sizeof(Vertex);
  return total;
}

}  // namespace isotrope
