#include "lib/service/engine.h"

#include <utility>

#include "lib/base/errors.h"
#include "lib/base/machine.h"
#include "lib/service/limits.h"
#include "lib/service/mending.h"

namespace isotrope {
namespace {

constexpr size_t kShadowsPerThread = 8;

}  // namespace

Engine::Engine(std::unique_ptr<Store> store, const EngineOptions& options)
    : shards_(options.shards),
      cache_(options.cache),
      store_(std::move(store)),
      memory_(options.memory),
      pool_(options.threads > 0 ? options.threads : UsableCores()) {}

Engine::~Engine() {
  jobs_.Stop();
  upkeep_.Stop();
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(std::unique_ptr<Store> store,
                                                     const EngineOptions& options) {
  std::unique_ptr<Engine> engine(new Engine(std::move(store), options));
  ABSL_ASSIGN_OR_RETURN(std::vector<CollectionInfo> stored, engine->store_->ListCollections());
  for (CollectionInfo& info : stored) {
    ABSL_ASSIGN_OR_RETURN(const auto collection, engine->Adopt(std::move(info)));
    ABSL_RETURN_IF_ERROR(Jobs::FailUnfinished(*collection));
    engine->upkeep_.Request(collection);
  }
  ABSL_RETURN_IF_ERROR(engine->aliases_.Load());
  engine->RemoveStaleCaches();
  return engine;
}

absl::StatusOr<std::shared_ptr<Collection>> Engine::Create(CollectionInfo info) {
  absl::MutexLock naming(naming_mu_);
  if (absl::ReaderMutexLock lock(mu_); collections_.size() >= limits::kCollections) {
    return Exhausted("collections", limits::kCollections);
  }
  if (aliases_.Resolve(info.name))
    return absl::AlreadyExistsError(absl::StrCat(Quoted(info.name), " is an alias"));
  info.create_time = absl::Now();
  ABSL_ASSIGN_OR_RETURN(const auto first, Mended(info, {}));
  ABSL_ASSIGN_OR_RETURN(info, store_->CreateCollection(std::move(info), first));
  return Adopt(std::move(info));
}

absl::Status Engine::Drop(std::string_view name) {
  absl::MutexLock naming(naming_mu_);
  ABSL_ASSIGN_OR_RETURN(const auto collection, Find(name));
  for (const v1::Alias& alias : aliases_.List()) {
    if (alias.collection() != collection->info().name) continue;
    return Unmet("alias ", Quoted(alias.name()), " points at collection ",
                 Quoted(alias.collection()),
                 "; move or delete the alias first, and drop the collection by its own name");
  }
  ABSL_RETURN_IF_ERROR(store_->DropCollection(collection->info().id));
  collection->MarkDropped();
  {
    absl::MutexLock lock(mu_);
    collections_.erase(collection->info().name);
  }
  RemoveStaleCaches();
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Collection>> Engine::Find(std::string_view name) const {
  absl::ReaderMutexLock lock(mu_);
  auto found = collections_.find(name);
  if (found == collections_.end()) found = collections_.find(aliases_.Resolve(name).value_or(""));
  if (found == collections_.end()) return NotFound("no collection ", Quoted(name));
  return found->second;
}

std::vector<std::shared_ptr<Collection>> Engine::List() const {
  absl::ReaderMutexLock lock(mu_);
  std::vector<std::shared_ptr<Collection>> all;
  all.reserve(collections_.size());
  for (const auto& [name, collection] : collections_) all.push_back(collection);
  return all;
}

absl::StatusOr<SnapshotPtr> Engine::Read(std::string_view name, Revision min_revision) const {
  ABSL_ASSIGN_OR_RETURN(const auto collection, Find(name));
  ABSL_RETURN_IF_ERROR(collection->CheckOpen());
  SnapshotPtr snapshot = collection->Current();
  // A revision seen through an alias may be that of the collection that it has left.
  if (snapshot->revision >= min_revision || name != collection->info().name) return snapshot;
  return absl::UnavailableError(absl::StrCat("collection ", Quoted(name), " is at revision ",
                                             snapshot->revision, ", before min_revision ",
                                             min_revision));
}

void Engine::RemoveStaleCaches() const {
  std::set<std::string> ids;
  for (const auto& collection : List()) ids.insert(absl::StrCat(collection->info().id));
  cache_.KeepOnly(ids);
}

std::shared_ptr<void> Engine::ReserveShadow() {
  const size_t earlier = shadows_++;
  std::shared_ptr<void> place(&shadows_, [](std::atomic<size_t>* count) { --*count; });
  return earlier < kShadowsPerThread * pool_.size() ? place : nullptr;
}

absl::StatusOr<std::shared_ptr<Collection>> Engine::Adopt(CollectionInfo info) {
  Cache cache = cache_.Subfolder(absl::StrCat(info.id));
  const auto on_change = [this](const std::shared_ptr<Collection>& changed) {
    upkeep_.Request(changed);
  };
  ABSL_ASSIGN_OR_RETURN(auto collection, Collection::Open(*store_, pool_, std::move(cache),
                                                          std::move(info), shards_, on_change));
  absl::MutexLock lock(mu_);
  collections_[collection->info().name] = collection;
  return collection;
}

}  // namespace isotrope
