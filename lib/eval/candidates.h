// The specs that tuning tries unless it is given others.
#pragma once

#include <string>
#include <vector>

#include "lib/linalg/spectrum.h"

namespace isotrope::eval {

// A spread over the whole family, without raw. `separate_queries`: they are not records.
std::vector<std::string> UsualCandidates(const Spectrum& spectrum, bool separate_queries);

// A ladder of output dimensions, all below the input's.
std::vector<std::string> SmallerCandidates(const Spectrum& spectrum);

}  // namespace isotrope::eval
