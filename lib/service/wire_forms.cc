#include "lib/service/wire_forms.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace isotrope {

wire::Predicate ToWire(const Predicate& predicate) {
  wire::Predicate out;
  out.set_kind(static_cast<uint32_t>(predicate.kind));
  for (const Predicate& part : predicate.parts) *out.add_parts() = ToWire(part);
  out.set_field(predicate.field);
  for (const KeyRange& range : predicate.ranges) {
    out.add_bounds(range.low);
    out.add_bounds(range.high);
  }
  return out;
}

Predicate FromWire(const wire::Predicate& predicate) {
  Predicate out{.kind = static_cast<Predicate::Kind>(predicate.kind()), .field = predicate.field()};
  for (const wire::Predicate& part : predicate.parts()) out.parts.push_back(FromWire(part));
  for (int i = 0; i + 1 < predicate.bounds_size(); i += 2) {
    out.ranges.push_back({predicate.bounds(i), predicate.bounds(i + 1)});
  }
  return out;
}

wire::Moments ToWire(const Moments& moments) {
  const size_t dimension = moments.dimension();
  wire::Moments out;
  out.set_count(moments.count());
  out.set_length_sum(moments.length_sum());
  out.mutable_sum()->Assign(moments.sum().begin(), moments.sum().end());
  out.mutable_gram()->Reserve(static_cast<int>(dimension * (dimension + 1) / 2));
  for (size_t column = 0; column < dimension; ++column) {
    const auto lower = moments.gram().subspan(column * (dimension + 1), dimension - column);
    out.mutable_gram()->Add(lower.data(), lower.data() + lower.size());
  }
  return out;
}

Moments FromWire(const wire::Moments& moments) {
  const size_t dimension = moments.sum_size();
  std::vector<double> gram(dimension * dimension);
  const double* lower = moments.gram().data();
  for (size_t column = 0; column < dimension; lower += dimension - column++) {
    std::copy_n(lower, dimension - column, &gram[column * (dimension + 1)]);
  }
  return Moments::FromParts(moments.count(), {moments.sum().begin(), moments.sum().end()},
                            std::move(gram), moments.length_sum());
}

wire::WordCounts ToWire(const WordCounts& counts) {
  wire::WordCounts out;
  out.set_texts(counts.size.texts);
  out.set_words(counts.size.words);
  out.mutable_holders()->Assign(counts.holders.begin(), counts.holders.end());
  return out;
}

WordCounts FromWire(const wire::WordCounts& counts) {
  return {{counts.texts(), counts.words()}, {counts.holders().begin(), counts.holders().end()}};
}

wire::Record ToWire(const RecordView& record) {
  wire::Record out;
  out.set_id(record.id);
  out.mutable_vector()->Add(record.vector.data(), record.vector.data() + record.vector.size());
  out.set_text(record.text);
  out.set_payload(record.payload);
  return out;
}

RecordView FromWire(const wire::Record& record) {
  return {record.id(), record.vector(), record.text(), record.payload()};
}

}  // namespace isotrope
