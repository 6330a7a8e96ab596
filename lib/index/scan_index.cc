#include "lib/index/scan_index.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/log/check.h"

namespace isotrope {
namespace {

constexpr float kReachPerLoss = 2;
constexpr float kEverywhere = 1e6;  // A drop in cosine that takes in every partition.

// The places of `keys`, grouped by key and otherwise in order. Group g is places[starts[g]] on.
struct Groups {
  Groups(std::span<const uint32_t> keys, size_t groups) : starts(groups + 2), places(keys.size()) {
    for (const uint32_t key : keys) ++starts[key + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (uint32_t i = 0; i < keys.size(); ++i) places[starts[keys[i] + 1]++] = i;
  }

  std::span<const uint32_t> operator[](size_t group) const {
    return std::span(places).subspan(starts[group], starts[group + 1] - starts[group]);
  }

  std::vector<uint32_t> starts;
  std::vector<uint32_t> places;
};

}  // namespace

// One call of search().
class ScanIndex::Pass {
 public:
  Pass(const ScanIndex& index, size_t count, const float* queries, size_t k,
       const SearchParameters& parameters)
      : index_(index), router_(*index.router_), parameters_(parameters) {
    // The k-th neighbour lies further out than the tenth, which is what the planner measures.
    reach_ = parameters.effort.reach * (1 + 0.17f * std::log(std::max(k / 10.f, 1.f)));
    seekers_.reserve(count);
    for (size_t q = 0; q < count; ++q) {
      seekers_.push_back({CodedQuery(index.Rotate(queries + q * index.d), router_.origin()),
                          Shortlist(k, q, parameters)});
    }
  }

  // Each query takes its closest partition first, for a high bar, and the others in order of
  // number. That order is the same alone and in a batch, where a partition is read once for all.
  void Run() {
    for (Seeker& seeker : seekers_) Route(seeker);
    ScanVisits();
    if (router_.size() == 1) return;
    for (Seeker& seeker : seekers_) RouteFurther(seeker);
    ScanVisits();
  }

  TopK Finish(size_t query) { return std::move(seekers_[query].shortlist).Finish(); }

 private:
  struct Seeker {
    CodedQuery query;
    Shortlist shortlist;
  };

  Partition::Visit VisitTo(const Router::Stop& stop, Seeker& seeker) const {
    return {seeker.query.Probe(stop.dot, router_.squared_length(stop.partition),
                               parameters_.effort.margin),
            &seeker.shortlist};
  }

  void Route(Seeker& seeker) {
    const std::vector<Router::Stop> stops = router_.Near(seeker.query, reach_);
    const Router::Stop& closest = Router::Closest(stops);
    for (const Router::Stop& stop : stops) {
      const Partition::Visit visit = VisitTo(stop, seeker);
      if (&stop == &closest && router_.size() > 1) {
        Scan(stop.partition, {&visit, 1});
        seeker.shortlist.RaiseBar();
      } else {
        destinations_.push_back(stop.partition);
        visits_.push_back(visit);
      }
    }
  }

  void ScanVisits() {
    if (seekers_.size() == 1) {
      for (size_t i = 0; i < visits_.size(); ++i) Scan(destinations_[i], {&visits_[i], 1});
    } else if (!visits_.empty()) {
      ScanTogether();
    }
    visits_.clear();
    destinations_.clear();
  }

  void ScanTogether() {
    const Groups by_partition(destinations_, router_.size());
    std::vector<Partition::Visit> together;
    for (uint32_t partition = 0; partition < router_.size(); ++partition) {
      together.clear();
      for (const uint32_t i : by_partition[partition]) together.push_back(visits_[i]);
      if (!together.empty()) Scan(partition, together);
    }
  }

  // A filter pushes the k-th neighbour out by as much as it lowers its score, and the partitions
  // must reach as much further. A query whose partitions held fewer than k allowed rows scans them
  // all.
  void RouteFurther(Seeker& seeker) {
    Shortlist& shortlist = seeker.shortlist;
    if (!shortlist.full()) shortlist.RaiseBar();
    float further = kEverywhere;
    if (shortlist.full())
      further = parameters_.unfiltered == nullptr ? 0 : kReachPerLoss * shortlist.LossToFilter();
    if (further == 0) return;
    const std::vector<Router::Stop> seen = router_.Near(seeker.query, reach_);
    for (const Router::Stop& stop : router_.Near(seeker.query, reach_, further)) {
      if (std::ranges::binary_search(seen, stop.partition, {}, &Router::Stop::partition)) continue;
      destinations_.push_back(stop.partition);
      visits_.push_back(VisitTo(stop, seeker));
    }
  }

