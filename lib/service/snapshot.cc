// A snapshot's views and counts.
#include "lib/service/snapshot.h"

#include <algorithm>
#include <utility>

#include "lib/base/errors.h"
#include "lib/base/hash.h"
#include "lib/service/merging.h"
#include "lib/service/wire_forms.h"

namespace isotrope {
namespace {

// Without shards, and with nothing worked out yet.
std::shared_ptr<Snapshot> NewViewOf(const Snapshot& snapshot) {
  auto view = std::make_shared<Snapshot>(snapshot.info, snapshot.revision, snapshot.catalogue);
  view->remote = snapshot.remote;
  view->lost = snapshot.lost;
  view->viewed = &snapshot.whole();
  view->tenant = snapshot.tenant;
  return view;
}

absl::StatusOr<Snapshot::View> Counted(std::shared_ptr<Snapshot> view, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const Census census, view->TakeCensus(/*written_after=*/0, task));
  view->last_write = census.last_write;
  if (view->remote) view->remote->total = census.count;
  return view;
}

}  // namespace

absl::StatusOr<Snapshot::View> Snapshot::OfTenant(std::string_view name, Task& task) const {
  auto view = NewViewOf(*this);
  view->tenant = name;
  for (const Shard& shard : shards) view->shards.push_back(shard.OfTenant(name));
  if (view->remote) view->remote->subject.set_tenant(name);
  return Counted(std::move(view), task);
}

absl::StatusOr<Snapshot::View> Snapshot::Where(const Predicate& predicate, Task& task) const {
  auto view = NewViewOf(*this);
  view->filtered = true;
  for (const Shard& shard : shards) {
    ABSL_ASSIGN_OR_RETURN(Shard matching, shard.Where(predicate, task));
    view->shards.push_back(std::move(matching));
  }
  if (view->remote) *view->remote->subject.add_predicates() = ToWire(predicate);
  return Counted(std::move(view), task);
}

absl::StatusOr<Snapshot::View> Snapshot::Without(const std::set<uint32_t>& missing,
                                                 Task& task) const {
  const auto leave_out = [&] {
    auto view = NewViewOf(*this);
    view->viewed = nullptr;
    view->shards = shards;
    if (view->remote) view->remote->left_out = missing;
    return Counted(std::move(view), task);
  };
  ABSL_ASSIGN_OR_RETURN(const auto view, partial_views.Get(missing, leave_out));
  return *view;
}

std::string Snapshot::StoredId(std::string_view id) const {
  return absl::StrCat(tenant.empty() ? "" : tenant + kTenantSeparator, id);
}

size_t Snapshot::count_here() const {
  size_t total = 0;
  for (const Shard& shard : shards) total += shard.count();
  return total;
}

size_t Snapshot::ShardOf(std::string_view id) const {
  if (shard_count() == 1) return 0;
  return (tenant.empty() ? BucketOf(id) : BucketOf(StoredId(id))) % shard_count();
}

absl::StatusOr<Census> Snapshot::TakeCensus(Revision written_after, Task& task) const {
  auto others = AskOthers(*this, [&](auto& question) { question.set_census(written_after); });
  Census total;
  const auto add = [&](const Census& part) {
    total = {total.count + part.count, std::max(total.last_write, part.last_write),
             total.written_after + part.written_after};
  };
  for (const Shard& shard : shards) {
    add({shard.count(), shard.LastWrite(), shard.CountWrittenAfter(written_after)});
  }
  ABSL_ASSIGN_OR_RETURN(const auto answers, others.Await(task));
  for (const auto& answer : answers) {
    add({answer->head().count(), answer->head().last_write(), answer->head().written_after()});
  }
  return total;
}

absl::StatusOr<LengthRange> Snapshot::Lengths(Task& task) const {
  auto others = AskOthers(*this, [](auto& question) { question.set_lengths(true); });
  std::optional<LengthRange> all;
  const auto add = [&](size_t count, const LengthRange& part) {
    if (count == 0) return;
    const LengthRange before = all.value_or(part);
    all = {std::min(before.shortest, part.shortest), std::max(before.longest, part.longest)};
  };
  for (const Shard& shard : shards) add(shard.count(), LengthRange::Of(shard.AllVectors()));
  ABSL_ASSIGN_OR_RETURN(const auto answers, others.Await(task));
  for (const auto& answer : answers) {
    add(answer->head().count(), {answer->head().shortest(), answer->head().longest()});
  }
  return all.value_or(LengthRange());
}

absl::StatusOr<const Version*> Snapshot::ResolveLoaded(std::string_view name) const {
  ABSL_ASSIGN_OR_RETURN(const Version* version, catalogue->Resolve(name));
  if (version->about.loaded()) return version;
  return Unmet("version ", version->number(), " is unloaded; load it first");
}

std::vector<VectorRef> VectorsOf(std::span<const RecordView> records) {
  std::vector<VectorRef> vectors;
  vectors.reserve(records.size());
  for (const RecordView& record : records) vectors.push_back(VectorRef::Of(record.vector));
  return vectors;
}

std::vector<VectorRef> VectorsOf(const Matrix& rows) {
  std::vector<VectorRef> vectors;
  vectors.reserve(rows.rows());
  for (size_t i = 0; i < rows.rows(); ++i) vectors.push_back(VectorRef::Of(rows[i]));
  return vectors;
}

}  // namespace isotrope
