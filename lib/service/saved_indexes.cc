#include "lib/service/saved_indexes.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"

namespace isotrope {
namespace {

// Raise it whenever an image's bytes would mean something else.
constexpr int kImageFormat = 2;

// A restart indexes this many rows in a fraction of a second.
constexpr size_t kMostUnsavedRows = 1 << 14;

// The time tells apart versions of the same number in a directory restored from a copy.
std::string ImageName(const Snapshot& snapshot, const Version& version, size_t shard,
                      size_t shards) {
  if (snapshot.remote) {
    shard = snapshot.remote->cluster->share.index;
    shards = snapshot.remote->cluster->share.of;
  }
  const auto& made = version.about.create_time();
  return absl::StrFormat("version%d-made%d.%09d-plan%d-shard%dof%d.image%d", version.number(),
                         made.seconds(), made.nanos(), version.recipe.plan->revision, shard, shards,
                         kImageFormat);
}

bool IsWorthSaving(const Shard& shard, VersionNumber version) {
  const VersionIndex& index = shard.index(version);
  return index.has_unsaved_graph() ||
         index.unsaved_rows() > std::max(kMostUnsavedRows, shard.count() / 16);
}

}  // namespace

std::optional<IndexImage> ReadIndexImage(const Cache& cache, const Snapshot& next,
                                         VersionNumber number, size_t shards) {
  const Version& version = *next.catalogue->versions.at(number);
  const std::optional<std::string> bytes =
      cache.Read(ImageName(next, version, next.shards.size(), shards));
  return bytes ? IndexImage::Parse(*bytes) : std::nullopt;
}

bool HasUnsavedIndexes(const Snapshot& snapshot) {
  for (const auto& [number, recipe] : snapshot.catalogue->LoadedRecipes()) {
    for (const Shard& shard : snapshot.shards) {
      if (IsWorthSaving(shard, number)) return true;
    }
  }
  return false;
}

absl::Status SaveIndexImages(const Cache& cache, const Snapshot& snapshot, Task& task) {
  if (!cache.enabled()) return absl::OkStatus();
  std::set<std::string> names;
  for (const auto& [number, recipe] : snapshot.catalogue->LoadedRecipes()) {
    for (size_t i = 0; const Shard& shard : snapshot.shards) {
      const Version& version = *snapshot.catalogue->versions.at(number);
      const std::string& name =
          *names.insert(ImageName(snapshot, version, i++, snapshot.shards.size())).first;
      if (!IsWorthSaving(shard, number)) continue;
      ABSL_ASSIGN_OR_RETURN(const IndexImage image, shard.TakeImage(number, task));
      ABSL_RETURN_IF_ERROR(cache.Write(name, image.Serialize()));
      if (absl::Status wanted = task.Check(); !wanted.ok()) {
        cache.Remove(name);  // The collection may have been dropped, and its folder cleared.
        return wanted;
      }
    }
  }
  cache.KeepOnly(names);
  return absl::OkStatus();
}

}  // namespace isotrope
