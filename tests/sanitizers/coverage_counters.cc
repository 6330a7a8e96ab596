// GCC reports each basic block by a call, which libFuzzer no longer takes. It does read this
// section.
#include <cstdint>

namespace {

[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] uint8_t counters[1 << 16];

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void __sanitizer_cov_trace_pc() {
  const auto block = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  ++counters[(block * 0x9e3779b97f4a7c15) >> 48];
}

// Of GCC's reports of comparisons, libFuzzer lacks these.
extern "C" void __sanitizer_cov_trace_cmpf(float, float) {}
extern "C" void __sanitizer_cov_trace_cmpd(double, double) {}
// NOLINTEND(bugprone-reserved-identifier)
