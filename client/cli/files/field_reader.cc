#include "client/cli/files/field_reader.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/cli/files/nested_text.h"
#include "client/cli/files/numbers.h"
#include "client/cli/files/payload_builder.h"
#include "lib/base/errors.h"
#include "simdjson.h"

namespace isotrope::cli {
namespace {

std::string_view Spelling(const FieldValue& value) { return value.text.value_or(value.json); }

std::string Listed(std::span<const std::string> names) {
  constexpr size_t kShown = 12;
  const auto quote = [](std::string* out, const std::string& name) { *out += Quoted(name); };
  return absl::StrCat(absl::StrJoin(names.first(std::min(names.size(), kShown)), ", ", quote),
                      names.size() > kShown ? ", ..." : "");
}

class FieldReader : public RecordReader {
 public:
  FieldReader(std::unique_ptr<FieldSource> source, ReadOptions options)
      : source_(std::move(source)),
        chosen_(std::move(options.fields)),
        vectors_(options.vectors),
        may_guess_(vectors_ != Vectors::kElsewhere && !chosen_.vector),
        unseen_(chosen_.skipped) {
    for (const auto& name : {chosen_.id, chosen_.text, chosen_.payload}) {
      if (name && !name->empty()) unseen_.push_back(*name);
    }
  }

  absl::StatusOr<bool> Next(v1::Record& record) override {
    ABSL_ASSIGN_OR_RETURN(const bool more, source_->Next());
    absl::Status status = more ? Fill(record) : absl::OkStatus();
    // A table's first row shows all its fields, but not all the members of those that are objects.
    const bool shows_all = source_->is_table() && !TextIsNested();
    if (!unseen_.empty() && (more ? shows_all : rows_ > 0)) {
      status =
          Invalid("no field is named ", Quoted(unseen_.front()), "; there are ", Listed(names_));
    }
    if (!status.ok()) return Error(status.message());
    ++rows_;
    return more;
  }

  std::string Where() const override { return source_->Where(); }
  double Progress() const override { return source_->Progress(); }

 private:
  absl::Status Fill(v1::Record& record) {
    if (rows_ == 0 || (!source_->is_table() && !std::ranges::equal(names_, source_->names()))) {
      ABSL_RETURN_IF_ERROR(LearnNames());
    }
    ABSL_RETURN_IF_ERROR(ReadVector(record));
    if (const auto key = source_->key()) {
      ABSL_RETURN_IF_ERROR(ReadId({.text = *key}, record));
    }
    if (const std::optional<std::string> text = FindNestedText()) record.set_text(*text);
    PayloadBuilder payload;
    for (size_t i = 0; i < names_.size(); ++i) {
      const Role role = roles_.of_field[i];
      if (role == Role::kVector || role == Role::kSkipped) continue;
      ABSL_RETURN_IF_ERROR(ReadField(names_[i], role, source_->Get(i), record, payload));
    }
    if (!simdjson::validate_utf8(record.id()) || !simdjson::validate_utf8(record.text())) {
      return Invalid("not UTF-8; save the file as UTF-8");
    }
    ABSL_ASSIGN_OR_RETURN(*record.mutable_payload(), std::move(payload).Finish());
    return absl::OkStatus();
  }

  absl::Status LearnNames() {
    names_.assign(source_->names().begin(), source_->names().end());
    for (const std::string& name : names_) MarkSeen(name);
    ABSL_ASSIGN_OR_RETURN(roles_, AssignRoles(names_, chosen_));
    may_guess_ &= roles_.vector_fields.empty();
    if (may_guess_) {
      ABSL_RETURN_IF_ERROR(GuessVector());
    }
    std::set<std::string_view> members;
    for (size_t i = 0; source_->is_table() && i < names_.size(); ++i) {
      if (roles_.of_field[i] == Role::kPayloadMember && !members.insert(names_[i]).second) {
        return Invalid("two columns are named ", Quoted(names_[i]));
      }
    }
    std::vector<size_t> for_payload;
    for (size_t i = 0; i < names_.size(); ++i) {
      const Role role = roles_.of_field[i];
      if (role == Role::kPayloadMember || role == Role::kPayload || role == Role::kIndex) {
        for_payload.push_back(i);
      }
    }
    return source_->SettleTypes(for_payload);
  }

  void MarkSeen(std::string_view name) {
    std::erase_if(unseen_, [&](const std::string& wanted) { return SameName(name, wanted); });
  }

  bool TextIsNested() const {
    return chosen_.text && absl::StrContains(*chosen_.text, '.') && !roles_.has(Role::kText);
  }

  std::optional<std::string> FindNestedText() {
    if (TextIsNested()) return FindNamedText(*chosen_.text);
    return chosen_.text ? std::nullopt : FindUsualText();
  }

  std::optional<std::string> FindNamedText(std::string_view path) {
    const size_t dot = path.find('.');
    for (size_t i = 0; i < names_.size(); ++i) {
      if (!SameName(names_[i], path.substr(0, dot))) continue;
      std::optional<std::string> text = TextAt(source_->Get(i), path.substr(dot + 1));
      if (text) MarkSeen(path);
      return text;
    }
    return std::nullopt;
  }

