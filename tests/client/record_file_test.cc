#include "client/cli/files/record_file.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace isotrope::cli {
namespace {

using ::testing::HasSubstr;

// Each record as "id|text|vector;", or the error.
std::string Read(std::string_view name, std::string_view content, bool allow_text_only) {
  const std::string path = absl::StrCat(testing::TempDir(), "isotrope-", getpid(), "-", name);
  std::ofstream(path, std::ios::binary) << content;
  const auto records = ReadRecords(RecordFile{.path = path, .allow_text_only = allow_text_only});
  std::filesystem::remove(path);
  if (!records.ok()) return absl::StrCat("error: ", records.status().message());
  std::string shown;
  for (const v1::Record& record : *records) {
    absl::StrAppend(&shown, record.id(), "|", record.text(), "|",
                    absl::StrJoin(record.vector(), " "), ";");
  }
  return shown;
}

TEST(RecordFileTest, ReadsTextWithoutAVectorOnlyWhenAsked) {
  const std::string rows = R"({"text": "a"} {"text": "b", "vector": [1, 2]})";
  EXPECT_EQ(Read("q.jsonl", rows, true), "0|a|;1|b|1 2;");
  EXPECT_THAT(Read("q.jsonl", rows, false), HasSubstr(":1: no vector"));
  EXPECT_THAT(Read("q.jsonl", R"({"id": 1})", true), HasSubstr("neither a vector nor text"));
}

TEST(RecordFileTest, ReadsTextOnlyQueriesFromTablesAndLists) {
  EXPECT_EQ(Read("q.csv", "id,text\n7,\"a, b\"\n", true), "7|a, b|;");
  EXPECT_EQ(Read("q.tsv", "id\ttext\n7\ta, b\n", true), "7|a, b|;");
  EXPECT_EQ(Read("q.csv", "text,vec\na,\nb,\"[1,2]\"\n", true), "0|a|;1|b|1 2;");
  EXPECT_EQ(Read("q.txt", "which text, and why\n\"lynx\n", true),
            "0|which text, and why|;1|\"lynx|;");
  EXPECT_EQ(Read("q.txt", "2020 census\n1 2 buckle\nlynx\n", true),
            "0|2020 census|;1|1 2 buckle|;2|lynx|;");
  EXPECT_EQ(Read("q.json", R"(["a", "b"])", true), "0|a|;1|b|;");
}

TEST(RecordFileTest, NoPartOfAJsonDocumentPassesForTheWhole) {
  for (const std::string_view whole :
       {R"({"a": [1, 2], "b\"]": [3, 4]})", R"([{"vector": [1, 2]}, {"vector": [3, 4]}])",
        R"({"data": [{"embedding": [1, 2]}, {"embedding": [3, 4]}], "usage": {"n": 2}})"}) {
    EXPECT_THAT(Read("r.json", whole, false), testing::EndsWith("||3 4;"));
    for (size_t length = 0; length < whole.size(); ++length) {
      EXPECT_THAT(Read("r.json", whole.substr(0, length), false), testing::StartsWith("error"))
          << whole.substr(0, length);
    }
  }
}

TEST(RecordFileTest, DamagedTextGivesRecordsOrAnErrorThatNamesTheFile) {
  const std::vector<std::pair<std::string, std::string>> files = {
      {"f.json", R"({"custom_id":"a","response":{"body":{"data":[{"embedding":[1,2]}]}}})"},
      {"f.json", R"({"a":{"vec":[1,2],"payload":{"k":"\n"},"n":1},"b":[3,4]})"},
      {"f.csv", "title\n,id,vector\n0,\"a\"\"\",\"[1.5, 2]\"\r\n1,b,[3 4]\n"},
      {"f.txt", "2 2\na 1.5 2\nb c 3 4.5\n"}};
  const std::string_view marks("[]{}\",:;\\ \t\n\r.-0a\0\xff", 19);
  std::mt19937 random(1);
  for (size_t trial = 0; trial < 2000; ++trial) {
    auto [name, content] = files[trial % files.size()];
    for (int edit = 0; edit < 2; ++edit) {
      const size_t at = random() % content.size();
      const size_t removed = random() % 3;
      content.replace(at, removed, 1, marks[random() % marks.size()]);
    }
    const std::string result = Read(name, content, trial % 3 == 0);
    EXPECT_THAT(result, result.starts_with("error") ? HasSubstr(name) : HasSubstr("|")) << content;
  }
}

}  // namespace
}  // namespace isotrope::cli
