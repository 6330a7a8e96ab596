#include "lib/service/engine.h"

#include <limits>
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
      peers_(options.peers),
      memory_(options.memory),
      room_(std::make_shared<VectorRoom>(options.vector_folder.empty()
                                             ? std::numeric_limits<size_t>::max() / 2
                                             : options.vector_memory.value_or(memory_.limit() / 2),
                                         options.vector_folder)),
      cluster_(peers_ == nullptr ? nullptr
                                 : new Cluster{dynamic_cast<SharedStore&>(*store_), *peers_,
                                               memory_, options.share, options.node}),
      pool_(options.threads > 0 ? options.threads : UsableCores()),
      jobs_(pool_, memory_, options.node),
      shadow_threads_(peers_ == nullptr
                          ? nullptr
                          : std::make_unique<Pool>(pool_.size(), Priority::kBackground)) {}

Engine::~Engine() {
  jobs_.Stop();
  upkeep_.Stop();
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(std::unique_ptr<Store> store,
                                                     const EngineOptions& options) {
  std::unique_ptr<Engine> engine(new Engine(std::move(store), options));
  ABSL_RETURN_IF_ERROR(engine->ReadNames());
  if (engine->cluster_ != nullptr) {
    engine->node_ = std::make_unique<Node>(*engine, *engine->cluster_, options.log_age);
    return engine;
  }
  for (const auto& collection : engine->List()) {
    ABSL_RETURN_IF_ERROR(Jobs::FailUnfinished(*collection));
  }
  return engine;
}

absl::Status Engine::ReadNames() {
  absl::MutexLock naming(naming_mu_);
  return ReadNamesLocked();
}

absl::Status Engine::ReadNamesLocked() {
  SharedStore::Heads heads;
  if (cluster_ != nullptr) {
    ABSL_ASSIGN_OR_RETURN(heads, cluster_->store.ReadHeads(kServerNotes));
    if (HasNames(heads.names)) return absl::OkStatus();
  }
  ABSL_ASSIGN_OR_RETURN(std::vector<CollectionInfo> stored, store_->ListCollections());
  std::map<CollectionId, absl::Time> created;
  for (const CollectionInfo& info : stored) created[info.id] = info.create_time;
  for (const auto& collection : List()) {
    // A database that has lost commits gives their ids out again.
    const auto found = created.find(collection->info().id);
    if (found == created.end() ||
        absl::AbsDuration(found->second - collection->info().create_time) > absl::Milliseconds(1)) {
      Forget(*collection);
    }
  }
  for (CollectionInfo& info : stored) {
    if (FindById(info.id) != nullptr) continue;
    const auto collection = Adopt(std::move(info));
    if (absl::IsNotFound(collection.status())) continue;  // Another node has just dropped it.
    ABSL_RETURN_IF_ERROR(collection.status());
    upkeep_.Request(*collection);
  }
  ABSL_RETURN_IF_ERROR(aliases_.Load());
  RemoveStaleCaches();
  names_ = heads.names;
  return absl::OkStatus();
}

absl::Status Engine::ChangeNames(absl::FunctionRef<absl::Status()> change) {
  ABSL_ASSIGN_OR_RETURN(const auto turn, TakeTurn(*store_, "names"));
  absl::MutexLock naming(naming_mu_);
  if (cluster_ != nullptr) {
    ABSL_RETURN_IF_ERROR(cluster_->store.AwaitDurable());  // The change may find nothing to do.
    ABSL_RETURN_IF_ERROR(ReadNamesLocked());
  }
  return change();
}

absl::StatusOr<std::shared_ptr<Collection>> Engine::Create(CollectionInfo info) {
  std::shared_ptr<Collection> created;
  ABSL_RETURN_IF_ERROR(ChangeNames([&]() -> absl::Status {
    if (absl::ReaderMutexLock lock(mu_); collections_.size() >= limits::kCollections) {
      return Exhausted("collections", limits::kCollections);
    }
    if (aliases_.Resolve(info.name))
      return absl::AlreadyExistsError(absl::StrCat(Quoted(info.name), " is an alias"));
    info.create_time = absl::Now();
    ABSL_ASSIGN_OR_RETURN(const auto first, Mended(info, {}));
    ABSL_ASSIGN_OR_RETURN(info, store_->CreateCollection(std::move(info), first));
    ABSL_ASSIGN_OR_RETURN(created, Adopt(std::move(info)));
    return absl::OkStatus();
  }));
  return created;
}

absl::Status Engine::Drop(std::string_view name) {
  return ChangeNames([&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const auto collection, Find(name));
    for (const v1::Alias& alias : aliases_.List()) {
      if (alias.collection() != collection->info().name) continue;
      return Unmet("alias ", Quoted(alias.name()), " points at collection ",
                   Quoted(alias.collection()),
                   "; move or delete the alias first, and drop the collection by its own name");
    }
    ABSL_RETURN_IF_ERROR(store_->DropCollection(collection->info().id));
    Forget(*collection);
    RemoveStaleCaches();
    return absl::OkStatus();
  });
}

void Engine::Forget(Collection& collection) {
  collection.MarkDropped();
  absl::MutexLock lock(mu_);
  collections_.erase(collection.info().name);
  by_id_.erase(collection.info().id);
}

std::shared_ptr<Collection> Engine::FindById(CollectionId id) const {
  absl::ReaderMutexLock lock(mu_);
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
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
  SnapshotPtr snapshot = collection->Readable();
  // A revision seen through an alias may be that of the collection that it has left.
  const bool is_newest = cluster_ == nullptr || cluster_->store_is_up;
  if (snapshot->revision >= min_revision || (is_newest && name != collection->info().name)) {
    return snapshot;
  }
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

void Engine::PostShadow(absl::AnyInvocable<void() &&> search) {
  (shadow_threads_ ? *shadow_threads_ : pool_).Post(std::move(search), Priority::kBackground);
}

absl::StatusOr<std::shared_ptr<Collection>> Engine::Adopt(CollectionInfo info) {
  Cache cache = cache_.Subfolder(absl::StrCat(info.id));
  const auto on_change = [this](const std::shared_ptr<Collection>& changed) {
    upkeep_.Request(changed);
  };
  ABSL_ASSIGN_OR_RETURN(
      auto collection, Collection::Open({*store_, pool_, room_, shards_, cluster_.get(), on_change},
                                        std::move(cache), std::move(info)));
  absl::MutexLock lock(mu_);
  by_id_[collection->info().id] = collections_[collection->info().name] = collection;
  return collection;
}

}  // namespace isotrope
