#include "lib/transform/safetensors.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

// W (x - mean), before it is scaled to unit length.
Matrix Unscaled(const Transform& transform, const Matrix& rows) {
  MappedRecords mapped = transform.MapRecords(VectorsOf(rows));
  for (size_t r = 0; r < rows.rows(); ++r) simd::Scale(mapped.unit[r], 1 / mapped.inverse_norms[r]);
  return mapped.unit;
}

TEST(FitTest, TextbookWhiteningGivesTheIdentityCovariance) {
  const Matrix rows = Embeddings(500, 12, 20, 1);
  for (const char* kind : {"zca:", "pca:", "pca:dims=5,"}) {
    const auto transform = FitOn(rows, absl::StrCat(kind, "shrinkage=0,floor=0,normalize=false"));
    const Matrix columns = Unscaled(*transform, rows).Transposed();
    for (size_t i = 0; i < columns.rows(); ++i) {
      for (size_t j = 0; j <= i; ++j) {
        ASSERT_NEAR(ExactDot(columns[i], columns[j]) / 499, i == j ? 1 : 0, 1e-5) << kind;
      }
    }
  }
}

TEST(FitTest, AllButTheTopRemovesAPlantedAxis) {
  Matrix rows = Gaussian(2000, 6, 1);
  for (size_t r = 0; r < rows.rows(); ++r) rows[r][2] *= 100;
  const Matrix matrix = FitOn(rows, "abtt:k=1,normalize=false")->DenseMatrix();
  for (size_t i = 0; i < 6; ++i) {
    for (size_t j = 0; j < 6; ++j) EXPECT_NEAR(matrix[i][j], i == j && i != 2 ? 1 : 0, 1e-3);
  }
}

TEST(FitTest, OneRogueDimensionDoesNotFlattenTheOthers) {
  Spectrum spectrum{.rows = 300, .mean = std::vector<double>(50), .rank = 50};
  for (int i = 0; i < 50; ++i) spectrum.variances.push_back(i == 0 ? 1e9 : 100.0 / i);
  const std::vector<double> variances = Regularise(spectrum, {}).variances;
  EXPECT_GT(variances[1] / variances[49], 30);  // It is 49 before shrinkage.
}

TEST(FitTest, ASingularCovarianceIsRefusedOnlyWithoutRegularisation) {
  Moments moments(10);
  moments.Add(Gaussian(5, 10, 1), Scaling::kUnitLength);
  const Spectrum spectrum = Must(Spectrum::OfPrincipalAxes(moments));
  EXPECT_EQ(spectrum.rank, 4);
  EXPECT_THAT(Fit(Must(Spec::Parse("zca", 10)), spectrum, {}), IsOk());
  EXPECT_THAT(Fit(Must(Spec::Parse("zca:shrinkage=0,floor=0", 10)), spectrum, {}),
              StatusIs(absl::StatusCode::kFailedPrecondition, HasSubstr("span 4 of 10")));
}

TEST(SpecTest, PrintsWhatItParses) {
  for (const char* text :
       {"raw", "center", " ZCA : Power = 0.5 ", "abtt", "pca:dims=3,ridge=0.1"}) {
    const std::string printed = Must(Spec::Parse(text, 384)).ToString();
    EXPECT_EQ(Must(Spec::Parse(printed, 384)).ToString(), printed);
  }
  EXPECT_THAT(Must(Spec::Parse("abtt", 384)).ToString(), testing::StartsWith("abtt:k=4,"));
}

TEST(SafetensorsTest, EveryFormSurvivesAndNoDamageCrashes) {
  const Matrix rows = Embeddings(100, 7, 5, 1);
  for (const char* spec : {"raw", "standardize", "abtt:k=2", "pca:dims=3,normalize=false"}) {
    const auto transform = FitOn(rows, spec);
    const std::string file = ToSafetensors(*transform, {spec, "encoder"});
    const Matrix back = Must(FromSafetensors(file)).transform.MapRecords(VectorsOf(rows)).unit;
    EXPECT_THAT(back.values(),
                testing::Pointwise(testing::FloatNear(1e-5),
                                   transform->MapRecords(VectorsOf(rows)).unit.values()));
    for (size_t size = 0; size < file.size(); ++size) {
      ASSERT_THAT(FromSafetensors(file.substr(0, size)),
                  StatusIs(absl::StatusCode::kInvalidArgument));
      std::string damaged = file;
      damaged[size] = '9';
      const absl::Status status = FromSafetensors(damaged).status();
      ASSERT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << status;
    }
  }
}

}  // namespace
}  // namespace isotrope
