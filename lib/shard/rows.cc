#include "lib/shard/rows.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/hash.h"

namespace isotrope {

namespace {

size_t BytesOf(const RecordView& record) {
  constexpr size_t kBookkeeping = 64;
  return kBookkeeping + record.id.size() + record.vector.size_bytes() + record.text.size() +
         record.payload.size();
}

}  // namespace

// Every row ever written, and the newest row of each id. Shared by all revisions. Thread-safe.
class Rows::Table {
 public:
  Table(size_t dimension, bool has_tenants, std::shared_ptr<VectorRoom> room)
      : has_tenants(has_tenants),
        room(std::move(room)),
        dimension_(dimension),
        newest_(0, ById{this}, ById{this}) {}

  // Returns the new row, and the row of that id that `live` held.
  std::pair<Row, std::optional<Row>> Append(const RecordView& record, uint64_t revision,
                                            const RowSet& live) {
    absl::MutexLock lock(mu_);
    CHECK_LT(end_, kNoRow);
    const Row row = end_;
    if (row / Segment::kRows == segments_.size()) {
      segments_.push_back(std::make_unique<Segment>(dimension_));
    }
    const auto known = newest_.extract(record.id);
    const Row previous = known ? known.value() : kNoRow;
    segments_.back()->Write(row % Segment::kRows, record, {HashId(record.id), revision, previous});
    newest_.insert(end_++);
    if (has_tenants) tenants_[record.id.substr(0, record.id.find(kTenantSeparator))].add(row);
    return {row, NewestIn(live, previous)};
  }

  std::optional<Row> Find(std::string_view id, const RowSet& live) const {
    absl::ReaderMutexLock lock(mu_);
    const auto known = newest_.find(id);
    return known == newest_.end() ? std::nullopt : NewestIn(live, *known);
  }

  RowSet OfTenant(std::string_view tenant, const RowSet& live) const {
    absl::ReaderMutexLock lock(mu_);
    const auto known = tenants_.find(tenant);
    return known == tenants_.end() ? RowSet() : known->second & live;
  }

  void Describe(Rows& rows) const {
    absl::ReaderMutexLock lock(mu_);
    rows.end_ = end_;
    for (size_t i = rows.segments_.size(); i < segments_.size(); ++i) {
      rows.segments_.push_back(segments_[i].get());
    }
  }

  // Outside the lock, since it may write a file.
  void SettleLastSegment() {
    absl::ReleasableMutexLock lock(mu_);
    Segment& full = *segments_.back();
    lock.Release();
    if (room != nullptr) full.Settle(*room);
  }

  const bool has_tenants;
  const std::shared_ptr<VectorRoom> room;

 private:
  // Lets the set hold bare row numbers, and be searched by id.
  struct ById {
    using is_transparent = void;

    size_t operator()(const auto& key) const { return absl::HashOf(IdOf(key)); }
    bool operator()(const auto& a, const auto& b) const { return IdOf(a) == IdOf(b); }
    static std::string_view IdOf(std::string_view id) { return id; }
    std::string_view IdOf(Row row) const {
      return table->segments_[row / Segment::kRows]->id(row % Segment::kRows);
    }

    const Table* table;
  };

  std::optional<Row> NewestIn(const RowSet& live, Row row) const {
    while (row != kNoRow && !live.contains(row)) {
      row = segments_[row / Segment::kRows]->lineage(row % Segment::kRows).previous;
    }
    return row == kNoRow ? std::nullopt : std::optional(row);
  }

