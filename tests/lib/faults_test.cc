// Power cuts, a full disk and I/O errors, struck beneath SQLite.

#include <fstream>
#include <iostream>
#include <map>

#include "absl/status/status_macros.h"
#include "lib/service/engine.h"
#include "lib/store/backup.h"
#include "lib/store/backups.h"
#include "lib/store/sqlite_store.h"
#include "tests/lib/faulty_disk.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

// Each collection's records, entries and notes, by key.
using StoreModel = std::map<std::string, std::map<std::string, std::string>>;

absl::StatusOr<StoreModel> ModelOf(Store& store) {
  StoreModel model;
  ABSL_ASSIGN_OR_RETURN(const auto collections, store.ListCollections());
  for (const CollectionInfo& info : collections) {
    auto& held = model[info.name];
    const auto record = [&](const RecordView& view, Revision) {
      if (!view.vector.empty()) held.emplace(view.id, view.text);
      return true;
    };
    ABSL_ASSIGN_OR_RETURN(const LogEnd end, store.ReadLog(info.id, 0, record));
    for (const EntryChange& entry : end.entries) held[entry.key] = *entry.value;
    ABSL_RETURN_IF_ERROR(
        store.ReadNotes(info.id, "", [&](std::string_view note) { held["note"] = note; }));
  }
  ABSL_ASSIGN_OR_RETURN(const auto damage, store.FindDamage());
  if (!damage.empty()) return ToStatus(damage.front());
  return model;
}

// Applies one random write to `model`, and tries it on the store.
absl::Status RandomWrite(Store& store, StoreModel& model, std::mt19937& random) {
  const std::string name = absl::StrCat("c", random() % 2);
  if (model.try_emplace(name).second) return store.CreateCollection({.name = name}, {}).status();
  ABSL_ASSIGN_OR_RETURN(const auto collections, store.ListCollections());
  const CollectionId id = std::ranges::find(collections, name, &CollectionInfo::name)->id;
  const std::string value = absl::StrCat(random(), std::string(random() % 6000, 'v'));
  const unsigned choice = random() % 20;
  if (choice == 0) {
    model.erase(name);
    return store.DropCollection(id);
  }
  if (choice < 3) {
    const EntryChange note{"note", model[name]["note"] = value};
    return store.WriteNotes(id, {&note, 1});
  }
  const float one = 1;
  std::vector<std::string> ids(1 + random() % 5);
  Batch batch{.entries = {{"entry", model[name]["entry"] = value}}};
  for (std::string& record : ids) {
    record = absl::StrCat(random() % 30);
    const bool deletion = random() % 4 == 0;
    batch.records.push_back({record, {&one, deletion ? 0u : 1u}, value});
    model[name][record] = value;
    if (deletion) model[name].erase(record);
  }
  const auto skip = [](const RecordView&, Revision) { return false; };
  ABSL_ASSIGN_OR_RETURN(const LogEnd end, store.ReadLog(id, 0, skip));
  return store.Commit(id, end.revision, batch);
}

// Cuts the power `cuts` times to one store, at random calls, recoveries included. It must
// come back with every acknowledged write, and with the one in flight whole or absent.
absl::Status SufferPowerCuts(unsigned seed, int cuts, size_t& acknowledged) {
  const ScratchDirectory directory;
  FaultyDisk disk;
  std::mt19937 random(seed);
  StoreModel model;
  StoreModel in_flight;
  for (int cut = 0;; ++cut) {
    disk.Set({SQLITE_IOERR, cut < cuts ? random() % 400 : SIZE_MAX});
    if (const auto store = OpenSqliteStore(directory.path); store.ok()) {
      ABSL_ASSIGN_OR_RETURN(const StoreModel found, ModelOf(**store));
      if (found != model && found != in_flight) {
        return absl::DataLossError(absl::StrCat("writes were lost in cut ", cut));
      }
      if (cut == cuts) return absl::OkStatus();
      model = in_flight = found;
      for (; RandomWrite(**store, in_flight, random).ok(); ++acknowledged) model = in_flight;
    } else if (cut == cuts) {
      return store.status();
    }
    disk.LosePower(random);
  }
}

constexpr int kStores = 25;
constexpr int kCutsEach = 20;

TEST(PowerLossTest, NothingAcknowledgedIsLost) {
  size_t acknowledged = 0;
  for (int seed = 0; seed < kStores; ++seed) {
    EXPECT_THAT(SufferPowerCuts(seed, kCutsEach, acknowledged), IsOk()) << "seed " << seed;
  }
  EXPECT_GT(acknowledged, kStores * kCutsEach);
  std::cout << kStores * kCutsEach << " cuts, " << acknowledged << " acknowledged writes\n";
}

