#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "isotrope/v1/record_service.pb.h"
#include "lib/service/snapshot.h"

namespace isotrope::api {

// Turns a request's records into those that are stored, and owns the text that this takes. It must
// outlive the batch that they go in.
class Staging {
 public:
  // `tenant` is the request's, and may be empty.
  Staging(const CollectionInfo& info, std::string_view tenant) : info_(info), tenant_(tenant) {}

  // Checks them. Where there are tenants, each gets its tenant in its id and its payload.
  absl::StatusOr<std::vector<RecordView>> Prepare(
      const google::protobuf::RepeatedPtrField<v1::Record>& records);
  absl::StatusOr<RecordView> Prepare(RecordView record);

  std::string_view Keep(std::string text) { return kept_.emplace_back(std::move(text)); }

 private:
  const CollectionInfo& info_;
  std::string_view tenant_;
  std::deque<std::string> kept_;
};

// Adds to `batch` the prepared records that differ from those of the snapshot, and counts them.
// AlreadyExists: `keep_vectors` is set, and one would change a vector.
absl::StatusOr<v1::UpsertResponse> StageUpserts(std::span<const RecordView> records,
                                                bool keep_vectors, const Snapshot& snapshot,
                                                Batch& batch, Task& task);

}  // namespace isotrope::api
