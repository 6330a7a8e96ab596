// Hashes that tell which payloads agree in a field, without keeping the payloads. They are stored.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace isotrope {

// One for each of the first 256 fields that are not null, outer ones first: the hash of its name
// in the upper half and of its PayloadName() in the lower.
std::vector<uint64_t> FieldHashes(std::string_view payload);

// The one of those that belongs to `field`.
std::optional<uint64_t> FindField(std::span<const uint64_t> hashes, std::string_view field);

}  // namespace isotrope
