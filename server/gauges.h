// The metrics that are read from the server's state at each scrape.
#pragma once

#include <string>

#include "prometheus/labels.h"
#include "prometheus/registry.h"

namespace isotrope {

class Engine;

// The series of one scrape. Nothing outlives it, so neither does a dropped collection's name.
class Readings {
 public:
  void Gauge(const std::string& name, const std::string& help, double value,
             const prometheus::Labels& labels = {});
  void Counter(const std::string& name, const std::string& help, double value,
               const prometheus::Labels& labels = {});

  const prometheus::Registry& registry() const { return registry_; }

 private:
  prometheus::Registry registry_;
};

// Adds memory, threads, and each collection's size, recall, baseline, jobs and drift.
void ReadGauges(Engine& engine, Readings& readings);

}  // namespace isotrope
