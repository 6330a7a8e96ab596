#include "client/cli/output/charts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/cli/output/table.h"
#include "client/cli/output/text.h"

namespace isotrope::cli {
namespace {

constexpr std::array<std::string_view, 8> kEighthsWide = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
constexpr std::array<std::string_view, 9> kEighthsHigh = {" ", "▁", "▂", "▃", "▄",
                                                          "▅", "▆", "▇", "█"};
constexpr int kHistogramLines = 8;
constexpr size_t kHistogramWidth = 80;
constexpr size_t kSpectrumWidth = 40;
constexpr size_t kLeadingAxes = 8;

// A line with five ticks, and their values below.
std::string DrawAxis(double low, double high, size_t width) {
  constexpr size_t kIntervals = 4;
  std::string line;
  std::string labels;
  for (size_t tick = 0; tick <= kIntervals; ++tick) {
    const size_t column = tick * (width - 1) / kIntervals;
    absl::StrAppend(&line, Repeat("─", column - Width(line)), "┬");
    const std::string label =
        Fixed(std::lerp(low, high, static_cast<double>(tick) / kIntervals), 3);
    labels.resize(std::min(column - std::min(column, label.size() / 2), width - label.size()), ' ');
    labels += label;
  }
  return absl::StrCat(line, "\n", labels, "\n");
}

}  // namespace

std::string Bar(double share, size_t width) {
  const size_t eighths = std::lround(std::clamp(share, 0.0, 1.0) * 8 * static_cast<double>(width));
  return absl::StrCat(Repeat("█", eighths / 8), kEighthsWide[eighths % 8]);
}

std::string DrawHistogram(std::span<const uint64_t> counts, double low, double high) {
  if (counts.empty()) return "";
  const auto tallest = static_cast<double>(std::max<uint64_t>(std::ranges::max(counts), 1));
  const size_t bin_width = std::max<size_t>(kHistogramWidth / counts.size(), 1);
  std::string chart;
  for (int level = kHistogramLines - 1; level >= 0; --level) {
    std::string line;
    for (const uint64_t count : counts) {
      const double eighths = std::ceil(static_cast<double>(count) / tallest * 8 * kHistogramLines);
      line +=
          Repeat(kEighthsHigh[std::clamp(static_cast<int>(eighths) - 8 * level, 0, 8)], bin_width);
    }
    absl::StrAppend(&chart, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return chart + DrawAxis(low, high, bin_width * counts.size());
}

std::string DrawSpectrum(std::span<const double> eigenvalues, std::span<const double> cumulative) {
  const size_t axes = eigenvalues.size();
  const double total = std::reduce(eigenvalues.begin(), eigenvalues.end());
  if (total <= 0) return "";
  Table table(
      {{"AXIS", Align::kRight}, {"VARIANCE", Align::kRight}, {"CUMULATIVE", Align::kRight}, {""}});
  const auto add = [&](size_t axis) {
    const double variance = eigenvalues[axis - 1];
    table.Add({Grouped(axis), Fixed(100 * variance / total, 2) + "%",
               Fixed(100 * cumulative[axis - 1], 1) + "%",
               Bar(variance / eigenvalues.front(), kSpectrumWidth)});
  };
  for (size_t axis = 1; axis < axes; axis += axis < kLeadingAxes ? 1 : axis) add(axis);
  add(axes);
  return table.ToString();
}

}  // namespace isotrope::cli
