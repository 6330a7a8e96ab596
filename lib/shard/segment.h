#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "lib/base/mapping.h"
#include "lib/base/record.h"
#include "lib/filter/field_index.h"
#include "lib/index/judge.h"
#include "lib/shard/vector_room.h"
#include "lib/simd/vector.h"
#include "lib/text/text_index.h"

namespace isotrope {

// What is known about a row besides its record.
struct Lineage {
  uint64_t id_hash;
  uint64_t revision;  // The revision that wrote it.
  Row previous;       // The last earlier row with the same id, or kNoRow.
};

// Room for a fixed number of records, each written once and never changed or moved. One thread may
// fill later slots while others read earlier ones.
class Segment {
 public:
  static constexpr size_t kRows = 1 << 14;

  explicit Segment(size_t dimension);

  void Write(size_t slot, const RecordView& record, const Lineage& lineage);
  // Once every slot is written.
  void Settle(VectorRoom& room) { place_ = room.Settle(vectors_); }
  // Only once it is settled.
  size_t room_taken() const { return place_ ? vectors_.bytes() : 0; }

  VectorRef vector(size_t slot) const {
    return {vectors_.As<float>() + slot * dimension_, inverse_lengths_[slot]};
  }
  std::string_view id(size_t slot) const {
    return {headers_[slot].strings, headers_[slot].id_size};
  }
  RecordView record(size_t slot) const;
  const Lineage& lineage(size_t slot) const { return headers_[slot].lineage; }

  // Caches, which catch up with the records when they are read.
  FieldIndex& fields() const { return fields_; }
  TextIndex& texts() const { return texts_; }
  // At least the first `count` slots, in order of id.
  std::shared_ptr<const std::vector<uint16_t>> SlotsById(size_t count) const;

 private:
  struct Header {
    const char* strings;  // The id, text and payload, end to end.
    uint32_t id_size;
    uint32_t text_size;
    uint32_t payload_size;
    Lineage lineage;
  };

  size_t dimension_;
  Mapping vectors_;
  std::shared_ptr<void> place_;
  std::pmr::monotonic_buffer_resource strings_;
  mutable FieldIndex fields_;
  mutable TextIndex texts_{kRows};
  mutable absl::Mutex by_id_mu_;
  mutable std::shared_ptr<const std::vector<uint16_t>> by_id_ ABSL_GUARDED_BY(by_id_mu_);
  float inverse_lengths_[kRows];  // Apart from the headers, since scoring reads only these.
  Header headers_[kRows];
};

}  // namespace isotrope
