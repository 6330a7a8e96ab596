#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "lib/eval/significance.h"

namespace isotrope::eval {
namespace {

constexpr int kTrials = 4000;
constexpr double kLevel = 0.05;

// Top-1 results of `queries` queries, some easy and some hard, as a variant would get them.
Values Simulate(size_t queries, double gain, std::mt19937& random) {
  Values values;
  for (size_t q = 0; q < queries; ++q) {
    values.push_back(std::bernoulli_distribution((q % 3 == 0 ? 0.4 : 0.85) + gain)(random) ? 1 : 0);
  }
  return values;
}

// The share of trials in which some variant is declared different. Only the first has `gain`.
double ShareWithAWinner(size_t queries, size_t variants, double gain) {
  std::mt19937 random(1);
  double declared = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Values reference = Simulate(queries, 0, random);
    std::vector<Values> others;
    while (others.size() < variants)
      others.push_back(Simulate(queries, others.empty() ? gain : 0, random));
    const auto differences = Compare(v1::METRIC_TOP1, reference, others, 1 - kLevel);
    declared +=
        std::ranges::any_of(differences, [](const auto& one) { return one.p_value() < kLevel; });
  }
  testing::Test::RecordProperty(std::to_string(queries) + "x" + std::to_string(variants),
                                std::to_string(declared / kTrials));
  return declared / kTrials;
}

TEST(SignificanceTest, EqualVariantsWinNoMoreOftenThanTheLevel) {
  const double simulation_error = 2.5 * std::sqrt(kLevel * (1 - kLevel) / kTrials);
  for (const size_t queries : {30, 300}) {
    for (const size_t variants : {1, 10}) {
      EXPECT_LE(ShareWithAWinner(queries, variants, 0), kLevel + simulation_error)
          << queries << " queries, " << variants << " variants";
    }
  }
}

TEST(SignificanceTest, FindsAPlantedDifferenceAmongEqualVariants) {
  EXPECT_GT(ShareWithAWinner(/*queries=*/1000, /*variants=*/5, /*gain=*/0.08), 0.95);
}

TEST(SignificanceTest, AFewEqualChangesProveNothing) {
  const auto judge = [](size_t queries, double change) {
    return Judge(
        Compare(v1::METRIC_NDCG, Values(queries, 0.5), Values(queries, 0.5 + change), 0.95),
        /*max_loss=*/0.01);
  };
  EXPECT_EQ(judge(1, 0.5), v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(judge(3, -0.5), v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(judge(30, -0.5), v1::VERDICT_FAIL);
  EXPECT_EQ(judge(30, 0), v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(judge(400, 0), v1::VERDICT_PASS);
}

}  // namespace
}  // namespace isotrope::eval
