#include "client/cli/files/json_rows.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "lib/base/errors.h"

namespace isotrope::cli {
namespace {

constexpr auto kListNames = std::to_array<std::string_view>(
    {"data", "embeddings", "vectors", "records", "points", "items", "rows", "documents"});

bool StartsWithAny(std::string_view text, std::string_view characters) {
  return text.substr(0, 1).find_first_of(characters) == 0;
}

bool HoldsNumbers(std::string_view value) {
  return StartsWithAny(InsideList(value), "-0123456789");
}

bool HasRole(const JsonOutline& object, Role role, const FieldNames& names) {
  return std::ranges::any_of(object.members, [&](const JsonMember& member) {
    return !StartsWithAny(InsideList(member.value), "[{") && RoleOf(member.key, names) == role;
  });
}

bool IsRecord(std::string_view value, const FieldNames& names) {
  return value.starts_with('{') && HasRole(OutlineJson(value), Role::kVector, names);
}

// The list of rows that an object is only there to hold. Empty if it is not such an object.
std::string_view WrappedList(const JsonOutline& object, const FieldNames& names) {
  for (const auto& [key, value] : object.members) {
    if (!StartsWithAny(InsideList(value), "[{")) continue;
    const auto is_key = [&](std::string_view name) { return SameName(name, key); };
    if (std::ranges::none_of(kListNames, is_key) || HasRole(object, Role::kVector, names)) continue;
    if (IsRecord(InsideList(value), names)) return value;
    // With an id or a text, it is one record with several vectors.
    if (HoldsNumbers(InsideList(value)) && (is_key("embeddings") || is_key("vectors")) &&
        !HasRole(object, Role::kId, names) && !HasRole(object, Role::kText, names)) {
      return value;
    }
  }
  return {};
}

bool IsMap(const JsonOutline& object, const FieldNames& names) {
  const auto is_row = [&](const JsonMember& member) {
    return HoldsNumbers(member.value) || IsRecord(member.value, names);
  };
  const std::vector<JsonMember>& members = object.members;
  if (members.empty() || !is_row(members.front())) return false;
  // A vocabulary has words such as "id" and "vector". The last member may be cut off.
  if (members.size() > 1 &&
      std::all_of(members.begin(), members.end() - (object.length == kUnfinished), is_row)) {
    return true;
  }
  return !HasRole(object, Role::kVector, names) && !HasRole(object, Role::kId, names) &&
         !HasRole(object, Role::kText, names);
}

}  // namespace

JsonRows::JsonRows(TextInput input, ReadOptions options, bool may_be_map)
    : input_(std::move(input)), options_(std::move(options)), may_be_map_(may_be_map) {}

absl::StatusOr<bool> JsonRows::Next() {
  ABSL_RETURN_IF_ERROR(input_.Skip(std::exchange(row_bytes_, 0)));
  while (row_bytes_ == 0) {
    ABSL_RETURN_IF_ERROR(SkipSpace());
    if (inside_ == Inside::kNothing) {
      if (input_.Ahead().empty()) return false;
      ABSL_RETURN_IF_ERROR(Enter());
    } else if (input_.Ahead().starts_with(inside_ == Inside::kList ? ']' : '}')) {
      ABSL_RETURN_IF_ERROR(Leave());
    } else {
      ABSL_RETURN_IF_ERROR(StartItem());
    }
  }
  return true;
}

bool JsonRows::shares_key() const {
  const std::string_view next =
      absl::StripLeadingAsciiWhitespace(input_.Ahead().substr(row_bytes_));
  return inside_ == Inside::kList && (items_ > 1 || next.starts_with(','));
}

std::string JsonRows::Where() const {
  const std::string line = absl::StrCat(input_.path(), ":", line_);
  // A whole document may be on one line.
  return items_ > 1 ? absl::StrCat(line, ", item ", position()) : line;
}

absl::Status JsonRows::Enter() {
  const std::string_view ahead = input_.Ahead();
  const bool may_be_map = std::exchange(may_be_map_, false);
  const bool has_vectors = options_.vectors != Vectors::kElsewhere;
  if (ahead.starts_with('[') && (!has_vectors || StartsWithAny(InsideList(ahead), "[{\"") ||
                                 (may_be_map && InsideList(ahead).starts_with(']')))) {
    return StepInto(Inside::kList, ahead);
  }
  if (!ahead.starts_with('{') || !has_vectors) return MeasureValue();

  const FieldNames& names = options_.fields;
  const JsonOutline object = OutlineJson(ahead);
  if (const std::string_view list = WrappedList(object, names); !list.empty()) {
    return EnterWrappedList(object, list, /*depth=*/1);
  }
  if (!object["custom_id"].empty() && !object["response"].empty() && !IsRecord(ahead, names)) {
    const JsonOutline body = OutlineJson(OutlineJson(object["response"])["body"]);
    key_ = object["custom_id"];
    if (const std::string_view list = WrappedList(body, names); !list.empty()) {
      return EnterWrappedList(body, list, /*depth=*/3);
    }
    const std::string_view error = body["error"].empty() ? object["error"] : body["error"];
    return Error(absl::StrCat("request ", key_, " has no embeddings: ", error.substr(0, 200)));
  }
  if (may_be_map && IsMap(object, names) &&
      (object.length == kUnfinished ||
       absl::StripLeadingAsciiWhitespace(ahead.substr(object.length)).empty())) {
    return StepInto(Inside::kMap, ahead);
  }
  return MeasureValue();
}

absl::Status JsonRows::EnterWrappedList(const JsonOutline& wrapper, std::string_view list,
                                        int depth) {
  ABSL_RETURN_IF_ERROR(CheckNoOtherList(wrapper, list));
  open_objects_ = depth;
  return StepInto(Inside::kList, list);
}

absl::Status JsonRows::StepInto(Inside kind, std::string_view value) {
  inside_ = kind;
  return input_.Skip(value.data() + 1 - input_.Ahead().data());
}

absl::Status JsonRows::Leave() {
  inside_ = Inside::kNothing;
  items_ = 0;
  key_.clear();
  ABSL_RETURN_IF_ERROR(input_.Skip(1));
  for (; open_objects_ > 0; --open_objects_) {
    const JsonOutline rest = OutlineJson(input_.Ahead());
    ABSL_RETURN_IF_ERROR(CheckNoOtherList(rest, {}));
    if (rest.length == kUnfinished) return Error("not valid JSON: an object is never closed");
    ABSL_RETURN_IF_ERROR(input_.Skip(rest.length));
  }
  return absl::OkStatus();
}

absl::Status JsonRows::StartItem() {
  if (items_++ > 0) {
    ABSL_RETURN_IF_ERROR(SkipMark(','));
  }
  if (inside_ == Inside::kMap) {
    ABSL_RETURN_IF_ERROR(MeasureValue());
    key_ = row();
    ABSL_RETURN_IF_ERROR(input_.Skip(row_bytes_));
    ABSL_RETURN_IF_ERROR(SkipMark(':'));
  }
  return MeasureValue();
}

absl::Status JsonRows::MeasureValue() {
  const size_t bytes = JsonValueLength(input_.Ahead());
  if (bytes == 0) return Error("not valid JSON: expected a value");
  if (bytes == kUnfinished) {
    return Error(input_.EndsAhead()
                     ? "not valid JSON: a bracket or a quote is never closed"
                     : "this JSON value is not closed within a row's limit of 8 MiB");
  }
  row_bytes_ = bytes;
  return absl::OkStatus();
}

absl::Status JsonRows::SkipSpace() {
  for (size_t bytes = 1; bytes > 0;) {
    // Files that were joined each bring their byte-order mark.
    const std::string_view ahead = input_.Ahead();
    bytes = ahead.size() -
            absl::StripLeadingAsciiWhitespace(absl::StripPrefix(ahead, kByteOrderMark)).size();
    ABSL_RETURN_IF_ERROR(input_.Skip(bytes));
  }
  if (!input_.Ahead().empty()) line_ = input_.line();
  return absl::OkStatus();
}

absl::Status JsonRows::SkipMark(char mark) {
  ABSL_RETURN_IF_ERROR(SkipSpace());
  if (input_.Ahead().empty()) return Error("the file is truncated: its JSON is never closed");
  if (!input_.Ahead().starts_with(mark)) {
    return Error(absl::StrCat("not valid JSON: expected '", std::string(1, mark), "'"));
  }
  ABSL_RETURN_IF_ERROR(input_.Skip(1));
  return SkipSpace();
}

// Another list would be more rows, or their ids or texts, and must not be dropped unnoticed.
absl::Status JsonRows::CheckNoOtherList(const JsonOutline& wrapper, std::string_view list) const {
  for (const auto& [key, value] : wrapper.members) {
    if (value.data() == list.data() || !value.starts_with('[')) continue;
    if (InsideList(value).starts_with(']')) continue;
    return Error(absl::StrCat("the list ", Quoted(key), " stands beside the vectors' list; ",
                              "write one object for each record instead"));
  }
  return absl::OkStatus();
}

absl::Status JsonRows::Error(std::string_view cause) const { return Invalid(Where(), ": ", cause); }

}  // namespace isotrope::cli
