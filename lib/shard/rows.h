#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/record.h"
#include "lib/index/judge.h"
#include "lib/shard/segment.h"

namespace isotrope {

// One shard's records at one revision. Immutable.
//
// Rows are append-only: an upsert marks the old row dead and adds a new one. So every revision
// shares the same full segments and the same tail, and owns only a bitmap of its live rows.
class Rows {
 public:
  class Editor;

  // The rows of one segment.
  struct Span {
    const Segment* segment;
    Row begin;
    Row end;
    size_t live;
  };

  // Without a `room`, all vectors stay in memory.
  explicit Rows(size_t dimension, bool has_tenants = false,
                std::shared_ptr<VectorRoom> room = nullptr);
  // No rows, of the same kind.
  Rows Emptied() const;

  // Views, in which only some of the live rows are live. They cannot be edited, and the whole must
  // outlive them.
  Rows Only(RowSet chosen) const;
  // Its ids are without the tenant's prefix.
  Rows OfTenant(std::string_view tenant) const;
  bool is_view() const { return viewed_ != nullptr; }
  const Rows& whole() const { return is_view() ? *viewed_ : *this; }

  size_t dimension() const { return dimension_; }
  // Every row, live or dead, is below this.
  Row end() const { return end_; }
  const RowSet& live() const { return live_; }
  size_t count() const { return count_; }
  // Those that have a live row.
  std::vector<Span> LiveSpans() const;
  // The memory of every row, and of the dead ones.
  size_t bytes() const { return bytes_; }
  size_t dead_bytes() const { return dead_bytes_; }
  // Of the VectorRoom.
  size_t room_taken() const;

  std::optional<Row> Find(std::string_view id) const;
  // The first `size` live rows whose ids sort after `id`, in that order.
  std::vector<Row> PageAfter(std::string_view id, size_t size) const;
  // The first row written after `revision`, or end().
  Row FirstAfter(uint64_t revision) const;

  // These hold for dead rows too.
  VectorRef vector(Row row) const { return segment(row).vector(row % Segment::kRows); }
  std::string_view id(Row row) const {
    return segment(row).id(row % Segment::kRows).substr(prefix_.size());
  }
  RecordView record(Row row) const {
    RecordView record = segment(row).record(row % Segment::kRows);
    record.id.remove_prefix(std::min(prefix_.size(), record.id.size()));
    return record;
  }
  const Lineage& lineage(Row row) const { return segment(row).lineage(row % Segment::kRows); }

  std::vector<VectorRef> Vectors(std::span<const Row> rows) const;
  // Also for rows that a later revision wrote.
  std::vector<VectorRef> VectorsOfAnyRevision(const RowSet& rows) const;

 private:
  class Table;

  const Segment& segment(Row row) const { return *segments_[row / Segment::kRows]; }

  size_t dimension_;
  std::shared_ptr<Table> table_;
  std::vector<const Segment*> segments_;  // The table's, as they stood.
  Row end_ = 0;
  RowSet live_;
  size_t count_ = 0;
  const Rows* viewed_ = nullptr;
  std::string prefix_;  // Of the ids in a tenant's view.
  size_t bytes_ = 0;
  size_t dead_bytes_ = 0;
};

// Makes the next revision. Only one editor at a time may work on rows that share a history.
// Dropping an editor changes no revision: what it wrote is dead in all of them.
class Rows::Editor {
 public:
  explicit Editor(Rows base) : rows_(std::move(base)) {}

  void Upsert(const RecordView& record, uint64_t revision);
  void Delete(std::string_view id);

  Rows Finish() &&;

 private:
  void Kill(Row row);

  Rows rows_;
};

// The members of `set` in [begin, end), in order.
std::vector<Row> RowsBetween(const RowSet& set, Row begin, Row end);

}  // namespace isotrope
