// Abseil comes prebuilt, so ThreadSanitizer cannot see that its locks order anything. These stand
// in front of the library's functions, and tell it.
#include <dlfcn.h>

#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"

namespace {

// The library's definition of the function that calls this.
[[gnu::noinline]] void* Hidden() {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  return dlsym(RTLD_NEXT, caller.dli_sname);
}

#define ISOTROPE_HIDDEN(Signature) \
  static auto* const hidden = reinterpret_cast<std::add_pointer_t<Signature>>(Hidden())

// Readers release here, so that they order writers and not one another.
void* ReadersOf(absl::Mutex* mutex) { return reinterpret_cast<char*>(mutex) + 1; }

void Acquired(absl::Mutex* mutex) {
  __tsan_acquire(mutex);
  __tsan_acquire(ReadersOf(mutex));
}

}  // namespace

#ifdef ABSL_HAVE_THREAD_SANITIZER
// Inline without the sanitizer, so the library lacks it.
void absl::Mutex::Dtor() {}
#endif

void absl::Mutex::lock() {
  ISOTROPE_HIDDEN(void(Mutex*));
  hidden(this);
  Acquired(this);
}

bool absl::Mutex::try_lock() {
  ISOTROPE_HIDDEN(bool(Mutex*));
  const bool taken = hidden(this);
  if (taken) Acquired(this);
  return taken;
}

void absl::Mutex::unlock() {
  ISOTROPE_HIDDEN(void(Mutex*));
  __tsan_release(this);
  hidden(this);
}

void absl::Mutex::lock_shared() {
  ISOTROPE_HIDDEN(void(Mutex*));
  hidden(this);
  __tsan_acquire(this);
}

void absl::Mutex::unlock_shared() {
  ISOTROPE_HIDDEN(void(Mutex*));
  __tsan_release(ReadersOf(this));
  hidden(this);
}

bool absl::Mutex::AwaitCommon(const Condition& cond, synchronization_internal::KernelTimeout t) {
  ISOTROPE_HIDDEN(bool(Mutex*, const Condition&, synchronization_internal::KernelTimeout));
  __tsan_release(this);
  const bool met = hidden(this, cond, t);
  Acquired(this);
  return met;
}

bool absl::CondVar::WaitCommon(Mutex* mutex, synchronization_internal::KernelTimeout t) {
  ISOTROPE_HIDDEN(bool(CondVar*, Mutex*, synchronization_internal::KernelTimeout));
  __tsan_release(mutex);
  const bool timed_out = hidden(this, mutex, t);
  Acquired(mutex);
  return timed_out;
}

void absl::Notification::Notify() {
  ISOTROPE_HIDDEN(void(Notification*));
  __tsan_release(&notified_yet_);
  hidden(this);
}

void absl::Notification::WaitForNotification() const {
  ISOTROPE_HIDDEN(void(const Notification*));
  hidden(this);
  (void)HasBeenNotified();  // Its load is inline, and so is seen.
}

bool absl::Notification::WaitForNotificationWithTimeout(Duration timeout) const {
  ISOTROPE_HIDDEN(bool(const Notification*, Duration));
  return hidden(this, timeout) && HasBeenNotified();
}
