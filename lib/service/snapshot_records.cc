// The reads of a snapshot that give records as they were written.
#include <algorithm>
#include <utility>

#include "lib/base/errors.h"
#include "lib/service/footprint.h"
#include "lib/service/merging.h"
#include "lib/service/wire_forms.h"
#include "lib/store/checksum.h"
#include "lib/store/vector_bytes.h"

namespace isotrope {
namespace {

using Records = std::vector<RecordView>;

// Fewer records than this are no risk to the budget.
constexpr size_t kManyRecords = 4096;

absl::StatusOr<std::unique_ptr<Reservation>> RoomToGather(const Snapshot& snapshot,
                                                          size_t records) {
  if (!snapshot.remote || records < kManyRecords) return nullptr;
  const size_t elsewhere = records - records / snapshot.shard_count();
  auto room = std::make_unique<Reservation>(snapshot.remote->cluster->memory, Need::kLasting);
  ABSL_RETURN_IF_ERROR(
      room->Add(footprint::OfGathered(snapshot, elsewhere), "gathering other shards' records"));
  return room;
}

absl::StatusOr<Records> Joined(Records here, RemoteShards::Round others, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const auto answers, others.Await(task));
  for (const auto& answer : answers) {
    answer->ForEachRecord([&](const wire::Record& record) { here.push_back(FromWire(record)); });
  }
  return here;
}

absl::StatusOr<Records> ListRecords(const Snapshot& snapshot, Revision after, Revision through,
                                    bool ids_only, Task& task) {
  auto others = AskOthers(snapshot, [&](auto& question) {
    question.mutable_list()->set_after(after);
    question.mutable_list()->set_through(through);
    question.mutable_list()->set_ids_only(ids_only);
  });
  Records all;
  for (const Shard& shard : snapshot.shards) {
    Records part = shard.WrittenBetween(after, through);
    all.swap(part);
    all.insert(all.begin(), part.begin(), part.end());
  }
  return Joined(std::move(all), std::move(others), task);
}

}  // namespace

absl::Status DamagedRecord(std::string_view id) {
  return ToStatus(Damage{.kind = Damage::kRecord, .key = std::string(id)});
}

absl::StatusOr<std::vector<std::optional<RecordView>>> Snapshot::Find(
    std::span<const std::string_view> ids, Task& task, FindOptions options) const {
  std::vector<std::optional<RecordView>> found(ids.size());
  const auto note_loss = [&](size_t i) {
    if (options.if_lost == IfLost::kIdAlone) found[i] = RecordView{ids[i]};
    return options.if_lost == IfLost::kDataLoss ? DamagedRecord(ids[i]) : absl::OkStatus();
  };
  std::vector<std::vector<size_t>> elsewhere(remote ? shard_count() : 0);
  for (size_t i = 0; i < ids.size(); ++i) {
    const size_t shard = ShardOf(ids[i]);
    if (!remote || shard == remote->cluster->share.index) {
      found[i] = shards[remote ? 0 : shard].Find(ids[i]);
      if (IsLost(ids[i])) {
        ABSL_RETURN_IF_ERROR(note_loss(i));
      }
      if (remote && !found[i] && options.ask_own_shard) elsewhere[shard].push_back(i);
    } else if (remote->left_out.contains(shard)) {
      return absl::UnavailableError(
          absl::StrCat("id ", Quoted(ids[i]), " belongs to shard ", shard, ", which is missing"));
    } else {
      elsewhere[shard].push_back(i);
    }
  }
  if (!remote) return found;

  auto others = remote->Ask(
      [&](uint32_t shard, wire::AskRequest& question) {
        for (const size_t i : elsewhere[shard]) question.mutable_find()->add_ids(ids[i]);
        question.set_room(elsewhere[shard].size() * options.room);
        return question.has_find();
      },
      options.ask_own_shard && !remote->cluster->peers.empty());
  ABSL_ASSIGN_OR_RETURN(const auto answers, others.Await(task));
  for (const auto& answer : answers) {
    answer->ForEachRecord([&](const wire::Record& record) {
      found[elsewhere[ShardOf(record.id())].at(record.key())] = FromWire(record);
    });
    for (const wire::Record& record : answer->head().lost()) {
      ABSL_RETURN_IF_ERROR(note_loss(elsewhere[ShardOf(record.id())].at(record.key())));
    }
  }
  return found;
}

