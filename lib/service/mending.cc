#include "lib/service/mending.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/strip.h"
#include "lib/base/errors.h"
#include "lib/service/indexing.h"
#include "lib/service/timestamps.h"

namespace isotrope {
namespace {

stored::Label LabelOn(VersionNumber number) {
  stored::Label label;
  label.set_version(number);
  return label;
}

absl::Status PutRawVersion(const CollectionInfo& info, std::string_view spec, bool loaded,
                           CatalogueWriter writer) {
  v1::Version raw;
  raw.set_number(kRawVersion);
  raw.set_spec(spec);
  raw.set_loaded(loaded);
  raw.set_output_dimension(info.dimension);
  ABSL_ASSIGN_OR_RETURN(*raw.mutable_index(), ResolveIndexOptions({}, info.dimension));
  raw.mutable_plan()->set_measured_recall(1);
  *raw.mutable_create_time() = ToTimestamp(info.create_time);
  writer.PutTransform(kRawVersion, Transform::Identity(info.dimension));
  writer.PutVersion(raw, Plan());
  return absl::OkStatus();
}

// Turns each half of a version whose other half is gone into a removal.
void RemoveHalfVersions(std::vector<EntryChange>& entries) {
  std::multiset<std::string_view> halves;
  const auto number_of = [](std::string_view key) {
    return absl::ConsumePrefix(&key, "version/") || absl::ConsumePrefix(&key, "transform/") ? key
                                                                                            : "";
  };
  for (const EntryChange& entry : entries) {
    if (entry.value) halves.insert(number_of(entry.key));
  }
  for (EntryChange& entry : entries) {
    const std::string_view number = number_of(entry.key);
    if (!number.empty() && halves.count(number) < 2) entry.value.reset();
  }
}

void MendCounters(const Catalogue& catalogue, CatalogueWriter writer) {
  stored::Counters counters = catalogue.counters;
  const auto saw = [&](VersionNumber number) {
    counters.set_last_version(std::max(counters.last_version(), number));
  };
  for (const auto& [number, version] : catalogue.versions) saw(number);
  for (const auto& [id, job] : catalogue.jobs) {
    saw(job.version());
    counters.set_last_job(std::max(counters.last_job(), id));
  }
  if (counters.SerializeAsString() != catalogue.counters.SerializeAsString()) {
    writer.PutCounters(counters);
  }
}

// Writes nothing for a catalogue that is whole.
void MendReferences(const Catalogue& catalogue, CatalogueWriter writer) {
  const auto exists = [&](const auto& user) { return catalogue.versions.contains(user.version()); };
  for (const auto& [name, label] : catalogue.labels) {
    if (!exists(label)) writer.RemoveLabel(name);
  }
  const auto live = catalogue.labels.find(kLiveLabel);
  if (live == catalogue.labels.end() || !exists(live->second)) {
    writer.PutLabel(kLiveLabel, LabelOn(kRawVersion));
  }
  for (auto [name, experiment] : catalogue.experiments) {
    const v1::Experiment& about = experiment.about();
    if (about.has_end_time()) continue;
    if (catalogue.labels.contains(about.label()) && std::ranges::all_of(about.arms(), exists))
      continue;
    *experiment.mutable_about()->mutable_end_time() = ToTimestamp();
    writer.PutExperiment(experiment);
  }
  MendCounters(catalogue, writer);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Catalogue>> WholeCatalogue(
    std::span<const EntryChange> entries) {
  ABSL_ASSIGN_OR_RETURN(Catalogue catalogue, Catalogue().After(entries));
  Batch mending;
  MendReferences(catalogue, CatalogueWriter(mending));
  if (!mending.empty() || !catalogue.versions.contains(kRawVersion)) {
    return absl::DataLossError("some of its catalogue is missing");
  }
  return std::make_shared<Catalogue>(std::move(catalogue));
}

absl::StatusOr<std::shared_ptr<const Catalogue>> StandInCatalogue(const CollectionInfo& info) {
  Batch batch;
  ABSL_RETURN_IF_ERROR(PutRawVersion(info, "damaged", /*loaded=*/false, CatalogueWriter(batch)));
  CatalogueWriter(batch).PutLabel(kLiveLabel, LabelOn(kRawVersion));
  ABSL_ASSIGN_OR_RETURN(Catalogue catalogue, Catalogue().After(batch.entries));
  return std::make_shared<Catalogue>(std::move(catalogue));
}

absl::StatusOr<std::vector<EntryChange>> Mended(const CollectionInfo& info,
                                                std::vector<EntryChange> sound) {
  RemoveHalfVersions(sound);
  Batch batch{.entries = std::move(sound)};
  ABSL_ASSIGN_OR_RETURN(Catalogue catalogue, Catalogue().After(batch.entries));
  const auto raw = catalogue.versions.find(kRawVersion);
  if (raw == catalogue.versions.end() ||
      (!raw->second->about.loaded() && !catalogue.Resolve(kLiveLabel).ok())) {
    ABSL_RETURN_IF_ERROR(PutRawVersion(info, "raw", /*loaded=*/true, CatalogueWriter(batch)));
    ABSL_ASSIGN_OR_RETURN(catalogue, Catalogue().After(batch.entries));
  }
  MendReferences(catalogue, CatalogueWriter(batch));
  return std::move(batch.entries);
}

}  // namespace isotrope
