#include "server/metrics.h"

#include "prometheus/counter.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "prometheus/text_serializer.h"

namespace isotrope {

struct Metrics::Series {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& requests = prometheus::BuildCounter()
                                                          .Name("isotrope_requests_total")
                                                          .Help("Calls that have ended.")
                                                          .Register(registry);
  prometheus::Family<prometheus::Histogram>& durations =
      prometheus::BuildHistogram()
          .Name("isotrope_request_duration_seconds")
          .Help("From a call's arrival to its reply.")
          .Register(registry);
};

Metrics::Metrics() : series_(std::make_unique<Series>()) {}
Metrics::~Metrics() = default;

void Metrics::CountCall(const Method& method, std::string_view transport, absl::StatusCode code,
                        absl::Duration took) {
  static const prometheus::Histogram::BucketBoundaries kSeconds = {
      0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60};
  const std::string name(method.name());
  series_->requests
      .Add({{"method", name},
            {"transport", std::string(transport)},
            {"code", absl::StatusCodeToString(code)}})
      .Increment();
  series_->durations.Add({{"method", name}}, kSeconds).Observe(absl::ToDoubleSeconds(took));
}

std::string Metrics::Scrape() const {
  return prometheus::TextSerializer().Serialize(series_->registry.Collect());
}

}  // namespace isotrope