absl::StatusOr<Records> Snapshot::Sample(size_t size, uint64_t seed, Task& task) const {
  std::vector<SampledRecord> lowest;
  const auto add = [&](std::vector<SampledRecord> part) {
    MergeInto(lowest, std::move(part), size,
              [](const SampledRecord& a, const SampledRecord& b) { return a.ticket < b.ticket; });
  };
  for (const Shard& shard : shards) add(shard.Sample(size, seed));

  const auto ask = [&]() -> absl::StatusOr<RemoteShards::Answers> {
    ABSL_ASSIGN_OR_RETURN(const auto room,
                          RoomToGather(*this, std::min(size * shard_count(), count())));
    return AskOthers(*this,
                     [&](auto& question) {
                       question.mutable_sample()->set_size(size);
                       question.mutable_sample()->set_seed(seed);
                     })
        .Await(task);
  };
  // A promotion evaluates several times over, and must not hold a copy for each.
  const Shared<RemoteShards::Answers> once;
  ABSL_ASSIGN_OR_RETURN(const auto answers,
                        (size >= count() && seed == 0 ? gathered : once).Get(ask));
  if (remote) task.Keep(answers);
  for (const auto& answer : *answers) {
    std::vector<SampledRecord> part;
    answer->ForEachRecord(
        [&](const wire::Record& record) { part.push_back({record.key(), FromWire(record)}); });
    add(std::move(part));
  }
  Records records(lowest.size());
  std::ranges::transform(lowest, records.begin(), &SampledRecord::record);
  return records;
}

absl::StatusOr<Records> Snapshot::PageAfter(std::string_view id, size_t size, Task& task) const {
  if (lost != nullptr) return DamagedRecord(*lost->begin());
  auto others = AskOthers(*this, [&](auto& question) {
    question.mutable_page()->set_after_id(id);
    question.mutable_page()->set_size(size);
  });
  Records later;
  for (const Shard& shard : shards) {
    std::ranges::copy(shard.PageAfter(id, size), std::back_inserter(later));
  }
  ABSL_ASSIGN_OR_RETURN(const auto answers, others.Await(task));
  for (const auto& answer : answers) {
    if (!answer->head().lost().empty()) return DamagedRecord(answer->head().lost(0).id());
    answer->ForEachRecord([&](const wire::Record& record) { later.push_back(FromWire(record)); });
  }
  Records first(std::min(size, later.size()));
  std::ranges::partial_sort_copy(later, first, {}, &RecordView::id, &RecordView::id);
  return first;
}

absl::StatusOr<Records> Snapshot::WrittenBetween(Revision after, Revision through,
                                                 Task& task) const {
  std::unique_ptr<Reservation> room;
  if (remote && count() >= kManyRecords) {
    ABSL_ASSIGN_OR_RETURN(const Census census, TakeCensus(after, task));
    ABSL_ASSIGN_OR_RETURN(room, RoomToGather(*this, census.written_after));
  }
  return ListRecords(*this, after, through, /*ids_only=*/false, task);
}

absl::StatusOr<Records> Snapshot::AllIds(Task& task) const {
  return ListRecords(*this, /*after=*/0, revision, /*ids_only=*/true, task);
}

Records Snapshot::LostHere() const {
  Records here;
  if (lost == nullptr) return here;
  const std::string prefix = StoredId("");
  for (const std::string_view id : *lost) {
    if (id.starts_with(prefix)) here.push_back({id.substr(prefix.size())});
  }
  return here;
}

absl::StatusOr<Records> Snapshot::AllLost(Task& task) const {
  auto others = AskOthers(*this, [](auto& question) { question.set_lost(true); });
  return Joined(LostHere(), std::move(others), task);
}

absl::StatusOr<std::vector<uint32_t>> Snapshot::FingerprintsThrough(Revision through,
                                                                    Task& task) const {
  auto others = AskOthers(*this, [&](auto& question) { question.set_fingerprints(through); });
  std::vector<uint32_t> all;
  const auto add = [&](const auto& part) { all.insert(all.end(), part.begin(), part.end()); };
  for (const Shard& shard : shards) {
    ABSL_ASSIGN_OR_RETURN(const auto part, FingerprintsOf(shard.WrittenBetween(0, through), task));
    add(part);
  }
  ABSL_ASSIGN_OR_RETURN(const auto answers, others.Await(task));
  for (const auto& answer : answers) add(answer->head().fingerprints());
  return all;
}

absl::StatusOr<std::vector<std::optional<RecordView>>> FindInAnyMemory(
    const Snapshot& snapshot, std::span<const std::string_view> ids, Task& task) {
  constexpr int kTries = 32;
  std::vector<std::optional<RecordView>> found(ids.size());
  for (int tries = 0; tries < (snapshot.remote ? kTries : 1); ++tries) {
    std::vector<std::string_view> left;
    for (size_t i = 0; i < ids.size(); ++i) {
      if (!found[i]) left.push_back(ids[i]);
    }
    if (left.empty()) break;
    ABSL_ASSIGN_OR_RETURN(const auto more, snapshot.Find(left, task, {.ask_own_shard = true}));
    for (auto next = more.begin(); auto& record : found) {
      if (!record) record = *next++;
    }
  }
  return found;
}

absl::StatusOr<std::vector<uint32_t>> FingerprintsOf(std::span<const RecordView> records,
                                                     Task& task) {
  std::vector<uint32_t> prints(records.size());
  const auto hash = [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      prints[i] = Crc32c({records[i].id, BytesOf(records[i].vector)});
    }
  };
  const size_t dimension = records.empty() ? 0 : records.front().vector.size();
  ABSL_RETURN_IF_ERROR(task.ForEachSlice(records.size(), SliceFor(32 * (dimension + 64)), hash));
  return prints;
}

}  // namespace isotrope
