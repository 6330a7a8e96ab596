// Arrays in a cache file: each is its size in bytes, and then its bytes as they lie in memory.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isotrope {

template <typename T>
void AppendArray(std::span<const T> array, std::string& out) {
  const uint64_t size = array.size_bytes();
  out.append(reinterpret_cast<const char*>(&size), sizeof(size));
  out.append(reinterpret_cast<const char*>(array.data()), size);
}

// Reads the next array to where `room(count)` says. False if the bytes or the room do not suit it.
template <typename T>
bool TakeArrayInto(std::string_view& in, const auto& room) {
  uint64_t size = 0;
  if (in.copy(reinterpret_cast<char*>(&size), sizeof(size)) < sizeof(size)) return false;
  in.remove_prefix(sizeof(size));
  if (size > in.size()) return false;
  const std::span<T> array = room(size / sizeof(T));
  if (array.size_bytes() != size) return false;
  in.remove_prefix(in.copy(reinterpret_cast<char*>(array.data()), size));
  return true;
}

template <typename T>
bool TakeArray(std::string_view& in, std::vector<T>& array) {
  return TakeArrayInto<T>(in,
                          [&](size_t count) { return std::span(array = std::vector<T>(count)); });
}

// For an array whose size is known.
template <typename T>
bool TakeArray(std::string_view& in, std::span<T> array) {
  return TakeArrayInto<T>(in, [&](size_t) { return array; });
}

}  // namespace isotrope
