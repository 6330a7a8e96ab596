#include <vector>

#include "client/cli/output/charts.h"
#include "client/cli/output/json_line.h"
#include "client/cli/output/table.h"
#include "client/cli/output/text.h"
#include "gmock/gmock.h"
#include "isotrope/v1/job_service.pb.h"
#include "isotrope/v1/search_service.pb.h"

namespace isotrope::cli {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

TEST(TextTest, PrintableKeepsLettersAndEscapesCommands) {
  EXPECT_EQ(Printable("café \"北京\""), "café \"北京\"");
  EXPECT_EQ(Printable("a\nb\x1b[2J"), R"(a\nb\x1b[2J)");
  EXPECT_EQ(Printable("\xc2\x9b"), R"(\xc2\x9b)");  // The one-character form of ESC [.
  EXPECT_EQ(Printable("cut \xe5\x8c"), R"(cut \xe5\x8c)");
}

TEST(TextTest, PrintableCutsBetweenCharacters) {
  EXPECT_EQ(Printable("北京市", 6), "北京市");
  EXPECT_EQ(Printable("北京市", 5), "北京…");
  EXPECT_EQ(Printable("北京市", 4), "北…");
}

TEST(TextTest, NumbersReadNaturally) {
  EXPECT_EQ(Grouped(999), "999");
  EXPECT_EQ(Grouped(1'234'567), "1,234,567");
  EXPECT_EQ(Counted(1, "row"), "1 row");
  EXPECT_EQ(Rounded(12345.6), "12,346");
  EXPECT_EQ(Percent(0.00135), "0.135%");
}

TEST(TableTest, AlignsByDisplayWidthAndLeavesOutEmptyColumns) {
  Table table({{"ID"}, {"TEXT"}, {"N", Align::kRight}});
  table.Add({"北京", "", "7"}).Add({"a\tb", "", "100"});
  EXPECT_EQ(table.ToString(),
            "ID      N\n"
            "北京    7\n"
            "a\\tb  100\n");
}

TEST(ChartsTest, BarResolvesEighths) {
  EXPECT_EQ(Bar(0, 4), "");
  EXPECT_EQ(Bar(0.625, 4), "██▌");
  EXPECT_EQ(Bar(7, 4), "████");
}

TEST(ChartsTest, HistogramShowsARareBinAndItsRange) {
  std::vector<uint64_t> counts(80);
  counts[0] = 1'000'000;
  counts[2] = 1;
  const std::string chart = DrawHistogram(counts, -1, 1);
  EXPECT_THAT(chart, HasSubstr("█\n█ ▁\n┬"));
  EXPECT_THAT(chart, HasSubstr("\n-1.000 "));
  EXPECT_THAT(chart, EndsWith(" 1.000\n"));
}

TEST(JsonLineTest, KeepsZerosAndEmptyListsAndMarksWhatIsAbsent) {
  EXPECT_EQ(JsonLine(v1::SearchResult(),
                     {"reply_id", "min_z", "vector", "bm25", "fused", "group", "probability"})
                .ToString(),
            R"({"hits":[],"baseline":null,"out_of_reach":false})");
}

TEST(JsonLineTest, WritesPayloadsAsObjectsAndFloatsInShort) {
  v1::SearchResult result;
  v1::Hit& hit = *result.add_hits();
  hit.set_id("a\"\n");
  hit.set_cosine(0.1F);
  hit.set_payload("{\"n\":\n18446744073709551615}");
  EXPECT_EQ(
      JsonLine(result, {"text", "raw_cosine", "baseline", "out_of_reach", "reply_id", "min_z",
                        "vector", "bm25", "fused", "group", "probability"})
          .ToString(),
      R"({"hits":[{"id":"a\"\n","cosine":0.1,"z":null,"payload":{"n":18446744073709551615}}]})");
}

TEST(JsonLineTest, WritesIntegersEnumsAndTimesPlainly) {
  v1::Job job;
  job.set_id(9007199254740993);
  job.set_state(v1::JOB_STATE_RUNNING);
  job.mutable_create_time()->set_seconds(86400);
  const std::string line = JsonLine(job).ToString();
  EXPECT_THAT(line, HasSubstr(R"("id":9007199254740993,)"));
  EXPECT_THAT(line, HasSubstr(R"("state":"running")"));
  EXPECT_THAT(line, HasSubstr(R"("create_time":"1970-01-02T00:00:00Z")"));
}

}  // namespace
}  // namespace isotrope::cli
