#pragma once

#include <sqlite3.h>

#include <cstddef>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"

namespace isotrope {

// SQLite's default VFS while it lives. It passes everything on to the real one, remembers what has
// been synced, and fails when told to. Files must be closed before it ends.
class FaultyDisk {
 public:
  struct Fault {
    int code = SQLITE_OK;
    size_t after = 0;    // The calls that still succeed.
    bool reads = false;  // It strikes reads, instead of writes and syncs.
  };

  FaultyDisk();
  ~FaultyDisk();

  // Lasts until the next call. `Set({})` heals the disk.
  void Set(Fault fault);

  // Leaves each file, all of them closed, as it was when last synced, plus some sectors of what was
  // written since: none, half or nearly all, in no particular order.
  void LosePower(std::mt19937& random);

 private:
  struct Change {
    size_t offset = 0;
    std::optional<std::string> bytes;  // Absent: the file is cut at `offset`.
  };
  struct Contents {
    void Apply(const Change& change);

    std::string synced;
    std::vector<Change> unsynced;
  };
  struct OpenFile {
    std::string path;
    const sqlite3_io_methods* real = nullptr;
    sqlite3_io_methods methods{};
  };

  static int Open(sqlite3_vfs*, const char* path, sqlite3_file* file, int flags, int* out_flags);
  static int Delete(sqlite3_vfs*, const char* path, int sync);
  static int Read(sqlite3_file* file, void* bytes, int size, sqlite3_int64 offset);
  static int Write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset);
  static int Truncate(sqlite3_file* file, sqlite3_int64 size);
  static int Sync(sqlite3_file* file, int flags);
  int Strike(bool read);

  static inline FaultyDisk* current_ = nullptr;
  sqlite3_vfs* const real_ = sqlite3_vfs_find(nullptr);
  sqlite3_vfs vfs_ = *real_;
  absl::Mutex mu_;  // Guards the rest.
  Fault fault_;
  std::map<sqlite3_file*, OpenFile> open_;
  std::map<std::string, Contents> contents_;
};

}  // namespace isotrope
