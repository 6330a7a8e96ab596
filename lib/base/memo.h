#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

namespace isotrope {

// Remembers a few costly results. Thread-safe. Two threads that miss at once both compute, because
// a pool thread that waited for another could be waiting for work queued behind itself.
template <typename Key, typename Value>
class Memo {
 public:
  absl::StatusOr<std::shared_ptr<const Value>> Get(
      const Key& key, absl::FunctionRef<absl::StatusOr<Value>()> compute) const {
    if (absl::ReaderMutexLock lock(mu_); values_.contains(key)) return values_.at(key);
    absl::StatusOr<Value> value = compute();
    if (!value.ok()) return value.status();
    absl::MutexLock lock(mu_);
    if (values_.size() == kCapacity) values_.clear();
    return values_.emplace(key, std::make_shared<Value>(*std::move(value))).first->second;
  }

 private:
  static constexpr size_t kCapacity = 32;

  mutable absl::Mutex mu_;
  mutable std::map<Key, std::shared_ptr<const Value>> values_ ABSL_GUARDED_BY(mu_);
};

// Remembers one large result for only as long as somebody else holds it. Thread-safe.
template <typename Value>
class Shared {
 public:
  absl::StatusOr<std::shared_ptr<const Value>> Get(
      absl::FunctionRef<absl::StatusOr<Value>()> compute) const {
    if (absl::MutexLock lock(mu_); auto held = value_.lock()) return held;
    absl::StatusOr<Value> value = compute();
    if (!value.ok()) return value.status();
    auto made = std::make_shared<const Value>(*std::move(value));
    absl::MutexLock lock(mu_);
    value_ = made;
    return made;
  }

 private:
  mutable absl::Mutex mu_;
  mutable std::weak_ptr<const Value> value_ ABSL_GUARDED_BY(mu_);
};

}  // namespace isotrope
