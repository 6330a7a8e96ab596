#include "client/cli/files/columnar/values.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/time/time.h"
#include "arrow/array.h"
#include "arrow/extension_type.h"
#include "arrow/scalar.h"
#include "arrow/util/float16.h"
#include "client/cli/files/json_text.h"
#include "simdjson.h"

namespace isotrope::cli {
namespace {

using arrow::Type;

template <class Derived>
const Derived& As(const auto& base) {
  return static_cast<const Derived&>(base);
}

// Rows of an array: the elements of one list.
struct Elements {
  const arrow::Array& array;
  int64_t start;
  int64_t count;
};

template <class List>
Elements ElementsIn(const arrow::Array& array, int64_t row) {
  const auto& list = As<List>(array);
  return {*list.values(), list.value_offset(row), list.value_length(row)};
}

std::optional<Elements> ListAt(const arrow::Array& array, int64_t row) {
  switch (array.type_id()) {
    case Type::LIST:
    case Type::MAP:
      return ElementsIn<arrow::ListArray>(array, row);
    case Type::LARGE_LIST:
      return ElementsIn<arrow::LargeListArray>(array, row);
    case Type::FIXED_SIZE_LIST:
      return ElementsIn<arrow::FixedSizeListArray>(array, row);
    case Type::LIST_VIEW:
      return ElementsIn<arrow::ListViewArray>(array, row);
    case Type::LARGE_LIST_VIEW:
      return ElementsIn<arrow::LargeListViewArray>(array, row);
    default:
      return std::nullopt;
  }
}

template <class Value>
std::span<const Value> Raw(const Elements& elements) {
  return {elements.array.data()->GetValues<Value>(1) + elements.start,
          static_cast<size_t>(elements.count)};
}

float FromHalf(uint16_t bits) { return arrow::util::Float16::FromBits(bits).ToFloat(); }

FieldValue Text(std::string text, std::string& storage) {
  return {.text = storage = std::move(text)};
}

FieldValue Bytes(std::string_view bytes, std::string& storage) {
  if (simdjson::validate_utf8(bytes)) return {.text = bytes};
  return Text(absl::Base64Escape(bytes), storage);
}

// NaN is how pandas writes a missing number.
FieldValue Real(auto number, std::string& storage) {
  if (std::isnan(number)) return {};
  AppendJsonNumber(number, storage);
  return {.json = storage};
}

FieldValue Timestamp(const arrow::TimestampArray& array, int64_t row, std::string& storage) {
  const absl::Duration units[] = {absl::Seconds(1), absl::Milliseconds(1), absl::Microseconds(1),
                                  absl::Nanoseconds(1)};
  const absl::Duration unit = units[As<arrow::TimestampType>(*array.type()).unit()];
  return Text(absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::UnixEpoch() + unit * array.Value(row),
                               absl::UTCTimeZone()),
              storage);
}

FieldValue Extended(const arrow::ExtensionArray& array, int64_t row, std::string& storage) {
  const std::string name = array.extension_type()->extension_name();
  if (name == "arrow.uuid") {
    storage =
        absl::BytesToHexString(As<arrow::FixedSizeBinaryArray>(*array.storage()).GetView(row));
    for (const size_t dash : {8, 13, 18, 23}) storage.insert(dash, "-");
    return {.text = storage};
  }
  const FieldValue value = ValueAt(*array.storage(), row, storage);
  return name == "arrow.json" ? FieldValue{.json = value.text.value_or("")} : value;
}

void AppendValue(const arrow::Array& array, int64_t row, std::string& json) {
  std::string storage;
  const FieldValue value = ValueAt(array, row, storage);
  if (value.text) return AppendJsonString(*value.text, json);
  json += value.json.empty() ? "null" : value.json;
}

FieldValue Object(const arrow::StructArray& array, int64_t row, std::string& json) {
  json = "{";
  for (int i = 0; i < array.num_fields(); ++i) {
    if (i > 0) json += ',';
    AppendJsonString(array.type()->field(i)->name(), json);
    AppendValue(*array.field(i), row, json += ':');
  }
  return {.json = json += '}'};
}

FieldValue ListOrMap(const Elements& elements, bool is_map, std::string& json) {
  json = is_map ? "{" : "[";
  for (int64_t i = elements.start; i < elements.start + elements.count; ++i) {
    if (i > elements.start) json += ',';
    if (!is_map) {
      AppendValue(elements.array, i, json);
      continue;
    }
    const auto& entries = As<arrow::StructArray>(elements.array);
    std::string storage;
    const FieldValue key = ValueAt(*entries.field(0), i, storage);
    AppendJsonString(key.text.value_or(key.json), json);
    AppendValue(*entries.field(1), i, json += ':');
  }
  return {.json = json += is_map ? '}' : ']'};
}

}  // namespace

