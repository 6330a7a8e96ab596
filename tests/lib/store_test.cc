#include <algorithm>
#include <map>
#include <optional>
#include <ostream>
#include <semaphore>

#include "lib/store/backups.h"
#include "lib/store/postgres_store.h"
#include "lib/store/sqlite.h"
#include "lib/store/sqlite_store.h"
#include "tests/lib/postgres.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

enum class StoreKind { kSqlite, kPostgres };

void PrintTo(StoreKind kind, std::ostream* out) {
  *out << (kind == StoreKind::kSqlite ? "Sqlite" : "Postgres");
}

// What every kind of store does alike.
class StoreTest : public testing::TestWithParam<StoreKind> {
 protected:
  using Contents = std::map<std::string, float>;

  // Applies the log after `revision` to `contents`.
  absl::Status Follow(Contents& contents, Revision& revision) {
    const auto apply = [&](const RecordView& record, Revision) {
      contents.erase(std::string(record.id));
      if (!record.vector.empty()) contents.emplace(record.id, record.vector[0]);
      return true;
    };
    const absl::StatusOr<LogEnd> end = store_->ReadLog(id_, revision, apply);
    if (end.ok()) revision = end->revision;
    return end.status();
  }

  std::unique_ptr<Store> Open() {
    if (GetParam() == StoreKind::kSqlite) return Must(OpenSqliteStore(directory_.path));
    if (!database_) database_.emplace();
    return Must(OpenPostgresStore(database_->uri()));
  }

  // Sets a column to four other bytes.
  void Tamper(std::string_view table, std::string_view column, std::string_view where) {
    const std::string sql =
        absl::StrCat("UPDATE ", table, " SET ", column, " = ",
                     database_ ? "'\\x00008040'" : "x'00008040'", " WHERE ", where);
    if (database_) return void(database_->Sql(sql));
    CHECK_OK(Must(sqlite::Connection::Open(directory_.path + "/isotrope.sqlite"))
                 .RunScript(sql.c_str()));
  }

  ScratchDirectory directory_;
  std::optional<ScratchDatabase> database_;
  std::unique_ptr<Store> store_ = Open();
  CollectionId id_ = Must(store_->CreateCollection({.name = "c", .dimension = 1}, {})).id;
  const float one_ = 1;
  const Batch one_record_{.records = {{"a", {&one_, 1}}}};
};

INSTANTIATE_TEST_SUITE_P(, StoreTest, testing::Values(StoreKind::kSqlite, StoreKind::kPostgres),
                         testing::PrintToStringParamName());

TEST_P(StoreTest, AFollowerAtAnyRevisionReachesTheModel) {
  std::mt19937 random(1);
  Contents model;
  Contents lagging;
  Revision lagging_at = 0;
  for (Revision revision = 1; revision < 100; ++revision) {
    const Matrix values = Gaussian(5, 1, revision);
    std::vector<std::string> ids(values.rows());
    Batch batch;
    for (size_t i = 0; i < ids.size(); ++i) {
      ids[i] = absl::StrCat(random() % 20);
      const bool deletion = random() % 3 == 0;
      batch.records.push_back({ids[i], values[i].first(deletion ? 0 : 1)});
      model[ids[i]] = values[i][0];
      if (deletion) model.erase(ids[i]);
    }
    ASSERT_THAT(store_->Commit(id_, revision, batch), IsOk());
    if (random() % 7 > 0) continue;
    ASSERT_THAT(Follow(lagging, lagging_at), IsOk());
    ASSERT_EQ(lagging, model);
    ASSERT_THAT(store_->TrimLog(id_, lagging_at), IsOk());
  }
  store_.reset();
  store_ = Open();
  Contents fresh;
  Revision fresh_at = 0;
  ASSERT_THAT(Follow(fresh, fresh_at), IsOk());
  EXPECT_EQ(fresh, model);
  EXPECT_EQ(fresh_at, 100);
}

