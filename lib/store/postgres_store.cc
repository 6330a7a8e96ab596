#include "lib/store/postgres_store.h"

#include <algorithm>
#include <map>
#include <utility>

#include "lib/store/backups.h"
#include "lib/store/postgres_backup.h"
#include "lib/store/postgres_collections.h"
#include "lib/store/postgres_log.h"
#include "lib/store/postgres_pool.h"
#include "lib/store/postgres_rows.h"
#include "lib/store/postgres_schema.h"
#include "lib/store/postgres_signals.h"
#include "lib/store/store_errors.h"

namespace isotrope::postgres {
namespace {

constexpr size_t kMostBroadcastBytes = 4000;

// Turns a function that returns a StatusOr into a transaction's body that keeps the value.
template <typename T>
auto Keeping(T& value, auto produce) {
  return [&value, produce](Connection& db) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(value, produce(db));
    return absl::OkStatus();
  };
}

class PostgresStore final : public SharedStore {
 public:
  explicit PostgresStore(const std::string& uri) : pool_(std::make_shared<ConnectionPool>(uri)) {}

  absl::Status Open() { return pool_->Write(Keeping(secret_, PrepareSchema)); }

  absl::StatusOr<std::vector<CollectionInfo>> ListCollections() override {
    std::vector<std::pair<CollectionInfo, Revision>> rows;
    ABSL_RETURN_IF_ERROR(pool_->Ask(Keeping(rows, SelectCollections)));
    std::vector<CollectionInfo> collections;
    for (auto& [info, revision] : rows) collections.push_back(std::move(info));
    return collections;
  }

  absl::StatusOr<CollectionInfo> CreateCollection(CollectionInfo info,
                                                  std::span<const EntryChange> entries) override {
    ABSL_RETURN_IF_ERROR(
        pool_->Write([&](Connection& db) { return InsertCollection(db, info, entries); }));
    return info;
  }

  absl::Status DropCollection(CollectionId collection) override {
    return pool_->Write([&](Connection& db) { return DeleteCollection(db, collection); });
  }

  absl::Status Commit(CollectionId collection, Revision expected, const Batch& batch) override {
    return pool_->Write([&](Connection& db) -> absl::Status {
      ABSL_RETURN_IF_ERROR(AdvanceCollection(db, collection, expected));
      return AppendRevision(db, collection, expected + 1, batch);
    });
  }

  absl::StatusOr<LogEnd> ReadLog(CollectionId collection, Revision after, Visitor visit) override {
    ABSL_ASSIGN_OR_RETURN(Stretch stretch, Follow({collection, after}, std::nullopt, {}, visit));
    return std::move(stretch.end);
  }

  absl::StatusOr<Stretch> ReadShare(CollectionId collection, LogPosition after, Revision through,
                                    Share share, Visitor visit) override {
    return Follow({collection, after.revision, through}, after.stamp, share, visit);
  }

  absl::StatusOr<Heads> ReadHeads(std::optional<CollectionId> only) override {
    Heads heads;
    ABSL_RETURN_IF_ERROR(
        pool_->Ask(Keeping(heads, [&](Connection& db) { return ReadHeadsOf(db, only); })));
    return heads;
  }

  absl::Status TrimLog(CollectionId collection, Revision through) override {
    return Trim(collection, through, /*patient=*/true);
  }

  absl::Status TrimLogs(absl::Duration age) override {
    std::vector<LogRange> old;
    absl::Status status =
        pool_->Ask(Keeping(old, [&](Connection& db) { return FindOldRevisions(db, age); }));
    for (const LogRange& range : old) {
      if (absl::IsUnavailable(status)) break;  // Any other failure may be one collection's alone.
      status.Update(Trim(range.collection, range.through, /*patient=*/false));
    }
    return status;
  }

  absl::Status AwaitDurable() override {
    // Only a transaction that has written to the write-ahead log waits for the standby.
    return pool_->Write([](Connection& db) {
      return db.Run("SELECT 1 FROM pg_logical_emit_message(true, 'isotrope', '')");
    });
  }

