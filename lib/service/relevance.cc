#include "lib/service/relevance.h"

#include <string>
#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "isotrope/store/v1/drift.pb.h"
#include "lib/base/hash.h"
#include "lib/service/notes.h"

namespace isotrope {
namespace {

std::string RelevancePrefix(VersionNumber version) {
  return absl::StrCat("relevance/", version, "/");
}

std::string RelevancePrefix(VersionNumber version, const v1::BaselineChoice& baseline) {
  return absl::StrCat(RelevancePrefix(version), baseline.kind(), baseline.reference_set(), "/");
}

}  // namespace

absl::Status RelevanceNotes::Add(
    const v1::BaselineChoice& baseline,
    const google::protobuf::RepeatedPtrField<v1::Relevance>& hits) const {
  const std::string prefix = RelevancePrefix(version, baseline);
  std::vector<EntryChange> notes;
  for (const v1::Relevance& hit : hits) {
    store::v1::JudgedHit judged;
    judged.set_query(HashId(hit.query()));
    judged.set_z(hit.z());
    judged.set_relevant(hit.relevant());
    notes.push_back({absl::StrCat(prefix, absl::Hex(Mix(judged.query()) ^ HashId(hit.id()))),
                     judged.SerializeAsString()});
  }
  return store.WriteNotes(collection, notes);
}

absl::StatusOr<std::vector<kernel::Event>> RelevanceNotes::Read(
    const v1::BaselineChoice& baseline) const {
  std::vector<kernel::Event> events;
  const auto add = [&](const store::v1::JudgedHit& judged) {
    events.push_back({judged.z(), judged.relevant(), judged.query()});
    return true;
  };
  ABSL_RETURN_IF_ERROR(ReadNotesAs<store::v1::JudgedHit>(
      store, collection, RelevancePrefix(version, baseline), "the stored feedback", add));
  return events;
}

absl::Status RelevanceNotes::RemoveAll() const {
  return store.RemoveNotes(collection, RelevancePrefix(version));
}

}  // namespace isotrope