  std::optional<std::string> FindUsualText() {
    // Even an empty field for the text settles it, which is how an export says that there is none.
    const size_t own = std::ranges::find(roles_.of_field, Role::kText) - roles_.of_field.begin();
    if (own < names_.size()) {
      if (const FieldValue value = source_->Get(own); value.text || value.is_null()) return {};
    }
    for (size_t i = 0; i < names_.size(); ++i) {
      const Role role = roles_.of_field[i];
      const bool is_metadata = role == Role::kPayloadMember &&
                               (SameName(names_[i], "metadata") || SameName(names_[i], "payload"));
      if (role != Role::kPayload && !is_metadata) continue;
      if (std::optional<std::string> text = UsualTextIn(source_->Get(i))) return text;
    }
    return std::nullopt;
  }

  absl::Status GuessVector() {
    std::vector<std::string> lists;
    for (size_t i = 0; i < names_.size(); ++i) {
      if (roles_.of_field[i] != Role::kPayloadMember) continue;
      const std::string_view value = Spelling(source_->Get(i));
      if (!IsNumberList(value) || !absl::StrContains(value, '.')) continue;
      lists.push_back(names_[i]);
      roles_.vector_fields = {i};
    }
    if (lists.size() > 1) {
      return Invalid("the vector could be any of ", Listed(lists), "; choose with --vector-field");
    }
    if (lists.empty()) {
      ABSL_ASSIGN_OR_RETURN(const std::vector<size_t> run, FindNumberedFields(names_, roles_));
      const auto is_number = [&](size_t i) { return IsNumber(Spelling(source_->Get(i))); };
      if (vectors_ == Vectors::kRequired || std::ranges::any_of(run, is_number)) {
        roles_.vector_fields = run;
      }
    } else {
      chosen_.vector = lists.front();
      may_guess_ = false;
    }
    for (const size_t i : roles_.vector_fields) roles_.of_field[i] = Role::kVector;
    return absl::OkStatus();
  }

  absl::Status ReadVector(v1::Record& record) {
    const std::vector<size_t>& fields = roles_.vector_fields;
    if (fields.empty() && vectors_ == Vectors::kRequired) {
      return Invalid("no vector", chosen_.vector ? " named " + Quoted(*chosen_.vector) : "",
                     " among the fields ", Listed(names_),
                     "; name it with --vector-field, as NAME or FIRST:LAST");
    }
    numbers_.clear();
    for (const size_t field : fields) {
      if (source_->AppendFloats(field, numbers_)) continue;
      const FieldValue value = source_->Get(field);
      if (fields.size() > 1) {
        ABSL_RETURN_IF_ERROR(AppendNumber(Spelling(value), numbers_));
      } else if (value.text ? !IsNumber(*value.text) : value.json.starts_with('[')) {
        ABSL_RETURN_IF_ERROR(AppendNumberList(Spelling(value), numbers_));
      } else if (!value.is_null()) {
        return Invalid("the vector in ", Quoted(names_[field]),
                       " must be an array of numbers, not ", Spelling(value).substr(0, 40));
      }
    }
    record.mutable_vector()->Assign(numbers_.begin(), numbers_.end());
    return absl::OkStatus();
  }

  absl::Status ReadField(std::string_view name, Role role, const FieldValue& value,
                         v1::Record& record, PayloadBuilder& payload) const {
    if (role == Role::kId) return ReadId(value, record);
    if (role != Role::kPayloadMember && value.is_null()) return absl::OkStatus();
    if (role == Role::kIndex) {
      // A row's own number says nothing, and as an id it would replace another file's rows.
      if (Spelling(value) == absl::StrCat(rows_)) return absl::OkStatus();
      if (!chosen_.id && !roles_.has(Role::kId)) return ReadId(value, record);
    } else if (role == Role::kText && value.text) {
      record.set_text(*value.text);
      return absl::OkStatus();
    } else if (role == Role::kPayload) {
      if (payload.AddObject(value)) return absl::OkStatus();
      if (chosen_.payload) return Invalid("the field ", Quoted(name), " is not a JSON object");
    }
    payload.AddMember(name, value);
    return absl::OkStatus();
  }

  absl::Status ReadId(const FieldValue& value, v1::Record& record) const {
    if (value.is_null() && !source_->is_table()) return absl::OkStatus();
    if (value.is_null() || Spelling(value).empty()) return Invalid("the id is empty");
    if (!value.text && !IsInteger(value.json)) {
      return Invalid("the id must be a string or an integer, not ", value.json.substr(0, 40));
    }
    record.set_id(Spelling(value));  // An integer as its digits, so that none is lost.
    return absl::OkStatus();
  }

  std::unique_ptr<FieldSource> source_;
  FieldNames chosen_;
  Vectors vectors_;
  bool may_guess_;
  std::vector<std::string> unseen_;
  uint64_t rows_ = 0;

  // Of the last row. They seldom change.
  std::vector<std::string> names_;
  Roles roles_;
  std::vector<float> numbers_;
};

}  // namespace

std::unique_ptr<RecordReader> ReadFields(std::unique_ptr<FieldSource> source, ReadOptions options) {
  return std::make_unique<FieldReader>(std::move(source), std::move(options));
}

}  // namespace isotrope::cli
