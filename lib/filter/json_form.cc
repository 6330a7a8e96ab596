#include "lib/filter/json_form.h"

#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "lib/base/errors.h"
#include "lib/filter/json.h"

namespace isotrope {
namespace {

using simdjson::dom::element;

absl::Status ReadValue(element json, v1::Value& value) {
  if (json.is_string()) {
    value.set_text(json.get_string().value_unsafe());
  } else if (json.is_int64()) {
    value.set_integer(json.get_int64().value_unsafe());
  } else if (json.is_uint64()) {
    value.set_unsigned_integer(json.get_uint64().value_unsafe());
  } else if (json.is_number()) {
    value.set_number(json.get_double().value_unsafe());
  } else if (json.is_bool()) {
    value.set_flag(json.get_bool().value_unsafe());
  } else {
    return Invalid("expected a string, a number or a boolean, got ", Quoted(simdjson::minify(json)),
                   json.is_array() ? "; a list goes with $in or $all" : "");
  }
  return absl::OkStatus();
}

absl::StatusOr<simdjson::dom::array> ListOf(std::string_view name, element json) {
  if (!json.is_array()) return Invalid(name, " takes a list");
  return json.get_array().value_unsafe();
}

// Adds to the things that must all hold. One alone needs no list around it.
v1::Filter& Another(v1::Filter& filter) {
  if (filter.kind_case() == v1::Filter::KIND_NOT_SET) return filter;
  if (!filter.has_all()) {
    v1::Filter first;
    first.Swap(&filter);
    filter.mutable_all()->add_filters()->Swap(&first);
  }
  return *filter.mutable_all()->add_filters();
}

v1::Condition& ConditionOn(std::string_view field, v1::Filter& filter) {
  filter.mutable_condition()->set_field(field);
  return *filter.mutable_condition();
}

absl::Status ReadEquals(std::string_view field, element json, v1::Filter& filter) {
  if (!json.is_null()) return ReadValue(json, *ConditionOn(field, filter).mutable_equals());
  ConditionOn(field, filter).set_exists(false);
  return absl::OkStatus();
}

absl::Status ReadOneOf(std::string_view field, simdjson::dom::array list, v1::Filter& filter) {
  v1::Values values;
  for (const element item : list) {
    if (!item.is_null()) {
      ABSL_RETURN_IF_ERROR(ReadValue(item, *values.add_values()));
    } else if (!filter.has_any()) {
      ConditionOn(field, *filter.mutable_any()->add_filters()).set_exists(false);
    }
  }
  v1::Filter& place = filter.has_any() ? *filter.mutable_any()->add_filters() : filter;
  *ConditionOn(field, place).mutable_one_of() = std::move(values);
  return absl::OkStatus();
}

// Null unless `name` is that of a bound.
absl::StatusOr<v1::Value*> BoundOf(std::string_view name, v1::Range& range) {
  const bool lower = name == "$gt" || name == "$gte";
  if (!lower && name != "$lt" && name != "$lte") return nullptr;
  if (lower ? range.has_gt() || range.has_gte() : range.has_lt() || range.has_lte()) {
    return Invalid("it has two ", lower ? "lower" : "upper", " bounds");
  }
  if (lower) return name == "$gt" ? range.mutable_gt() : range.mutable_gte();
  return name == "$lt" ? range.mutable_lt() : range.mutable_lte();
}

absl::Status ReadTests(std::string_view field, element json, v1::Filter& filter);

absl::Status ReadOperator(std::string_view field, std::string_view name, element json,
                          v1::Filter& filter) {
  if (name == "$eq" || name == "$contains") return ReadEquals(field, json, filter);
  if (name == "$ne" || name == "$not_contains")
    return ReadEquals(field, json, *filter.mutable_negated());
  if (name == "$not") return ReadTests(field, json, *filter.mutable_negated());
  if (name == "$in" || name == "$nin") {
    ABSL_ASSIGN_OR_RETURN(const auto list, ListOf(name, json));
    return ReadOneOf(field, list, name == "$in" ? filter : *filter.mutable_negated());
  }
  if (name == "$all") {
    ABSL_ASSIGN_OR_RETURN(const auto list, ListOf(name, json));
    if (list.size() == 0) return Invalid("$all has an empty list");
    for (const element item : list) ABSL_RETURN_IF_ERROR(ReadEquals(field, item, Another(filter)));
    return absl::OkStatus();
  }
  if (name == "$exists") {
    if (!json.is_bool()) return Invalid("$exists takes true or false");
    ConditionOn(field, filter).set_exists(json.get_bool().value_unsafe());
    return absl::OkStatus();
  }
  if (!name.starts_with('$')) {
    return Invalid("expected an operator, got ", Quoted(name), "; a nested field is written ",
                   Quoted(absl::StrCat(field, ".", name)));
  }
  return Invalid("unknown operator ", Quoted(name), "; there are $eq, $ne, $gt, $gte, $lt, $lte, ",
                 "$in, $nin, $exists, $contains, $not_contains, $all and $not");
}

absl::Status ReadTests(std::string_view field, element json, v1::Filter& filter) {
  simdjson::dom::object tests;
  if (json.get(tests) != simdjson::SUCCESS) return ReadEquals(field, json, Another(filter));
  if (tests.size() == 0) return Invalid("it has no operator");
  v1::Range range;  // Its two bounds hold for one element of an array.
  for (const auto [name, operand] : tests) {
    ABSL_ASSIGN_OR_RETURN(v1::Value * bound, BoundOf(name, range));
    ABSL_RETURN_IF_ERROR(bound != nullptr ? ReadValue(operand, *bound)
                                          : ReadOperator(field, name, operand, Another(filter)));
  }
  if (range.ByteSizeLong() > 0) *ConditionOn(field, Another(filter)).mutable_range() = range;
  return absl::OkStatus();
}

absl::Status ReadFilter(element json, v1::Filter& filter) {
  simdjson::dom::object members;
  if (json.get(members) != simdjson::SUCCESS) {
    return Invalid("expected a JSON object, got ", Quoted(simdjson::minify(json)));
  }
  for (const auto [key, value] : members) {
    if (key == "#document")
      return Invalid("a filter tests payloads; search a record's text with a query's `text`");
    if (!key.starts_with('$')) {
      ABSL_RETURN_IF_ERROR(About(ReadTests(key, value, filter), "field ", Quoted(key)));
    } else if (key == "$not") {
      ABSL_RETURN_IF_ERROR(ReadFilter(value, *Another(filter).mutable_negated()));
    } else if (key == "$and" || key == "$or" || key == "$nor") {
      ABSL_ASSIGN_OR_RETURN(const auto list, ListOf(key, value));
      if (list.size() == 0) return Invalid(key, " has an empty list");
      v1::Filter& place = key == "$nor" ? *Another(filter).mutable_negated() : Another(filter);
      v1::Filters& parts = key == "$and" ? *place.mutable_all() : *place.mutable_any();
      for (const element item : list) ABSL_RETURN_IF_ERROR(ReadFilter(item, *parts.add_filters()));
    } else {
      return Invalid("expected a field, $and, $or, $nor or $not, got ", Quoted(key));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Filter> FilterFromJson(std::string_view json) {
  constexpr size_t kMostBytes = 8 << 20;
  if (json.size() > kMostBytes) return Exhausted("a filter's bytes", kMostBytes);
  const auto parsed = ParseJson(json);
  if (parsed.error() == simdjson::DEPTH_ERROR) return Exhausted("the depth of JSON", kJsonDepth);
  if (parsed.error() != simdjson::SUCCESS) {
    return Invalid("it is not valid JSON: ", JsonFault(parsed.error()));
  }
  v1::Filter filter;
  ABSL_RETURN_IF_ERROR(ReadFilter(parsed.value_unsafe(), filter));
  return filter;
}

}  // namespace isotrope
