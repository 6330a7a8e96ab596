#include "client/cli/files/json_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "client/cli/files/field_reader.h"
#include "client/cli/files/json_rows.h"
#include "lib/base/errors.h"
#include "simdjson.h"

namespace isotrope::cli {
namespace {

class JsonSource : public FieldSource {
 public:
  JsonSource(JsonRows rows, Vectors vectors) : rows_(std::move(rows)), vectors_(vectors) {}

  // simdjson reports malformed JSON by throwing.
  absl::StatusOr<bool> Next() override {
    ABSL_ASSIGN_OR_RETURN(const bool more, rows_.Next());
    if (!more) return false;
    try {
      ReadKey();
      ABSL_RETURN_IF_ERROR(About(ReadRow(rows_.row()), Where()));
      return true;
    } catch (const simdjson::simdjson_error& error) {
      return Invalid(Where(), error.error() == simdjson::UTF8_ERROR
                                  ? ": not UTF-8; save the file as UTF-8"
                                  : ": not valid JSON");
    }
  }

  bool is_table() const override { return false; }
  std::span<const std::string> names() const override { return names_; }
  FieldValue Get(size_t field) override { return values_[field]; }
  std::optional<std::string> key() const override { return key_; }
  std::string Where() const override { return rows_.Where(); }
  double Progress() const override { return rows_.Progress(); }

  // OpenAI's "encoding_format": "base64".
  bool AppendFloats(size_t field, std::vector<float>& vector) override {
    std::string bytes;
    if (!from_openai_ || !values_[field].text ||
        !absl::Base64Unescape(*values_[field].text, &bytes) || bytes.empty() ||
        bytes.size() % sizeof(float) != 0) {
      return false;
    }
    const size_t start = vector.size();
    vector.resize(start + bytes.size() / sizeof(float));
    std::memcpy(&vector[start], bytes.data(), bytes.size());
    return true;
  }

 private:
  void ReadKey() {
    key_.reset();
    if (rows_.key().empty()) return;
    key_ = scalar_parser_.parse(rows_.key()).get_string().value();
    if (rows_.shares_key()) absl::StrAppend(&*key_, "#", rows_.position());
  }

  absl::Status ReadRow(std::string_view row) {
    names_.clear();
    values_.clear();
    from_openai_ = false;
    if (row.starts_with('{')) {
      ReadObject(row);
      return DropOpenAiFields();
    }
    if (vectors_ == Vectors::kElsewhere) {
      names_.emplace_back("id");
    } else if (row.starts_with('[')) {
      names_.emplace_back("vector");
    } else if (vectors_ == Vectors::kOptional && row.starts_with('"')) {
      names_.emplace_back("text");
    } else {
      return Invalid("expected a JSON object or an array of numbers, not ", row.substr(0, 40));
    }
    FieldValue& value = values_.emplace_back(std::nullopt, row);
    if (row.starts_with('"')) {
      value.text = scalar_parser_.parse(row.data(), row.size()).get_string().value();
    }
    return absl::OkStatus();
  }

  void ReadObject(std::string_view row) {
    simdjson::ondemand::document document =
        parser_.iterate(row.data(), row.size(), row.size() + simdjson::SIMDJSON_PADDING);
    for (simdjson::ondemand::field field : document.get_object()) {
      names_.emplace_back(field.unescaped_key().value());
      simdjson::ondemand::value json = field.value();
      FieldValue& value = values_.emplace_back();
      if (json.type() == simdjson::ondemand::json_type::string) {
        value.json = json.raw_json_token();
        value.text = json.get_string().value();
      } else {
        value.json = json.raw_json().value();
      }
      value.json = absl::StripTrailingAsciiWhitespace(value.json);
    }
  }

  // Without its "object" and "index" the row is a bare vector, which a side file can describe.
  absl::Status DropOpenAiFields() {
    const auto find = [&](std::string_view name) {
      return std::ranges::find(names_, name) - names_.begin();
    };
    const auto take = [&](std::string_view name) {
      const auto at = find(name);
      const FieldValue value = values_[at];
      names_.erase(names_.begin() + at);
      values_.erase(values_.begin() + at);
      return value.text.value_or(value.json);
    };
    const uint64_t expected = next_index_++;
    from_openai_ =
        std::max({find("embedding"), find("index"), find("object")}) < std::ssize(names_) &&
        values_[find("object")].text == "embedding";
    // With an id of its own it is a user's record, which may have been filtered or sorted since.
    const auto is_id = [](const std::string& name) { return RoleOf(name, {}) == Role::kId; };
    if (!from_openai_ || std::ranges::any_of(names_, is_id)) return absl::OkStatus();
    take("object");
    const std::string_view index = take("index");
    if (index == "0") next_index_ = 1;  // The next response.
    if (index == "0" || index == absl::StrCat(expected)) return absl::OkStatus();
    return Invalid("expected the embedding with index ", expected, ", not ", index.substr(0, 40),
                   "; sort them by index");
  }

  JsonRows rows_;
  Vectors vectors_;
  simdjson::ondemand::parser parser_;
  simdjson::dom::parser scalar_parser_;
  uint64_t next_index_ = 0;

  // Of the current row.
  std::vector<std::string> names_;
  std::vector<FieldValue> values_;
  std::optional<std::string> key_;
  bool from_openai_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RecordReader>> OpenJson(const std::string& path,
                                                       const ReadOptions& options,
                                                       bool may_be_map) {
  ABSL_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(path));
  JsonRows rows(std::move(input), options, may_be_map);
  return ReadFields(std::make_unique<JsonSource>(std::move(rows), options.vectors), options);
}

}  // namespace isotrope::cli
