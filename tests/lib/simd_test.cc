// Each kernel against a scalar loop, on every instruction set that this CPU has.

#include "hwy/targets.h"
#include "lib/simd/centred_dots.h"
#include "lib/simd/level_codes.h"
#include "lib/simd/packed_matrix.h"
#include "lib/simd/rotation.h"
#include "lib/simd/sign_scan.h"
#include "lib/simd/symmetric_matrix.h"
#include "lib/simd/vector.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

class SimdTest : public testing::TestWithParam<int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

INSTANTIATE_TEST_SUITE_P(Targets, SimdTest, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(SimdTest, VectorOperationsMatchLoopsAtLengthsWithTails) {
  for (const size_t size : {1, 7, 16, 100, 389}) {
    const Matrix m = Gaussian(2, size, size);
    EXPECT_NEAR(simd::Dot(m[0], m[1]), ExactDot(m[0], m[1]), 1e-6 * size);

    std::vector<float> out(size + 1, 42);
    const std::span<float> x(out.data(), size);
    simd::ScaleAndShift(m[0].data(), 3, m[1], x.data());
    simd::Scale(x, 2);
    simd::ScaleEach(x, m[1].data());
    for (size_t i = 0; i < size; ++i)
      EXPECT_NEAR(x[i], (3 * m[0][i] - m[1][i]) * 2 * m[1][i], 1e-4);
    EXPECT_EQ(out.back(), 42) << "wrote past the end";

    EXPECT_EQ(simd::IndexOfMax(m[0]), std::ranges::max_element(m[0]) - m[0].begin());
    std::vector<uint32_t> expected;
    for (uint32_t i = 0; i < size; ++i) {
      if (m[0][i] >= -0.2f) expected.push_back(i);
    }
    EXPECT_THAT(simd::IndicesFrom(m[0], -0.2f), testing::ElementsAreArray(expected));

    std::vector<float> falling(m[0].begin(), m[0].end());
    std::ranges::sort(falling, std::greater());
    EXPECT_EQ(simd::LeastOfHighest(m[0], 12), falling[std::min<size_t>(12, size) - 1]);

    uint64_t mask = 0;
    for (const uint32_t i : expected) mask |= i < 64 ? uint64_t{1} << i : 0;
    EXPECT_EQ(simd::MaskFrom(m[0].first(std::min<size_t>(size, 64)), -0.2f), mask);

    std::ranges::copy(m[0], x.begin());
    simd::ScaleToCosines(x, m[1].data());
    for (size_t i = 0; i < size; ++i) EXPECT_EQ(x[i], std::clamp(m[0][i] * m[1][i], -1.f, 1.f));
  }
}

TEST_P(SimdTest, KeepHighestMatchesASort) {
  for (const size_t size : {16, 48}) {
    Matrix offers = Gaussian(20, 7, size);
    offers[9][3] = offers[0][0] = 2;
    std::vector<float> highest(size, -9);
    std::vector<float> all = highest;
    for (size_t round = 0; round < offers.rows(); ++round) {
      all.insert(all.end(), offers[round].begin(), offers[round].end());
      std::ranges::sort(all, std::greater());
      simd::KeepHighest(highest, offers[round]);
      ASSERT_THAT(highest, testing::ElementsAreArray(all.data(), size));
    }
  }
}

TEST_P(SimdTest, SymmetricProductIsRightAndTheSameInAnyBatch) {
  for (const size_t size : {1, 5, 16, 77}) {
    Matrix weights = Gaussian(size, size, 1);
    for (size_t r = 0; r < size; ++r) {
      for (size_t c = 0; c < r; ++c) weights[c][r] = weights[r][c];
    }
    const simd::SymmetricMatrix symmetric(weights);
    const Matrix in = Gaussian(11, size, 2);
    Matrix out = in;
    symmetric.Multiply(out);
    for (size_t r = 0; r < in.rows(); ++r) {
      Matrix alone = in.Only(r);
      symmetric.Multiply(alone);
      ASSERT_THAT(alone[0], testing::ElementsAreArray(out[r]));
      for (size_t o = 0; o < size; ++o) ASSERT_NEAR(out[r][o], ExactDot(weights[o], in[r]), 2e-5);
    }
  }
}

TEST_P(SimdTest, LevelCodesEstimateTheDotWithWhatTheyDecodeTo) {
  for (const size_t dimension : {64, 384}) {
    Matrix rows = Gaussian(8, dimension, 1);
    simd::LevelCodes codes(std::vector<float>(dimension), rows.rows());
    for (uint32_t r = 0; r < rows.rows(); ++r) {
      simd::Scale(rows[r], VectorRef::Of(rows[r]).inverse_length);
      ASSERT_TRUE(codes.Set(r, rows[r]));
    }
    simd::LevelCodes::Query query;
    codes.Prepare(rows[0], query);
    const std::vector<uint32_t> asked = {5, 0, 7, 2, 2, 1};  // Ends in a part of a four.
    std::vector<float> estimates(asked.size() + 1, 42);
    codes.Estimate(query, asked, estimates.data());
    std::vector<float> decoded(dimension + 64);
    for (size_t i = 0; i < asked.size(); ++i) {
      EXPECT_NEAR(estimates[i], ExactDot(rows[0], codes.Decode(asked[i], decoded.data())), 3e-3);
      EXPECT_NEAR(estimates[i], ExactDot(rows[0], rows[asked[i]]), 3 * codes.ErrorAt(estimates[i]));
    }
    EXPECT_EQ(estimates.back(), 42) << "wrote past the end";
  }
}

TEST_P(SimdTest, ProductIsRightAndTheSameInAnyBatch) {
  for (const size_t outputs : {1, 5, 16, 77, 200}) {
    const Matrix weights = Gaussian(outputs, 45, 1);
    const Matrix in = Gaussian(107, 45, 2);  // Takes every shape of tile.
    const simd::PackedMatrix packed(weights);
    Matrix out(in.rows(), outputs);
    packed.Multiply(in.data(), in.rows(), out.data());
    std::vector<float> alone(outputs);
    for (size_t r = 0; r < in.rows(); ++r) {
      packed.Multiply(in[r].data(), 1, alone.data());
      ASSERT_THAT(alone, testing::ElementsAreArray(out[r]));
      for (size_t o = 0; o < outputs; ++o)
        ASSERT_NEAR(out[r][o], ExactDot(weights[o], in[r]), 2e-5);
    }
  }
}

TEST_P(SimdTest, CentredDotsAreRightAndTheSameInAnyBatch) {
  for (const size_t dimension : {1, 7, 64, 100}) {
    const Matrix rows = Gaussian(11, dimension, 1);
    const Matrix directions = Gaussian(19, dimension, 2);
    const Matrix mean = Gaussian(1, dimension, 3);
    const std::vector<VectorRef> refs = VectorsOf(rows);
    Matrix out(directions.rows(), rows.rows());
    simd::CentredDots(refs, mean[0], directions.data(), directions.rows(), out.data());
    for (size_t q = 0; q < directions.rows(); ++q) {
      for (size_t r = 0; r < rows.rows(); ++r) {
        float alone = 0;
        simd::CentredDots({&refs[r], 1}, mean[0], directions[q].data(), 1, &alone);
        ASSERT_EQ(alone, out[q][r]);
        ASSERT_NEAR(alone,
                    ExactDot(directions[q], rows[r]) / std::sqrt(ExactDot(rows[r], rows[r])) -
                        ExactDot(directions[q], mean[0]),
                    2e-5);
      }
    }
  }
}

TEST_P(SimdTest, RotationKeepsDotProductsAndSpreadsASpike) {
  for (const size_t dimension : {1, 7, 100, 384, 960}) {
    const simd::Rotation rotation(dimension);
    const Matrix in = Gaussian(2, dimension, 1);
    Matrix out(2, rotation.padded_dimension());
    for (const int r : {0, 1}) rotation.Apply(in[r], out[r].data());
    EXPECT_NEAR(ExactDot(out[0], out[1]), ExactDot(in[0], in[1]), 1e-5 * dimension);

    std::vector<float> spike(dimension);
    spike.back() = 1;
    rotation.Apply(spike, out[0].data());
    for (const float value : out[0]) ASSERT_LT(value * value, 25.0 / out.cols());
  }
}

TEST_P(SimdTest, SignScanMatchesSignedSums) {
  for (const size_t dimension : {64, 384, 8192}) {
    Matrix signs = Gaussian(150, dimension, 1);  // Ends in a part of a block.
    const Matrix queries = Gaussian(4, dimension, 2);
    simd::SignBlocks blocks(dimension, signs.rows());
    std::vector<uint8_t> bits(dimension / 8);
    for (size_t r = 0; r < signs.rows(); ++r) {
      simd::TakeSigns(signs[r], bits.data());
      blocks.Append(bits.data(), /*factor=*/1 + r / 100.f, /*offset=*/r);
    }
    std::vector<simd::SignTables> tables;
    for (size_t q = 0; q < queries.rows(); ++q) tables.emplace_back(queries[q]);

    for (size_t count = 1; count <= simd::SignBlocks::kMostProbes; ++count) {
      std::vector<std::vector<uint32_t>> slots(count, std::vector<uint32_t>(256));
      Matrix values(count, 256);
      std::vector<simd::SignBlocks::Probe> probes;
      for (size_t q = 0; q < count; ++q) {
        probes.push_back(
            {&tables[q], tables[q].bias, 5, -1e30f, slots[q].data(), values[q].data()});
      }
      blocks.Scan(0, blocks.size(), probes);
      for (size_t q = 0; q < count; ++q) {
        ASSERT_EQ(probes[q].found, signs.rows());
        std::vector<uint32_t> above;
        for (uint32_t r = 0; r < signs.rows(); ++r) {
          const double factor = 1 + r / 100.0;
          ASSERT_EQ(slots[q][r], r);
          ASSERT_NEAR(values[q][r], 5 + r + factor * ExactDot(queries[q], signs[r]),
                      5 * factor * tables[q].noise);
          if (values[q][r] >= 90) above.push_back(r);
        }
        probes[q].bar = 90;
        blocks.Scan(0, blocks.size(), {&probes[q], 1});
        slots[q].resize(probes[q].found);
        EXPECT_EQ(slots[q], above);
      }
    }
  }
}

}  // namespace
}  // namespace isotrope
