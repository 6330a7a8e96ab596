#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace isotrope::cli {

// A bar that fills `share` of `width` columns, to an eighth of a column.
std::string Bar(double share, size_t width);

// Draws equal bins from `low` to `high` as upright bars. No bin with a count is drawn empty.
std::string DrawHistogram(std::span<const uint64_t> counts, double low, double high);

// Draws the variance along the first few axes, and then along ever fewer of the rest.
std::string DrawSpectrum(std::span<const double> eigenvalues, std::span<const double> cumulative);

}  // namespace isotrope::cli
