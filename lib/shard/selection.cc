#include "lib/shard/selection.h"

#include <vector>

#include "absl/status/status_macros.h"

namespace isotrope {

absl::StatusOr<RowSet> Select(const Rows& rows, const Predicate& predicate, Task& task) {
  const std::vector<Rows::Span> spans = rows.LiveSpans();
  std::vector<RowSet> matches(spans.size());
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(spans.size(), 8, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Rows::Span& span = spans[i];
      RowSet among;
      among.addRange(span.begin, span.end);
      const auto payload = [&](Row row) { return rows.record(row).payload; };
      matches[i] = span.segment->fields().Select(predicate, among & rows.live(),
                                                 {span.begin, span.end, payload});
    }
  }));
  RowSet all;
  for (const RowSet& some : matches) all |= some;
  return all;
}

}  // namespace isotrope
