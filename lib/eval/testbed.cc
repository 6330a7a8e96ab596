#include "lib/eval/testbed.h"

#include <algorithm>

namespace isotrope::eval {

int Answers::GradeOf(Document document) const {
  const auto found = std::ranges::lower_bound(relevant, document, {}, &Graded::document);
  return found != relevant.end() && found->document == document ? found->grade : 0;
}

Testbed Testbed::Only(absl::FunctionRef<bool(Part)> wanted) const {
  Testbed part = *this;
  const auto unwanted = [&](const Query& query) {
    const std::string_view bytes(reinterpret_cast<const char*>(query.vector.values),
                                 library->dimension * sizeof(float));
    return !wanted(PartOf(HashId(query.row == kNoRow ? bytes : query.id)));
  };
  for (const Query& query : queries) {
    if (query.row != kNoRow && unwanted(query)) part.withheld.push_back(query.row);
  }
  std::ranges::sort(part.withheld);
  std::erase_if(part.queries, unwanted);
  std::erase_if(part.unanswerable, unwanted);
  std::erase_if(part.pairs, [&](const Pair& pair) {
    return !wanted(PartOf(HashId(library->ids[pair.first]) + HashId(library->ids[pair.second])));
  });
  return part;
}

Testbed Testbed::Only(Part part) const {
  return Only([part](Part other) { return other == part; });
}

Testbed Testbed::Choosing() const {
  return Only([](Part part) { return part != Part::kHeldOut; });
}

absl::StatusOr<MappedQueries> MapQueries(const Transform& transform, std::span<const Query> queries,
                                         Task& task) {
  std::vector<VectorRef> vectors;
  std::vector<Side> sides;
  for (const Query& query : queries) {
    vectors.push_back(query.vector);
    sides.push_back(query.side());
  }
  return transform.MapQueries(vectors, task, sides);
}

}  // namespace isotrope::eval
