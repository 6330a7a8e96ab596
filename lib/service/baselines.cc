#include "lib/service/baselines.h"

#include "lib/base/errors.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

constexpr size_t kRowsPerDimensionToTrust = 10;

absl::StatusOr<Baseline> Against(const ReferenceSet& set, const Version& version,
                                 const Corpus& corpus, Task& task) {
  const auto sum = [&]() -> absl::StatusOr<Moments> {
    const std::vector<VectorRef> vectors = VectorsOf(set.vectors);
    for (const VectorRef& vector : vectors) {
      ABSL_RETURN_IF_ERROR(About(version.transform().CheckLength(vector), "a reference vector"));
    }
    return MomentsUnder(version.transform(), vectors, task, Side::kQuery);
  };
  ABSL_ASSIGN_OR_RETURN(const auto moments, set.moments.Get(version.number(), sum));
  return Baseline::Between(*moments, *corpus.moments);
}

}  // namespace

bool IsProvisional(const CollectionInfo& info, size_t count, const v1::FitReport& report) {
  return 2 * report.rows() > count && report.rows() < kRowsPerDimensionToTrust * info.dimension;
}

v1::Baseline ToProto(const Baseline& baseline, v1::BaselineKind kind) {
  v1::Baseline out;
  out.set_kind(kind);
  out.set_mean(baseline.mean);
  out.set_stddev(baseline.stddev);
  out.set_pairs(baseline.pairs);
  if (baseline.has_z()) out.set_max_z(baseline.max_z());
  return out;
}

absl::StatusOr<Baselines> Baselines::Choose(const Snapshot& snapshot, const Version& version,
                                            const v1::BaselineChoice& choice, Default otherwise,
                                            Task& task) {
  Baselines chosen;
  chosen.choice_ = choice;
  chosen.provisional_ =
      IsProvisional(*snapshot.info, snapshot.whole().count(), version.about.report());
  const bool of_tenant = !snapshot.tenant.empty() && !snapshot.filtered;
  chosen.tenant_too_small_ = of_tenant && snapshot.count() < TenantBaselines::kFewestRecords;
  const Snapshot& records = chosen.tenant_too_small_ ? snapshot.whole() : snapshot;
  chosen.records_ = &records;
  const std::string& name = choice.reference_set();
  if (!v1::BaselineKind_IsValid(choice.kind())) return Invalid("unknown baseline kind");
  if (choice.kind() == v1::BASELINE_KIND_UNSPECIFIED) {
    const bool by_query = otherwise == Default::kQuery ||
                          (otherwise == Default::kQueryIfProvisional && chosen.provisional_);
    chosen.choice_.set_kind(by_query ? v1::BASELINE_KIND_QUERY : v1::BASELINE_KIND_CORPUS);
    if (!name.empty()) chosen.choice_.set_kind(v1::BASELINE_KIND_REFERENCE_SET);
  }
  if ((chosen.choice_.kind() == v1::BASELINE_KIND_REFERENCE_SET) == name.empty()) {
    return Invalid("a baseline names a reference set if, and only if, it is of that kind");
  }

  if (of_tenant && !chosen.tenant_too_small_ && chosen.choice_.kind() == v1::BASELINE_KIND_CORPUS) {
    ABSL_ASSIGN_OR_RETURN(chosen.shared_, version.tenants->Of(records, version.transform(), task));
    return chosen;
  }
  ABSL_ASSIGN_OR_RETURN(chosen.corpus_, records.CorpusUnder(version.number(), task));
  chosen.shared_ = chosen.corpus_->baseline;
  if (name.empty()) return chosen;

  const auto set = snapshot.catalogue->reference_sets.find(name);
  if (set == snapshot.catalogue->reference_sets.end()) {
    return NotFound("no reference set ", Quoted(name));
  }
  chosen.reference_set_ = set->second.get();
  ABSL_ASSIGN_OR_RETURN(const auto baseline,
                        records.baselines.Get(absl::StrCat(version.number(), "/", name), [&] {
                          return Against(*set->second, version, *chosen.corpus_, task);
                        }));
  chosen.shared_ = *baseline;
  return chosen;
}

Baseline Baselines::For(std::span<const float> query, bool is_a_record) const {
  return by_query() ? Baseline::OfQuery(query, *corpus_->moments, is_a_record) : shared_;
}

absl::StatusOr<std::vector<Baseline>> Baselines::ForEach(
    const Matrix& queries, absl::FunctionRef<bool(size_t)> is_a_record, Task& task) const {
  const size_t cost = by_query() ? 8 * queries.cols() * queries.cols() : 1;
  std::vector<Baseline> each(queries.rows());
  ABSL_RETURN_IF_ERROR(
      task.ForEachSlice(each.size(), SliceFor(cost), [&](size_t begin, size_t end) {
        for (size_t q = begin; q < end; ++q) each[q] = For(queries[q], is_a_record(q));
      }));
  return each;
}

v1::Baseline Baselines::Describe(const Baseline& baseline) const {
  v1::Baseline out = ToProto(baseline, choice_.kind());
  if (reference_set_ != nullptr) out.set_reference_set(choice_.reference_set());
  out.set_provisional(provisional_);
  out.set_tenant(records_->tenant);
  out.set_tenant_too_small(tenant_too_small_);
  return out;
}

absl::Status Baselines::RequireZ(const Baseline& baseline) {
  if (baseline.has_z()) return absl::OkStatus();
  if (baseline.pairs < 2) {
    return Unmet("there is no z: too few records for a standard deviation; use a cosine threshold");
  }
  return Unmet("there is no z: every pair has the same cosine, so the standard deviation is zero; ",
               "use a cosine threshold");
}

}  // namespace isotrope
