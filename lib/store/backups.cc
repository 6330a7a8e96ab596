#include "lib/store/backups.h"

#include <algorithm>
#include <optional>
#include <random>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/store/checksum.h"

namespace isotrope {
namespace {

absl::Status Abandoned() {
  return NotFound("the backup was not read in time, or the server has restarted; start another");
}

}  // namespace

// Holds one chunk, and replaces it when the client asks for the next.
class Backups::Session {
 public:
  Session(const Dump& dump, bool skip_damaged, absl::Duration patience)
      : patience_(patience),
        writer_(std::bind_front(&Session::Offer, this), skip_damaged),
        thread_([this, &dump] { Run(dump); }) {}

  ~Session() {
    absl::MutexLock lock(mu_);
    failure_.Update(Abandoned());
  }

  absl::StatusOr<BackupChunk> Read(uint64_t offset) {
    absl::MutexLock lock(mu_);
    last_read_ = absl::Now();
    if (chunk_ && !chunk_->last && offset == chunk_->offset + chunk_->bytes.size()) chunk_.reset();
    const auto ready = [this] { return chunk_ || !failure_.ok(); };
    mu_.Await(absl::Condition(&ready));
    ABSL_RETURN_IF_ERROR(failure_);
    if (offset != chunk_->offset) return Invalid("the backup is at offset ", chunk_->offset);
    return *chunk_;
  }

  bool running() const {
    absl::MutexLock lock(mu_);
    return failure_.ok() && !(chunk_ && chunk_->last);
  }

  // One that has ended is kept for a while, since its last reply may have been lost.
  bool stale() const {
    if (running()) return false;
    absl::MutexLock lock(mu_);
    return absl::Now() > last_read_ + patience_;
  }

 private:
  void Run(const Dump& dump) {
    absl::Status status = dump(writer_);
    if (status.ok()) status = writer_.Finish();
    absl::MutexLock lock(mu_);
    failure_.Update(status);
  }

  absl::Status Offer(std::string_view bytes, bool last) {
    crc_ = Crc32c({bytes}, crc_);
    BackupChunk next{offset_, std::string(bytes), last, crc_, writer_.left_out()};
    offset_ += bytes.size();
    absl::MutexLock lock(mu_);
    const auto taken = [this] { return !chunk_ || !failure_.ok(); };
    if (!mu_.AwaitWithTimeout(absl::Condition(&taken), patience_)) return Abandoned();
    chunk_ = std::move(next);
    return failure_;
  }

  const absl::Duration patience_;
  mutable absl::Mutex mu_;  // Guards the next three.
  std::optional<BackupChunk> chunk_;
  absl::Status failure_;
  absl::Time last_read_ = absl::Now();
  uint64_t offset_ = 0;  // This and the rest are the thread's own.
  uint32_t crc_ = 0;
  BackupWriter writer_;
  std::jthread thread_;  // Last, so that it starts last and is joined first.
};

absl::StatusOr<std::string> Backups::Start(bool skip_damaged) {
  std::random_device random;
  std::string id = absl::StrFormat("%08x%08x%08x%08x", random(), random(), random(), random());
  std::shared_ptr<Session> session;
  {
    absl::MutexLock lock(mu_);
    std::erase_if(sessions_, [](const auto& entry) { return entry.second->stale(); });
    const size_t running =
        std::ranges::count_if(sessions_, [](const auto& entry) { return entry.second->running(); });
    if (running >= kMostAtOnce) return Exhausted("backups at one time", kMostAtOnce);
    session = sessions_[id] = std::make_shared<Session>(dump_, skip_damaged, patience_);
  }
  ABSL_RETURN_IF_ERROR(session->Read(0).status());
  return id;
}

absl::StatusOr<BackupChunk> Backups::Read(const std::string& id, uint64_t offset) {
  std::shared_ptr<Session> session;
  if (absl::MutexLock lock(mu_); sessions_.contains(id)) session = sessions_[id];
  if (session == nullptr) return Abandoned();
  return session->Read(offset);
}

}  // namespace isotrope
