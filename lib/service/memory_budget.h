#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <string_view>

#include "absl/status/status.h"

namespace isotrope {

// Keeps the memory that the process holds, plus what work under way has reserved, within a limit.
// What is held is measured, so an estimate that was off does not add up over time. Thread-safe.
class MemoryBudget {
 public:
  // Zero: four fifths of UsableMemory().
  explicit MemoryBudget(size_t limit);

  size_t limit() const { return limit_; }
  size_t reserved() const { return reserved_; }
  size_t refusals() const { return refusals_; }

 private:
  friend class Reservation;

  // The memory held, if that leaves no room for what is reserved. Otherwise zero.
  size_t HeldIfOver();

  const size_t limit_;
  std::atomic<size_t> reserved_ = 0;
  std::atomic<size_t> passing_ = 0;  // The part of it that is for Need::kPassing.
  std::atomic<size_t> refusals_ = 0;
  std::atomic<std::chrono::steady_clock::time_point> next_trim_;
};

// A full server must still answer, and must let its users make room.
enum class Need {
  kLasting,  // New records, indexes and jobs. Never past the limit.
  kPassing,  // Requests and replies. Together they may take 32 MiB past the limit.
  kFreeing,  // A request that deletes. It may take 256 MiB past the limit.
};

// Memory promised to one piece of work, for as long as this lives.
class Reservation {
 public:
  Reservation(MemoryBudget& budget, Need need) : budget_(budget), need_(need) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { Release(bytes_); }

  // ResourceExhausted: names `what`, such as "this write", and nothing more is reserved.
  absl::Status Add(size_t bytes, std::string_view what);

 private:
  void Release(size_t bytes);

  MemoryBudget& budget_;
  const Need need_;
  size_t bytes_ = 0;
};

}  // namespace isotrope
