// Against values worked out by hand, and scikit-learn's in tests/data/kernel.
#include "lib/kernel/kernel.h"

#include <cmath>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "Eigen/LU"
#include "lib/kernel/acquisition.h"
#include "lib/kernel/discrepancy.h"
#include "lib/kernel/logistic_curve.h"
#include "lib/kernel/regression.h"
#include "tests/lib/support.h"

namespace isotrope::kernel {
namespace {

using absl::StatusCode;

Points Column(std::vector<double> values) {
  return Eigen::Map<Eigen::VectorXd>(values.data(), std::ssize(values));
}

Points FromScikit(const char* name, Eigen::Index columns = 1) {
  static const std::map<std::string, std::vector<double>> all = {
#include "tests/data/kernel/expected.inc"
  };
  const Points flat = Column(all.at(name));
  return flat.reshaped(columns, flat.size() / columns).transpose();
}

Observations ScikitsObservations() {
  return {FromScikit("points", 3), FromScikit("targets"), FromScikit("weights")};
}

double Furthest(const Points& a, const Points& b) { return (a - b).cwiseAbs().maxCoeff(); }

TEST(KernelTest, HasTheValuesWorkedOutByHand) {
  EXPECT_DOUBLE_EQ(Must(Kernel::Polynomial(2)).Between(Column({2}), Column({3})).value(), 49);
  const Points vectors{{4, 1, 3}, {5, 2, 1}, {1, 5, 0}};
  const Eigen::MatrixXd squared = Must(Must(Kernel::Polynomial(2, 0)).MatrixOf(vectors));
  EXPECT_DOUBLE_EQ(squared(0, 1), 625);
  EXPECT_DOUBLE_EQ(squared(1, 2), 225);
  EXPECT_NEAR(Must(Kernel::Gaussian(3)).Between(Column({1}), Column({4})).value(), 0.6065, 5e-5);
  // The distances between distinct points are 1, 1, 4, 5 and 5.
  EXPECT_DOUBLE_EQ(Kernel::GaussianFor(Column({0, 0, 1, 5})).width(), 4);
}

TEST(KernelTest, NamesTheEigenvalueThatMakesAMatrixNoKernel) {
  const Eigen::MatrixXd gaussian = Must(Must(Kernel::Gaussian(1)).MatrixOf(Column({0, 1, 2})));
  EXPECT_THAT(CheckPositiveSemidefinite(gaussian), IsOk());
  // Its eigenvalues are 0.207, 0.865 and 1.928.
  for (const double eigenvalue : {0.207, 0.865, 1.928}) {
    const auto shifted = [&](double by) {
      return Eigen::Matrix3d(gaussian - (eigenvalue + by) * Eigen::Matrix3d::Identity());
    };
    EXPECT_LT(shifted(-5e-4).determinant() * shifted(5e-4).determinant(), 0);
  }
  EXPECT_THAT(CheckPositiveSemidefinite(Points{{0, -1, -4}, {-1, 0, -1}, {-4, -1, 0}}),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("eigenvalue -4.449")));
  EXPECT_THAT(CheckPositiveSemidefinite(Must(Kernel::Linear().MatrixOf(Column({.1, .2, .7})))),
              IsOk());
}

TEST(KernelTest, RefusesBadWidthsAndHugeMatrices) {
  for (const double width : {0.0, -1.0, std::nan("")}) {
    EXPECT_THAT(Kernel::Gaussian(width),
                StatusIs(StatusCode::kInvalidArgument, HasSubstr("above zero")));
  }
  EXPECT_THAT(Kernel::Linear().MatrixOf(Points::Ones(500'000, 1)),
              StatusIs(StatusCode::kResourceExhausted));
}

TEST(RegressionTest, InterpolatesAsWorkedOutByHand) {
  const Observations seen{Column({0.5, 1.5, 2.2, 3.6, 4.4, 5.5}),
                          Column({0.6, 1.4, 1.0, -0.6, -1.1, 0.3})};
  const auto with = [&](double width) {
    return Must(Regression::Fit(seen, {Must(Kernel::Gaussian(width))}));
  };
  const Points at = Column({2.9, 7, 10});
  EXPECT_LT(Furthest(with(1).coefficients(), Column({-0.778, 2.754, -1.288, 1.559, -3.113, 1.748})),
            5e-4);
  EXPECT_LT(Furthest(with(1).At(at).mean, Column({0.251, 0.466, 0.0001})), 5e-4);
  EXPECT_NEAR(with(0.3).coefficients()[0], 0.595, 5e-4);
  EXPECT_LT(Furthest(with(0.3).At(at).mean, Column({0.023, 0, 0})), 5e-4);
  EXPECT_NEAR(with(3).coefficients().minCoeff(), -7899, 0.5);
  EXPECT_LT(Furthest(with(3).At(at).mean, Column({0.224, 7.957, 20.70})), 5e-3);
  EXPECT_THAT(Regression::Fit({Column({1, 1}), Column({0, 1})}, {Must(Kernel::Gaussian(1))}),
              StatusIs(StatusCode::kFailedPrecondition, HasSubstr("noise")));
}

TEST(RegressionTest, AgreesWithScikitLearn) {
  const Points prior = FromScikit("prior");
  const Points unseen = FromScikit("unseen", 3);
  const Kernel gaussian = Must(Kernel::Gaussian(prior(0)));
  for (const auto& [name, kernel] : {std::pair("linear", Kernel::Linear()),
                                     {"cubic", Must(Kernel::Polynomial(3, 0.5))},
                                     {"gaussian", gaussian}}) {
    const Regression ridge = Must(Regression::Fit(ScikitsObservations(), {kernel, 1, prior(2)}));
    EXPECT_LT(Furthest(ridge.At(unseen).mean, FromScikit(name)), 1e-9) << name;
  }
  const Regression process =
      Must(Regression::Fit(ScikitsObservations(), {gaussian, prior(1), prior(2)}));
  EXPECT_LT(Furthest(process.At(unseen).mean, FromScikit("mean")), 1e-9);
  EXPECT_LT(Furthest(process.At(unseen).variance, FromScikit("variance")), 1e-9);
  EXPECT_NEAR(process.log_likelihood(), FromScikit("log_likelihood").value(), 1e-9);
}

TEST(RegressionTest, ChoosesThePriorThatScikitLearnDoes) {
  const Prior prior = Must(MostLikelyPrior({FromScikit("points", 3), FromScikit("targets")}));
  const Points ratios = Column({prior.kernel.width(), prior.amplitude, prior.noise})
                            .cwiseQuotient(FromScikit("most_likely_prior"));
  EXPECT_LT(Furthest(ratios, Points::Ones(3, 1)), 0.1) << ratios;
}

TEST(RegressionTest, FeaturesStandInPastTheExactSize) {
  // Sixty copies of a point say what one of sixty times the weight does.
  Observations few = ScikitsObservations();
  const Observations many{few.points.replicate(60, 1), few.targets.replicate(60, 1),
                          few.weights.replicate(60, 1)};
  ASSERT_GT(many.points.rows(), kMostExactPoints);
  few.weights *= 60;
  const Points unseen = FromScikit("unseen", 3);
  for (const auto& [kernel, tolerance] : {std::pair(Kernel::Linear(), 1e-9),
                                          {Must(Kernel::Polynomial(2)), 0.02},
                                          {Must(Kernel::Gaussian(2)), 0.1}}) {
    const Prior prior{.kernel = kernel, .amplitude = 2, .noise = 30, .trend = 0.5};
    const Prediction exact = Must(Regression::Fit(few, prior)).At(unseen);
    const Regression by_features = Must(Regression::Fit(many, prior));
    EXPECT_LT(by_features.coefficients().size(), many.points.rows());
    EXPECT_LT(Furthest(by_features.At(unseen).mean, exact.mean), tolerance);
    EXPECT_LT(Furthest(by_features.At(unseen).variance, exact.variance), tolerance);
  }
}

TEST(FeaturesTest, TheErrorFallsAsOneOverTheRootOfTheirNumber) {
  constexpr int kSeeds = 100;
  const Points points = FromScikit("points", 3);
  const Kernel kernel = Must(Kernel::Gaussian(FromScikit("prior")(0)));
  const Eigen::MatrixXd exact = Must(kernel.MatrixOf(points));
  for (int i = 0; const Eigen::Index count : {64, 256, 1024, 4096}) {
    double squared = 0;
    for (int seed = 0; seed < kSeeds; ++seed) {
      const Eigen::MatrixXd mapped = kernel.Features(3, count, seed)(points);
      squared += (mapped * mapped.transpose() - exact).squaredNorm() /
                 static_cast<double>(kSeeds * exact.size());
    }
    const double error = std::sqrt(squared);
    const double scikits = FromScikit("feature_errors")(i++);
    std::cout << count << " features: error " << error << ", scikit-learn's " << scikits << '\n';
    // Where the kernel is k, a cosine and a sine together have the variance (1 - k^2)^2 / 2.
    const double expected =
        std::sqrt((1 - exact.array().square()).square().mean() / static_cast<double>(count));
    EXPECT_NEAR(error / expected, 1, 0.07);
    EXPECT_NEAR(error / scikits, 0.9, 0.15);
  }
}

TEST(DiscrepancyTest, PValuesAreUniformEvenBetweenVeryUnequalSides) {
  constexpr int kTrials = 400;
  const FourierFeatures features(/*dimension=*/8, /*width=*/1, /*count=*/32, /*seed=*/0);
  Task task;
  const auto blocks_of = [&](size_t documents, size_t chunks, unsigned seed) {
    const Matrix rows = Gaussian(documents, 8, seed);
    std::vector<VectorRef> vectors;
    std::vector<uint64_t> groups;
    for (size_t document = 0; document < documents; ++document) {
      vectors.insert(vectors.end(), 1 + document % chunks, VectorRef::Of(rows[document]));
      groups.resize(vectors.size(), document);
    }
    return Must(SumInBlocks(features, vectors, groups, /*count=*/20, task));
  };
  int below_a_twentieth = 0;
  int below_half = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const double p =
        Discrepancy::Between(blocks_of(600, 1, 2 * trial), blocks_of(20, 10, 2 * trial + 1))
            .p_value;
    below_a_twentieth += p <= 0.05;
    below_half += p <= 0.5;
  }
  EXPECT_NEAR(below_a_twentieth, kTrials / 20.0, 13);  // Three standard deviations, like the next.
  EXPECT_NEAR(below_half, kTrials / 2.0, 30);
}

TEST(LogisticCurveTest, TheBandCoversTheTruthWhenGroupsErrTogether) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  const auto truth = [](double score) { return 0.1 + 0.8 / (1 + std::exp(-2 * (score - 3))); };
  double covered = 0;
  double points = 0;
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<Event> events;
    for (uint64_t group = 0; group < 200; ++group) {
      const double level = 5 * uniform(random);
      const double luck = uniform(random);
      for (int i = 0; i < 10; ++i) {
        const double score = level + uniform(random);
        events.push_back({score, luck < truth(score), group});
      }
    }
    double last = 0;
    const LogisticCurve curve = Must(LogisticCurve::Fit(events, {}));
    for (const auto& [score, probability, low, high] : curve.points) {
      ASSERT_GE(probability, std::exchange(last, probability));
      covered += low <= truth(score) && truth(score) <= high;
      ++points;
    }
  }
  std::cout << "the band covers " << covered / points << '\n';
  EXPECT_NEAR(covered / points, 0.94, 0.05);
}

