#include "client/cpp/client.h"

#include <cmath>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cpp/batches.h"
#include "client/cpp/jobs.h"
#include "client/cpp/upserter.h"
#include "gmock/gmock.h"
#include "tests/client/status_matchers.h"
#include "tests/client/test_server.h"

namespace isotrope {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::ElementsAreArray;

constexpr int kDimension = 64;
// These many vectors take 5 MB, which is more than one message.
constexpr int kManyRows = 20'000;

template <class Request>
Request About() {
  Request request;
  request.set_collection("docs");
  return request;
}

v1::Record MakeRecord(int number) {
  std::minstd_rand random(number + 1);
  std::normal_distribution<float> normal;
  v1::Record record;
  record.set_id(absl::StrCat(number));
  for (int i = 0; i < kDimension; ++i) record.add_vector(normal(random));
  return record;
}

absl::Status AddRecords(Upserter& upserter, int begin, int end) {
  for (int i = begin; i < end; ++i) ABSL_RETURN_IF_ERROR(upserter.Add(MakeRecord(i)));
  return absl::OkStatus();
}

class ClientTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_THAT(Create(client_), IsOk()); }

  static absl::Status Create(Client& client) {
    auto request = About<v1::CreateCollectionRequest>();
    request.set_dimension(kDimension);
    return client.Call(request).status();
  }

  static absl::Status Load(Client& client, int rows) {
    Upserter upserter(client, About<v1::UpsertRequest>());
    ABSL_RETURN_IF_ERROR(AddRecords(upserter, 0, rows));
    return upserter.Flush();
  }

  absl::StatusOr<v1::Job> Fit(const std::string& spec) {
    auto request = About<v1::FitRequest>();
    request.set_spec(spec);
    ABSL_ASSIGN_OR_RETURN(const auto started, client_.Call(request));
    return WaitForJob(client_, "docs", started.job().id());
  }

  uint64_t Count() { return client_.Call(About<v1::CountRequest>()).value().count(); }

  TestServer server_;
  Client client_{{.server = server_.address()}};
};

TEST_F(ClientTest, PassesTheServersErrorOn) {
  EXPECT_THAT(Create(client_), FailsWith(StatusCode::kAlreadyExists, "docs"));
}

TEST_F(ClientTest, GivesUpOnADeadServerSoonAndNamesIt) {
  server_.Kill();
  const absl::Time start = absl::Now();
  EXPECT_THAT(client_.Call(About<v1::CountRequest>()),
              FailsWith(StatusCode::kUnavailable, server_.address()));
  EXPECT_LT(absl::Now() - start, absl::Seconds(5));
}

TEST_F(ClientTest, RetriesOnlyWhatIsSafeToRepeat) {
  Client patient({.server = server_.address(), .retries = 30});
  server_.Kill();
  std::jthread restart([&] {
    absl::SleepFor(absl::Seconds(1));
    server_.Start();
  });
  EXPECT_THAT(patient.Call(About<v1::DropCollectionRequest>()),
              FailsWith(StatusCode::kUnavailable, ""));
  EXPECT_THAT(patient.Call(About<v1::CountRequest>()), IsOk());
}

TEST_F(ClientTest, CallsAndStreamsHaveDeadlines) {
  Client hasty({.server = server_.address(), .timeout = absl::Seconds(1)});
  ASSERT_THAT(hasty.Call(About<v1::CountRequest>()), IsOk());
  server_.Freeze();
  const auto timed_out = FailsWith(StatusCode::kDeadlineExceeded, "within 1s");
  EXPECT_THAT(hasty.Call(About<v1::CountRequest>()), timed_out);
  EXPECT_THAT(Load(hasty, 1), timed_out);
}

TEST_F(ClientTest, DoesNotReadFromBeforeItsOwnWrites) {
  Client writer({.server = server_.address(), .retries = 0});
  ASSERT_THAT(Load(writer, 1), IsOk());
  // A server that has lost the write stands in for a replica that lags.
  server_.Kill();
  server_.Erase();
  server_.Start();
  ASSERT_THAT(client_.Call(v1::ListCollectionsRequest()), IsOk());  // Waits for the connection.
  ASSERT_THAT(Create(client_), IsOk());

  EXPECT_EQ(Count(), 0);
  EXPECT_THAT(writer.Call(About<v1::CountRequest>()),
              FailsWith(StatusCode::kUnavailable, "revision"));
}

TEST_F(ClientTest, StartsAfreshWithARecreatedCollection) {
  ASSERT_THAT(Load(client_, 3), IsOk());
  ASSERT_THAT(client_.Call(About<v1::DropCollectionRequest>()), IsOk());
  ASSERT_THAT(Create(client_), IsOk());
  EXPECT_EQ(Count(), 0);
}

