#include "lib/service/shard_answer.h"

#include <algorithm>
#include <utility>

#include "lib/base/errors.h"
#include "lib/service/wire_forms.h"
#include "lib/transform/batches.h"

namespace isotrope {
namespace {

constexpr size_t kPieceBytes = 2 << 20;

// Remembered, since one request asks several questions about the same view.
absl::StatusOr<Snapshot::View> ViewAskedFor(const SnapshotPtr& whole,
                                            const wire::AskRequest& question, Task& task) {
  Snapshot::View view = whole;
  std::string key = question.tenant();
  if (!key.empty()) {
    ABSL_ASSIGN_OR_RETURN(const auto owned,
                          whole->views.Get(key, [&] { return whole->OfTenant(key, task); }));
    view = *owned;
  }
  for (const wire::Predicate& predicate : question.predicates()) {
    key += kTenantSeparator + predicate.SerializeAsString();
    const auto select = [&] { return view->Where(FromWire(predicate), task); };
    ABSL_ASSIGN_OR_RETURN(const auto matching, whole->views.Get(key, select));
    view = *matching;
  }
  return view;
}

absl::Status CheckIndexed(const Snapshot& asked, VersionNumber version, Collection& collection) {
  if (version == 0 || asked.shards.front().HasIndex(version)) return absl::OkStatus();
  const SnapshotPtr newest = collection.Current();
  // An index joins the revision that is newest when it is done, and no earlier one.
  if (newest->revision == asked.revision || !newest->shards.front().HasIndex(version)) {
    if (newest->ResolveLoaded(absl::StrCat(version)).ok())
      return absl::AbortedError("it is still building the index");
  }
  return Outdated("the version has no index at that revision");
}

}  // namespace

absl::StatusOr<ShardAnswer> ShardAnswer::To(const wire::AskRequest& question,
                                            Collection& collection, Task& task) {
  ShardAnswer answer;
  ABSL_RETURN_IF_ERROR(collection.CheckOpen());
  const Revision newest = collection.Current()->revision;
  answer.snapshot_ = collection.history().At(question.revision()).share;
  if (answer.snapshot_ == nullptr && newest < question.revision()) {
    answer.head_.set_stuck_at(newest);
    return answer;
  }
  if (answer.snapshot_ == nullptr || answer.snapshot_->stamp != question.stamp()) {
    return Outdated("the revision is no longer held");
  }
  ABSL_RETURN_IF_ERROR(CheckIndexed(*answer.snapshot_, question.version(), collection));
  ABSL_ASSIGN_OR_RETURN(const auto view, ViewAskedFor(answer.snapshot_, question, task));
  ABSL_RETURN_IF_ERROR(answer.Fill(question, *view, task));
  return answer;
}

wire::AskResponse ShardAnswer::NextPiece() {
  wire::AskResponse piece = std::exchange(head_, {});
  for (size_t bytes = 0; has_more() && bytes < kPieceBytes; ++sent_) {
    const auto& [record, score, key] = entries_[sent_];
    wire::Record& out = *piece.add_records() = ToWire(record);
    out.set_score(score);
    out.set_key(key);
    bytes += out.ByteSizeLong();
  }
  return piece;
}

absl::Status ShardAnswer::Fill(const wire::AskRequest& question, const Snapshot& records,
                               Task& task) {
  const Shard& shard = records.shards.front();
  head_.set_count(shard.count());
  switch (question.question_case()) {
    case wire::AskRequest::QUESTION_NOT_SET:
      break;
    case wire::AskRequest::kCensus:
      head_.set_last_write(shard.LastWrite());
      head_.set_written_after(shard.CountWrittenAfter(question.census()));
      break;
    case wire::AskRequest::kFind:
      for (uint64_t place = 0; const std::string& id : question.find().ids()) {
        if (const auto record = shard.Find(id)) entries_.push_back({*record, 0, place});
        if (records.IsLost(id)) {
          wire::Record& lost = *head_.add_lost();
          lost.set_id(id);
          lost.set_key(place);
        }
        ++place;
      }
      break;
    case wire::AskRequest::kSample:
      for (const auto& [ticket, record] :
           shard.Sample(question.sample().size(), question.sample().seed())) {
        entries_.push_back({record, 0, ticket});
      }
      break;
    case wire::AskRequest::kList:
      for (const RecordView& record :
           shard.WrittenBetween(question.list().after(), question.list().through())) {
        entries_.push_back({question.list().ids_only() ? RecordView{record.id} : record});
      }
      break;
    case wire::AskRequest::kLost:
      for (const RecordView& record : records.LostHere()) entries_.push_back({record});
      break;
    case wire::AskRequest::kPage:
      if (records.lost != nullptr) head_.add_lost()->set_id(*records.lost->begin());
      for (const RecordView& record :
           shard.PageAfter(question.page().after_id(), question.page().size())) {
        entries_.push_back({record});
      }
      break;
    case wire::AskRequest::kSearch:
      return FillHits(question, shard, task);
    case wire::AskRequest::kMoments:
      return FillMoments(question, shard, task);
    case wire::AskRequest::kStoredMoments: {
      const Scaling scaling = question.stored_moments() ? Scaling::kUnitLength : Scaling::kAsGiven;
      ABSL_ASSIGN_OR_RETURN(const auto moments, records.StoredMoments(scaling, task));
      *head_.mutable_moments() = ToWire(*moments);
      break;
    }
    case wire::AskRequest::kLengths: {
      ABSL_ASSIGN_OR_RETURN(const LengthRange lengths, records.Lengths(task));
      head_.set_shortest(lengths.shortest);
      head_.set_longest(lengths.longest);
      break;
    }
    case wire::AskRequest::kCountWords: {
      const auto& words = question.count_words().words();
      ABSL_ASSIGN_OR_RETURN(const WordCounts counts,
                            records.CountWords(std::vector(words.begin(), words.end()), task));
      *head_.mutable_word_counts() = ToWire(counts);
      break;
    }
    case wire::AskRequest::kRankTexts: {
      const wire::Words& asked = question.rank_texts();
      ABSL_ASSIGN_OR_RETURN(
          const auto ranked,
          records.RankTexts(std::vector(asked.words().begin(), asked.words().end()),
                            FromWire(asked.counts()), asked.k(), task));
      for (const auto& [record, bm25] : ranked) entries_.push_back({record, bm25});
      break;
    }
    case wire::AskRequest::kFingerprints: {
      ABSL_ASSIGN_OR_RETURN(const auto prints,
                            records.FingerprintsThrough(question.fingerprints(), task));
      head_.mutable_fingerprints()->Assign(prints.begin(), prints.end());
      break;
    }
  }
  return absl::OkStatus();
}

absl::Status ShardAnswer::FillHits(const wire::AskRequest& question, const Shard& shard,
                                   Task& task) {
  std::optional<Shard> staged;
  if (question.has_transform()) {
    ABSL_ASSIGN_OR_RETURN(const auto transform, FromStored(question.transform()));
    ABSL_ASSIGN_OR_RETURN(const VersionIndex exact,
                          shard.BuildIndex({transform, std::make_shared<Plan>()}, task));
    staged = shard.With(question.version(), exact);
  }
  const wire::Search& search = question.search();
  const Cursor after{search.after_cosine(), search.after_id()};
  const std::vector<std::string_view> excluded(search.excluded_ids().begin(),
                                               search.excluded_ids().end());
  ABSL_ASSIGN_OR_RETURN(
      const auto found,
      (staged ? *staged : shard)
          .Search(question.version(), {FromStored(search.unit()), FromStored(search.directions())},
                  excluded,
                  {.k = search.k(),
                   .exact = search.exact(),
                   .after = search.has_after_cosine() ? &after : nullptr},
                  task));
  for (size_t q = 0; q < found.size(); ++q) {
    for (const auto& [record, cosine] : found[q]) entries_.push_back({record, cosine, q});
  }
  return absl::OkStatus();
}

absl::Status ShardAnswer::FillMoments(const wire::AskRequest& question, const Shard& shard,
                                      Task& task) {
  if (question.has_transform()) {
    ABSL_ASSIGN_OR_RETURN(const auto transform, FromStored(question.transform()));
    ABSL_ASSIGN_OR_RETURN(const Moments moments,
                          MomentsUnder(*transform, shard.AllVectors(), task));
    *head_.mutable_moments() = ToWire(moments);
  } else {
    ABSL_ASSIGN_OR_RETURN(const auto moments, shard.MomentsUnder(question.version(), task));
    *head_.mutable_moments() = ToWire(*moments);
  }
  return absl::OkStatus();
}

}  // namespace isotrope
