#include "lib/service/library.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "lib/base/errors.h"
#include "lib/filter/payload.h"
#include "lib/service/limits.h"

namespace isotrope {

std::string PrefixOf(const CollectionInfo& info, std::string_view stored_id) {
  return std::string(
      info.tenant_field.empty() ? "" : stored_id.substr(0, stored_id.find(kTenantSeparator) + 1));
}

std::string PrefixOf(const CollectionInfo& info, const v1::Record& query) {
  if (info.tenant_field.empty()) return "";
  return PayloadName(query.payload(), info.tenant_field).value_or("") + kTenantSeparator;
}

absl::Status ForEachTenant(
    const Snapshot& snapshot, std::span<const eval::Query> queries, Task& task,
    absl::FunctionRef<absl::Status(const Snapshot&, std::span<const eval::Query>,
                                   std::span<const size_t>)>
        visit) {
  std::map<std::string_view, std::vector<size_t>> by_prefix;
  for (size_t q = 0; q < queries.size(); ++q) by_prefix[queries[q].prefix].push_back(q);
  for (const auto& [prefix, places] : by_prefix) {
    std::vector<eval::Query> own;
    for (const size_t q : places) own.push_back(queries[q]);
    Snapshot::View view;
    if (!prefix.empty()) {
      ABSL_ASSIGN_OR_RETURN(view, snapshot.OfTenant(prefix.substr(0, prefix.size() - 1), task));
    }
    ABSL_RETURN_IF_ERROR(visit(view ? *view : snapshot, own, places));
  }
  return absl::OkStatus();
}

eval::Library LibraryOf(std::span<const RecordView> records, std::string_view id_field,
                        const CollectionInfo& info) {
  const size_t dimension = info.dimension;
  std::vector<std::tuple<std::string, std::string_view, const float*>> named;
  for (const RecordView& record : records) {
    // The prefix keeps a record that lacks the field from passing for a document of its id.
    named.emplace_back(id_field.empty() ? std::string(record.id)
                                        : PrefixOf(info, record.id) +
                                              PayloadName(record.payload, id_field)
                                                  .value_or(absl::StrCat("record:", record.id)),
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
  eval::Rankings rankings(queries.size(), eval::Ranking(k));
  const auto rank = [&](const Snapshot& records, std::span<const eval::Query> own,
                        std::span<const size_t> places) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const MappedQueries mapped,
                          eval::MapQueries(version.transform(), own, task));
    std::vector<std::string_view> excluded;
    for (const eval::Query& query : own)
      excluded.push_back(query.row == eval::kNoRow ? "" : query.id.substr(query.prefix.size()));

    // One document's chunks can fill the hits, so ask for more until every query has k documents.
    const size_t most = std::min({records.count(), limits::kK, limits::kHits / own.size()});
    for (size_t hits = k;; hits *= 4) {
      Task step = task.Step();
      ABSL_ASSIGN_OR_RETURN(const auto found,
                            records.Search(version.number(), mapped, excluded, {.k = hits}, step));
      for (size_t q = 0; q < own.size(); ++q) {
        eval::Ranking& ranking = rankings[places[q]] = eval::Ranking(k);
        for (const auto& [record, cosine] : found[q]) {
          const eval::Row row = library.rows.at(records.StoredId(record.id));
          ranking.Offer({cosine, library.documents[row], row});
        }
      }
      if (hits >= most || std::ranges::all_of(places, [&](size_t q) { return rankings[q].full(); }))
        return absl::OkStatus();
    }
  };
  ABSL_RETURN_IF_ERROR(ForEachTenant(snapshot, queries, task, rank));
  return rankings;
}

}  // namespace isotrope
