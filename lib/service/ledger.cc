#include "lib/service/ledger.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "absl/log/log.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "lib/base/errors.h"
#include "lib/service/notes.h"

namespace isotrope {
namespace {

using store::v1::ArmTraffic;
using store::v1::Feedback;
using store::v1::Traffic;
using Counts = google::protobuf::RepeatedField<uint64_t>;

constexpr double kLatencyCellsPerDoubling = 8;
// An idle tally is let go after this long, and later searches start another.
constexpr absl::Duration kLongestIdleTally = absl::Hours(24);
constexpr std::string_view kResults = "a part of an experiment's stored results";

std::string NoteKey(uint64_t experiment_id, std::string_view rest) {
  return absl::StrFormat("%016x/%s", experiment_id, rest);
}

void AddAt(Counts& counts, int place, uint64_t amount) {
  if (counts.size() <= place) counts.resize(place + 1, 0);
  counts[place] += amount;
}

ArmTraffic& ArmOf(Traffic& traffic, int arm) {
  while (traffic.arms_size() <= arm) traffic.add_arms();
  return *traffic.mutable_arms(arm);
}

void AddTotals(ArmTraffic& to, size_t served, size_t shared, size_t dropped, size_t failed) {
  to.set_served_hits(to.served_hits() + served);
  to.set_shared_hits(to.shared_hits() + shared);
  to.set_dropped(to.dropped() + dropped);
  to.set_failed(to.failed() + failed);
}

void AddTraffic(Traffic& total, const Traffic& more) {
  for (int arm = 0; const ArmTraffic& from : more.arms()) {
    ArmTraffic& to = ArmOf(total, arm++);
    for (int i = 0; const uint64_t n : from.queries()) AddAt(*to.mutable_queries(), i++, n);
    for (int i = 0; const uint64_t n : from.empty()) AddAt(*to.mutable_empty(), i++, n);
    for (int i = 0; const uint64_t n : from.latencies()) AddAt(*to.mutable_latencies(), i++, n);
    AddTotals(to, from.served_hits(), from.shared_hits(), from.dropped(), from.failed());
  }
}

absl::StatusOr<Traffic> ReadTraffic(Store& store, CollectionId collection, uint64_t experiment_id) {
  Traffic total;
  const auto add = [&](const Traffic& stored) {
    AddTraffic(total, stored);
    return true;
  };
  for (const std::string_view kind : {"traffic", "tally/"}) {
    ABSL_RETURN_IF_ERROR(
        ReadNotesAs<Traffic>(store, collection, NoteKey(experiment_id, kind), kResults, add));
  }
  return total;
}

}  // namespace

absl::Duration ArmResults::Latency(double quantile) const {
  const Counts& cells = traffic.latencies();
  double left = quantile * static_cast<double>(std::reduce(cells.begin(), cells.end()));
  for (int cell = 0; cell < cells.size(); ++cell) {
    left -= static_cast<double>(cells[cell]);
    if (left <= 0) return absl::Microseconds(std::exp2(cell / kLatencyCellsPerDoubling));
  }
  return absl::ZeroDuration();
}

Ledger::Ledger(Store& store) : store_(store) {
  thread_.Post([this] { SaveEverySecond(); });
}

Ledger::~Ledger() {
  absl::MutexLock lock(mu_);
  closing_ = true;
}

void Ledger::Observe(CollectionId collection, const Assignment& assignment,
                     const Observation& seen) {
  const double micros = std::max(1.0, absl::ToDoubleMicroseconds(seen.latency));
  const auto cell = static_cast<int>(std::round(kLatencyCellsPerDoubling * std::log2(micros)));
  absl::MutexLock lock(mu_);
  Tally& tally = tallies_[{collection, assignment.experiment_id}];
  tally.saved = false;
  ArmTraffic& arm = ArmOf(tally.traffic, assignment.arm);
  AddAt(*arm.mutable_queries(), assignment.cohort, seen.queries);
  AddAt(*arm.mutable_empty(), assignment.cohort, seen.empty);
  if (seen.queries > 0) AddAt(*arm.mutable_latencies(), cell, 1);
  AddTotals(arm, seen.served_hits, seen.shared_hits, seen.dropped, seen.failed);
}

absl::Status Ledger::RecordFeedback(CollectionId collection, const Assignment& assignment,
                                    std::string_view reply_id, bool clicked,
                                    std::optional<double> rating) {
  std::vector<EntryChange> notes;
  const auto note = [&](std::string_view kind, double value) {
    Feedback feedback;
    feedback.set_arm(assignment.arm);
    feedback.set_cohort(assignment.cohort);
    feedback.set_value(value);
    notes.push_back({NoteKey(assignment.experiment_id, absl::StrCat(kind, "/", reply_id)),
                     feedback.SerializeAsString()});
  };
  if (clicked) note("click", 1);
  if (rating) note("rating", *rating);
  return Save({collection, assignment.experiment_id}, std::move(notes));
}

absl::StatusOr<std::vector<ArmResults>> Ledger::Read(CollectionId collection,
                                                     const store::v1::Experiment& experiment) {
  ABSL_RETURN_IF_ERROR(Save({collection, experiment.id()}));
  std::vector<ArmResults> arms(experiment.about().arms_size());
  for (const bool ratings : {false, true}) {
    const auto add = [&](const Feedback& feedback) {
      if (feedback.arm() >= arms.size() || feedback.cohort() >= kCohorts) return false;
      ArmResults& arm = arms[feedback.arm()];
      // Clicks are a share of the queries, which are counted below.
      (ratings ? arm.rating : arm.clicks).Add(feedback.cohort(), feedback.value(), ratings ? 1 : 0);
      return true;
    };
    const std::string prefix = NoteKey(experiment.id(), ratings ? "rating/" : "click/");
    ABSL_RETURN_IF_ERROR(ReadNotesAs<Feedback>(store_, collection, prefix, kResults, add));
  }
  ABSL_ASSIGN_OR_RETURN(Traffic traffic, ReadTraffic(store_, collection, experiment.id()));
  for (int i = 0; ArmResults& arm : arms) {
    arm.traffic = ArmOf(traffic, i++);
    arm.traffic.mutable_queries()->resize(kCohorts, 0);
    arm.traffic.mutable_empty()->resize(kCohorts, 0);
    for (size_t cohort = 0; cohort < kCohorts; ++cohort) {
      arm.empty.Add(cohort, arm.traffic.empty(cohort), arm.traffic.queries(cohort));
      arm.clicks.Add(cohort, 0, arm.traffic.queries(cohort));
    }
  }
  return arms;
}

absl::Status Ledger::Forget(CollectionId collection, uint64_t experiment_id) {
  absl::MutexLock saving(save_mu_);
  {
    absl::MutexLock lock(mu_);
    tallies_.erase({collection, experiment_id});
  }
  return store_.RemoveNotes(collection, NoteKey(experiment_id, ""));
}

absl::Status Ledger::Save(const Key& key, std::vector<EntryChange> notes) {
  absl::MutexLock saving(save_mu_);
  if (absl::MutexLock lock(mu_); tallies_.contains(key) && !tallies_[key].saved) {
    Tally& tally = tallies_[key];
    notes.push_back({NoteKey(key.second, absl::StrCat("tally/", absl::Hex(tally.note))),
                     tally.traffic.SerializeAsString()});
    tally.saved = true;
    tally.saved_at = absl::Now();
  }
  if (notes.empty()) return absl::OkStatus();
  absl::Status status = store_.WriteNotes(key.first, notes);
  absl::MutexLock lock(mu_);
  if (absl::IsNotFound(status)) tallies_.erase(key);
  if (!status.ok() && tallies_.contains(key)) tallies_[key].saved = false;
  return status;
}

void Ledger::SaveEverySecond() {
  for (bool last = false; !last;) {
    std::vector<Key> keys;
    {
      absl::MutexLock lock(mu_);
      last = mu_.AwaitWithTimeout(absl::Condition(&closing_), absl::Seconds(1));
      std::erase_if(tallies_, [](const auto& entry) {
        return entry.second.saved && entry.second.saved_at < absl::Now() - kLongestIdleTally;
      });
      for (const auto& [key, tally] : tallies_) {
        if (!tally.saved) keys.push_back(key);
      }
    }
    for (const Key& key : keys) {
      const absl::Status status = Save(key);
      LOG_IF(WARNING, !status.ok() && !absl::IsNotFound(status))
          << "saving an experiment: " << status;
    }
    queries_.SaveDue(/*all=*/last);
  }
}

}  // namespace isotrope