  const size_t dimension_;
  mutable absl::Mutex mu_;  // Guards those below.
  std::vector<std::unique_ptr<Segment>> segments_;
  absl::flat_hash_set<Row, ById, ById> newest_;
  absl::flat_hash_map<std::string, RowSet> tenants_;
  Row end_ = 0;
};

Rows::Rows(size_t dimension, bool has_tenants, std::shared_ptr<VectorRoom> room)
    : dimension_(dimension),
      table_(std::make_shared<Table>(dimension, has_tenants, std::move(room))) {}

Rows Rows::Emptied() const { return Rows(dimension_, table_->has_tenants, table_->room); }

Rows Rows::Only(RowSet chosen) const {
  Rows view = *this;
  view.count_ = chosen.cardinality();
  view.live_ = std::move(chosen);
  view.viewed_ = &whole();
  return view;
}

Rows Rows::OfTenant(std::string_view tenant) const {
  Rows view = Only(table_->OfTenant(tenant, live_));
  view.prefix_ = std::string(tenant) + kTenantSeparator;
  return view;
}

std::vector<Rows::Span> Rows::LiveSpans() const {
  std::vector<Span> spans;
  for (size_t begin = 0; begin < end_; begin += Segment::kRows) {
    const size_t end = std::min<size_t>(begin + Segment::kRows, end_);
    const size_t live = roaring::api::roaring_bitmap_range_cardinality(&live_.roaring, begin, end);
    if (live > 0) spans.emplace_back(&segment(begin), begin, end, live);
  }
  return spans;
}

std::optional<Row> Rows::Find(std::string_view id) const {
  return prefix_.empty() ? table_->Find(id, live_) : table_->Find(absl::StrCat(prefix_, id), live_);
}

std::vector<Row> Rows::PageAfter(std::string_view id, size_t size) const {
  const std::string after = absl::StrCat(prefix_, id);
  const auto before = [this](Row a, Row b) { return this->id(a) < this->id(b); };
  std::vector<Row> page;  // A heap, with the last in front.
  for (const Span& span : LiveSpans()) {
    const auto slots = span.segment->SlotsById(span.end - span.begin);
    const auto id_of = [&](uint16_t slot) { return span.segment->id(slot); };
    auto slot = std::ranges::upper_bound(*slots, after, {}, id_of);
    for (; slot != slots->end() && size > 0 && id_of(*slot).starts_with(prefix_); ++slot) {
      const Row row = span.begin + *slot;
      if (!live_.contains(row)) continue;
      if (page.size() == size) {
        if (!before(row, page.front())) break;
        std::ranges::pop_heap(page, before);
        page.pop_back();
      }
      page.push_back(row);
      std::ranges::push_heap(page, before);
    }
  }
  std::ranges::sort_heap(page, before);
  return page;
}

size_t Rows::room_taken() const {
  size_t bytes = 0;
  for (size_t full = 0; full < end_ / Segment::kRows; ++full)
    bytes += segments_[full]->room_taken();
  return bytes;
}

Row Rows::FirstAfter(uint64_t revision) const {
  const auto all = std::views::iota(Row{0}, end_);
  const auto earlier = [&](Row row) { return lineage(row).revision <= revision; };
  return std::ranges::partition_point(all, earlier) - all.begin();
}

std::vector<VectorRef> Rows::Vectors(std::span<const Row> rows) const {
  std::vector<VectorRef> vectors(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) vectors[i] = vector(rows[i]);
  return vectors;
}

std::vector<VectorRef> Rows::VectorsOfAnyRevision(const RowSet& rows) const {
  Rows newest = *this;
  table_->Describe(newest);
  return newest.Vectors(RowsBetween(rows, 0, newest.end()));
}

void Rows::Editor::Kill(Row row) {
  if (row >= rows_.end_) rows_.table_->Describe(rows_);
  rows_.live_.remove(row);
  rows_.dead_bytes_ += BytesOf(rows_.record(row));
}

void Rows::Editor::Upsert(const RecordView& record, uint64_t revision) {
  const auto [row, replaced] = rows_.table_->Append(record, revision, rows_.live_);
  if (replaced) Kill(*replaced);
  if ((row + 1) % Segment::kRows == 0) rows_.table_->SettleLastSegment();
  rows_.bytes_ += BytesOf(record);
  rows_.live_.add(row);
}

void Rows::Editor::Delete(std::string_view id) {
  if (const std::optional<Row> row = rows_.Find(id)) Kill(*row);
}

Rows Rows::Editor::Finish() && {
  rows_.table_->Describe(rows_);
  rows_.live_.runOptimize();
  rows_.count_ = rows_.live_.cardinality();
  return std::move(rows_);
}

std::vector<Row> RowsBetween(const RowSet& set, Row begin, Row end) {
  std::vector<Row> rows(roaring::api::roaring_bitmap_range_cardinality(&set.roaring, begin, end));
  roaring::api::roaring_uint32_iterator_t next;
  roaring::api::roaring_iterator_init(&set.roaring, &next);
  roaring::api::roaring_uint32_iterator_move_equalorlarger(&next, begin);
  roaring::api::roaring_uint32_iterator_read(&next, rows.data(), rows.size());
  return rows;
}

}  // namespace isotrope
