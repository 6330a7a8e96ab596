#include "lib/service/head_reader.h"

#include <utility>

#include "absl/log/log.h"

namespace isotrope {
namespace {

constexpr absl::Duration kLongestQuery = absl::Seconds(1);
constexpr absl::Duration kTimeBetweenTries = absl::Milliseconds(50);

}  // namespace

HeadReader::HeadReader(Cluster& cluster) : cluster_(cluster) {
  thread_.Post([this] { Work(); });
}

HeadReader::~HeadReader() {
  absl::MutexLock lock(mu_);
  closing_ = true;
}

std::shared_ptr<const SharedStore::Heads> HeadReader::Read(const std::set<CollectionId>& wanted) {
  if (!cluster_.store_is_up) return nullptr;
  absl::MutexLock lock(mu_);
  if (next_ == nullptr) next_ = std::make_shared<Query>();
  const std::shared_ptr<Query> query = next_;
  query->of_all |= wanted.empty();
  query->wanted.insert(wanted.begin(), wanted.end());
  if (!mu_.AwaitWithTimeout(absl::Condition(&query->done), kLongestQuery)) {
    LOG_IF(WARNING, cluster_.store_is_up.exchange(false)) << "the store does not answer";
  }
  return query->heads;
}

void HeadReader::Work() {
  const auto called_for = [this]() ABSL_NO_THREAD_SAFETY_ANALYSIS { return closing_ || next_; };
  while (true) {
    std::shared_ptr<Query> query;
    {
      absl::MutexLock lock(mu_);
      mu_.AwaitWithTimeout(absl::Condition(&called_for), kTimeBetweenTries);
      if (closing_) return;
      query = std::exchange(next_, nullptr);
    }
    if (query == nullptr && cluster_.store_is_up) continue;
    if (query == nullptr) query = std::make_shared<Query>(Query{.wanted = {kServerNotes}});

    const bool of_one = !query->of_all && query->wanted.size() == 1;
    auto heads =
        cluster_.store.ReadHeads(of_one ? std::optional(*query->wanted.begin()) : std::nullopt);
    if (cluster_.store_is_up.exchange(heads.ok()) != heads.ok()) {
      LOG(WARNING) << (heads.ok() ? "the store is back" : heads.status().message());
    }
    absl::MutexLock lock(mu_);
    if (heads.ok()) query->heads = std::make_shared<SharedStore::Heads>(*std::move(heads));
    query->done = true;
  }
}

}  // namespace isotrope
