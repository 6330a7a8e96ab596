#include <algorithm>
#include <fstream>
#include <map>
#include <semaphore>
#include <sstream>

#include "lib/store/backups.h"
#include "lib/store/sqlite.h"
#include "lib/store/sqlite_store.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

class StoreTest : public testing::Test {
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

  void Tamper(const char* sql) {
    ASSERT_THAT(Must(sqlite::Connection::Open(directory_.path + "/isotrope.sqlite")).RunScript(sql),
                IsOk());
  }

  ScratchDirectory directory_;
  std::unique_ptr<Store> store_ = Must(OpenSqliteStore(directory_.path));
  CollectionId id_ = Must(store_->CreateCollection({.name = "c", .dimension = 1}, {})).id;
  const float one_ = 1;
  const Batch one_record_{.records = {{"a", {&one_, 1}}}};
};

TEST_F(StoreTest, AFollowerAtAnyRevisionReachesTheModel) {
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
  store_ = Must(OpenSqliteStore(directory_.path));
  Contents fresh;
  Revision fresh_at = 0;
  ASSERT_THAT(Follow(fresh, fresh_at), IsOk());
  EXPECT_EQ(fresh, model);
  EXPECT_EQ(fresh_at, 100);
}

TEST_F(StoreTest, ACommitFromAnOldRevisionChangesNothing) {
  EXPECT_THAT(store_->Commit(id_, 0, one_record_), StatusIs(absl::StatusCode::kAborted));
  Contents contents;
  Revision revision = 0;
  ASSERT_THAT(Follow(contents, revision), IsOk());
  EXPECT_THAT(contents, testing::IsEmpty());
}

TEST_F(StoreTest, ARecreatedCollectionIsEmptyAndGoesOnCounting) {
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

TEST_F(StoreTest, ADamagedRecordIsReportedAndNotServed) {
  const Batch batch{.records = {{"a", {&one_, 1}}, {"b", {&one_, 1}}, {"c", {&one_, 1}}}};
  ASSERT_THAT(store_->Commit(id_, 1, batch), IsOk());
  Tamper("UPDATE records SET vector = x'00008040' WHERE id = 'b'");
  Contents contents;
  Revision revision = 0;
  ASSERT_THAT(Follow(contents, revision), IsOk());
  EXPECT_EQ(contents, (Contents{{"a", 1}, {"c", 1}}));
  EXPECT_THAT(Must(store_->FindDamage()), testing::ElementsAre(testing::Field(&Damage::key, "b")));
  EXPECT_THAT(store_->Scan(id_, "", [](const RecordView&, Revision) { return true; }),
              StatusIs(absl::StatusCode::kDataLoss, HasSubstr("\"b\"")));
}

TEST_F(StoreTest, ADamagedNoteIsReportedAndNotServed) {
  const std::vector<EntryChange> notes = {{"a", "sound"}, {"b", "sound"}};
  ASSERT_THAT(store_->WriteNotes(id_, notes), IsOk());
  ASSERT_THAT(store_->WriteNotes(kServerNotes, notes), IsOk());
  Tamper("UPDATE notes SET value = x'00' WHERE key = 'a'");
  std::vector<std::string> seen;
  const auto see = [&](std::string_view value) { seen.emplace_back(value); };
  EXPECT_THAT(store_->ReadNotes(kServerNotes, "", see), IsOk());
  EXPECT_THAT(store_->ReadNotes(id_, "", see), StatusIs(absl::StatusCode::kDataLoss));
  EXPECT_THAT(seen, testing::ElementsAre("sound", "sound"));
}

// Two collections overwrite their records in turn, so that their rows share pages and move about.
TEST_F(StoreTest, ADroppedCollectionLeavesNoByteBehind) {
  const CollectionId doomed = Must(store_->CreateCollection({.name = "d", .dimension = 1}, {})).id;
  std::mt19937 random(1);
  for (Revision revision = 1; revision < 150; ++revision) {
    for (const CollectionId collection : {id_, doomed}) {
      const std::string word = collection == doomed ? "SECRET" : "public";
      std::string text;
      while (text.size() < 40'000) text += word;
      std::vector<std::string> ids(10);
      Batch batch{.entries = {{word, text.substr(0, random() % 3000)}}};
      for (std::string& id : ids) {
        id = absl::StrCat(word, random() % 600);
        const size_t length = random() % (random() % 20 == 0 ? text.size() : 2000);
        batch.records.push_back({id, {&one_, 1}, std::string_view(text).substr(0, length)});
      }
      ASSERT_THAT(store_->Commit(collection, revision, batch), IsOk());
      ASSERT_THAT(store_->WriteNotes(collection, batch.entries), IsOk());
    }
  }
  const auto on_disk = [&](std::string_view word) {
    return std::ranges::any_of(std::filesystem::directory_iterator(directory_.path),
                               [&](const auto& entry) {
                                 std::stringstream bytes;
                                 bytes << std::ifstream(entry.path()).rdbuf();
                                 return bytes.view().find(word) != std::string_view::npos;
                               });
  };
  const EntryChange bulk{"keeps the backup going", std::string(3 * BackupWriter::kChunkBytes, 'x')};
  ASSERT_THAT(store_->WriteNotes(kServerNotes, {&bulk, 1}), IsOk());
  const std::string backup = Must(store_->backups().Start(false));
  ASSERT_THAT(store_->DropCollection(doomed), IsOk());
  EXPECT_TRUE(on_disk("SECRET")) << "the backup still needs it";
  for (BackupChunk chunk; !chunk.last;) {
    chunk = Must(store_->backups().Read(backup, chunk.offset + chunk.bytes.size()));
  }
  EXPECT_FALSE(on_disk("SECRET"));
  EXPECT_TRUE(on_disk("public"));
  EXPECT_THAT(Must(store_->FindDamage()), testing::IsEmpty());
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

TEST_F(StoreTest, ANewerFormatIsRefused) {
  store_.reset();
  Tamper("PRAGMA user_version = 1000");
  EXPECT_THAT(OpenSqliteStore(directory_.path),
              StatusIs(absl::StatusCode::kFailedPrecondition, HasSubstr("format 1000")));
}

}  // namespace
}  // namespace isotrope