  absl::Status WriteNotes(CollectionId collection, std::span<const EntryChange> notes) override {
    // In the order of their keys, so that two writers cannot deadlock.
    std::map<std::string_view, std::optional<std::string_view>> sorted;
    for (const EntryChange& note : notes) sorted[note.key] = note.value;
    return pool_->Write([&](Connection& db) -> absl::Status {
      if (collection != kServerNotes) {
        ABSL_RETURN_IF_ERROR(PinCollection(db, collection).status());
      }
      for (const auto& [key, value] : sorted) {
        ABSL_RETURN_IF_ERROR(PutNote(db, collection, key, value));
      }
      return collection == kServerNotes ? ChangeNames(db) : absl::OkStatus();
    });
  }

  absl::Status ReadNotes(CollectionId collection, std::string_view key_prefix,
                         absl::FunctionRef<void(std::string_view)> visit) override {
    std::vector<Damage> damage;
    const auto pass_on = [&](std::string_view /*key*/, std::string_view value) { visit(value); };
    ABSL_RETURN_IF_ERROR(pool_->Read(
        [&](Connection& db) { return VisitNotes(db, collection, key_prefix, pass_on, damage); }));
    return ReportDamagedNotes(damage);
  }

  absl::Status RemoveNotes(CollectionId collection, std::string_view key_prefix) override {
    return pool_->Write([&](Connection& db) -> absl::Status {
      ABSL_RETURN_IF_ERROR(DeleteNotes(db, collection, key_prefix));
      return collection == kServerNotes ? ChangeNames(db) : absl::OkStatus();
    });
  }

  absl::StatusOr<std::vector<Damage>> FindDamage() override {
    BackupWriter nowhere = BackupWriter::Discarding();
    return Dump(nowhere);
  }

  Backups& backups() override { return backups_; }

  absl::StatusOr<Lock> Acquire(std::string_view name, absl::Duration patience) override {
    return AcquireLock(pool_, name, patience);
  }

  absl::StatusOr<std::unique_ptr<Subscription>> Subscribe(std::string_view presence) override {
    return OpenSubscription(pool_->uri(), presence);
  }

  absl::Status Broadcast(CollectionId collection, std::string_view message) override {
    if (message.empty() || message.size() > kMostBroadcastBytes) {
      return Invalid("a broadcast has 1 to ", kMostBroadcastBytes, " bytes, got ", message.size());
    }
    const std::string sql = absl::StrCat("SELECT ", NotifyCall({collection, std::string(message)}));
    return pool_->Write([&](Connection& db) { return db.Run(sql); });
  }

  const std::string& secret() const override { return secret_; }

 private:
  absl::StatusOr<Stretch> Follow(LogRange range, std::optional<int64_t> after_stamp, Share share,
                                 Visitor visit) {
    Stretch stretch;
    ABSL_RETURN_IF_ERROR(pool_->Read(Keeping(stretch, [&](Connection& db) {
      return ReadStretch(db, range, after_stamp, share, visit);
    })));
    return stretch;
  }

  absl::Status Trim(CollectionId collection, Revision through, bool patient) {
    const absl::Status status = pool_->Write([&](Connection& db) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const Revision newest, PinCollection(db, collection));
      return TrimThrough(db, collection, std::min(through, newest), patient);
    });
    return absl::IsNotFound(status) ? absl::OkStatus() : status;
  }

  absl::StatusOr<std::vector<Damage>> Dump(BackupWriter& out) {
    std::vector<Damage> damage;
    ABSL_RETURN_IF_ERROR(pool_->Read([&](Connection& db) { return DumpRows(db, out, damage); }));
    return damage;
  }

  const std::shared_ptr<ConnectionPool> pool_;  // A lock may outlive the store.
  std::string secret_;
  // Last, so that its threads are joined first.
  Backups backups_{[this](BackupWriter& out) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const std::vector<Damage> damage, Dump(out));
    for (const Damage& item : damage) out.LeaveOut(item);
    return absl::OkStatus();
  }};
};

}  // namespace
}  // namespace isotrope::postgres

namespace isotrope {

absl::StatusOr<std::unique_ptr<SharedStore>> OpenPostgresStore(const std::string& uri) {
  auto store = std::make_unique<postgres::PostgresStore>(uri);
  ABSL_RETURN_IF_ERROR(store->Open());
  return store;
}

}  // namespace isotrope