FieldValue ValueAt(const arrow::Array& array, int64_t row, std::string& storage) {
  storage.clear();
  if (array.IsNull(row)) return {};
  const Type::type type = array.type_id();
  if (const auto elements = ListAt(array, row))
    return ListOrMap(*elements, type == Type::MAP, storage);
  switch (type) {
    case Type::STRING:
    case Type::BINARY:
      return Bytes(As<arrow::BinaryArray>(array).GetView(row), storage);
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY:
      return Bytes(As<arrow::LargeBinaryArray>(array).GetView(row), storage);
    case Type::STRING_VIEW:
    case Type::BINARY_VIEW:
      return Bytes(As<arrow::BinaryViewArray>(array).GetView(row), storage);
    case Type::FIXED_SIZE_BINARY:
      return Bytes(As<arrow::FixedSizeBinaryArray>(array).GetView(row), storage);
    case Type::HALF_FLOAT:
      return Real(FromHalf(As<arrow::HalfFloatArray>(array).Value(row)), storage);
    case Type::FLOAT:
      return Real(As<arrow::FloatArray>(array).Value(row), storage);
    case Type::DOUBLE:
      return Real(As<arrow::DoubleArray>(array).Value(row), storage);
    case Type::TIMESTAMP:
      return Timestamp(As<arrow::TimestampArray>(array), row, storage);
    case Type::STRUCT:
      return Object(As<arrow::StructArray>(array), row, storage);
    case Type::EXTENSION:
      return Extended(As<arrow::ExtensionArray>(array), row, storage);
    case Type::DICTIONARY: {
      const auto& coded = As<arrow::DictionaryArray>(array);
      return ValueAt(*coded.dictionary(), coded.GetValueIndex(row), storage);
    }
    default:
      storage = array.GetScalar(row).ValueOrDie()->ToString();  // The batch has been validated.
      if (type == Type::BOOL || arrow::is_integer(type) || arrow::is_decimal(type)) {
        return {.json = storage};
      }
      return {.text = storage};
  }
}

bool AppendFloatsAt(const arrow::Array& array, int64_t row, std::vector<float>& vector) {
  if (array.type_id() == Type::EXTENSION) {
    return AppendFloatsAt(*As<arrow::ExtensionArray>(array).storage(), row, vector);
  }
  if (array.IsNull(row)) return false;
  const std::optional<Elements> list = ListAt(array, row);
  if (!list && vector.empty()) return false;  // A lone number is no vector.
  const Elements elements = list.value_or(Elements{array, row, 1});
  for (int64_t i = 0; elements.array.null_count() > 0 && i < elements.count; ++i) {
    if (elements.array.IsNull(elements.start + i)) return false;
  }
  const auto append = [&](const auto& values) {
    vector.insert(vector.end(), values.begin(), values.end());
    return true;
  };
  switch (elements.array.type_id()) {
    case Type::HALF_FLOAT:
      for (const uint16_t bits : Raw<uint16_t>(elements)) vector.push_back(FromHalf(bits));
      return true;
    case Type::FLOAT:
      return append(Raw<float>(elements));
    case Type::DOUBLE: {
      const auto too_large = [](double x) {
        return std::abs(x) > std::numeric_limits<float>::max() && std::isfinite(x);
      };
      return std::ranges::none_of(Raw<double>(elements), too_large) &&
             append(Raw<double>(elements));
    }
    case Type::INT8:
      return append(Raw<int8_t>(elements));
    case Type::UINT8:
      return append(Raw<uint8_t>(elements));
    default:
      return false;
  }
}

}  // namespace isotrope::cli
