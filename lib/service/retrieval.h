// A search beyond the k nearest vectors. The steps come in this order: filter, rank by vector and
// by text, fuse, apply the threshold, group, and choose for diversity.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/service/ranking.h"
#include "lib/service/scope.h"

namespace isotrope {

struct RetrievalOptions {
  // How many hits each ranking starts with.
  size_t DepthFor(bool has_text) const;

  SearchOptions search;  // With groups, its k counts them.
  size_t candidates = 0;
  FusionOptions fusion;
  bool text_skips_threshold = false;
  std::string group_field;
  size_t hits_per_group = 1;
  double diversity = 0;
};

// One query of a request.
struct Inquiry {
  MappedQueries vector;  // One row, or none for a query of text alone.
  std::string_view excluded_id;
  std::string_view text;
  std::function<bool(float cosine)> passes;
  std::vector<ScoredRecord> nearest;  // To DepthFor(), found along with the other queries'.
};

// ResourceExhausted: the text has too many distinct words.
absl::StatusOr<Ranking> Retrieve(const Scope& scope, const Version& version,
                                 const RetrievalOptions& options, Inquiry inquiry, Task& task);

}  // namespace isotrope
