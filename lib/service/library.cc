#include "lib/service/library.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "lib/base/errors.h"
#include "lib/filter/payload.h"
#include "lib/service/limits.h"

namespace isotrope {

eval::Library LibraryOf(std::span<const RecordView> records, std::string_view id_field,
                        size_t dimension) {
  std::vector<std::tuple<std::string, std::string_view, const float*>> named;
  for (const RecordView& record : records) {
    // The prefix keeps a record that lacks the field from passing for a document of its id.
    named.emplace_back(
        id_field.empty()
            ? std::string(record.id)
            : PayloadName(record.payload, id_field).value_or(absl::StrCat("record:", record.id)),
        record.id, record.vector.data());
  }
  std::ranges::sort(named);

  eval::Library library{.dimension = dimension};
  library.rows.reserve(named.size());
  for (auto& [name, id, vector] : named) {
    if (library.names.empty() || library.names.back() != name) {
      library.names.push_back(std::move(name));
      library.first_rows.push_back(library.ids.size());
    }
    library.rows[id] = library.ids.size();
    library.documents.push_back(library.names.size() - 1);
    library.ids.push_back(id);
    library.vectors.push_back(VectorRef::Of({vector, dimension}));
  }
  library.first_rows.push_back(library.ids.size());
  return library;
}

absl::StatusOr<eval::Rankings> RankAsServed(const Snapshot& snapshot, const Version& version,
                                            const eval::Library& library,
                                            std::span<const eval::Query> queries, size_t k,
                                            Task& task) {
  ABSL_ASSIGN_OR_RETURN(const MappedQueries mapped,
                        eval::MapQueries(version.transform(), queries, task));
  std::vector<std::string_view> excluded;
  for (const eval::Query& query : queries)
    excluded.push_back(query.row == eval::kNoRow ? "" : query.id);

  // One document's chunks can fill the hits, so ask for more until every query has k documents.
  const size_t most = std::min({library.ids.size(), limits::kK, limits::kHits / queries.size()});
  for (size_t hits = k;; hits *= 4) {
    ABSL_ASSIGN_OR_RETURN(const auto found,
                          snapshot.Search(version.number(), mapped, excluded, {.k = hits}, task));
    eval::Rankings rankings(queries.size(), eval::Ranking(k));
    for (size_t q = 0; q < queries.size(); ++q) {
      for (const auto& [record, cosine] : found[q]) {
        const eval::Row row = library.rows.at(record.id);
        rankings[q].Offer({cosine, library.documents[row], row});
      }
    }
    if (hits >= most || std::ranges::all_of(rankings, &eval::Ranking::full)) return rankings;
  }
}

}  // namespace isotrope
