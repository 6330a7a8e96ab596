#include "lib/index/graph.h"

#include <array>

#include "lib/base/arrays.h"

namespace isotrope {
namespace {

constexpr size_t kDegree = 48;
constexpr size_t kUpperDegree = 16;
constexpr size_t kVerticesPerUpper = 32;

}  // namespace

std::vector<std::pair<size_t, size_t>> Graph::LayersFor(size_t vertices) {
  std::vector<std::pair<size_t, size_t>> layers = {{vertices, kDegree}};
  while (vertices > kVerticesPerUpper * kUpperDegree) {
    layers.emplace(layers.begin(), vertices /= kVerticesPerUpper, kUpperDegree);
  }
  return layers;
}

void Graph::AppendTo(std::string& bytes) const {
  AppendArray<size_t>(std::array{codes_->rows()}, bytes);
  AppendArray(codes_->origin(), bytes);
  AppendArray<uint8_t>(codes_->all(), bytes);
  AppendArray<Vertex>(twins_, bytes);
  for (const auto& layer : layers_) AppendArray<Vertex>(layer->all(), bytes);
}

std::shared_ptr<const Graph> Graph::Take(std::string_view& bytes) {
  size_t vertices = 0;
  std::vector<float> origin;
  if (!TakeArray(bytes, std::span(&vertices, 1)) || !TakeArray(bytes, origin)) return nullptr;
  auto graph = std::make_shared<Graph>();
  graph->codes_ = std::make_unique<simd::LevelCodes>(std::move(origin), vertices);
  if (!TakeArray(bytes, graph->codes_->all()) || !TakeArray(bytes, graph->twins_)) return nullptr;
  for (const auto& [size, degree] : LayersFor(vertices)) {
    graph->layers_.push_back(std::make_unique<Links>(size, degree));
    if (!TakeArray(bytes, graph->layers_.back()->all())) return nullptr;
  }
  return graph;
}

size_t Graph::bytes() const {
  size_t total = codes_->all().size() + twins_.size() * sizeof(Vertex);
  for (const auto& layer : layers_) total += layer->all().size_bytes();
  return total;
}

}  // namespace isotrope
