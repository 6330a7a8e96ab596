#include "lib/index/partition.h"

#include <algorithm>
#include <array>
#include <utility>

namespace isotrope {
namespace {

using simd::SignBlocks;

// The most that a write copies.
constexpr size_t kRowsPerChunk = 4096;

// A run stays in the first cache while every query scans it, and the bar rises between runs.
constexpr size_t kRowsPerRun = 384;

void ScanRun(const SignBlocks& codes, std::span<const Row> rows, size_t begin,
             std::span<const Partition::Visit> visits) {
  std::array<SignBlocks::Probe, SignBlocks::kMostProbes> probes;
  uint32_t slots[SignBlocks::kMostProbes][kRowsPerRun + 16];
  float bounds[SignBlocks::kMostProbes][kRowsPerRun + 16];
  for (size_t v = 0; v < visits.size(); ++v) {
    probes[v] = visits[v].probe;
    probes[v].bar = visits[v].shortlist->bar();
    probes[v].slots = slots[v];
    probes[v].values = bounds[v];
  }
  codes.Scan(begin, std::min(begin + kRowsPerRun, rows.size()), {probes.data(), visits.size()});
  for (size_t v = 0; v < visits.size(); ++v) {
    for (size_t i = 0; i < probes[v].found; ++i) {
      visits[v].shortlist->Add(rows[slots[v][i]], bounds[v][i]);
    }
  }
}

}  // namespace

void Partition::Append(std::span<const Entry> entries, size_t dimension) {
  while (!entries.empty()) {
    const size_t held = size_ % kRowsPerChunk;
    const size_t taken = std::min(entries.size(), kRowsPerChunk - held);
    Chunk chunk{SignBlocks(dimension, held + taken, held > 0 ? &chunks_.back()->codes : nullptr)};
    chunk.rows.reserve(held + taken);
    if (held > 0) {
      chunk.rows = chunks_.back()->rows;
      chunks_.pop_back();
    }
    for (const Entry& entry : entries.first(taken)) {
      chunk.codes.Append(entry.bits, entry.code.factor, entry.code.offset);
      chunk.rows.push_back(entry.row);
    }
    chunks_.push_back(std::make_shared<Chunk>(std::move(chunk)));
    entries = entries.subspan(taken);
    size_ += taken;
  }
}

void Partition::ForEach(size_t dimension, absl::FunctionRef<void(const Entry&)> visit) const {
  std::vector<uint8_t> bits(dimension / 8);
  for (const auto& chunk : chunks_) {
    for (size_t slot = 0; slot < chunk->rows.size(); ++slot) {
      Entry entry{.row = chunk->rows[slot], .bits = bits.data()};
      chunk->codes.Read(slot, bits.data(), entry.code.factor, entry.code.offset);
      visit(entry);
    }
  }
}

void Partition::Scan(std::span<const Visit> visits) const {
  for (const auto& chunk : chunks_) {
    for (size_t begin = 0; begin < chunk->rows.size(); begin += kRowsPerRun) {
      for (size_t v = 0; v < visits.size(); v += SignBlocks::kMostProbes) {
        ScanRun(chunk->codes, chunk->rows, begin,
                visits.subspan(v, std::min(SignBlocks::kMostProbes, visits.size() - v)));
      }
    }
  }
}

size_t Partition::bytes() const {
  size_t total = 0;
  for (const auto& chunk : chunks_)
    total += chunk->codes.bytes() + chunk->rows.size() * sizeof(Row);
  return total;
}

}  // namespace isotrope