TEST(LogisticCurveTest, BearsPerfectSeparationAndAFallingTruth) {
  std::vector<Event> events;
  for (uint64_t i = 0; i < 1000; ++i)
    events.push_back({0.01 * static_cast<double>(i), i >= 500, i});
  const LogisticCurve step = Must(LogisticCurve::Fit(events, {}));
  const auto at = [&](double score) {
    return std::ranges::find_if(step.points,
                                [&](const auto& point) { return point.score >= score; })
        ->probability;
  };
  EXPECT_LT(at(4), 0.02);
  EXPECT_GT(at(6), 0.98);
  for (Event& event : events) event.happened = !event.happened;
  const LogisticCurve level = Must(LogisticCurve::Fit(events, {}));
  EXPECT_NEAR(level.points.front().probability, 0.5, 0.2);
  EXPECT_NEAR(level.points.back().probability, 0.5, 0.2);
}

TEST(AcquisitionTest, FindsTheTopOfAHillInAFewTrials) {
  const Matrix places = Gaussian(1000, 2, 1);
  const auto height = [&](size_t row) {
    return -std::pow(places[row][0] - 0.8, 2) - std::pow(places[row][1] + 0.5, 2);
  };
  std::vector<Trial> trials = {{0, height(0)}, {1, height(1)}, {2, height(2)}};
  while (trials.size() < 15) {
    const size_t row = Must(MostPromising(places, trials));
    trials.push_back({row, height(row)});
  }
  const double best = std::ranges::max(trials, {}, &Trial::value).value;
  for (size_t row = 0; row < places.rows(); ++row) EXPECT_LE(height(row), best);
}

}  // namespace
}  // namespace isotrope::kernel
