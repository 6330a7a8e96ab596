// The parsers that this project wrote. Where two of its paths must agree, the target checks that.
#include <fstream>
#include <tuple>

#include "absl/crc/crc32c.h"
#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "client/cli/files/label_files.h"
#include "client/cli/files/record_file.h"
#include "isotrope/v1/filter.pb.h"
#include "lib/filter/field_index.h"
#include "lib/filter/payload.h"
#include "lib/shard/index_image.h"
#include "lib/store/backup.h"
#include "lib/transform/safetensors.h"
#include "lib/transform/spec.h"
#include "server/keys.h"
#include "tests/sanitizers/fuzz.h"

namespace isotrope::fuzz {
namespace {

using Path = std::filesystem::path;
using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

Path Written(const Path& file, std::string_view bytes) {
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

void ReadSpec(std::string_view text) {
  if (const auto spec = Spec::Parse(text, 16); spec.ok()) {
    CHECK_EQ(Spec::Parse(spec->ToString(), 16)->ToString(), spec->ToString());
  }
}

// A filter on one line, and then a payload.
void ApplyFilter(std::string_view text) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('\n', 1));
  const auto [json, payload] = parts;
  v1::Filter filter;
  filter.set_json(json);
  const auto predicate = Predicate::Of(filter);
  if (!CheckPayload(payload).ok()) return;
  if (CheckPayload(json).ok()) CHECK_OK(CheckPayload(PayloadMerged(payload, json)));
  if (!predicate.ok()) return;
  const roaring::Roaring found =
      FieldIndex().Select(*predicate, {0, 1}, {0, 2, [&](uint32_t) { return payload; }});
  CHECK_EQ(found.cardinality(), predicate->Matches(payload) ? 2u : 0u);
}

// The extension on one line, and then the file.
void ReadFile(const Path& folder, std::string_view text) {
  const std::pair<std::string, std::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('\n', 1));
  const Path file = Written(folder / "input", parts.second);
  v1::EvaluationSet set;
  if (parts.first == "qrels") return cli::ReadQrels(file, set).IgnoreError();
  if (parts.first == "pairs") return cli::ReadPairs(file, set).IgnoreError();
  std::ignore = cli::ReadRecords({.path = file, .format = parts.first});
}

std::string Row(char kind, std::initializer_list<std::string> fields) {
  std::string row = {kind, static_cast<char>(fields.size())};
  for (const std::string& field : fields)
    row += static_cast<char>(field.size()) + "\0\0\0"s + field;
  return row;
}

// With the right checksum, or nothing would get past it.
void Restore(const Path& folder, std::string_view rows) {
  std::string file = "isotrope backup 1\n" + std::string(rows);
  const auto checksum = static_cast<uint32_t>(absl::ComputeCrc32c(file));
  file.append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
  std::filesystem::remove_all(folder / "data");
  RestoreBackup(Written(folder / "backup", file), folder / "data").IgnoreError();
}

}  // namespace

void AddParsers(Targets& targets) {
  targets["spec"] = [](const Path&) {
    return Target{{"zca:power=0.5,shrinkage=0.1,floor=0,normalize=false", "abtt:k=3",
                   "pca:dims=8,ridge=1e-3", "within:query_mean=true"},
                  ReadSpec};
  };
  targets["filter"] = [](const Path&) {
    return Target{
        {R"({"a.b":{"$gte":1,"$lt":2.5},"$or":[{"t":{"$gt":"2024-05-01"}},{"$not":{"s":null}}]})"
         "\n"
         R"({"a":[{"b":2}],"t":"2024-05-01T12:00:00+02:00"})",
         R"({"s":{"$in":["x",null,18446744073709551615],"$all":[true],"$exists":true}})"
         "\n"
         R"({"s":["x",true]})"},
        ApplyFilter};
  };
  targets["safetensors"] = [](const Path&) {
    return Target{{ToSafetensors(Transform::Identity(2), {"zca", "e5", 9})},
                  [](std::string_view file) { std::ignore = FromSafetensors(file); }};
  };
  targets["index-image"] = [](const Path&) {
    return Target{{IndexImage{{1, 2}, {1, 1}, {}, std::make_shared<Moments>(2)}.Serialize()},
                  [](std::string_view bytes) { std::ignore = IndexImage::Parse(bytes); }};
  };
  targets["files"] = [](const Path& folder) {
    const std::string header = "{'descr': '<f2', 'fortran_order': True, 'shape': (2, 2), }\n";
    return Target{
        {"npy\n\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + "<<<<<<<<",
         "jsonl\n"s + R"({"id":1,"vector":[1,2e0],"text":"a","payload":{"b":[null]}})" + "\n[3,4]",
         "json\n"s + R"({"object":"list","data":[{"index":0,"embedding":"AACAPwAAgD8="}]})",
         "json\n"s + R"({"a":[1,2],"b":[3,4]})",
         "csv\nTitle\n\nid;text;embedding\r\n1;\"a\"\"b\";\"[1,5; 2]\"\r\n",
         "tsv\nid\tx0\tx1\na\t1\t2\n", "txt\n2 2\nthe 0.1 0.2\nof 0.3 0.4\n",
         "fvecs\n\2\0\0\0????????"s, "qrels\nq1 0 d1 1\n", "pairs\na,b,0.5\n"},
        [folder](std::string_view text) { ReadFile(folder, text); }};
  };
  targets["keys"] = [](const Path& folder) {
    return Target{{"# note\nrag read sha256:" + std::string(64, 'a') + " docs,more\n"},
                  [folder](std::string_view text) {
                    Keyring keyring(Written(folder / "keys", text));
                    std::ignore = keyring.Load();
                    CHECK(!keyring.Authenticate(text).ok());
                  }};
  };
  targets["backup"] = [](const Path& folder) {
    return Target{{Row('N', {"alias/a/", "x"}) + Row('D', {"old", "7"}) +
                   Row('C', {"1", "docs", "1", "", "0", "2", ""}) +
                   Row('E', {"1", "counters", ""}) + Row('R', {"2", "a", "????", "text", "{}"})},
                  [folder](std::string_view rows) { Restore(folder, rows); }};
  };
}

}  // namespace isotrope::fuzz
