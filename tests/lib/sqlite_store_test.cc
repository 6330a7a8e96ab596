#include "lib/store/sqlite_store.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "lib/store/backups.h"
#include "lib/store/sqlite.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

class SqliteStoreTest : public testing::Test {
 protected:
  ScratchDirectory directory_;
  std::unique_ptr<Store> store_ = Must(OpenSqliteStore(directory_.path));
  const CollectionId id_ = Must(store_->CreateCollection({.name = "c", .dimension = 1}, {})).id;
  const float one_ = 1;
};

// Two collections overwrite their records in turn, so that their rows share pages and move about.
TEST_F(SqliteStoreTest, ADroppedCollectionLeavesNoByteBehind) {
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

TEST_F(SqliteStoreTest, ANewerFormatIsRefused) {
  store_.reset();
  ASSERT_THAT(Must(sqlite::Connection::Open(directory_.path + "/isotrope.sqlite"))
                  .RunScript("PRAGMA user_version = 1000"),
              IsOk());
  EXPECT_THAT(OpenSqliteStore(directory_.path),
              StatusIs(absl::StatusCode::kFailedPrecondition, HasSubstr("format 1000")));
}

}  // namespace
}  // namespace isotrope
