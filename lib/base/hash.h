// Hashes and random numbers that are the same on every machine and in every release. Buckets,
// samples and rotations rest on them, so changing one changes stored data's answers.
#pragma once

#include <cstdint>
#include <string_view>

namespace isotrope {

// The finaliser of SplitMix64: a bijection in which every input bit moves every output bit.
constexpr uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// 64-bit FNV-1a, mixed because its low bits alone are weak.
constexpr uint64_t HashId(std::string_view id) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : id) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return Mix(hash);
}

inline constexpr uint32_t kBuckets = 1024;

constexpr uint32_t BucketOf(std::string_view id) { return HashId(id) % kBuckets; }

// SplitMix64. The standard library's distributions differ between implementations.
class Random {
 public:
  explicit constexpr Random(uint64_t seed) : state_(seed) {}

  constexpr uint64_t Next() { return Mix(state_ += 0x9e3779b97f4a7c15); }
  constexpr uint64_t Below(uint64_t bound) { return Next() % bound; }
  constexpr float Sign() { return Next() % 2 == 0 ? 1.f : -1.f; }

 private:
  uint64_t state_;
};

}  // namespace isotrope
