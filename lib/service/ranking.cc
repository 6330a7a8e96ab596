#include "lib/service/ranking.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "lib/filter/payload.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

double Relevance(const Candidate& candidate, const Candidate& best) {
  if (candidate.fused && best.fused) return *candidate.fused / *best.fused;
  return candidate.bm25 && best.bm25 ? *candidate.bm25 / *best.bm25 : candidate.cosine;
}

}  // namespace

Ranking Fuse(const Ranking& by_vector, const Ranking& by_text, const FusionOptions& options) {
  Ranking fused;
  absl::flat_hash_map<std::string_view, size_t> places;
  const auto add = [&](const Ranking& ranking, double weight) {
    if (weight == 0) return;
    for (double rank = 1; const Candidate& candidate : ranking) {
      const auto [place, fresh] = places.try_emplace(candidate.record.id, fused.size());
      Candidate& hit = fresh ? fused.emplace_back(candidate) : fused[place->second];
      hit.fused = hit.fused.value_or(0) + weight / (options.rank_constant + rank++);
    }
  };
  add(by_text, options.text_weight);
  add(by_vector, 1 - options.text_weight);
  std::ranges::sort(fused, [](const Candidate& a, const Candidate& b) {
    return std::tie(b.fused, b.cosine, a.record.id) < std::tie(a.fused, a.cosine, b.record.id);
  });
  return fused;
}

std::vector<Ranking> GroupBy(std::string_view field, const Ranking& ranking,
                             size_t hits_per_group) {
  std::vector<Ranking> groups;
  absl::flat_hash_map<std::string, size_t> places;
  for (const Candidate& candidate : ranking) {
    const std::optional<std::string> value = PayloadField(candidate.record.payload, field);
    const size_t place =
        value ? places.try_emplace(*value, groups.size()).first->second : groups.size();
    if (place == groups.size()) groups.emplace_back();
    if (groups[place].size() < hits_per_group) groups[place].push_back(candidate);
  }
  return groups;
}

absl::StatusOr<std::vector<size_t>> ChooseDiverse(const Ranking& ranking, size_t k,
                                                  double diversity, const Transform& transform,
                                                  Task& task) {
  if (ranking.empty()) return std::vector<size_t>();
  std::vector<VectorRef> vectors;
  vectors.reserve(ranking.size());
  for (const Candidate& candidate : ranking)
    vectors.push_back(VectorRef::Of(candidate.record.vector));
  ABSL_ASSIGN_OR_RETURN(const Matrix unit, MapAll(transform, vectors, task));

  // What each would be worth next, which only falls as more are chosen.
  std::vector<double> worth(ranking.size(), std::numeric_limits<double>::infinity());
  std::vector<size_t> chosen = {0};
  while (chosen.size() < std::min(k, ranking.size())) {
    ABSL_RETURN_IF_ERROR(task.Check());
    worth[chosen.back()] = -std::numeric_limits<double>::infinity();
    for (size_t i = 0; i < ranking.size(); ++i) {
      worth[i] = std::min(worth[i], (1 - diversity) * Relevance(ranking[i], ranking.front()) -
                                        diversity * simd::Dot(unit[i], unit[chosen.back()]));
    }
    chosen.push_back(std::ranges::max_element(worth) - worth.begin());
  }
  return chosen;
}

}  // namespace isotrope
