#include "lib/base/pool.h"

#include <omp.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <utility>

namespace isotrope {
namespace {

constexpr int kNicer = 5;  // Which leaves it a quarter of a core that another thread wants.
constexpr std::chrono::microseconds kTurn{250};

thread_local const Pool* owner = nullptr;
thread_local bool is_in_background = false;

// The first version of struct sched_attr, which older C libraries do not declare.
struct SchedulingAttributes {
  uint32_t size = sizeof(SchedulingAttributes);
  uint32_t policy = SCHED_BATCH;  // It interrupts nobody when it wakes.
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t priority = 0;
  uint64_t slice_nanoseconds = std::chrono::nanoseconds(kTurn).count();
  uint64_t deadline = 0;
  uint64_t period = 0;
};

// A refusal only costs latency.
void MoveThisThreadToBackground() {
  const SchedulingAttributes attributes{.nice = getpriority(PRIO_PROCESS, getpid()) + kNicer};
  syscall(SYS_sched_setattr, 0, &attributes, 0);
  is_in_background = true;
}

}  // namespace

void GiveWay() {
  thread_local std::chrono::steady_clock::time_point due;
  if (!is_in_background || std::chrono::steady_clock::now() < due) return;
  std::this_thread::yield();
  due = std::chrono::steady_clock::now() + kTurn;
}

Pool::Pool(size_t threads, Priority ceiling) : size_(threads), ceiling_(ceiling) {
  absl::MutexLock lock(mu_);
  CrewFor(ceiling);  // Now, since a thread is as nice as the one that starts it.
}

Pool::~Pool() {
  {
    absl::MutexLock lock(mu_);
    // Work may post more, at either priority.
    mu_.Await(absl::Condition(+[](size_t* count) { return *count == 0; }, &unfinished_));
    closing_ = true;
  }
  for (Crew* crew : {&foreground_, &background_}) {
    crew->posted.SignalAll();
    crew->threads.clear();
  }
}

void Pool::Post(absl::AnyInvocable<void() &&> work, Priority priority) {
  absl::ReleasableMutexLock lock(mu_);
  Crew& crew = CrewFor(ceiling_ == Priority::kBackground ? ceiling_ : priority);
  crew.queue.push_back(std::move(work));
  ++unfinished_;
  lock.Release();
  crew.posted.Signal();
}

bool Pool::OwnsThisThread() const { return owner == this; }

bool Pool::HasBacklog() const {
  absl::MutexLock lock(mu_);
  return !foreground_.queue.empty();
}

Pool::Crew& Pool::CrewFor(Priority priority) {
  Crew& crew = priority == Priority::kForeground ? foreground_ : background_;
  while (crew.threads.size() < size_) {
    crew.threads.emplace_back([this, priority, &crew] {
      if (priority == Priority::kBackground) MoveThisThreadToBackground();
      Work(crew);
    });
  }
  return crew;
}

void Pool::Work(Crew& crew) {
  owner = this;
  omp_set_num_threads(1);  // Or BLAS and FAISS start a team of their own under each thread.
  absl::MutexLock lock(mu_);
  while (!closing_) {
    if (crew.queue.empty()) {
      crew.posted.Wait(&mu_);
      continue;
    }
    auto work = std::move(crew.queue.front());
    crew.queue.pop_front();
    mu_.unlock();
    std::move(work)();
    work = nullptr;  // What it captured may be slow to free.
    GiveWay();
    mu_.lock();
    --unfinished_;
  }
}

}  // namespace isotrope
