// Past any of these a request is refused at once. docs/api.md lists them.
#pragma once

#include <cstddef>

namespace isotrope::limits {

inline constexpr size_t kRequestBytes = 64 << 20;
inline constexpr size_t kReplyBytes = 256 << 20;

inline constexpr size_t kDimension = 8192;
inline constexpr size_t kNameBytes = 128;
inline constexpr size_t kEncoderBytes = 256;
inline constexpr size_t kIdBytes = 1024;
inline constexpr size_t kTextBytes = 1 << 20;
inline constexpr size_t kPayloadBytes = 1 << 20;
// Squares of these lengths, and of their inverses, still fit in a float32.
inline constexpr float kShortestVector = 1e-15f;
inline constexpr float kLongestVector = 1e15f;

inline constexpr size_t kK = 16384;
inline constexpr size_t kQueries = 16384;          // In one search, or one reference set.
inline constexpr size_t kHits = 1 << 22;           // Queries times k.
inline constexpr size_t kEvaluatedHits = 1 << 26;  // Queries times k times variants.
inline constexpr size_t kSampledRecords = 32768;
inline constexpr size_t kBins = 1000;

inline constexpr size_t kEvaluationK = 1000;
inline constexpr size_t kVariants = 64;  // In one evaluation, or candidates given to one tuning.
inline constexpr size_t kEvaluationSets = 16;  // For each collection.

inline constexpr size_t kCollections = 4096;
inline constexpr size_t kVersions = 256;  // This and those below are for each collection.
inline constexpr size_t kLabels = 256;
inline constexpr size_t kReferenceSets = 64;
inline constexpr size_t kUnfinishedJobs = 64;
inline constexpr size_t kExperiments = 256;
inline constexpr size_t kChallengers = 7;  // In one experiment.

}  // namespace isotrope::limits
