#include "lib/filter/predicate.h"

#include <algorithm>
#include <cmath>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "isotrope/v1/filter.pb.h"
#include "lib/base/errors.h"
#include "lib/filter/json_form.h"

namespace isotrope {
namespace {

using Kind = Predicate::Kind;

absl::StatusOr<std::string> KeyOf(const v1::Value& value) {
  switch (value.kind_case()) {
    case v1::Value::kText: {
      const auto time = ParseInstant(value.text());
      return time ? TimeKey(*time) : TextKey(value.text());
    }
    case v1::Value::kInteger:
      return IntegerKey(value.integer());
    case v1::Value::kUnsignedInteger:
      return IntegerKey(value.unsigned_integer());
    case v1::Value::kNumber:
      if (!std::isfinite(value.number())) return Invalid("a number must be finite");
      return NumberKey(value.number());
    case v1::Value::kFlag:
      return FlagKey(value.flag());
    case v1::Value::kTime:
      return TimeKey(absl::FromUnixSeconds(value.time().seconds()) +
                     absl::Nanoseconds(value.time().nanos()));
    default:
      return Invalid("a value is empty");
  }
}

// A mistyped time would compare as text, and quietly choose the wrong records.
absl::StatusOr<std::string> KeyOfBound(const v1::Value& value) {
  const std::string& text = value.text();
  if (text.size() >= 10 && absl::ascii_isdigit(text[0]) && text[4] == '-' && text[7] == '-' &&
      !ParseInstant(text)) {
    return Invalid(Quoted(text),
                   " starts as a date, but is no time such as 2024-05-01T12:00:00+02:00");
  }
  return KeyOf(value);
}

absl::StatusOr<KeyRange> KeysOf(const v1::Range& range) {
  std::optional<KeyRange> keys;
  if (range.lower_case() != v1::Range::LOWER_NOT_SET) {
    ABSL_ASSIGN_OR_RETURN(const std::string key,
                          KeyOfBound(range.has_gt() ? range.gt() : range.gte()));
    keys = {range.has_gt() ? KeyRange::Only(key).high : key, KeyRange::TypeOf(key).high};
  }
  if (range.upper_case() != v1::Range::UPPER_NOT_SET) {
    ABSL_ASSIGN_OR_RETURN(const std::string key,
                          KeyOfBound(range.has_lt() ? range.lt() : range.lte()));
    if (!keys) keys = KeyRange::TypeOf(key);
    if (keys->low.front() != key.front()) {
      return Invalid("its bounds must be both numbers, both times or both plain text");
    }
    keys->high = range.has_lt() ? key : KeyRange::Only(key).high;
  }
  if (!keys) return Invalid("a range needs a bound");
  return *keys;
}

// Keeps count of a filter's size.
class Compiler {
 public:
  absl::StatusOr<Predicate> Compile(const v1::Filter& filter, size_t depth) {
    if (depth > Predicate::kMostDepth) return Exhausted("a filter's depth", Predicate::kMostDepth);
    if (++parts_ > Predicate::kMostParts)
      return Exhausted("a filter's parts", Predicate::kMostParts);
    Predicate predicate;
    if (filter.has_json()) {
      ABSL_ASSIGN_OR_RETURN(const v1::Filter parsed, FilterFromJson(filter.json()));
      return Compile(parsed, depth);
    }
    if (filter.has_condition()) {
      absl::StatusOr<Predicate> test = Test(filter.condition());
      return test.ok() ? test : About(test.status(), "field ", Quoted(filter.condition().field()));
    }
    if (filter.has_negated()) {
      predicate.kind = Kind::kNone;
      ABSL_ASSIGN_OR_RETURN(predicate.parts.emplace_back(), Compile(filter.negated(), depth + 1));
      return predicate;
    }
    if (filter.has_any()) predicate.kind = Kind::kAny;
    for (const v1::Filter& part : (filter.has_any() ? filter.any() : filter.all()).filters()) {
      ABSL_ASSIGN_OR_RETURN(predicate.parts.emplace_back(), Compile(part, depth + 1));
    }
    return predicate;
  }

 private:
  absl::StatusOr<Predicate> Test(const v1::Condition& condition) {
    if (condition.field().empty() || condition.field().size() > Predicate::kMostFieldBytes) {
      return Invalid("a field's name must have 1 to ", Predicate::kMostFieldBytes, " bytes");
    }
    Predicate test{.kind = Kind::kTest, .field = condition.field()};
    const auto allow = [&](const v1::Value& value) -> absl::Status {
      if (++values_ > Predicate::kMostValues)
        return Exhausted("a filter's values", Predicate::kMostValues);
      ABSL_ASSIGN_OR_RETURN(const std::string key, KeyOf(value));
      test.ranges.push_back(KeyRange::Only(key));
      return absl::OkStatus();
    };
    if (condition.has_equals()) {
      ABSL_RETURN_IF_ERROR(allow(condition.equals()));
    } else if (condition.has_one_of()) {
      for (const v1::Value& value : condition.one_of().values()) ABSL_RETURN_IF_ERROR(allow(value));
    } else if (condition.has_range()) {
      ABSL_ASSIGN_OR_RETURN(test.ranges.emplace_back(), KeysOf(condition.range()));
    } else if (condition.has_exists()) {
      test.ranges.push_back(KeyRange::Everything());
      if (!condition.exists()) return Predicate{Kind::kNone, {std::move(test)}};
    } else {
      return Invalid("its condition has no test");
    }
    return test;
  }

  size_t parts_ = 0;
  size_t values_ = 0;
};

}  // namespace

absl::StatusOr<Predicate> Predicate::Of(const v1::Filter& filter) {
  absl::StatusOr<Predicate> predicate = Compiler().Compile(filter, 0);
  return predicate.ok() ? predicate : About(predicate.status(), "filter");
}

Predicate Predicate::SameAs(std::string_view payload, std::string_view field) {
  Predicate test{.kind = Kind::kTest, .field = std::string(field)};
  ForEachKey(payload, field, [&](const std::string& key) {
    if (test.ranges.empty()) test.ranges.push_back(KeyRange::Only(key));
  });
  return test;
}

bool Predicate::Matches(std::string_view payload) const {
  const auto matches = [&](const Predicate& part) { return part.Matches(payload); };
  if (kind == Kind::kAll) return std::ranges::all_of(parts, matches);
  if (kind != Kind::kTest) return std::ranges::any_of(parts, matches) == (kind == Kind::kAny);
  bool found = false;
  ForEachKey(payload, field, [&](const std::string& key) {
    found = found ||
            std::ranges::any_of(ranges, [&](const KeyRange& range) { return range.contains(key); });
  });
  return found;
}

std::optional<bool> Predicate::Constant() const {
  if (kind == Kind::kTest) return ranges.empty() ? std::optional(false) : std::nullopt;
  const bool deciding = kind != Kind::kAll;  // One part with this value settles it.
  bool open = false;
  for (const Predicate& part : parts) {
    const std::optional<bool> value = part.Constant();
    if (value == deciding) return kind == Kind::kAny;
    open = open || !value;
  }
  return open ? std::nullopt : std::optional(kind != Kind::kAny);
}

}  // namespace isotrope
