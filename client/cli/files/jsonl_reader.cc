#include "client/cli/files/jsonl_reader.h"

#include <cmath>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cli/files/field_names.h"
#include "simdjson.h"

namespace isotrope::cli {
namespace {

namespace json = simdjson::ondemand;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The start of a value, as written.
std::string_view Token(json::value& value) {
  return absl::StripTrailingAsciiWhitespace(value.raw_json_token());
}

std::string_view Excerpt(json::value& value) { return Token(value).substr(0, 40); }

bool IsInteger(std::string_view token) {
  absl::ConsumePrefix(&token, "-");
  return !token.empty() && token.find_first_not_of("0123456789") == std::string_view::npos;
}

// simdjson reports malformed JSON by throwing, and Next turns that into a status.
class JsonlReader : public RecordReader {
 public:
  JsonlReader(std::string path, std::ifstream file)
      : path_(std::move(path)), file_(std::move(file)), size_(FileSize(path_)) {}

  absl::StatusOr<bool> Next(v1::Record& record) override {
    if (!NextLine()) {
      if (file_.bad()) return absl::DataLossError(absl::StrCat(path_, ": reading failed"));
      return false;
    }
    try {
      ABSL_RETURN_IF_ERROR(ReadLine(record));
      return true;
    } catch (const simdjson::simdjson_error& error) {
      if (error.error() == simdjson::UTF8_ERROR) return Error("not UTF-8; save the file as UTF-8");
      if (error.error() == simdjson::BIGINT_ERROR) {
        return Error("an integer needs more than 64 bits; write it as a string");
      }
      return Error("not valid JSON; expected one whole object on each line");
    }
  }

  std::string Where() const override { return absl::StrCat(path_, ":", line_number_); }

  double Progress() const override {
    return size_ == 0 ? 0 : static_cast<double>(bytes_read_) / static_cast<double>(size_);
  }

 private:
  // Moves to the next line that is not blank.
  bool NextLine() {
    while (std::getline(file_, line_)) {
      ++line_number_;
      bytes_read_ += line_.size() + 1;
      if (line_.starts_with(kByteOrderMark)) line_.erase(0, kByteOrderMark.size());
      if (!absl::StripAsciiWhitespace(line_).empty()) return true;
    }
    return false;
  }

  absl::Status ReadLine(v1::Record& record) {
    line_.reserve(line_.size() + simdjson::SIMDJSON_PADDING);
    json::document row = parser_.iterate(simdjson::padded_string_view(line_, line_.capacity()));
    ABSL_RETURN_IF_ERROR(row.type() == json::json_type::array
                             ? ReadVector(row.get_value(), record)
                             : ReadFields(row.get_object(), record));
    return row.at_end() ? absl::OkStatus() : Error("more follows the line's first JSON value");
  }

  absl::Status ReadFields(json::object fields, v1::Record& record) {
    names_.clear();
    for (auto field : fields) names_.push_back(field.escaped_key());
    const absl::StatusOr<std::vector<Role>> roles = AssignRoles(names_);
    if (!roles.ok()) return Error(roles.status().message());

    std::string& payload = *record.mutable_payload();
    fields.reset().value();
    size_t index = 0;
    for (auto field : fields) {
      json::value value = field.value();
      const std::string_view name = names_[index];
      const Role role = (*roles)[index++];
      if (role != Role::kPayload && Token(value) == "null") continue;
      if (role == Role::kId) {
        ABSL_RETURN_IF_ERROR(ReadId(value, record));
      } else if (role == Role::kVector) {
        ABSL_RETURN_IF_ERROR(ReadVector(value, record));
      } else if (role == Role::kText && value.type() == json::json_type::string) {
        record.set_text(value.get_string().value());
      } else {
        absl::StrAppend(&payload, payload.empty() ? "{\"" : ",\"", name,
                        "\":", absl::StripTrailingAsciiWhitespace(value.raw_json().value()));
      }
    }
    if (payload.empty()) return absl::OkStatus();
    payload += '}';
    validator_.parse(payload).value();  // Copying a value does not check it.
    return absl::OkStatus();
  }

  absl::Status ReadId(json::value value, v1::Record& record) const {
    if (IsInteger(Token(value))) {
      record.set_id(Token(value));  // As digits, so that none is lost.
    } else if (value.type() == json::json_type::string) {
      record.set_id(value.get_string().value());
    } else {
      return Error(absl::StrCat("the id must be a string or an integer, not ", Excerpt(value)));
    }
    return record.id().empty() ? Error("the id is empty") : absl::OkStatus();
  }

  absl::Status ReadVector(json::value value, v1::Record& record) {
    if (value.type() != json::json_type::array) {
      return Error(absl::StrCat("the vector must be an array of numbers, not ", Excerpt(value)));
    }
    numbers_.clear();
    for (json::value element : value.get_array()) {
      double number = 0;
      if (element.get(number) != simdjson::SUCCESS) {
        if (Token(element) == "{")
          return Error("expected one JSON object on each line, not a list");
        return Error(absl::StrCat("vector[", numbers_.size(),
                                  "] is not a finite number: ", Excerpt(element)));
      }
      if (std::isinf(static_cast<float>(number))) {
        return Error(
            absl::StrCat("vector[", numbers_.size(), "] is too large for float32: ", number));
      }
      numbers_.push_back(static_cast<float>(number));
    }
    record.mutable_vector()->Assign(numbers_.begin(), numbers_.end());
    return absl::OkStatus();
  }

  std::string path_;
  std::ifstream file_;
  uint64_t size_;
  uint64_t bytes_read_ = 0;
  uint64_t line_number_ = 0;

  // Kept from line to line for their memory.
  json::parser parser_;
  simdjson::dom::parser validator_;
  std::string line_;
  std::vector<std::string_view> names_;
  std::vector<float> numbers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RecordReader>> OpenJsonl(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(std::ifstream file, OpenFile(path));
  return std::make_unique<JsonlReader>(path, std::move(file));
}

}  // namespace isotrope::cli
