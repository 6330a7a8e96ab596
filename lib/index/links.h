#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/base/mapping.h"

namespace isotrope {

// A row's place in a graph.
using Vertex = uint32_t;

// Each vertex's neighbours, in whole cache lines. Empty places point back at the vertex itself,
// which a walk has seen, so reading them takes no count and no branch.
class Links {
 public:
  Links(size_t vertices, size_t degree)
      : vertices_(vertices), degree_(degree), places_(vertices * degree * sizeof(Vertex) + 1) {}

  size_t vertices() const { return vertices_; }
  size_t degree() const { return degree_; }

  std::span<Vertex> all() const { return {places_.As<Vertex>(), vertices_ * degree_}; }
  std::span<Vertex> PlacesOf(Vertex vertex) const {
    return {places_.As<Vertex>() + vertex * degree_, degree_};
  }
  std::span<const Vertex> NeighboursOf(Vertex vertex) const {
    const std::span<const Vertex> places = PlacesOf(vertex);
    return {places.begin(), std::ranges::find(places, vertex)};
  }
  void Set(Vertex vertex, std::span<const Vertex> neighbours) {
    const std::span<Vertex> places = PlacesOf(vertex);
    std::fill(std::ranges::copy(neighbours, places.begin()).out, places.end(), vertex);
  }
  void Prefetch(Vertex vertex) const {
    for (size_t i = 0; i < degree_; i += 16) __builtin_prefetch(&PlacesOf(vertex)[i], 0, 2);
  }

 private:
  size_t vertices_;
  size_t degree_;
  Mapping places_;
};

}  // namespace isotrope
