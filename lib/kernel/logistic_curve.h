// The probability of an event as a smooth, rising function of one score.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

namespace isotrope::kernel {

struct Event {
  double score;
  bool happened;
  uint64_t group;  // Events of one group may depend on each other.
};

// A Gaussian process on the log-odds, by Laplace's approximation, made monotone. Its prior is a
// straight line plus a Gaussian kernel, so it bends only as far as the events ask.
struct LogisticCurve {
  struct Point {
    double score;
    double probability;
    double low;  // The 95% band.
    double high;
  };
  struct Bin {
    double score = 0;  // The mean.
    size_t events = 0;
    size_t happened = 0;
  };

  // `width` is the kernel's, in units of the score; by default the most likely one.
  // InvalidArgument: as CheckWidth(). FailedPrecondition: the scores are all alike.
  static absl::StatusOr<LogisticCurve> Fit(std::vector<Event> events, std::optional<double> width);

  std::vector<Point> points;  // Evenly spaced from the lowest score to the highest.
  std::vector<Bin> bins;      // What it was fitted on.
};

}  // namespace isotrope::kernel
