#include "lib/service/retrieval.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "lib/base/errors.h"
#include "lib/filter/payload.h"
#include "lib/text/words.h"

namespace isotrope {
namespace {

constexpr size_t kMostQueryWords = 4096;

class Retriever {
 public:
  Retriever(const Scope& scope, const Version& version, const RetrievalOptions& options,
            Inquiry inquiry, Task& task)
      : scope_(scope),
        version_(version),
        options_(options),
        inquiry_(std::move(inquiry)),
        task_(task) {}

  absl::StatusOr<Ranking> Run() {
    const size_t k = options_.search.k;
    ABSL_RETURN_IF_ERROR(PrepareText());
    ABSL_ASSIGN_OR_RETURN(std::vector<Ranking> groups, Groups());
    if (options_.diversity > 0) {
      groups.resize(std::min(groups.size(), options_.candidates));
      Ranking leaders;
      for (const Ranking& group : groups) leaders.push_back(group.front());
      ABSL_ASSIGN_OR_RETURN(const auto places, ChooseDiverse(leaders, k, options_.diversity,
                                                             version_.transform(), task_));
      std::vector<Ranking> chosen;
      for (const size_t place : places) chosen.push_back(std::move(groups[place]));
      groups = std::move(chosen);
    }
    groups.resize(std::min(groups.size(), k));

    Ranking hits;
    for (Ranking& group : groups) {
      if (group.size() < options_.hits_per_group && !exhausted_ && inquiry_.text.empty()) {
        ABSL_RETURN_IF_ERROR(Complete(group));
      }
      hits.insert(hits.end(), group.begin(), group.end());
    }
    return hits;
  }

 private:
  bool has_vector() const { return inquiry_.vector.unit.rows() > 0; }

  absl::Status PrepareText() {
    std::set<std::string> distinct;
    ForEachWord(inquiry_.text, [&](std::string_view word) { distinct.emplace(word); });
    if (distinct.size() > kMostQueryWords)
      return Exhausted("a query's distinct words", kMostQueryWords);
    words_.assign(distinct.begin(), distinct.end());
    if (words_.empty()) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(counts_, scope_.owned().CountWords(words_, task_));
    return absl::OkStatus();
  }

  // One document's chunks can fill a ranking, so it goes deeper until it has k groups.
  absl::StatusOr<std::vector<Ranking>> Groups() {
    for (size_t depth = options_.DepthFor(!inquiry_.text.empty());; depth *= 4) {
      ABSL_ASSIGN_OR_RETURN(const Ranking ranking, Rank(depth));
      std::vector<Ranking> groups;
      if (options_.group_field.empty()) {
        for (const Candidate& candidate : ranking) groups.push_back({candidate});
        return groups;
      }
      groups = GroupBy(options_.group_field, ranking, options_.hits_per_group);
      if (groups.size() >= options_.search.k || exhausted_) return groups;
      if (has_vector()) {
        ABSL_ASSIGN_OR_RETURN(inquiry_.nearest, Nearest(scope_.matching(), depth * 4));
      }
    }
  }

  absl::StatusOr<Ranking> Rank(size_t depth) {
    Ranking by_vector = Passing(inquiry_.nearest);
    exhausted_ = by_vector.size() < depth;
    if (inquiry_.text.empty()) return by_vector;

    ABSL_ASSIGN_OR_RETURN(Ranking by_text, ByText(depth));
    const bool strict = has_vector() && !options_.text_skips_threshold;
    // Where the threshold has cut the vector ranking short, it already holds every hit that passes.
    exhausted_ = exhausted_ && (strict || by_text.size() < depth);
    if (!has_vector()) return by_text;
    Ranking fused = Fuse(by_vector, by_text, options_.fusion);
    if (strict)
      std::erase_if(fused, [&](const Candidate& hit) { return !inquiry_.passes(hit.cosine); });
    return fused;
  }

  absl::StatusOr<Ranking> ByText(size_t depth) const {
    Ranking ranking;
    const Snapshot& records = scope_.matching();
    ABSL_ASSIGN_OR_RETURN(const auto found, records.RankTexts(words_, counts_, depth + 1, task_));
    for (const auto& [record, score] : found) {
      if (record.id == inquiry_.excluded_id || ranking.size() == depth) continue;
      ranking.push_back(
          {record, has_vector() ? records.CosineOf(version_.number(), inquiry_.vector, record) : 0,
           score});
    }
    return ranking;
  }

  // A group's other hits may lie far below the ranking, so they are searched for by its value.
  absl::Status Complete(Ranking& group) const {
    const std::string& field = options_.group_field;
    const std::string_view payload = group.front().record.payload;
    const std::optional<std::string> value = PayloadField(payload, field);
    if (!value) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(const auto members,
                          scope_.matching().Where(Predicate::SameAs(payload, field), task_));
    ABSL_ASSIGN_OR_RETURN(const auto found, Nearest(*members, options_.hits_per_group));
    Ranking best = Passing(found);
    std::erase_if(best, [&](const Candidate& hit) {
      return PayloadField(hit.record.payload, field) != value;
    });
    if (best.size() > group.size()) group = std::move(best);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<ScoredRecord>> Nearest(const Snapshot& among, size_t k) const {
    ABSL_ASSIGN_OR_RETURN(
        auto found, among.Search(version_.number(), inquiry_.vector, {&inquiry_.excluded_id, 1},
                                 {.k = k, .exact = options_.search.exact}, task_));
    return std::move(found.front());
  }

  Ranking Passing(const std::vector<ScoredRecord>& found) const {
    Ranking ranking;
    for (const auto& [record, cosine] : found) {
      if (inquiry_.passes(cosine)) ranking.push_back({record, cosine});
    }
    return ranking;
  }

  const Scope& scope_;
  const Version& version_;
  const RetrievalOptions& options_;
  Inquiry inquiry_;
  Task& task_;
  std::vector<std::string> words_;
  WordCounts counts_;
  bool exhausted_ = false;  // No deeper ranking would add a hit.
};

}  // namespace

size_t RetrievalOptions::DepthFor(bool has_text) const {
  if (!group_field.empty()) return std::max(candidates, search.k * hits_per_group);
  return has_text || diversity > 0 ? candidates : search.k;
}

absl::StatusOr<Ranking> Retrieve(const Scope& scope, const Version& version,
                                 const RetrievalOptions& options, Inquiry inquiry, Task& task) {
  return Retriever(scope, version, options, std::move(inquiry), task).Run();
}

}  // namespace isotrope