TEST_P(StoreTest, ACommitFromAnOldRevisionChangesNothing) {
  EXPECT_THAT(store_->Commit(id_, 0, one_record_), StatusIs(absl::StatusCode::kAborted));
  Contents contents;
  Revision revision = 0;
  ASSERT_THAT(Follow(contents, revision), IsOk());
  EXPECT_THAT(contents, testing::IsEmpty());
}

TEST_P(StoreTest, ARecreatedCollectionIsEmptyAndGoesOnCounting) {
  ASSERT_THAT(store_->Commit(id_, 1, one_record_), IsOk());
  ASSERT_THAT(store_->DropCollection(id_), IsOk());
  EXPECT_THAT(store_->Commit(id_, 2, one_record_), StatusIs(absl::StatusCode::kNotFound));
  id_ = Must(store_->CreateCollection({.name = "c", .dimension = 1}, {})).id;
  Contents contents;
  Revision revision = 0;
  ASSERT_THAT(Follow(contents, revision), IsOk());
  EXPECT_THAT(contents, testing::IsEmpty());
  EXPECT_EQ(revision, 3);
}

TEST_P(StoreTest, ADamagedRecordIsReportedAndNotServed) {
  const Batch batch{.records = {{"a", {&one_, 1}}, {"b", {&one_, 1}}, {"c", {&one_, 1}}}};
  ASSERT_THAT(store_->Commit(id_, 1, batch), IsOk());
  Tamper("records", "vector", "id = 'b'");
  Contents contents;
  Revision revision = 0;
  ASSERT_THAT(Follow(contents, revision), IsOk());
  EXPECT_EQ(contents, (Contents{{"a", 1}, {"c", 1}}));
  EXPECT_THAT(Must(store_->FindDamage()), testing::ElementsAre(testing::Field(&Damage::key, "b")));
}

TEST_P(StoreTest, ADamagedNoteIsReportedAndNotServed) {
  const std::vector<EntryChange> notes = {{"a", "sound"}, {"b", "sound"}};
  ASSERT_THAT(store_->WriteNotes(id_, notes), IsOk());
  ASSERT_THAT(store_->WriteNotes(kServerNotes, notes), IsOk());
  Tamper("notes", "value", "key = 'a'");
  std::vector<std::string> seen;
  const auto see = [&](std::string_view value) { seen.emplace_back(value); };
  EXPECT_THAT(store_->ReadNotes(kServerNotes, "", see), IsOk());
  EXPECT_THAT(store_->ReadNotes(id_, "", see), StatusIs(absl::StatusCode::kDataLoss));
  EXPECT_THAT(seen, testing::ElementsAre("sound", "sound"));
}

TEST_P(StoreTest, ADamagedEntryIsLeftOutAndFailsABackup) {
  ASSERT_THAT(store_->Commit(id_, 1, {.entries = {{"a", "sound"}, {"b", "sound"}}}), IsOk());
  Tamper("entries", "value", "key = 'a'");
  const LogEnd end =
      Must(store_->ReadLog(id_, 0, [](const RecordView&, Revision) { return true; }));
  EXPECT_THAT(end.entries, testing::ElementsAre(testing::Field(&EntryChange::key, "b")));
  EXPECT_THAT(end.left_out, testing::ElementsAre(testing::Field(&Damage::kind, Damage::kEntry)));
  EXPECT_THAT(store_->backups().Start(false), StatusIs(absl::StatusCode::kDataLoss));
  EXPECT_EQ(Must(store_->backups().Read(Must(store_->backups().Start(true)), 0)).left_out, 1);
}

