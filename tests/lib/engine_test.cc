// What the engine does by itself between requests. tests/e2e covers the requests.

#include "lib/service/engine.h"

#include <fstream>
#include <thread>

#include "lib/api/records.h"
#include "lib/api/search.h"
#include "lib/api/versions.h"
#include "lib/store/sqlite_store.h"
#include "tests/lib/support.h"

namespace isotrope {
namespace {

class EngineTest : public testing::Test {
 protected:
  static constexpr size_t kDimension = 32;

  void SetUp() override {
    Restart();
    ASSERT_THAT(engine_->Create({.name = "c", .dimension = kDimension}), IsOk());
  }

  void Restart() {
    engine_.reset();
    engine_ = Must(Engine::Open(Must(OpenSqliteStore(directory_.path)), {.cache = Cache(cache_)}));
  }

  void Upsert(size_t first_id, size_t count, unsigned seed) {
    const Matrix rows = Embeddings(count, kDimension, 100, seed);
    v1::UpsertRequest request;
    request.set_collection("c");
    for (size_t r = 0; r < count; ++r) {
      v1::Record& record = *request.add_records();
      record.set_id(absl::StrCat(first_id + r));
      record.mutable_vector()->Assign(rows[r].begin(), rows[r].end());
    }
    v1::UpsertResponse response;
    ASSERT_THAT(api::Upsert({*engine_, task_}, request, response), IsOk());
  }

  std::vector<std::pair<std::string, float>> Hits(bool exact) {
    const Matrix queries = Gaussian(200, kDimension, 7);
    v1::SearchRequest request;
    request.set_collection("c");
    request.set_exact(exact);
    for (size_t q = 0; q < queries.rows(); ++q) {
      request.add_queries()->mutable_vector()->mutable_values()->Assign(queries[q].begin(),
                                                                        queries[q].end());
    }
    v1::SearchResponse response;
    CHECK_OK(api::Search({*engine_, task_}, request, response));
    std::vector<std::pair<std::string, float>> hits;
    for (const v1::SearchResult& result : response.results()) {
      for (const v1::Hit& hit : result.hits()) hits.emplace_back(hit.id(), hit.cosine());
    }
    return hits;
  }

  SnapshotPtr Settled() {
    engine_->upkeep().Drain();
    return Must(engine_->Read("c", 0));
  }

  ScratchDirectory directory_;
  const std::filesystem::path cache_ = directory_.path + "/cache";
  std::unique_ptr<Engine> engine_;
  Task task_;
};

TEST_F(EngineTest, GrowthBringsTheScanAndARestartGivesTheSameAnswers) {
  Upsert(0, 200, 1);
  EXPECT_EQ(Settled()->catalogue->versions.at(1)->about.plan().method(), kExactMethod);
  for (unsigned i = 1; i < 100; ++i) Upsert(200 * i, 200, i + 1);
  const v1::SearchPlan plan = Settled()->catalogue->versions.at(1)->about.plan();
  EXPECT_EQ(plan.method(), kScanMethod);
  EXPECT_GE(plan.count(), 10'000);

  const auto before = Hits(/*exact=*/false);
  Restart();
  EXPECT_EQ(Hits(/*exact=*/false), before);
}

TEST_F(EngineTest, ARestartUsesTheSavedIndexUnlessItIsDamaged) {
  Upsert(0, 70'000, 1);
  Settled();
  const auto stddev = [&] { return Must(Settled()->CorpusUnder(1, task_))->baseline.stddev; };
  for (const size_t first_id : {70'000, 500}) {  // New records, and then replaced ones.
    Upsert(first_id, 900, 2);
    const auto hits = Hits(/*exact=*/false);
    const double before = stddev();
    Restart();
    EXPECT_THAT(Settled()->shards[0].index(1).unsaved_rows(), testing::AnyOf(900, 1800));
    EXPECT_EQ(Hits(/*exact=*/false), hits);
    EXPECT_NEAR(stddev(), before, 1e-10);
  }

  const auto hits = Hits(/*exact=*/false);
  const std::filesystem::path image = *std::filesystem::directory_iterator(cache_ / "1");
  std::fstream(image, std::ios::in | std::ios::out).seekp(600'000) << std::string(100'000, 'x');
  Restart();
  EXPECT_EQ(Hits(/*exact=*/false), hits);
  EXPECT_EQ(Settled()->shards[0].index(1).unsaved_rows(), 0) << "it is saved again";

  ASSERT_THAT(engine_->Drop("c"), IsOk());
  EXPECT_TRUE(std::filesystem::is_empty(cache_));
}

TEST_F(EngineTest, AGraphThatMissesItsTargetOnRealQueriesGetsMoreSlack) {
  Upsert(0, 5000, 1);
  v1::FitRequest fit;
  fit.set_collection("c");
  fit.set_spec("center");
  fit.mutable_index()->set_kind("graph");
  v1::FitResponse started;
  ASSERT_THAT(api::Fit({*engine_, task_}, fit, started), IsOk());
  const auto collection = Must(engine_->Find("c"));
  engine_->jobs().Await(*collection, started.job().id(), absl::Minutes(5));
  const auto slack_after = [&](size_t found_of_ten) {
    const auto version = Settled()->catalogue->versions.at(2);
    for (int i = 0; i < 100; ++i) version->recall->Add(found_of_ten, 10, {});
    engine_->upkeep().Request(collection);
    return Settled()->catalogue->versions.at(2)->recipe.plan->effort.slack;
  };
  const float planned = slack_after(10);
  EXPECT_EQ(slack_after(10), planned);
  EXPECT_GT(slack_after(5), planned);
  EXPECT_EQ(Settled()->shards[0].index(2).recipe().plan->effort.slack, slack_after(10));
}

TEST_F(EngineTest, CompactionBesideWritesLosesNothing) {
  std::jthread other([&] {
    for (unsigned i = 0; i < 150; ++i) Upsert(10'000 + i % 100, 1, 100 + i);
  });
  for (unsigned i = 0; i < 12; ++i) Upsert(0, 5000, i);
  other.join();
  const SnapshotPtr snapshot = Settled();
  EXPECT_EQ(snapshot->count(), 5100);
  EXPECT_LT(snapshot->shards[0].dead_bytes(), snapshot->shards[0].bytes() / 3);
  const Baseline followed = Must(snapshot->CorpusUnder(1, task_))->baseline;
  const auto exact = Hits(/*exact=*/true);
  const auto scanned = Hits(/*exact=*/false);

  Restart();  // Rebuilds everything from the store.
  EXPECT_EQ(Hits(/*exact=*/true), exact);
  EXPECT_EQ(Hits(/*exact=*/false), scanned);
  EXPECT_NEAR(Must(Settled()->CorpusUnder(1, task_))->baseline.stddev, followed.stddev, 1e-10);
}

}  // namespace
}  // namespace isotrope
