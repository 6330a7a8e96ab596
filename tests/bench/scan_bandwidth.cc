// How fast one core scans codes that are too many for its caches, beside how fast it reads memory.

#include <limits>
#include <numeric>

#include "hwy/targets.h"
#include "lib/base/hash.h"
#include "lib/simd/sign_scan.h"
#include "lib/simd/vector.h"
#include "tests/bench/common.h"

namespace isotrope::bench {
namespace {

using simd::SignBlocks;

constexpr size_t kDimension = 384;
constexpr size_t kRows = 1 << 23;
constexpr int kRuns = 5;

// By whichever instruction set reads fastest.
double ReadGigabytesPerSecond() {
  const std::vector<float> plain(1 << 27, 1);
  double best = std::numeric_limits<double>::infinity();
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    best = std::min(best, BestSeconds(kRuns, [&] { simd::Dot(plain, plain); }));
  }
  hwy::SetSupportedTargetsForTest(0);
  return static_cast<double>(plain.size() * sizeof(float)) / 1e9 / best;
}

void Measure(int64_t target, double read) {
  hwy::SetSupportedTargetsForTest(target);
  Random random(/*seed=*/1);
  SignBlocks codes(kDimension, kRows);
  std::vector<uint8_t> bits(kDimension / 8);
  for (size_t row = 0; row < kRows; ++row) {
    bits[row % bits.size()] = random.Below(256);
    codes.Append(bits.data(), /*factor=*/1, /*offset=*/0);
  }
  std::vector<float> query(kDimension);
  std::iota(query.begin(), query.end(), 0.f);
  const simd::SignTables tables(query);
  const auto scan_seconds = [&](size_t queries) {
    // No row reaches the bar, as in a search nearly none does.
    std::vector probes(
        queries, SignBlocks::Probe{.tables = &tables, .bar = std::numeric_limits<float>::max()});
    return BestSeconds(kRuns, [&] { codes.Scan(0, kRows, probes); });
  };
  const double alone = scan_seconds(1);
  const double gigabytes = static_cast<double>(codes.bytes()) / 1e9;
  Print({{"target", hwy::TargetName(target)},
         {"read_gb_per_second", read},
         {"scan_gb_per_second", gigabytes / alone},
         {"share", gigabytes / alone / read},
         {"ns_a_row_alone", 1e9 * alone / kRows},
         {"ns_a_row_and_query_in_fours", 1e9 * scan_seconds(4) / kRows / 4}});
}

}  // namespace
}  // namespace isotrope::bench

int main() {
  const double read = isotrope::bench::ReadGigabytesPerSecond();
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    isotrope::bench::Measure(target, read);
  }
}
