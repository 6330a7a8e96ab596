#include "lib/shard/text_search.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/synchronization/mutex.h"

namespace isotrope {
namespace {

static_assert(Segment::kRows <= 1 << 16, "A posting's slot has 16 bits.");

class ByIdAlone final : public Judge {
 public:
  explicit ByIdAlone(const Rows& rows) : rows_(rows) {}
  void Score(size_t, std::span<const Row>, float*) const override {}
  bool Precedes(Row a, Row b) const override { return rows_.id(a) < rows_.id(b); }

 private:
  const Rows& rows_;
};

absl::Status CatchUp(const Rows::Span& span, const Task& task) {
  const auto text = [&](size_t slot) { return span.segment->record(slot).text; };
  for (bool done = false; !done;) {
    ABSL_RETURN_IF_ERROR(task.Check());
    ABSL_ASSIGN_OR_RETURN(done, span.segment->texts().Advance(span.end - span.begin, text));
  }
  return absl::OkStatus();
}

// Calls `body` for each segment that has live rows, in parallel. It may merge under the mutex.
absl::Status ForEachSpan(const Rows& rows, Task& task,
                         absl::FunctionRef<absl::Status(const Rows::Span&, absl::Mutex&)> body) {
  const std::vector<Rows::Span> spans = rows.LiveSpans();
  std::vector<absl::Status> statuses(spans.size());
  absl::Mutex mu;
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(spans.size(), 1, [&](size_t i, size_t) {
    statuses[i] = CatchUp(spans[i], task);
    if (statuses[i].ok()) statuses[i] = body(spans[i], mu);
  }));
  for (const absl::Status& status : statuses) ABSL_RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

// Calls visit(posting) for the span's live rows that hold the word.
absl::Status ForEachHolder(const Rows& rows, const Rows::Span& span, std::string_view word,
                           const auto& visit) {
  ABSL_ASSIGN_OR_RETURN(const TextIndex::Postings postings, span.segment->texts().Find(word));
  const bool all_live = span.live == span.end - span.begin;
  roaring::BulkContext near;
  for (const TextIndex::Posting posting : *postings) {
    const Row row = span.begin + posting.slot;
    if (row >= span.end) break;  // A later revision wrote it.
    if (all_live || rows.live().containsBulk(near, row)) visit(posting);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status IndexTexts(const Rows& rows, const Task& task) {
  for (const Rows::Span& span : rows.LiveSpans()) ABSL_RETURN_IF_ERROR(CatchUp(span, task));
  return absl::OkStatus();
}

absl::StatusOr<TextSize> MeasureTexts(const Rows& rows, Task& task) {
  TextSize total;
  ABSL_RETURN_IF_ERROR(ForEachSpan(rows, task, [&](const Rows::Span& span, absl::Mutex& mu) {
    TextSize size;
    for (const Row row : RowsBetween(rows.live(), span.begin, span.end)) {
      const uint32_t length = span.segment->texts().length(row - span.begin);
      size += {length > 0, length};
    }
    absl::MutexLock lock(mu);
    total += size;
    return absl::OkStatus();
  }));
  return total;
}

absl::Status CountHolders(const Rows& rows, std::span<const std::string> words,
                          std::span<uint64_t> holders, Task& task) {
  return ForEachSpan(rows, task, [&](const Rows::Span& span, absl::Mutex& mu) -> absl::Status {
    for (size_t w = 0; w < words.size(); ++w) {
      uint64_t count = 0;
      ABSL_RETURN_IF_ERROR(ForEachHolder(rows, span, words[w], [&](auto) { ++count; }));
      absl::MutexLock lock(mu);
      holders[w] += count;
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<Match>> RankTexts(const Rows& rows, std::span<const std::string> words,
                                             const Bm25& bm25, size_t k, Task& task) {
  const ByIdAlone judge(rows);
  TopK best(k, judge);
  ABSL_RETURN_IF_ERROR(
      ForEachSpan(rows, task, [&](const Rows::Span& span, absl::Mutex& mu) -> absl::Status {
        const TextIndex& index = span.segment->texts();
        std::vector<float> scores(span.end - span.begin);
        for (size_t w = 0; w < words.size(); ++w) {
          ABSL_RETURN_IF_ERROR(ForEachHolder(rows, span, words[w], [&](TextIndex::Posting posting) {
            scores[posting.slot] +=
                bm25.Score(w, posting.occurrences, static_cast<float>(index.length(posting.slot)));
          }));
        }
        absl::MutexLock lock(mu);
        for (Row slot = 0; slot < scores.size(); ++slot) {
          if (scores[slot] >= best.bar() && scores[slot] > 0)
            best.Offer({span.begin + slot, scores[slot]});
        }
        return absl::OkStatus();
      }));
  return std::move(best).Sorted();
}

}  // namespace isotrope