  void Scan(uint32_t number, std::span<const Partition::Visit> visits) const {
    const Partition& partition = *index_.partitions_[number];
    partition.Scan(visits);
    if (parameters_.cost != nullptr) {
      parameters_.cost->scanned += partition.size() * visits.size();
      parameters_.cost->partitions += visits.size();
    }
  }

  const ScanIndex& index_;
  const Router& router_;
  const SearchParameters& parameters_;
  float reach_;
  std::vector<Seeker> seekers_;
  std::vector<Partition::Visit> visits_;
  std::vector<uint32_t> destinations_;  // The partition of each visit.
};

ScanIndex::ScanIndex(size_t dimension, Matrix centres)
    : Index(static_cast<faiss::idx_t>(dimension), faiss::METRIC_INNER_PRODUCT),
      rotation_(std::make_shared<simd::Rotation>(dimension)),
      router_(std::make_shared<Router>(std::move(centres))) {
  CHECK_EQ(router_->origin().size(), rotation_->padded_dimension());
  reset();
}

void ScanIndex::reset() {
  partitions_.assign(router_->size(), std::make_shared<Partition>());
  ntotal = 0;
}

std::vector<float> ScanIndex::Rotate(const float* vector) const {
  std::vector<float> rotated(rotation_->padded_dimension());
  rotation_->Apply({vector, static_cast<size_t>(d)}, rotated.data());
  return rotated;
}

ScanIndex::Codes ScanIndex::NewCodes(size_t count) const {
  return {std::vector<uint32_t>(count), std::vector<SignCode>(count),
          std::vector<uint8_t>(count * rotation_->padded_dimension() / 8)};
}

void ScanIndex::Encode(const float* vectors, size_t begin, size_t end, Codes& codes) const {
  for (size_t i = begin; i < end; ++i, vectors += d) {
    const std::vector<float> rotated = Rotate(vectors);
    if (partitions() > 1) {
      const CodedQuery query(rotated, router_->origin());
      codes.partitions[i] = Router::Closest(router_->Near(query, /*reach=*/0)).partition;
    }
    codes.codes[i] = EncodeResidual(rotated, router_->centre(codes.partitions[i]),
                                    router_->origin(), &codes.bits[i * rotated.size() / 8]);
  }
}

void ScanIndex::Append(const Codes& codes, std::span<const Row> rows) {
  const size_t dimension = rotation_->padded_dimension();
  const Groups by_partition(codes.partitions, partitions());
  std::vector<Partition::Entry> entries;
  for (size_t p = 0; p < partitions(); ++p) {
    entries.clear();
    for (const size_t i : by_partition[p]) {
      entries.push_back({rows[i], codes.codes[i], &codes.bits[i * dimension / 8]});
    }
    if (entries.empty()) continue;
    auto grown = std::make_shared<Partition>(*partitions_[p]);
    grown->Append(entries, dimension);
    partitions_[p] = std::move(grown);
  }
  ntotal += std::ssize(rows);
}

ScanIndex::Codes ScanIndex::CodesOf(std::span<const Row> rows) const {
  const size_t dimension = rotation_->padded_dimension();
  Codes codes = NewCodes(rows.size());
  for (uint32_t p = 0; p < partitions(); ++p) {
    partitions_[p]->ForEach(dimension, [&](const Partition::Entry& entry) {
      const size_t i = std::ranges::lower_bound(rows, entry.row) - rows.begin();
      if (i == rows.size() || rows[i] != entry.row) return;
      codes.partitions[i] = p;
      codes.codes[i] = entry.code;
      std::copy_n(entry.bits, dimension / 8, &codes.bits[i * dimension / 8]);
    });
  }
  return codes;
}

void ScanIndex::add(faiss::idx_t count, const float* vectors) {
  Codes codes = NewCodes(count);
  Encode(vectors, 0, count, codes);
  std::vector<Row> rows(count);
  std::iota(rows.begin(), rows.end(), ntotal);
  Append(codes, rows);
}

void ScanIndex::search(faiss::idx_t count, const float* queries, faiss::idx_t k, float* scores,
                       faiss::idx_t* labels, const faiss::SearchParameters* parameters) const {
  const auto* ours = dynamic_cast<const SearchParameters*>(parameters);
  CHECK(ours != nullptr && ours->judge != nullptr);
  Pass pass(*this, count, queries, k, *ours);
  pass.Run();
  for (faiss::idx_t q = 0; q < count; ++q) {
    WriteResults(pass.Finish(q), scores + q * k, labels + q * k);
  }
}

size_t ScanIndex::bytes() const {
  size_t total = 0;
  for (const auto& partition : partitions_) total += partition->bytes();
  return total;
}

}  // namespace isotrope
