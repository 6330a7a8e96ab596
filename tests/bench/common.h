// What the benchmark programs share. They print one JSON object for each measurement, and stop at
// the first error.
#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/status/statusor.h"
#include "client/cli/files/npy_reader.h"
#include "lib/base/matrix.h"
#include "nlohmann/json.hpp"

namespace isotrope::bench {

template <typename T>
T Must(absl::StatusOr<T> result) {
  QCHECK_OK(result);
  return *std::move(result);
}

inline Matrix ReadNpy(const std::string& path) {
  const auto reader = Must(cli::OpenNpy(path));
  std::vector<float> values;
  values.reserve(std::filesystem::file_size(path) / sizeof(float));
  size_t dimension = 1;
  for (v1::Record row; Must(reader->Next(row)); row.Clear()) {
    values.insert(values.end(), row.vector().begin(), row.vector().end());
    dimension = row.vector_size();
  }
  return {std::move(values), dimension};
}

double Seconds(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double BestSeconds(int runs, const auto& work) {
  double best = Seconds(work);
  while (--runs > 0) best = std::min(best, Seconds(work));
  return best;
}

inline void Print(const nlohmann::ordered_json& measurement) {
  std::cout << measurement << '\n' << std::flush;
}

}  // namespace isotrope::bench
