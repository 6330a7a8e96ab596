#include "lib/filter/field_hashes.h"

#include <deque>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/base/hash.h"
#include "lib/filter/json.h"

namespace isotrope {
namespace {

constexpr size_t kMostHashedFields = 256;

uint64_t UpperHalf(uint64_t hash) { return hash >> 32; }

}  // namespace

std::vector<uint64_t> FieldHashes(std::string_view payload) {
  std::vector<uint64_t> hashes;
  if (payload.empty()) return hashes;
  std::deque<std::pair<std::string, simdjson::dom::object>> objects;
  objects.emplace_back("", ParseJson(payload).get_object().value_unsafe());
  for (; !objects.empty(); objects.pop_front()) {
    for (const auto [key, value] : objects.front().second) {
      if (hashes.size() == kMostHashedFields) return hashes;
      if (value.is_null()) continue;
      const std::string name = absl::StrCat(objects.front().first, key);
      const uint64_t of_value = value.is_string() ? HashId(value.get_string().value_unsafe())
                                                  : HashId(simdjson::minify(value));
      hashes.push_back(UpperHalf(HashId(name)) << 32 | UpperHalf(of_value));
      if (value.is_object()) objects.emplace_back(name + ".", value.get_object().value_unsafe());
    }
  }
  return hashes;
}

std::optional<uint64_t> FindField(std::span<const uint64_t> hashes, std::string_view field) {
  const uint64_t name = UpperHalf(HashId(field));
  for (const uint64_t hash : hashes) {
    if (UpperHalf(hash) == name) return hash;
  }
  return std::nullopt;
}

}  // namespace isotrope
