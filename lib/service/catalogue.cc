#include "lib/service/catalogue.h"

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

Recipes Catalogue::LoadedRecipes() const {
  Recipes recipes;
  for (const auto& [number, version] : versions) {
    if (version->about.loaded()) recipes[number] = version->recipe;
  }
  return recipes;
}

}  // namespace isotrope
