#include "lib/shard/shard.h"

#include "faiss/IndexFlat.h"
#include "hwy/targets.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

using Answers = std::vector<std::vector<std::pair<std::string, float>>>;

// One version over one shard, changed as the log would change it.
class ShardTest : public testing::Test {
 protected:
  void Load(const Matrix& rows, std::string_view spec, const IndexGoal& goal) {
    shard_ = Shard(rows.cols());
    recipes_.clear();
    Write(rows, 0);
    const VersionIndex index =
        Must(shard_.PlanIndex(FitOn(rows, spec), goal, revision_, task_)).index;
    recipes_[1] = index.recipe();
    shard_ = shard_.With(1, index);
  }

  void Write(const Matrix& rows, size_t first_id) {
    Shard::Follower follower(shard_);
    ++revision_;
    for (size_t r = 0; r < rows.rows(); ++r) {
      follower.Apply({absl::StrCat(first_id + r), rows[r]}, revision_);
    }
    shard_ = Must(std::move(follower).Finish(recipes_, task_));
  }

  // Rows of no dimension are deletions.
  void Delete(size_t first_id, size_t count) { Write(Matrix(count, 0), first_id); }

  Answers Ask(const Shard& shard, std::span<const VectorRef> queries, SearchOptions options = {}) {
    const MappedQueries mapped = Must(recipes_[1].transform->MapQueries(queries, task_));
    const std::vector<std::string_view> none(queries.size());
    Answers answers;
    for (const auto& hits : Must(shard.Search(1, mapped, none, options, task_))) {
      answers.emplace_back();
      for (const ScoredRecord& hit : hits) answers.back().emplace_back(hit.record.id, hit.cosine);
    }
    return answers;
  }

  double Recall(const Matrix& queries, size_t k = 10) {
    const Answers truth = Ask(shard_, VectorsOf(queries), {.k = k, .exact = true});
    const Answers found = Ask(shard_, VectorsOf(queries), {.k = k});
    double good = 0;
    for (size_t q = 0; q < truth.size(); ++q) {
      EXPECT_EQ(found[q].size(), truth[q].size());
      for (const auto& hit : found[q]) good += std::ranges::count(truth[q], hit);  // Bit for bit.
    }
    return good / truth.size() / truth[0].size();
  }

  const Plan& plan() { return *recipes_[1].plan; }

  Pool pool_{2};
  Task task_{pool_, Priority::kForeground};
  Shard shard_{1};
  Recipes recipes_;
  uint64_t revision_ = 0;
};

TEST_F(ShardTest, ExactSearchMatchesFaissOnTheTransformedVectors) {
  const Matrix rows = Embeddings(3000, 50, 40, 1);
  const Matrix queries = Embeddings(21, 50, 40, 2);
  for (const char* spec : {"raw", "standardize", "abtt:k=3", "zca", "pca:dims=9,normalize=false"}) {
    Load(rows, spec, {.method = "exact"});
    const Matrix mapped = Must(MapAll(*recipes_[1].transform, VectorsOf(rows), task_));
    const Matrix unit = Must(MapAll(*recipes_[1].transform, VectorsOf(queries), task_));
    faiss::IndexFlatIP flat(mapped.cols());
    flat.add(mapped.rows(), mapped.data());
    Matrix scores(queries.rows(), 10);
    std::vector<faiss::idx_t> labels(queries.rows() * 10);
    flat.search(queries.rows(), unit.data(), 10, scores.data(), labels.data());

    const Answers answers = Ask(shard_, VectorsOf(queries));
    for (size_t q = 0; q < queries.rows(); ++q) {
      for (size_t i = 0; i < 10; ++i) {
        const auto& [id, cosine] = answers[q][i];
        ASSERT_NEAR(cosine, scores[q][i], 2e-6) << spec;
        ASSERT_NEAR(cosine, ExactDot(unit[q], mapped[std::stoi(id)]), 2e-6) << spec;
      }
    }
  }
}