// Turns syncing off in each new connection, and keeps it off.
int NeverSync(sqlite3* database, char**, const sqlite3_api_routines*) {
  sqlite3_exec(database, "PRAGMA synchronous = OFF", nullptr, nullptr, nullptr);
  const auto keep_off = [](void*, int action, const char* name, const char*, const char*,
                           const char*) {
    return action == SQLITE_PRAGMA && std::string_view(name) == "synchronous" ? SQLITE_IGNORE
                                                                              : SQLITE_OK;
  };
  return sqlite3_set_authorizer(database, keep_off, nullptr);
}

TEST(PowerLossTest, TheSameCutsLoseWritesWithoutSyncing) {
  sqlite3_auto_extension(reinterpret_cast<void (*)()>(NeverSync));
  size_t acknowledged = 0;
  int broken = 0;
  for (int seed = 0; seed < kStores; ++seed)
    broken += !SufferPowerCuts(seed, kCutsEach, acknowledged).ok();
  sqlite3_reset_auto_extension();
  EXPECT_GT(broken, kStores / 2);
  std::cout << broken << " of " << kStores << " stores lost writes or were damaged\n";
}

TEST(RestoreTest, ItIsWholeOrAbsentWhereverTheDiskFails) {
  const ScratchDirectory source;
  const ScratchDirectory target;
  FaultyDisk disk;
  const auto store = Must(OpenSqliteStore(source.path));
  std::mt19937 random(1);
  StoreModel model;
  for (int i = 0; i < 60; ++i) ASSERT_THAT(RandomWrite(*store, model, random), IsOk());
  const std::string file = source.path + "/backup";
  std::ofstream(file) << Must(store->backups().Read(Must(store->backups().Start(false)), 0)).bytes;

  size_t calls = 0;
  for (disk.Set({SQLITE_FULL}); !RestoreBackup(file, target.path).ok();
       disk.Set({SQLITE_FULL, ++calls})) {
    ASSERT_TRUE(std::filesystem::is_empty(target.path));
    ASSERT_LT(calls, 1000);
  }
  disk.Set({});
  EXPECT_GT(calls, 10);
  EXPECT_EQ(Must(ModelOf(*Must(OpenSqliteStore(target.path)))), model);
}

struct DiskFailure {
  FaultyDisk::Fault fault;
  absl::StatusCode code;
  const char* message;
};

class FailingDiskTest : public testing::TestWithParam<DiskFailure> {
 protected:
  void Restart() {
    collection_.reset();
    engine_.reset();
    engine_ = Must(
        Engine::Open(Must(OpenSqliteStore(directory_.path)), {.threads = 1, .cache = Cache()}));
    collection_ = Must(engine_->List().empty() ? engine_->Create({.name = "c", .dimension = 1})
                                               : engine_->Find("c"));
  }

  // Both records get the same text, so a write that was half applied would show.
  absl::Status WriteBoth(const std::string& text) {
    const float one = 1;
    const auto fill = [&](const Snapshot&, Batch& batch) {
      batch.records = {{"a", {&one, 1}, text}, {"b", {&one, 1}, text}};
      return absl::OkStatus();
    };
    return collection_->Change(fill).status();
  }

  bool Serves(std::string_view text) {
    const SnapshotPtr snapshot = collection_->Current();
    return snapshot->shards[0].Find("a")->text == text &&
           snapshot->shards[0].Find("b")->text == text;
  }

  ScratchDirectory directory_;
  FaultyDisk disk_;
  std::unique_ptr<Engine> engine_;
  std::shared_ptr<Collection> collection_;
};

TEST_P(FailingDiskTest, AtEveryCallOfAWriteItFailsClearlyAndThenResumes) {
  Restart();
  FaultyDisk::Fault fault = GetParam().fault;
  for (;; ++fault.after) {
    const std::string before = absl::StrCat(fault.after, std::string(20'000, 'b'));
    ASSERT_THAT(WriteBoth(before), IsOk());
    Restart();
    ASSERT_TRUE(Serves(before));
    disk_.Set(fault);
    const absl::Status status = WriteBoth(std::string(20'000, 'x'));
    disk_.Set({});
    if (status.ok()) break;
    EXPECT_THAT(status, StatusIs(GetParam().code, HasSubstr(GetParam().message)));
    EXPECT_TRUE(Serves(before));
  }
  EXPECT_GT(fault.after, 5);
  std::cout << fault.after << " calls failed in turn\n";
}

INSTANTIATE_TEST_SUITE_P(
    Faults, FailingDiskTest,
    testing::Values(
        DiskFailure{{SQLITE_FULL}, absl::StatusCode::kResourceExhausted, "disk is full"},
        DiskFailure{{SQLITE_IOERR}, absl::StatusCode::kUnavailable, "I/O error"},
        DiskFailure{{SQLITE_IOERR, 0, true}, absl::StatusCode::kUnavailable, "I/O error"}));

}  // namespace
}  // namespace isotrope
