// A vector as it is stored: little-endian float32.
#pragma once

#include <bit>
#include <span>
#include <string_view>
#include <vector>

namespace isotrope {

static_assert(std::endian::native == std::endian::little);

inline std::string_view BytesOf(std::span<const float> vector) {
  return {reinterpret_cast<const char*>(vector.data()), vector.size_bytes()};
}

// Copies into `buffer`, since stored bytes are not aligned.
inline std::span<const float> FloatsOf(std::string_view bytes, std::vector<float>& buffer) {
  buffer.resize(bytes.size() / sizeof(float));
  bytes.copy(reinterpret_cast<char*>(buffer.data()), buffer.size() * sizeof(float));
  return buffer;
}

}  // namespace isotrope