TEST_F(ShardTest, TheScanMeetsItsTargetOnEveryInstructionSet) {
  const Matrix rows = Embeddings(6000, 100, 300, 1);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const char* spec : {"raw", "zca"}) {
      SCOPED_TRACE(absl::StrCat(hwy::TargetName(target), " ", spec));
      Load(rows, spec, {});
      EXPECT_EQ(plan().method, kScanMethod);
      EXPECT_GE(Recall(Embeddings(200, 100, 300, 2)), 0.98);
      EXPECT_GE(Recall(Gaussian(200, 100, 3)), 0.97) << "queries unlike the corpus";
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_F(ShardTest, TheGraphMeetsItsTargetOnEveryInstructionSet) {
  const Matrix rows = Embeddings(5000, 100, 300, 1);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    Load(rows, target % 3 == 1 ? "raw" : "zca", {.method = "graph"});
    EXPECT_GE(Recall(Embeddings(200, 100, 300, 2)), 0.98);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_F(ShardTest, ABusyVersionWalksAndKeepsItsTargetThroughChurn) {
  Load(Embeddings(60'000, 96, 3000, 1), "zca", {.method = "graph"});
  const Matrix queries = Embeddings(300, 96, 3000, 2);
  SearchCost cost;
  Ask(shard_, VectorsOf(queries), {.cost = &cost});
  EXPECT_LT(cost.scanned, 300 * 6000) << "most walks arrive";
  EXPECT_GT(cost.walked, 300 * 100);
  EXPECT_GE(Recall(queries), 0.98);
  EXPECT_GE(Recall(queries, 1), 0.98);
  EXPECT_GE(Recall(queries, 100), 0.98);
  EXPECT_GE(Recall(Gaussian(300, 96, 3)), 0.96) << "queries unlike the corpus";
  const Matrix two = Embeddings(600, 96, 3000, 5);
  Matrix mixed(300, 96);
  for (size_t i = 0; i < mixed.values().size(); ++i)
    mixed.data()[i] = two.data()[i] + two[300].data()[i];
  EXPECT_GE(Recall(mixed), 0.97) << "queries on two subjects";
  Delete(0, 30'000);
  Write(Embeddings(10'000, 96, 3000, 4), 30'000);
  EXPECT_GE(Recall(queries), 0.98);
}

TEST_F(ShardTest, TheGraphKeepsItsTargetForAFewRecordsFarFromTheRest) {
  const auto apart = [](Matrix rows, size_t count) {
    for (size_t r = 0; r < rows.rows(); ++r) {
      for (size_t c = 0; c < rows.cols(); ++c) rows[r][c] += r < count && c % 2 == 0 ? -2.5f : 2.5f;
    }
    return rows;
  };
  Load(apart(Gaussian(12'000, 128, 1), 120), "raw", {.method = "graph"});
  EXPECT_GE(Recall(apart(Gaussian(100, 128, 2), 100)), 0.98);
}

TEST_F(ShardTest, TheGraphFindsEveryCopyOfADuplicate) {
  Matrix rows = Embeddings(8000, 64, 100, 1);
  for (size_t r = 20; r < 4000; ++r) std::ranges::copy(rows[r % 20], rows[r].begin());
  Load(rows, "abtt", {.method = "graph"});
  Delete(0, 40);
  const Matrix queries({rows.data(), rows[20].data()}, rows.cols());
  EXPECT_EQ(Recall(queries), 1);
  EXPECT_GE(Recall(Embeddings(200, 64, 100, 2)), 0.97);
}

TEST_F(ShardTest, AGraphGivesTheSameAnswersFromItsImageOrBuiltOnOneThread) {
  Load(Embeddings(9000, 48, 150, 1), "zca", {.method = "graph", .recall = 0.6});
  const Matrix queries = Gaussian(200, 48, 3);
  ASSERT_LT(Recall(queries), 0.99) << "misses make it a test";
  Task alone;
  EXPECT_EQ(Ask(shard_.With(1, Must(shard_.BuildIndex(recipes_[1], alone))), VectorsOf(queries)),
            Ask(shard_, VectorsOf(queries)));

  Delete(100, 2000);
  Write(Embeddings(700, 48, 150, 2), 3000);
  const Answers answers = Ask(shard_, VectorsOf(queries));
  const std::string image = Must(shard_.TakeImage(1, task_)).Serialize();
  const Shard compacted = Must(shard_.Compacted(task_));
  EXPECT_EQ(Ask(compacted, VectorsOf(queries)), answers);
  const VersionIndex restored =
      Must(compacted.BuildIndex(recipes_[1], task_, IndexImage::Parse(image)));
  EXPECT_EQ(Ask(compacted.With(1, restored), VectorsOf(queries)), answers);
}

TEST_F(ShardTest, PartitionsKeepTheTargetThroughChurnAndAlwaysGiveK) {
  Load(Embeddings(70'000, 48, 150, 1), "zca", {});
  ASSERT_GT(plan().centres.rows(), 100);
  const Matrix queries = Embeddings(300, 48, 150, 2);
  EXPECT_GE(Recall(queries), 0.98);
  EXPECT_GE(Recall(queries, 100), 0.98);
  EXPECT_GE(Recall(Gaussian(300, 48, 3)), 0.96) << "queries unlike the corpus";
  Delete(0, 35'000);
  Write(Embeddings(12'000, 48, 150, 4), 35'000);
  EXPECT_GE(Recall(queries), 0.98);
  Delete(35'000, 34'985);
  EXPECT_GE(Recall(queries), 0.5) << "15 rows are left, nearly all in other partitions";
}

TEST_F(ShardTest, AnswersDependOnNeitherBatchNorCompactionNorLaterWrites) {
  for (const size_t count : {5000, 70'000}) {
    Load(Embeddings(count, 48, 150, 1), "abtt:k=2", {.recall = 0.6});  // Misses make it a test.
    Delete(100, 2000);
    Write(Embeddings(700, 48, 150, 2), 3000);
    const Matrix queries = Gaussian(61, 48, 3);
    const std::vector<VectorRef> refs = VectorsOf(queries);
    ASSERT_LT(Recall(queries), 0.99);
    const Answers answers = Ask(shard_, refs);
    for (size_t q = 0; q < refs.size(); ++q) ASSERT_EQ(Ask(shard_, {&refs[q], 1})[0], answers[q]);
    EXPECT_EQ(Ask(Must(shard_.Compacted(task_)), refs), answers);

    const Shard pinned = shard_;
    Write(queries, 0);
    EXPECT_EQ(Ask(pinned, refs), answers);
    EXPECT_EQ(Ask(shard_, refs)[7][0].first, "7");
    EXPECT_NE(pinned.Find("7")->vector[0], shard_.Find("7")->vector[0]);
  }
}

TEST_F(ShardTest, MomentsAreThoseOfTheRevisionAskedInWhateverOrder) {
  Load(Embeddings(500, 8, 10, 1), "zca", {});
  std::mt19937 random(1);
  std::vector<Shard> history;
  for (unsigned step = 0; step < 200; ++step) {
    Write(Embeddings(random() % 200, 8, 10, step), random() % 600);
    Delete(random() % 600, random() % 60);
    history.push_back(shard_);
    for (const Shard& shard :
         {shard_, history[history.size() - 1 - random() % std::min(step + 1, 4u)]}) {
      const Moments expected =
          Must(MomentsUnder(*recipes_[1].transform, shard.AllVectors(), task_));
      const auto followed = Must(shard.MomentsUnder(1, task_));
      ASSERT_EQ(followed->count(), expected.count());
      ASSERT_THAT(followed->gram(), testing::Pointwise(testing::DoubleNear(1e-9), expected.gram()));
    }
  }
}

TEST_F(ShardTest, ManyDuplicatesComeBackInOrderOfId) {
  Matrix rows = Embeddings(6000, 32, 50, 1);
  for (size_t r = 1000; r < 3000; ++r) std::ranges::copy(rows[5999], rows[r].begin());
  Load(rows, "zca", {.method = "scan"});
  const VectorRef query = VectorRef::Of(rows[5999]);
  const Answers answers = Ask(shard_, {&query, 1});
  for (size_t i = 0; i < 10; ++i) EXPECT_EQ(answers[0][i].first, absl::StrCat(1000 + i));
}

}  // namespace
}  // namespace isotrope
