#include "lib/filter/field_index.h"

#include <bit>
#include <utility>
#include <vector>

namespace isotrope {
namespace {

using roaring::Roaring;

// Past this, clients are making up field names, and the index starts afresh.
constexpr size_t kMostColumns = 256;

}  // namespace

Roaring FieldIndex::Select(const Predicate& predicate, Roaring among, const Stretch& stretch) {
  if (among.isEmpty()) return among;
  if (predicate.kind == Predicate::Kind::kTest) return among & Test(predicate, stretch);
  if (predicate.kind == Predicate::Kind::kAll) {
    for (const Predicate& part : predicate.parts) among = Select(part, std::move(among), stretch);
    return among;
  }
  Roaring unmatched = among;
  for (const Predicate& part : predicate.parts) unmatched -= Select(part, unmatched, stretch);
  return predicate.kind == Predicate::Kind::kAny ? among - unmatched : unmatched;
}

Roaring FieldIndex::Test(const Predicate& test, const Stretch& stretch) {
  {
    absl::ReaderMutexLock lock(mu_);
    const auto known = columns_.find(test.field);
    if (known != columns_.end() && stretch.begin + known->second.rows >= stretch.end) {
      return known->second.Within(test.ranges, stretch.begin);
    }
  }
  absl::MutexLock lock(mu_);
  if (columns_.size() > kMostColumns) columns_.clear();
  Column& column = columns_[test.field];
  for (uint32_t row = stretch.begin + column.rows; row < stretch.end; ++row, ++column.rows) {
    ForEachKey(stretch.payload(row), test.field, [&](std::string key) {
      const auto [entry, fresh] = column.by_key.try_emplace(std::move(key), Postings{row});
      if (fresh) return;
      if (entry->second.later == nullptr) entry->second.later = std::make_unique<Roaring>();
      entry->second.later->add(row);
    });
  }
  return column.Within(test.ranges, stretch.begin);
}

Roaring FieldIndex::Column::Within(const std::vector<KeyRange>& ranges, uint32_t begin) const {
  std::vector<uint64_t> firsts(rows / 64 + 1);  // They come in order of key; as bits, they sort.
  std::vector<const Roaring*> bitmaps;
  for (const KeyRange& range : ranges) {
    if (range.low >= range.high) continue;
    const auto end = by_key.lower_bound(range.high);
    for (auto entry = by_key.lower_bound(range.low); entry != end; ++entry) {
      const uint32_t slot = entry->second.first - begin;
      firsts[slot / 64] |= uint64_t{1} << (slot % 64);
      if (entry->second.later != nullptr) bitmaps.push_back(entry->second.later.get());
    }
  }
  std::vector<uint32_t> sorted;
  for (uint32_t word = 0; word < firsts.size(); ++word) {
    for (uint64_t bits = firsts[word]; bits != 0; bits &= bits - 1) {
      sorted.push_back(begin + word * 64 + std::countr_zero(bits));
    }
  }
  const Roaring singles(sorted.size(), sorted.data());
  bitmaps.push_back(&singles);
  return Roaring::fastunion(bitmaps.size(), bitmaps.data());
}

}  // namespace isotrope
