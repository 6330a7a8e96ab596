#pragma once

#include <deque>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/call_log.h"
#include "server/lane.h"

namespace isotrope {

class Engine;

// What Prometheus scrapes. docs/monitoring.md lists the series. Thread-safe.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void CountCall(const CallRecord& call, absl::StatusCode code);
  // Takes any call that succeeded, and counts those that are searches.
  void CountQueries(Engine& engine, const google::protobuf::Message& request,
                    const google::protobuf::Message& response);

  // In Prometheus's text format. `engine` and `lanes` are null while the server starts.
  std::string Scrape(bool ready, Engine* engine, const std::deque<Lane>* lanes) const;

 private:
  struct Counts;

  std::unique_ptr<Counts> counts_;
};

}  // namespace isotrope
