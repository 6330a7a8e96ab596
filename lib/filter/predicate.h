#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/filter/keys.h"

namespace isotrope {

namespace v1 {
class Filter;
}

// A filter, checked and reduced to ranges of keys. The default matches everything.
struct Predicate {
  enum class Kind : uint8_t { kAll, kAny, kNone, kTest };

  static constexpr size_t kMostDepth = 32;
  static constexpr size_t kMostParts = 4096;
  static constexpr size_t kMostValues = 1 << 17;
  static constexpr size_t kMostFieldBytes = 1024;

  // InvalidArgument: says what is wrong with it. ResourceExhausted: it passes a limit above.
  static absl::StatusOr<Predicate> Of(const v1::Filter& filter);
  static Predicate Has(std::string_view field) {
    return {.kind = Kind::kTest, .field = std::string(field), .ranges = {KeyRange::Everything()}};
  }
  // Matches at least the payloads whose `field` is as in this one.
  static Predicate SameAs(std::string_view payload, std::string_view field);

  bool Matches(std::string_view payload) const;
  // False where its form alone makes it match everything, as {} and {"$or": [{}, ...]} do.
  bool has_condition() const { return Constant() != true; }
  // What it gives for every payload, if its form alone says.
  std::optional<bool> Constant() const;

  Kind kind = Kind::kAll;
  std::vector<Predicate> parts;
  std::string field;  // For kTest, which passes if one of the field's keys is in one of the ranges.
  std::vector<KeyRange> ranges;
};

}  // namespace isotrope
