#include "tests/lib/faulty_disk.h"

#include <array>
#include <filesystem>
#include <fstream>
#include <utility>

namespace isotrope {

FaultyDisk::FaultyDisk() {
  current_ = this;
  vfs_.zName = "faulty";
  vfs_.xOpen = Open;
  vfs_.xDelete = Delete;
  sqlite3_vfs_register(&vfs_, /*makeDflt=*/1);
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs_unregister(&vfs_);
  sqlite3_vfs_register(real_, /*makeDflt=*/1);
}

void FaultyDisk::Set(Fault fault) {
  absl::MutexLock lock(mu_);
  fault_ = fault;
}

void FaultyDisk::LosePower(std::mt19937& random) {
  constexpr size_t kSector = 4096;
  absl::MutexLock lock(mu_);
  for (auto& [path, contents] : contents_) {
    std::bernoulli_distribution survives(std::array{0.0, 0.5, 0.98}[random() % 3]);
    for (const auto& [offset, bytes] : std::exchange(contents.unsynced, {})) {
      if (!bytes && survives(random)) contents.Apply({offset});
      for (size_t at = 0; bytes && at < bytes->size();) {
        const size_t size = kSector - (offset + at) % kSector;
        if (survives(random)) contents.Apply({offset + at, bytes->substr(at, size)});
        at += size;
      }
    }
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << contents.synced;
    std::filesystem::remove(path + "-shm");
  }
}

void FaultyDisk::Contents::Apply(const Change& change) {
  const size_t end = change.offset + (change.bytes ? change.bytes->size() : 0);
  if (!change.bytes || end > synced.size()) synced.resize(end);
  if (change.bytes) change.bytes->copy(synced.data() + change.offset, change.bytes->size());
}

int FaultyDisk::Strike(bool read) {
  if (read != fault_.reads) return SQLITE_OK;
  if (fault_.after == 0) return fault_.code;
  --fault_.after;
  return SQLITE_OK;
}

int FaultyDisk::Open(sqlite3_vfs*, const char* path, sqlite3_file* file, int flags,
                     int* out_flags) {
  const int code = current_->real_->xOpen(current_->real_, path, file, flags, out_flags);
  if (code != SQLITE_OK || path == nullptr) return code;
  absl::MutexLock lock(current_->mu_);
  OpenFile& open = current_->open_[file] = {path, file->pMethods, *file->pMethods};
  open.methods.xRead = Read;
  open.methods.xWrite = Write;
  open.methods.xTruncate = Truncate;
  open.methods.xSync = Sync;
  file->pMethods = &open.methods;
  return SQLITE_OK;
}

int FaultyDisk::Delete(sqlite3_vfs*, const char* path, int sync) {
  absl::MutexLock lock(current_->mu_);
  if (const int code = current_->Strike(false)) return code;
  current_->contents_.erase(path);
  return current_->real_->xDelete(current_->real_, path, sync);
}

int FaultyDisk::Read(sqlite3_file* file, void* bytes, int size, sqlite3_int64 offset) {
  absl::MutexLock lock(current_->mu_);
  if (const int code = current_->Strike(true)) return code;
  return current_->open_.at(file).real->xRead(file, bytes, size, offset);
}

int FaultyDisk::Write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  absl::MutexLock lock(current_->mu_);
  if (const int code = current_->Strike(false)) return code;
  const OpenFile& open = current_->open_.at(file);
  current_->contents_[open.path].unsynced.push_back(
      {static_cast<size_t>(offset), std::string(static_cast<const char*>(bytes), size)});
  return open.real->xWrite(file, bytes, size, offset);
}

int FaultyDisk::Truncate(sqlite3_file* file, sqlite3_int64 size) {
  absl::MutexLock lock(current_->mu_);
  if (const int code = current_->Strike(false)) return code;
  const OpenFile& open = current_->open_.at(file);
  current_->contents_[open.path].unsynced.push_back({static_cast<size_t>(size)});
  return open.real->xTruncate(file, size);
}

// The real disk is not synced: LosePower() decides what it holds.
int FaultyDisk::Sync(sqlite3_file* file, int /*flags*/) {
  absl::MutexLock lock(current_->mu_);
  if (const int code = current_->Strike(false)) return code;
  Contents& contents = current_->contents_[current_->open_.at(file).path];
  for (const Change& change : std::exchange(contents.unsynced, {})) contents.Apply(change);
  return SQLITE_OK;
}

}  // namespace isotrope
