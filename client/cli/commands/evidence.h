// Evaluations, as people read them.
#pragma once

#include <cstdint>
#include <string>

#include "client/cli/session.h"
#include "isotrope/v1/evaluation_service.pb.h"
#include "isotrope/v1/version_service.pb.h"

namespace isotrope::cli {

std::string MetricName(v1::Metric metric);
std::string MeasureName(const v1::Measure& measure);
std::string DescribeEvidence(const v1::Evidence& evidence);
std::string DescribeSet(const v1::SetSummary& set);

// A variant's version, or else its spec.
std::string VariantName(const v1::VariantReport& variant);

// What the gate found, and what the move does to the default threshold.
std::string DescribeGate(const v1::LabelMove& move);

// `version` is that of the report's job.
absl::Status PrintReport(const Session& session, const v1::Report& report, uint32_t version);

}  // namespace isotrope::cli
