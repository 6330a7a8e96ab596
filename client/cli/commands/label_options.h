// The options that say what the right answers are.
#pragma once

#include <string>

#include "CLI/App.hpp"
#include "absl/status/status.h"
#include "isotrope/v1/evaluation_service.pb.h"

namespace isotrope::cli {

class LabelOptions {
 public:
  explicit LabelOptions(CLI::App& app);

  // Whether any of them was given, besides the encoder.
  bool given() const;

  // Reads the files that they name.
  absl::Status Read(v1::EvaluationSet& set) const;

 private:
  absl::Status ReadQueryVectors(v1::EvaluationSet& set) const;

  v1::EvaluationSet fields_;
  std::string encoder_;
  std::string queries_;
  std::string query_records_;
  std::string query_ids_;
  std::string qrels_;
  std::string unanswerable_;
  std::string pairs_;
};

// --metric and -k.
void AddMeasure(CLI::App& app, v1::Measure& measure);

// The options of eval and tune: labels or a stored set, and how to judge by them.
class StudyOptions {
 public:
  StudyOptions(CLI::App& app, v1::Study& study);

  absl::Status Read(v1::Study& study) const {
    return labels_.given() ? labels_.Read(*study.mutable_labels()) : absl::OkStatus();
  }

 private:
  LabelOptions labels_;
};

}  // namespace isotrope::cli
