#include "lib/service/experiments.h"

#include <algorithm>

#include "lib/base/errors.h"
#include "lib/service/timestamps.h"

namespace isotrope {

const stored::Experiment* RunningExperiment(const Catalogue& catalogue, std::string_view label) {
  for (const auto& [name, experiment] : catalogue.experiments) {
    const v1::Experiment& about = experiment.about();
    if (!about.has_end_time() && about.label() == (label.empty() ? kLiveLabel : label)) {
      return &experiment;
    }
  }
  return nullptr;
}

void StopExperimentOn(const Catalogue& catalogue, std::string_view label, Batch& batch) {
  const stored::Experiment* running = RunningExperiment(catalogue, label);
  if (running == nullptr) return;
  stored::Experiment stopped = *running;
  *stopped.mutable_about()->mutable_end_time() = ToTimestamp();
  CatalogueWriter(batch).PutExperiment(stopped);
}

absl::Status CheckNotUnderTest(const Catalogue& catalogue, VersionNumber version,
                               std::string_view verb) {
  for (const auto& [name, experiment] : catalogue.experiments) {
    const v1::Experiment& about = experiment.about();
    if (!about.has_end_time() && std::ranges::count(about.arms(), version, &v1::Arm::version) > 0) {
      return Unmet("cannot ", verb, " version ", version, " while experiment ", Quoted(name),
                   " runs on it");
    }
  }
  return absl::OkStatus();
}

}  // namespace isotrope
