#include "lib/service/query_log.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "lib/service/drift.h"
#include "lib/service/notes.h"
#include "lib/service/query_history.h"

namespace isotrope {
namespace {

constexpr std::string_view kQueriesNote = "queries";
constexpr int64_t kBurstOfQueries = 4096;
constexpr absl::Duration kTimePerQuery = absl::Milliseconds(100);
constexpr absl::Duration kTimeBetweenSaves = absl::Seconds(30);
constexpr size_t kQueriesWorthSaving = 512;

}  // namespace

size_t QueryLog::Admit(CollectionId collection, size_t offered) {
  const absl::Time now = absl::Now();
  absl::MutexLock lock(mu_);
  absl::Time& spent_until = entries_[collection].spent_until;
  spent_until = std::max(spent_until, now);
  const int64_t admitted = std::clamp<int64_t>(
      kBurstOfQueries - (spent_until - now) / kTimePerQuery, 0, static_cast<int64_t>(offered));
  spent_until += admitted * kTimePerQuery;
  return admitted;
}

void QueryLog::Add(std::shared_ptr<const Collection> collection,
                   std::vector<v1::UnusualQuery> queries) {
  absl::MutexLock lock(mu_);
  Entry& entry = entries_[collection->info().id];
  if (entry.waiting.empty()) entry.due = absl::Now() + kTimeBetweenSaves;
  entry.collection = std::move(collection);
  std::ranges::move(queries, std::back_inserter(entry.waiting));
}

absl::StatusOr<stored::QueryHistory> QueryLog::Save(const Collection& collection) {
  const CollectionId id = collection.info().id;
  absl::MutexLock saving(save_mu_);
  std::vector<v1::UnusualQuery> queries;
  {
    absl::MutexLock lock(mu_);
    queries.swap(entries_[id].waiting);
    entries_[id].collection.reset();
  }
  ABSL_ASSIGN_OR_RETURN(const auto turn, TakeTurn(store_, absl::StrCat("queries/", id)));
  stored::QueryHistory history;
  const auto take = [&](stored::QueryHistory& note) {
    history.Swap(&note);
    return true;
  };
  ABSL_RETURN_IF_ERROR(ReadNotesAs<stored::QueryHistory>(store_, id, kQueriesNote,
                                                         "the stored history of queries", take));

  const SnapshotPtr snapshot = collection.Current();
  const int kept = history.kept_size();
  ABSL_RETURN_IF_ERROR(AddToHistory(*snapshot, queries, history));
  if (!queries.empty() || history.kept_size() != kept) {
    const EntryChange note{std::string(kQueriesNote), history.SerializeAsString()};
    ABSL_RETURN_IF_ERROR(store_.WriteNotes(id, {&note, 1}));
  }
  if (auto drift = DriftOfQueries(history, WithDefaults(*snapshot->catalogue)); drift.ok()) {
    drift->set_revision(snapshot->revision);
    absl::MutexLock lock(mu_);
    entries_[id].latest = *std::move(drift);
  }
  return history;
}

void QueryLog::SaveDue(bool all) {
  std::vector<std::shared_ptr<const Collection>> due;
  {
    const absl::Time now = absl::Now();
    absl::MutexLock lock(mu_);
    std::erase_if(entries_, [](const auto& entry) {
      return entry.second.collection != nullptr && entry.second.collection->dropped();
    });
    for (const auto& [id, entry] : entries_) {
      const bool ripe = all || entry.due <= now || entry.waiting.size() >= kQueriesWorthSaving;
      if (ripe && !entry.waiting.empty()) due.push_back(entry.collection);
    }
  }
  for (const auto& collection : due) {
    const absl::Status status = Save(*collection).status();
    LOG_IF(WARNING, !status.ok() && !collection->dropped()) << "saving queries' sums: " << status;
  }
}

absl::Status QueryLog::Forget(CollectionId collection) {
  absl::MutexLock saving(save_mu_);
  ABSL_RETURN_IF_ERROR(store_.RemoveNotes(collection, kQueriesNote));
  absl::MutexLock lock(mu_);
  entries_.erase(collection);
  return absl::OkStatus();
}

std::optional<v1::Drift> QueryLog::Latest(CollectionId collection) const {
  absl::ReaderMutexLock lock(mu_);
  const auto entry = entries_.find(collection);
  return entry == entries_.end() ? std::nullopt : entry->second.latest;
}

}  // namespace isotrope
