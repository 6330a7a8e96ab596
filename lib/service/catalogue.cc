#include "lib/service/catalogue.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "lib/base/errors.h"

namespace isotrope {
namespace {

std::string Keys(const auto& map) {
  return absl::StrJoin(
      map, ", ", [](std::string* out, const auto& entry) { absl::StrAppend(out, entry.first); });
}

}  // namespace

absl::StatusOr<const Version*> Catalogue::Resolve(std::string_view name) const {
  VersionNumber number = 0;
  if (const auto label = labels.find(name.empty() ? kLiveLabel : name); label != labels.end()) {
    number = label->second.version();
  } else if (!absl::SimpleAtoi(name, &number)) {
    return NotFound("no version or label ", Quoted(name), "; the labels are ", Keys(labels));
  }
  const auto version = versions.find(number);
  if (version == versions.end()) {
    return NotFound("no version ", number, "; the versions are ", Keys(versions));
  }
  return version->second.get();
}

v1::Version Catalogue::Describe(const Version& version) const {
  v1::Version about = version.about;
  version.recall->Describe(*about.mutable_plan());
  for (const auto& [name, label] : labels) {
    if (label.version() == version.number()) about.add_labels(name);
  }
  return about;
}

absl::StatusOr<std::shared_ptr<const stored::EvaluationSet>> Catalogue::FindEvaluationSet(
    std::string_view name) const {
  if (evaluation_sets.empty()) return NotFound("the collection has no evaluation set");
  if (name.empty() && evaluation_sets.size() == 1) return evaluation_sets.begin()->second;
  if (name.empty()) return Invalid("name one of the evaluation sets ", Keys(evaluation_sets));
  if (const auto set = evaluation_sets.find(name); set != evaluation_sets.end()) return set->second;
  return NotFound("no evaluation set ", Quoted(name), "; the sets are ", Keys(evaluation_sets));
}

bool Catalogue::JudgesAs(const Catalogue& other) const {
  return live().number() == other.live().number() && evaluation_sets == other.evaluation_sets &&
         threshold.goal().SerializeAsString() == other.threshold.goal().SerializeAsString();
}

const v1::VersionThreshold* Catalogue::ThresholdOf(VersionNumber number) const {
  const auto found =
      std::ranges::find(threshold.versions(), number, &v1::VersionThreshold::version);
  return found != threshold.versions().end() && found->has_point() ? &*found : nullptr;
}

const v1::ProbabilityCurve* Catalogue::ProbabilityOf(VersionNumber number) const {
  const auto found = probabilities.find(number);
  return found == probabilities.end() ? nullptr : found->second.get();
}

std::pair<VersionNumber, const stored::Origin*> Catalogue::OriginFor(VersionNumber number) const {
  if (origins.empty()) return {};
  if (!origins.contains(number)) number = origins.rbegin()->first;
  return {number, origins.at(number).get()};
}

Recipes Catalogue::LoadedRecipes() const {
  Recipes recipes;
  for (const auto& [number, version] : versions) {
    if (version->about.loaded()) recipes[number] = version->recipe;
  }
  return recipes;
}

}  // namespace isotrope
