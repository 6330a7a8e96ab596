#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/methods.h"

namespace isotrope {

// What Prometheus scrapes. docs/monitoring.md lists the series. Thread-safe.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void CountCall(const Method& method, std::string_view transport, absl::StatusCode code,
                 absl::Duration took);

  // In Prometheus's text format.
  std::string Scrape() const;

 private:
  struct Series;

  std::unique_ptr<Series> series_;
};

}  // namespace isotrope
