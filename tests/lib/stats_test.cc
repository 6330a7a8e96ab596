#include <numeric>

#include "lib/base/hash.h"
#include "lib/stats/baseline.h"
#include "lib/stats/pair_distribution.h"
#include "lib/stats/separation.h"
#include "lib/stats/sequential.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

Moments UnitMoments(const Matrix& rows) {
  Moments moments(rows.cols());
  moments.Add(rows, Scaling::kUnitLength);
  return moments;
}

void ExpectDescribes(const Baseline& baseline, const std::vector<double>& cosines) {
  const double mean = std::reduce(cosines.begin(), cosines.end()) / cosines.size();
  double variance = 0;
  for (const double cosine : cosines) variance += std::pow(cosine - mean, 2) / cosines.size();
  EXPECT_EQ(baseline.pairs, cosines.size());
  EXPECT_NEAR(baseline.mean, mean, 1e-12);
  EXPECT_NEAR(baseline.stddev, std::sqrt(variance), 1e-10);
}

TEST(BaselineTest, ClosedFormsMatchEveryPair) {
  const Matrix a = Embeddings(60, 9, 5, 1);
  const Matrix b = Embeddings(7, 9, 5, 2);
  std::vector<double> within, between, first_row;
  for (size_t i = 0; i < a.rows(); ++i) {
    for (size_t j = 0; j < i; ++j) within.push_back(ExactCosine(a[i], a[j]));
    for (size_t j = 0; j < b.rows(); ++j) between.push_back(ExactCosine(a[i], b[j]));
    if (i > 0) first_row.push_back(ExactCosine(a[0], a[i]));
  }
  ExpectDescribes(Baseline::Within(UnitMoments(a)), within);
  ExpectDescribes(Baseline::Between(UnitMoments(a), UnitMoments(b)), between);
  ExpectDescribes(Baseline::OfQuery(a[0], UnitMoments(a), /*is_a_row=*/true), first_row);

  Moments after_deletion = UnitMoments(a);
  after_deletion += UnitMoments(b);
  after_deletion -= UnitMoments(b);
  ExpectDescribes(Baseline::Within(after_deletion), within);
}

TEST(BaselineTest, AZeroRowHasACosineOfZeroWithEverything) {
  ExpectDescribes(Baseline::Within(UnitMoments(Matrix({1, 0, 3, 4, 0, 0}, 2))), {0.6, 0, 0});
}

TEST(BaselineTest, ThereIsNoZWithoutSpread) {
  EXPECT_FALSE(Baseline::Within(UnitMoments(Gaussian(2, 5, 1))).has_z());
  EXPECT_FALSE(Baseline::Within(UnitMoments(Matrix({1, 2, 2, 4, 3, 6, 4, 8}, 2))).has_z());
}

TEST(PairDistributionTest, MatchesSortedCosinesAndSkipsGroups) {
  Task task;
  const Matrix stored = Embeddings(700, 20, 30, 1);  // More than one tile each way.
  const Matrix rows = Must(MapAll(*FitOn(stored, "center"), VectorsOf(stored), task));
  std::vector<uint32_t> groups;
  std::vector<double> cosines;
  for (uint32_t i = 0; i < rows.rows(); ++i) {
    groups.push_back(i % 30);
    for (size_t j = 0; j < i; ++j) {
      if (groups[i] == 0 || groups[i] != groups[j]) cosines.push_back(ExactDot(rows[i], rows[j]));
    }
  }
  std::ranges::sort(cosines);
  const PairDistribution distribution = Must(PairDistribution::Within(rows, groups, task));
  ASSERT_EQ(distribution.pairs(), cosines.size());
  for (const double p : {0.0, 0.01, 0.5, 0.99, 1.0}) {
    const double cosine = cosines[std::llround(p * (cosines.size() - 1))];
    EXPECT_NEAR(distribution.Quantile(p), cosine, 5e-5);
    EXPECT_NEAR(distribution.ShareFrom(cosine), 1 - p, 1e-4);
  }
  EXPECT_EQ(distribution.ShareFrom(distribution.AboveAll()), 0);
  const std::vector<uint64_t> histogram = distribution.Histogram(13);
  EXPECT_EQ(std::reduce(histogram.begin(), histogram.end()), cosines.size());
}

TEST(SeparationTest, RecommendsTheMiddleOfTheBestGap) {
  const Separation separation(/*real=*/{2, 7, 8, 9}, /*off_topic=*/{1, 3, 4, 5});
  EXPECT_THAT(separation.Best(), testing::FieldsAre(6, 0.25, 1));
  EXPECT_THAT(separation.Curve().front(), testing::FieldsAre(1, 0, 0));
  EXPECT_THAT(separation.Curve().back(), testing::FieldsAre(testing::Gt(9), 1, 1));
}

TEST(SeparationTest, TwoSamplesOfOneDistributionRarelySeparate) {
  const auto significant = [](unsigned seed, double shift) {
    const Matrix scores = Gaussian(2, 50, seed);
    std::vector<double> real(scores[0].begin(), scores[0].end());
    for (double& z : real) z += shift;
    return Separation(real, {scores[1].begin(), scores[1].end()}).IsSignificant();
  };
  int by_chance = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) by_chance += significant(seed, 0);
  EXPECT_LE(by_chance, 50);
  EXPECT_TRUE(significant(0, 1.5));
}

// The share of simulated experiments in which some look, of 100, finds the arms different. Callers
// return unevenly, and each clicks at a rate of their own, so queries are far from independent.
double ShareDeclared(double base_rate, double lift, size_t callers, int experiments) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  int declared = 0;
  for (int e = 0; e < experiments; ++e) {
    const uint64_t salt = random();
    CohortMean arms[2];
    for (int query = 1; query <= 10'000; ++query) {
      Random caller(Mix(static_cast<uint64_t>(callers * std::pow(uniform(random), 2))) ^ salt);
      const size_t arm = caller.Below(2);
      const double rate = (base_rate + lift * arm) * (caller.Below(2) == 0 ? 0.3 : 1.7);
      arms[arm].Add(caller.Below(kCohorts), uniform(random) < rate, 1);
      if (query % 100 != 0) continue;
      const auto interval = CompareAnytime(arms[1], arms[0], 0.05);
      if (interval && (interval->low > 0 || interval->high < 0)) {
        declared += lift == 0 || interval->low > 0;
        break;
      }
    }
  }
  std::cout << "rate " << base_rate << ", lift " << lift << ", " << callers << " callers: declared "
            << declared << " of " << experiments << '\n';
  return static_cast<double>(declared) / experiments;
}

TEST(SequentialTest, LookingOftenAtEqualArmsRarelyFindsAWinner) {
  EXPECT_LE(ShareDeclared(0.3, 0, 1'000'000, 1000), 0.05);
  EXPECT_LE(ShareDeclared(0.3, 0, 300, 1000), 0.05);
  EXPECT_LE(ShareDeclared(0.01, 0, 5000, 1000), 0.05);
}

TEST(SequentialTest, APlantedDifferenceIsFound) {
  EXPECT_GE(ShareDeclared(0.3, 0.05, 1'000'000, 200), 0.9);
}

}  // namespace
}  // namespace isotrope