TEST_P(StoreTest, AnyBytesComeBackInTheOrderWrittenAndInByteOrder) {
  std::mt19937 random(1);
  std::vector<std::string> ids = {std::string("a\0b", 3), "a", "B", "\xff", "'); --\\"};
  while (ids.size() < 2000) ids.push_back(absl::StrCat(random(), "/", ids.size()));
  std::string noise(100'000, 0);
  for (char& byte : noise) byte = static_cast<char>(random());
  Batch batch;
  for (const std::string& id : ids) batch.records.push_back({id, {&one_, 1}, id});
  batch.records[1].payload = noise;
  ASSERT_THAT(store_->Commit(id_, 1, batch), IsOk());

  std::vector<std::string> seen;
  const auto see = [&](const RecordView& record, Revision) {
    EXPECT_EQ(record.text, record.id);
    EXPECT_EQ(record.payload, record.id == "a" ? noise : "");
    seen.emplace_back(record.id);
    return true;
  };
  ASSERT_THAT(store_->ReadLog(id_, 0, see), IsOk());
  EXPECT_EQ(seen, ids);
}

TEST_P(StoreTest, AReaderThatStopsStillGetsTheEntriesAndTheRevision) {
  const Batch batch{.records = {{"a", {&one_, 1}}, {"b", {&one_, 1}}},
                    .entries = {{"empty", "first"}, {"empty", ""}, {"removed"}}};
  ASSERT_THAT(store_->Commit(id_, 1, batch), IsOk());
  int visits = 0;
  const LogEnd end =
      Must(store_->ReadLog(id_, 1, [&](const RecordView&, Revision) { return ++visits < 1; }));
  EXPECT_EQ(visits, 1);
  EXPECT_EQ(end.revision, 2);
  EXPECT_THAT(end.entries,
              testing::UnorderedElementsAre(testing::FieldsAre("empty", ""),
                                            testing::FieldsAre("removed", std::nullopt)));
}

TEST_P(StoreTest, NotesAreReadAndRemovedByPrefix) {
  const auto read = [&](std::string_view prefix) {
    std::string values;
    CHECK_OK(store_->ReadNotes(id_, prefix, [&](std::string_view value) { values += value; }));
    return values;
  };
  const std::vector<EntryChange> notes = {{"a/1", "x"}, {"a/2", "2"}, {"a/1", "1"},
                                          {"a/3", "3"}, {"a0", "4"},  {"a/3"}};
  ASSERT_THAT(store_->WriteNotes(id_, notes), IsOk());
  EXPECT_EQ(read("a/"), "12");
  ASSERT_THAT(store_->RemoveNotes(id_, "a/"), IsOk());
  EXPECT_EQ(read(""), "4");
  ASSERT_THAT(store_->DropCollection(id_), IsOk());
  EXPECT_EQ(read(""), "");
  EXPECT_THAT(store_->WriteNotes(id_, notes), StatusIs(absl::StatusCode::kNotFound));
}

TEST_P(StoreTest, ANameIsTakenOnce) {
  EXPECT_THAT(store_->CreateCollection({.name = "c"}, {}),
              StatusIs(absl::StatusCode::kAlreadyExists));
  const absl::Time time = absl::FromUnixMicros(1'234'567'890'123'456);
  const CollectionId id = Must(store_->CreateCollection({0, "d", 7, "e", time, "t"}, {})).id;
  EXPECT_THAT(Must(store_->ListCollections()),
              testing::ElementsAre(testing::_, testing::FieldsAre(id, "d", 7, "e", time, "t")));
}

TEST(BackupsTest, AbandonedOnesEndAndMakeRoom) {
  std::counting_semaphore<> ended(0);
  const auto endless = [&](BackupWriter& out) {
    while (out.ok()) out.Add(BackupRow::kNote, {"key", std::string(100'000, 'x')});
    ended.release();
    return absl::OkStatus();
  };
  Backups hasty(endless, absl::ZeroDuration());
  std::ignore = hasty.Start(false);
  ended.acquire();

  Backups patient(endless);
  std::string id;
  for (size_t i = 0; i < Backups::kMostAtOnce; ++i) id = Must(patient.Start(false));
  EXPECT_THAT(patient.Start(false), StatusIs(absl::StatusCode::kResourceExhausted));
  constexpr size_t kChunk = BackupWriter::kChunkBytes;
  EXPECT_EQ(Must(patient.Read(id, kChunk)).checksum, Must(patient.Read(id, kChunk)).checksum);
  EXPECT_THAT(patient.Read(id, 0), StatusIs(absl::StatusCode::kInvalidArgument));
  EXPECT_THAT(patient.Read("other", 0), StatusIs(absl::StatusCode::kNotFound));
}

}  // namespace
}  // namespace isotrope
