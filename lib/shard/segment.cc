#include "lib/shard/segment.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace isotrope {

// The arrays are left as they are, so that their pages are only touched as slots are written.
Segment::Segment(size_t dimension)
    : dimension_(dimension), vectors_(kRows * dimension * sizeof(float)) {}

void Segment::Write(size_t slot, const RecordView& record, const Lineage& lineage) {
  std::ranges::copy(record.vector, vectors_.As<float>() + slot * dimension_);
  inverse_lengths_[slot] = VectorRef::Of(record.vector).inverse_length;

  const size_t bytes = record.id.size() + record.text.size() + record.payload.size();
  char* next = static_cast<char*>(strings_.allocate(bytes, /*alignment=*/1));
  headers_[slot] = {next, static_cast<uint32_t>(record.id.size()),
                    static_cast<uint32_t>(record.text.size()),
                    static_cast<uint32_t>(record.payload.size()), lineage};
  for (const std::string_view part : {record.id, record.text, record.payload}) {
    next = std::ranges::copy(part, next).out;
  }
}

RecordView Segment::record(size_t slot) const {
  const Header& header = headers_[slot];
  const char* text = header.strings + header.id_size;
  return {id(slot),
          {vector(slot).values, dimension_},
          {text, header.text_size},
          {text + header.text_size, header.payload_size}};
}

std::shared_ptr<const std::vector<uint16_t>> Segment::SlotsById(size_t count) const {
  absl::MutexLock lock(by_id_mu_);
  std::vector<uint16_t> slots;
  if (by_id_ != nullptr) {
    if (by_id_->size() >= count) return by_id_;
    slots = *by_id_;
  }
  const auto known = std::ssize(slots);
  slots.resize(count);
  const auto id_of = [this](uint16_t slot) { return id(slot); };
  std::iota(slots.begin() + known, slots.end(), known);
  std::ranges::sort(slots.begin() + known, slots.end(), {}, id_of);
  std::ranges::inplace_merge(slots, slots.begin() + known, {}, id_of);
  return by_id_ = std::make_shared<std::vector<uint16_t>>(std::move(slots));
}

}  // namespace isotrope
