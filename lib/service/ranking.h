// What happens to a query's hits after the shards' answers are merged.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/task.h"
#include "lib/shard/shard.h"

namespace isotrope {

struct Candidate {
  RecordView record;
  float cosine = 0;
  std::optional<float> bm25;
  std::optional<double> fused;
};

using Ranking = std::vector<Candidate>;

struct FusionOptions {
  double text_weight = 0.5;
  double rank_constant = 60;
};

// Reciprocal rank fusion (Cormack, Clarke and Buettcher, 2009). Ties go to the higher cosine.
Ranking Fuse(const Ranking& by_vector, const Ranking& by_text, const FusionOptions& options);

// The hits that share a field's value, in order of their best. A hit without it stands alone.
std::vector<Ranking> GroupBy(std::string_view field, const Ranking& ranking, size_t hits_per_group);

// Maximal marginal relevance (Carbonell and Goldstein, 1998): the places of `k` candidates, each
// the best by (1 - diversity) relevance - diversity (its highest cosine with an earlier choice).
// Relevance is the cosine, or where text ranked them, the score as a share of the best one.
absl::StatusOr<std::vector<size_t>> ChooseDiverse(const Ranking& ranking, size_t k,
                                                  double diversity, const Transform& transform,
                                                  Task& task);

}  // namespace isotrope
