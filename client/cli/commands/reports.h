// Descriptions that several commands print.
#pragma once

#include <string>

#include "client/cli/output/json_line.h"
#include "client/cli/output/table.h"
#include "client/cli/output/text.h"
#include "isotrope/v1/statistics_service.pb.h"
#include "isotrope/v1/version_service.pb.h"

namespace isotrope::cli {

// In the local time zone, to the second.
std::string DescribeTime(const google::protobuf::Timestamp& time);

// A z, or a dash where there is none.
std::string DescribeZ(bool has_z, double z);

// "corpus", "query" or a reference set's name, of a Baseline or a BaselineChoice.
std::string BaselineName(const auto& baseline) {
  if (!baseline.reference_set().empty()) return baseline.reference_set();
  return ShortEnumName("BaselineKind", v1::BaselineKind_Name(baseline.kind()));
}

// Adds the rows that say what z is measured against.
void AddBaselineRows(const v1::Baseline& baseline, Table& table);

// A paragraph on why a baseline's z cannot be trusted, or nothing.
std::string BaselineCaveat(const v1::Baseline& baseline);

// Says that no hit can pass a threshold.
std::string DescribeOutOfReach(const v1::Baseline& baseline);

std::string DescribeSample(const v1::SampleSummary& sample);

// How a version searches, in a few words.
std::string DescribePlan(const v1::Version& version);

// A version with its fit report.
std::string DescribeVersion(const v1::Version& version);
JsonLine VersionJson(const v1::Version& version);

}  // namespace isotrope::cli
