#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "lib/store/backup_format.h"

namespace isotrope {

struct BackupChunk {
  uint64_t offset = 0;
  std::string bytes;
  bool last = false;
  uint32_t checksum = 0;  // The CRC-32C of the file up to the end of this chunk.
  size_t left_out = 0;    // In the last chunk: how many damaged things were skipped.
};

// The backups under way. Each is a thread that reads one moment of the store at the pace of its
// client, so it takes no room on the server's disk, and ends by itself if the client goes away.
// Thread-safe.
class Backups {
 public:
  static constexpr size_t kMostAtOnce = 4;
  // Adds all of a store's rows, as of one moment.
  using Dump = std::function<absl::Status(BackupWriter&)>;

  // A backup that is not read for `patience` is abandoned.
  explicit Backups(Dump dump, absl::Duration patience = absl::Minutes(1))
      : dump_(std::move(dump)), patience_(patience) {}

  // Returns the id of a new backup, whose moment is within this call.
  // ResourceExhausted: too many are under way.
  absl::StatusOr<std::string> Start(bool skip_damaged);

  // The chunk at `offset`, which is 0, that of the chunk before, or its end.
  // NotFound: the backup was abandoned.
  absl::StatusOr<BackupChunk> Read(const std::string& id, uint64_t offset);

 private:
  class Session;

  const Dump dump_;
  const absl::Duration patience_;
  absl::Mutex mu_;
  std::map<std::string, std::shared_ptr<Session>> sessions_ ABSL_GUARDED_BY(mu_);
};

}  // namespace isotrope
