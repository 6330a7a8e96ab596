// How experiments bear on the rest of the catalogue.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "lib/service/catalogue.h"

namespace isotrope {

// Null if the label has none. "" is `live`.
const stored::Experiment* RunningExperiment(const Catalogue& catalogue, std::string_view label);

// For when the label moves: its experiment has lost its control.
void StopExperimentOn(const Catalogue& catalogue, std::string_view label, Batch& batch);

// FailedPrecondition: a running experiment uses the version, so the caller cannot `verb` it.
absl::Status CheckNotUnderTest(const Catalogue& catalogue, VersionNumber version,
                               std::string_view verb);

}  // namespace isotrope