TEST_F(ClientTest, UpserterOutlivesARestartOfTheServer) {
  Upserter upserter(client_, About<v1::UpsertRequest>());
  ASSERT_THAT(AddRecords(upserter, 0, kManyRows), IsOk());
  server_.Kill();
  server_.Start();
  ASSERT_THAT(AddRecords(upserter, kManyRows, 3 * kManyRows), IsOk());
  ASSERT_THAT(upserter.Flush(), IsOk());

  // A batch that was stored but not acknowledged is found unchanged the second time.
  const v1::UpsertResponse& total = upserter.acknowledged();
  EXPECT_EQ(total.inserted() + total.unchanged(), 3 * kManyRows);
  EXPECT_EQ(Count(), 3 * kManyRows);
}

TEST_F(ClientTest, UpserterStopsAtABadBatchAndCountsWhatIsStored) {
  Upserter upserter(client_, About<v1::UpsertRequest>());
  ASSERT_THAT(AddRecords(upserter, 0, kManyRows), IsOk());
  v1::Record bad = MakeRecord(kManyRows);
  bad.set_id("culprit");
  bad.set_vector(5, NAN);
  ASSERT_THAT(upserter.Add(bad), IsOk());

  EXPECT_THAT(upserter.Flush(), FailsWith(StatusCode::kInvalidArgument, "culprit"));
  EXPECT_GT(Count(), 0);
  EXPECT_EQ(Count(), upserter.acknowledged().inserted());
}

TEST_F(ClientTest, GetJoinsItsChunksInOrder) {
  ASSERT_THAT(Load(client_, kManyRows), IsOk());
  auto request = About<v1::GetRequest>();
  request.set_with_vector(true);
  for (int i = -1; i <= kManyRows; ++i) request.add_ids(absl::StrCat(i));

  const auto response = Get(client_, request);
  ASSERT_THAT(response, IsOk());
  EXPECT_THAT(response->missing_ids(), ElementsAre("-1", absl::StrCat(kManyRows)));
  ASSERT_EQ(response->records().size(), kManyRows);
  for (int i = 0; i < kManyRows; ++i) {
    ASSERT_THAT(response->records(i).vector(), ElementsAreArray(MakeRecord(i).vector()));
  }
}

TEST_F(ClientTest, SearchKeepsToOneVersionWhileLiveMoves) {
  constexpr int kRows = 50;
  ASSERT_THAT(Load(client_, kRows), IsOk());
  ASSERT_THAT(Fit("center"), IsOk());
  auto request = About<v1::SearchRequest>();
  request.set_with_text(true);  // Makes the first chunks small, and so makes more of them.
  for (int i = 0; i < kManyRows; ++i) request.add_queries()->set_id(absl::StrCat(i % kRows));

  std::jthread promoter([&](const std::stop_token& stop) {
    auto promote = About<v1::PromoteRequest>();
    for (int turn = 0; !stop.stop_requested(); ++turn) {
      promote.set_version(absl::StrCat(turn % 2 + 1));
      EXPECT_THAT(client_.Call(promote), IsOk());
    }
  });
  const auto response = Search(client_, request);
  ASSERT_THAT(response, IsOk());
  ASSERT_EQ(response->results().size(), kManyRows);
  // The same query recurs in every chunk, and the two versions score it differently.
  for (int i = kRows; i < kManyRows; ++i) {
    ASSERT_EQ(response->results(i).hits(0).cosine(), response->results(i % kRows).hits(0).cosine());
  }
}

TEST_F(ClientTest, ApplySaysWhereAFailedChunkBegan) {
  auto request = About<v1::ApplyRequest>();
  for (int i = 0; i < kManyRows; ++i) {
    *request.add_vectors()->mutable_values() = MakeRecord(i).vector();
  }
  EXPECT_EQ(Apply(client_, request).value().vectors().size(), kManyRows);

  request.add_vectors()->add_values(1);
  EXPECT_THAT(Apply(client_, request),
              FailsWith(StatusCode::kInvalidArgument, "counting from item"));
}

TEST_F(ClientTest, WaitForJobGivesTheVersionOrTheError) {
  ASSERT_THAT(Load(client_, 1), IsOk());
  EXPECT_THAT(Fit("zca"), FailsWith(StatusCode::kFailedPrecondition, "row"));
  ASSERT_THAT(Load(client_, 100), IsOk());
  EXPECT_EQ(Fit("zca").value().version(), 2);
}

}  // namespace
}  // namespace isotrope
