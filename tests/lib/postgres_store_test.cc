#include "lib/store/postgres_store.h"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <map>
#include <optional>
#include <thread>

#include "lib/base/hash.h"
#include "lib/store/backup.h"
#include "lib/store/backups.h"
#include "lib/store/sqlite_store.h"
#include "tests/lib/postgres.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class PostgresTest : public testing::Test {
 protected:
  using enum absl::StatusCode;
  using Values = std::map<std::string, std::string>;

  static constexpr Revision kNewest = -1;
  static constexpr absl::Duration kLong = absl::Minutes(1);

  // What a follower holds: each record's text, and each entry.
  struct Replica {
    Values records;
    Values entries;
    LogPosition at;
    size_t total = 0;
  };

  absl::Status Follow(Replica& replica, Revision through = kNewest, Share share = {}) {
    Revision last = replica.at.revision + 1;
    const auto apply = [&](const RecordView& record, Revision revision) {
      EXPECT_GE(revision, std::exchange(last, revision));
      replica.records.erase(std::string(record.id));
      if (!record.vector.empty()) replica.records.emplace(record.id, record.text);
      return true;
    };
    const auto stretch = store_->ReadShare(id_, replica.at, through, share, apply);
    if (!stretch.ok()) return stretch.status();
    for (const auto& [key, value] : stretch->end.entries) {
      replica.entries.erase(key);
      if (value) replica.entries[key] = *value;
    }
    replica.at = {stretch->end.revision, stretch->stamp};
    replica.total = stretch->records;
    return absl::OkStatus();
  }

  absl::Status Put(Revision expected, std::string_view id, std::string_view text = "") {
    return store_->Commit(id_, expected, {.records = {{id, {&one_, 1}, text}}});
  }

  // Writes a backup to the file of this name, and returns its bytes.
  std::string BackUp(Store& store, std::string_view name) {
    const std::string backup = Must(store.backups().Start(false));
    std::string bytes;
    for (BackupChunk chunk; !chunk.last; bytes += chunk.bytes) {
      chunk = Must(store.backups().Read(backup, bytes.size()));
    }
    std::ofstream(PathOf(name), std::ios::binary) << bytes;
    return bytes;
  }

  std::string PathOf(std::string_view name) { return absl::StrCat(directory_.path, "/", name); }
  int64_t Names() { return Must(store_->ReadHeads(std::nullopt)).names; }

  ScratchDirectory directory_;
  ScratchDatabase database_;
  std::unique_ptr<SharedStore> store_ = Must(OpenPostgresStore(database_.uri()));
  CollectionId id_ = Must(store_->CreateCollection({.name = "c", .dimension = 1}, {})).id;
  const float one_ = 1;
};

TEST_F(PostgresTest, AnyShareOfAnyStretchMatchesTheModel) {
  std::mt19937 random(1);
  std::vector<Replica> model(2);  // By revision.
  Revision trimmed = 1;
  int refused = 0;
  for (Revision head = 2; head < 150; ++head) {
    Replica next = model.back();
    std::vector<std::string> ids(random() % 8);
    const std::string text = absl::StrCat(head, "abcdefgh");
    Batch batch;
    for (size_t i = 0; i < ids.size(); ++i) {
      ids[i] = absl::StrCat(random() % 25);
      const bool deletion = random() % 3 == 0;
      const std::string_view value = std::string_view(text).substr(0, i + 3);
      batch.records.push_back({ids[i], {&one_, deletion ? 0u : 1u}, value});
      next.records[ids[i]] = value;
      if (deletion) next.records.erase(ids[i]);

      EntryChange& entry = batch.entries.emplace_back(absl::StrCat(random() % 9));
      next.entries.erase(entry.key);
      if (random() % 3 > 0) entry.value = next.entries[entry.key] = value;
    }
    ASSERT_THAT(store_->Commit(id_, head - 1, batch), IsOk());
    next.at = Must(store_->ReadHeads(id_)).collections.at(id_);
    ASSERT_EQ(next.at.revision, head);
    model.push_back(next);

    const auto recent = [&] { return head - random() % std::min<Revision>(head - 1, 20); };
    if (random() % 10 == 0) {
      const Revision through = recent();
      ASSERT_THAT(store_->TrimLog(id_, through), IsOk());
      trimmed = std::max(trimmed, through);
    }
    for (int read = 0; read < 4; ++read) {
      const Revision through = recent();
      const Revision after = read == 0 ? 0 : std::min(through, recent());
      const auto of = static_cast<uint32_t>(1 + random() % 3);
      const Share share{static_cast<uint32_t>(random() % of), of};
      const auto part = [&](Replica whole) {
        std::erase_if(whole.records, [&](const auto& record) {
          return BucketOf(record.first) % of != share.index;
        });
        return whole;
      };
      Replica replica = part(model[after]);
      const absl::Status status = Follow(replica, through, share);
      if ((after == 0 ? through : after) < trimmed) {
        ASSERT_THAT(status, StatusIs(kOutOfRange));
        ++refused;
        continue;
      }
      ASSERT_THAT(status, IsOk());
      const Replica wanted = part(model[through]);
      ASSERT_THAT(replica, FieldsAre(wanted.records, wanted.entries, wanted.at,
                                     model[through].records.size()));
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(50), testing::Lt(450)));

  ASSERT_THAT(store_->TrimLogs(absl::Hours(1)), IsOk());
  EXPECT_EQ(database_.Sql("SELECT min(revision) FROM commits"), trimmed);
  ASSERT_THAT(store_->TrimLogs(absl::ZeroDuration()), IsOk());
  EXPECT_EQ(database_.Sql("SELECT count(*) FROM commits"), 1);
  EXPECT_EQ(database_.Sql("SELECT count(*) FROM records"), model.back().records.size());
  EXPECT_EQ(database_.Sql("SELECT count(*) FROM entries"), model.back().entries.size());
  EXPECT_THAT(Follow(model.back()), IsOk());
}

