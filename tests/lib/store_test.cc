#include <map>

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
  ASSERT_THAT(store_->Commit(id_, 1, one_record_), IsOk());
  Tamper("UPDATE records SET vector = x'00008040'");
  Contents contents;
  Revision revision = 0;
  EXPECT_THAT(Follow(contents, revision),
              StatusIs(absl::StatusCode::kDataLoss, HasSubstr("\"a\"")));
  EXPECT_THAT(contents, testing::IsEmpty());
}

TEST_F(StoreTest, ANewerFormatIsRefused) {
  store_.reset();
  Tamper("PRAGMA user_version = 1000");
  EXPECT_THAT(OpenSqliteStore(directory_.path),
              StatusIs(absl::StatusCode::kFailedPrecondition, HasSubstr("format 1000")));
}

}  // namespace
}  // namespace isotrope
