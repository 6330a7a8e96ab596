// The checksums that every kind of store keeps with its rows.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "crc32c/crc32c.h"
#include "lib/base/record.h"
#include "lib/store/vector_bytes.h"

namespace isotrope {

// Of the parts, one after another, following bytes whose checksum is `crc`. Abseil's prebuilt
// library does not use the CPU's instruction for it.
inline uint32_t Crc32c(std::initializer_list<std::string_view> parts, uint32_t crc = 0) {
  for (const std::string_view part : parts) {
    crc = crc32c::Extend(crc, reinterpret_cast<const uint8_t*>(part.data()), part.size());
  }
  return crc;
}

inline uint32_t RecordChecksum(const RecordView& record) {
  return Crc32c({record.id, BytesOf(record.vector), record.text, record.payload});
}

// Tells a removal from an empty value.
inline uint32_t EntryChecksum(std::string_view key, std::optional<std::string_view> value) {
  return Crc32c({key, value.value_or(""), value ? "0" : "1"});
}

inline uint32_t NoteChecksum(std::string_view key, std::string_view value) {
  return Crc32c({key, value});
}

}  // namespace isotrope