TEST_F(PostgresTest, AFollowerSkipsNoneOfManyWritersCommits) {
  constexpr int kWriters = 4;
  constexpr int kEach = 30;
  std::atomic<int> writing = kWriters;
  std::vector<std::jthread> writers;
  for (int writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([&, writer] {
      const auto store = Must(OpenPostgresStore(database_.uri()));
      for (int done = 0; done < kEach;) {
        const Revision head = Must(store->ReadHeads(id_)).collections.at(id_).revision;
        const std::string id = absl::StrCat(writer, "/", done);
        const absl::Status status = store->Commit(id_, head, {.records = {{id, {&one_, 1}}}});
        CHECK(status.ok() || absl::IsAborted(status)) << status;
        done += status.ok();
      }
      --writing;
    });
  }
  Replica replica;
  for (bool last = false; !last;) {
    last = writing == 0;
    ASSERT_THAT(Follow(replica), IsOk());
    ASSERT_EQ(replica.records.size(), replica.at.revision - 1);
    ASSERT_THAT(store_->TrimLog(id_, replica.at.revision), IsOk());
  }
  EXPECT_EQ(replica.records.size(), kWriters * kEach);
}

// Counted by the server, with statistics that know only of a tiny collection.
TEST_F(PostgresTest, SmallCallsOnAFreshlyLoadedCollectionReadFewRows) {
  const auto rows_read = [&] {
    store_.reset();  // A connection reports its counts as it ends.
    while (database_.Sql("SELECT count(*) FROM pg_stat_activity "
                         "WHERE datname = current_database()") > 1) {
    }
    store_ = Must(OpenPostgresStore(database_.uri()));
    return database_.Sql(
        "SELECT pg_stat_get_tuples_returned('records'::regclass) + sum(idx_tup_read) "
        "FROM pg_stat_user_indexes WHERE relname = 'records'");
  };
  ASSERT_THAT(Put(1, "first"), IsOk());
  database_.Sql("ALTER TABLE records SET (autovacuum_enabled = off); ANALYZE");
  id_ = Must(store_->CreateCollection({.name = "large", .dimension = 1}, {})).id;
  std::vector<std::string> ids(20'000);
  Batch batch;
  for (std::string& id : ids) {
    id = absl::StrCat(batch.records.size());
    batch.records.push_back({id, {&one_, 1}});
  }
  ASSERT_THAT(store_->Commit(id_, 1, batch), IsOk());
  ASSERT_THAT(Put(2, "3"), IsOk());
  Replica replica{.at = Must(store_->ReadHeads(id_)).collections.at(id_)};

  const int64_t before = rows_read();
  ASSERT_THAT(Put(3, "7", "new"), IsOk());
  ASSERT_THAT(Follow(replica), IsOk());
  EXPECT_EQ(replica.records, (Values{{"7", "new"}}));
  ASSERT_THAT(store_->TrimLogs(absl::ZeroDuration()), IsOk());
  EXPECT_THAT(rows_read() - before, testing::AllOf(testing::Gt(0), testing::Lt(300)));
}

TEST_F(PostgresTest, AFollowerOfALostHistoryIsSentBackToTheStart) {
  BackUp(*store_, "early");
  ASSERT_THAT(Put(1, "lost"), IsOk());
  Replica replica;
  ASSERT_THAT(Follow(replica), IsOk());

  const ScratchDatabase other;
  ASSERT_THAT(RestoreBackupInto(PathOf("early"), other.uri()), IsOk());
  store_ = Must(OpenPostgresStore(other.uri()));
  for (Revision head = 1; head < 4; ++head) {
    EXPECT_THAT(Follow(replica), StatusIs(kOutOfRange)) << head;
    ASSERT_THAT(Put(head, "kept"), IsOk());
  }
  replica = {.at = {0, replica.at.stamp}};
  ASSERT_THAT(Follow(replica), IsOk());
  EXPECT_EQ(replica.records, (Values{{"kept", ""}}));
}

TEST_F(PostgresTest, NamesChangeWithCollectionsAndTheServersNotesOnly) {
  const EntryChange note{"key", "value"};
  int64_t names = Names();
  const auto changed = [&](const absl::Status& status) {
    CHECK_OK(status);
    return std::exchange(names, Names()) != Names();
  };
  EXPECT_FALSE(changed(Put(1, "a")));
  EXPECT_FALSE(changed(store_->WriteNotes(id_, {&note, 1})));
  EXPECT_TRUE(changed(store_->WriteNotes(kServerNotes, {&note, 1})));
  EXPECT_TRUE(changed(store_->RemoveNotes(kServerNotes, "k")));
  EXPECT_TRUE(changed(store_->CreateCollection({.name = "d"}, {}).status()));
  EXPECT_TRUE(changed(store_->DropCollection(id_)));
  EXPECT_THAT(Must(store_->ReadHeads(id_)), FieldsAre(names, testing::IsEmpty()));
  EXPECT_THAT(Must(store_->ReadHeads(std::nullopt)).collections, testing::SizeIs(1));
  Replica replica;
  EXPECT_THAT(Follow(replica), StatusIs(kNotFound));
  EXPECT_EQ(database_.Sql("SELECT count(*) FROM records"), 0);
}

TEST_F(PostgresTest, ALockHasOneHolder) {
  SharedStore::Lock held = Must(store_->Acquire("job", absl::ZeroDuration()));
  ASSERT_NE(held, nullptr);
  EXPECT_EQ(Must(store_->Acquire("job", absl::ZeroDuration())), nullptr);
  EXPECT_EQ(Must(store_->Acquire("job", absl::Milliseconds(10))), nullptr);
  EXPECT_NE(Must(store_->Acquire("other", absl::ZeroDuration())), nullptr);
  EXPECT_THAT(Put(1, "a"), IsOk());

  std::jthread waiter(
      [&] { EXPECT_NE(Must(store_->Acquire("job", absl::InfiniteDuration())), nullptr); });
  while (database_.Sql("SELECT count(*) FROM pg_locks WHERE NOT granted") == 0) {
  }
  held.reset();
  waiter.join();

  held = Must(store_->Acquire("job", kLong));
  database_.Sql(
      "SELECT count(pg_terminate_backend(pid)) FROM pg_locks WHERE locktype = 'advisory'");
  EXPECT_NE(Must(store_->Acquire("job", kLong)), nullptr) << "its holder is gone";
  store_.reset();
}

TEST_F(PostgresTest, ASubscriptionIsPresentAndHearsWhatIsCommitted) {
  auto subscription = Must(store_->Subscribe("node"));
  EXPECT_EQ(Must(store_->Acquire("node", absl::ZeroDuration())), nullptr);
  EXPECT_THAT(Must(subscription->Wait(absl::Milliseconds(1))), testing::IsEmpty());

  std::string message(4000, 0);
  for (size_t i = 0; i < message.size(); ++i) message[i] = static_cast<char>(i);
  ASSERT_THAT(Put(1, "a"), IsOk());
  ASSERT_THAT(Put(1, "late"), StatusIs(kAborted));
  ASSERT_THAT(store_->Broadcast(7, message), IsOk());
  EXPECT_THAT(store_->Broadcast(7, message + "x"), StatusIs(kInvalidArgument));
  ASSERT_THAT(store_->DropCollection(id_), IsOk());
  std::vector<SharedStore::Notice> heard;
  while (heard.size() < 3) {
    const auto notices = Must(subscription->Wait(kLong));
    ASSERT_THAT(notices, testing::Not(testing::IsEmpty()));
    heard.insert(heard.end(), notices.begin(), notices.end());
  }
  EXPECT_THAT(heard,
              ElementsAre(FieldsAre(id_, ""), FieldsAre(7, message), FieldsAre(kServerNotes, "")));
  subscription.reset();
  EXPECT_NE(Must(store_->Acquire("node", kLong)), nullptr);
}

TEST_F(PostgresTest, ACrashLosesNoCommitAndFailsNoLaterCall) {
  // With these, the server would acknowledge a commit long before writing it.
  database_.Sql("ALTER SYSTEM SET synchronous_commit = off");
  database_.Sql("ALTER SYSTEM SET wal_writer_delay = '10s'");
  const auto before_restart = Must(store_->Subscribe("node"));
  ScratchDatabase::Control("restart");
  EXPECT_THAT(before_restart->Wait(kLong), StatusIs(kUnavailable));

  const auto idle = Must(OpenPostgresStore(database_.uri()));
  const auto subscription = Must(store_->Subscribe("node"));
  ASSERT_THAT(Put(1, "a"), IsOk());
  ScratchDatabase::Control("stop", "immediate");
  EXPECT_THAT(Put(2, "b"), StatusIs(kUnavailable, testing::AllOf(HasSubstr("refused"),
                                                                 testing::Not(HasSubstr("\n")))));
  absl::Status heard;
  for (int i = 0; i < 2 && heard.ok(); ++i) heard = subscription->Wait(kLong).status();
  EXPECT_THAT(heard, StatusIs(kUnavailable));

  ScratchDatabase::Control("start");
  EXPECT_THAT(idle->Commit(id_, 2, {.records = {{"c", {&one_, 1}}}}), IsOk());
  Replica replica;
  ASSERT_THAT(Follow(replica), IsOk());
  EXPECT_EQ(replica.records, (Values{{"a", ""}, {"c", ""}}));
  database_.Sql("ALTER SYSTEM RESET synchronous_commit");
  database_.Sql("ALTER SYSTEM RESET wal_writer_delay");
}

TEST_F(PostgresTest, ACommitCutOffAtItsEndSaysThatItsOutcomeIsUnknown) {
  database_.Sql(R"sql(
    CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS
      'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); END';
    CREATE CONSTRAINT TRIGGER cut AFTER INSERT ON commits INITIALLY DEFERRED
      FOR EACH ROW EXECUTE FUNCTION cut())sql");
  EXPECT_THAT(Put(1, "a"), StatusIs(kUnavailable, HasSubstr("may or may not")));
}

TEST_F(PostgresTest, AStrongerSettingOfDurabilityIsKept) {
  database_.Sql(
      "ALTER TABLE commits ADD setting text DEFAULT current_setting('synchronous_commit')");
  store_ =
      Must(OpenPostgresStore(database_.uri() + "?options=-csynchronous_commit%3Dremote_apply"));
  ASSERT_THAT(Put(1, "a"), IsOk());
  EXPECT_EQ(database_.Sql("SELECT revision FROM commits WHERE setting = 'remote_apply'"), 2);
}

TEST_F(PostgresTest, AnUnreadablePageIsDamageToItsCollectionOnly) {
  ASSERT_THAT(Put(1, "a"), IsOk());
  const std::string file = ScratchDatabase::Control(
      "run", absl::StrCat("psql -XAt ", database_.uri(),
                          " -c \"SELECT current_setting('data_directory') || '/' || "
                          "pg_relation_filepath('isotrope.records')\""));
  ScratchDatabase::Control("stop");
  std::fstream(file, std::ios::in | std::ios::out) << std::string(100, 'x');
  ScratchDatabase::Control("start");
  ASSERT_THAT(store_->CreateCollection({.name = "sound"}, {}), IsOk());
  Replica replica;
  EXPECT_THAT(Follow(replica), StatusIs(kDataLoss));
  EXPECT_THAT(Must(store_->FindDamage()),
              ElementsAre(FieldsAre(Damage::kFile, id_, HasSubstr("invalid page"))));
}

TEST_F(PostgresTest, ABackupGoesFromSqliteToPostgresAndBackUnchanged) {
  const auto embedded = Must(OpenSqliteStore(PathOf("embedded")));
  const EntryChange note{"key", std::string("val\0ue", 6)};
  CHECK_OK(embedded->DropCollection(Must(embedded->CreateCollection({.name = "gone"}, {})).id));
  CHECK_OK(embedded->WriteNotes(kServerNotes, {&note, 1}));
  const std::string text(10'000, 't');  // A thousand of these take more than one COPY.
  for (const char* name : {"a", "b"}) {
    id_ = Must(embedded->CreateCollection({0, name, 1, "e", absl::FromUnixSeconds(9), "t"}, {})).id;
    std::vector<std::string> ids(1000);
    Batch batch{.entries = {note}};
    for (std::string& id : ids) {
      id = absl::StrCat(Mix(batch.records.size()));
      batch.records.push_back({id, {&one_, 1}, text, "{}"});
    }
    CHECK_OK(embedded->Commit(id_, 1, batch));
    CHECK_OK(embedded->Commit(id_, 2, {.records = {{ids[0]}, {ids[1], {&one_, 1}}}}));
    CHECK_OK(embedded->WriteNotes(id_, {&note, 1}));
  }
  const std::string original = BackUp(*embedded, "original");
  EXPECT_THAT(RestoreBackupInto(PathOf("original"), database_.uri()),
              StatusIs(kFailedPrecondition, HasSubstr("already holds data")));

  const ScratchDatabase other;
  store_ = Must(OpenPostgresStore(other.uri()));
  const int64_t names = Names();
  other.Sql(absl::StrCat("ALTER TABLE records ADD CONSTRAINT late CHECK (collection < ", id_, ")"));
  EXPECT_THAT(RestoreBackupInto(PathOf("original"), other.uri()), testing::Not(IsOk()));
  EXPECT_THAT(Must(store_->ListCollections()), testing::IsEmpty());
  other.Sql("ALTER TABLE records DROP CONSTRAINT late");
  ASSERT_THAT(RestoreBackupInto(PathOf("original"), other.uri()), IsOk());
  EXPECT_NE(Names(), names);
  Replica replica;
  ASSERT_THAT(Follow(replica), IsOk());
  EXPECT_EQ(replica.total, 999);

  EXPECT_TRUE(BackUp(*store_, "shared") == original);
  ASSERT_THAT(RestoreBackup(PathOf("shared"), PathOf("back")), IsOk());
  EXPECT_TRUE(BackUp(*Must(OpenSqliteStore(PathOf("back"))), "again") == original);
  EXPECT_THAT(Put(3, "more"), IsOk());
  EXPECT_GT(Must(store_->CreateCollection({.name = "new"}, {})).id, id_);
}

TEST_F(PostgresTest, NodesThatStartAtOnceShareOneSecret) {
  const ScratchDatabase fresh;
  std::vector<std::string> secrets(6);
  {
    std::vector<std::jthread> nodes;
    for (std::string& secret : secrets) {
      nodes.emplace_back([&] { secret = Must(OpenPostgresStore(fresh.uri()))->secret(); });
    }
  }
  EXPECT_THAT(secrets, testing::Each(secrets[0]));
  EXPECT_NE(secrets[0], store_->secret());
}

TEST_F(PostgresTest, ANewerFormatIsRefused) {
  database_.Sql("UPDATE store SET format = 1000");
  EXPECT_THAT(OpenPostgresStore(database_.uri()),
              StatusIs(kFailedPrecondition, HasSubstr("format 1000")));
}

TEST_F(PostgresTest, OnlyAWritableServerIsChosenUnlessTheUriSaysOtherwise) {
  const std::string read_only = database_.uri() + "?options=-cdefault_transaction_read_only%3Don";
  EXPECT_THAT(postgres::Connection::Open(read_only).status(),
              StatusIs(kUnavailable, HasSubstr("read-only")));
  EXPECT_THAT(postgres::Connection::Open(read_only + "&target_session_attrs=any").status(), IsOk());
}

TEST_F(PostgresTest, TheServerIsAskedToWatchForAVanishedNode) {
  const auto timeout = [&](std::string_view parameters) {
    const auto db = Must(postgres::Connection::Open(absl::StrCat(database_.uri(), parameters)));
    return Must(db->Integer("SHOW tcp_user_timeout"));
  };
  EXPECT_EQ(timeout(""), 15'000);
  EXPECT_EQ(timeout("?options=-ctcp_user_timeout%3D4000"), 4000);
}

TEST_F(PostgresTest, NoErrorHoldsThePassword) {
  const std::string server = database_.uri().substr(database_.uri().find('@'));
  const auto open = [&](std::string_view password) {
    return OpenPostgresStore(absl::StrCat("postgresql://stranger:", password, server));
  };
  const auto discreet = testing::Not(HasSubstr("hunter"));
  EXPECT_THAT(open("hunter"), StatusIs(kUnavailable, testing::AllOf(discreet, HasSubstr("role"))));
  for (const char* password : {"hunter%zz", "x@hunter", "hunter/x"}) {
    EXPECT_THAT(open(password), StatusIs(kInvalidArgument, discreet));
  }
}

}  // namespace
}  // namespace isotrope
