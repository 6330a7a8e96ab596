// The specs that tuning tries unless it is given others.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "lib/linalg/spectrum.h"

namespace isotrope::eval {

// How many axes come before each of the three steepest drops in variance. The end of a spectrum is
// always steep and says nothing, so only the first half counts.
std::set<size_t> LargestGaps(const Spectrum& spectrum);

// A spread over the whole family, without raw. `separate_queries`: they are not records.
std::vector<std::string> UsualCandidates(const Spectrum& spectrum, bool separate_queries);

// A ladder of output dimensions, all below the input's.
std::vector<std::string> SmallerCandidates(const Spectrum& spectrum);

}  // namespace isotrope::eval
