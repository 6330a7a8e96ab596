// Figures of merit, as one value for each query or pair, so that variants can be compared in pairs.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "isotrope/v1/evaluation.pb.h"
#include "lib/eval/ranking.h"
#include "lib/eval/testbed.h"

namespace isotrope::eval {

inline constexpr v1::Metric kRankingMetrics[] = {v1::METRIC_NDCG,      v1::METRIC_RECALL,
                                                 v1::METRIC_PRECISION, v1::METRIC_MRR,
                                                 v1::METRIC_MAP,       v1::METRIC_TOP1};

// Independent values whose mean is the figure.
using Values = std::vector<double>;

// Zero for no values.
double Mean(std::span<const double> values);

// Each query's value of one of kRankingMetrics, on its first `k` hits, as trec_eval defines it.
Values ScoreRankings(v1::Metric metric, size_t k, std::span<const Query> queries,
                     const Rankings& rankings);

// Spearman's correlation between the pairs' cosines and their scores. It is no mean over pairs, so
// the values are jackknife pseudo-values, which vary as if it were.
Values ScorePairs(std::span<const Pair> pairs, std::span<const double> cosines);

}  // namespace isotrope::eval
