#include "lib/base/pool.h"

#include <omp.h>

#include <utility>

namespace isotrope {
namespace {

constexpr std::chrono::milliseconds kLongestBackgroundWait{4};
constexpr std::chrono::milliseconds kQuietTime{20};

thread_local const Pool* owner = nullptr;

}  // namespace

Pool::Pool(size_t threads) : size_(threads) {
  for (size_t i = 0; i < threads; ++i) threads_.emplace_back([this] { Work(); });
}

Pool::~Pool() {
  {
    absl::MutexLock lock(mu_);
    closing_ = true;
  }
  posted_.SignalAll();
  for (std::jthread& thread : threads_) thread.join();
}

void Pool::Post(absl::AnyInvocable<void() &&> work, Priority priority) {
  {
    absl::MutexLock lock(mu_);
    (priority == Priority::kForeground ? foreground_ : background_).push_back(std::move(work));
  }
  posted_.Signal();
}

bool Pool::OwnsThisThread() const { return owner == this; }

bool Pool::HasBacklog() const {
  absl::MutexLock lock(mu_);
  return !foreground_.empty();
}

void Pool::Work() {
  owner = this;
  omp_set_num_threads(1);  // Or BLAS and FAISS start a team of their own under each thread.
  absl::MutexLock lock(mu_);
  while (!closing_ || !foreground_.empty() || !background_.empty()) {
    Queue* queue = NextQueue();
    if (queue == nullptr) {
      posted_.WaitWithTimeout(
          &mu_, background_.empty() ? absl::InfiniteDuration() : absl::FromChrono(kQuietTime));
      continue;
    }
    const size_t background = queue == &background_ ? 1 : 0;
    auto work = std::move(queue->front());
    queue->pop_front();
    in_background_ += background;
    mu_.unlock();
    std::move(work)();
    work = nullptr;  // What it captured may be slow to free.
    mu_.lock();
    in_background_ -= background;
  }
}

Pool::Queue* Pool::NextQueue() {
  const Clock::time_point now = Clock::now();
  const bool keep_free = now < quiet_from_ && in_background_ > 0 && in_background_ + 1 == size_;
  if (!background_.empty() && !keep_free && (foreground_.empty() || now >= background_due_)) {
    background_due_ = now + kLongestBackgroundWait;
    return &background_;
  }
  if (foreground_.empty()) return nullptr;
  quiet_from_ = now + kQuietTime;
  return &foreground_;
}

}  // namespace isotrope
