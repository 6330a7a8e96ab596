#pragma once

#include <cstddef>
#include <deque>
#include <memory>

#include "client/cpp/client.h"

namespace isotrope {

// Writes any number of records in bounded memory. They travel in batches below gRPC's 4 MiB limit,
// several at a time, so the caller prepares one while the server syncs another. If the connection
// breaks, the batches not yet acknowledged are sent again.
//
// Each batch is atomic, but the whole is not: after an error, which ends the upserter's use,
// `acknowledged()` counts what is known to be stored. Not thread-safe.
//
//   Upserter upserter(client, settings);
//   for (v1::Record& record : records) ABSL_RETURN_IF_ERROR(upserter.Add(std::move(record)));
//   ABSL_RETURN_IF_ERROR(upserter.Flush());
class Upserter {
 public:
  // `settings` is a request without records, which each batch copies. `client` must outlive this.
  Upserter(Client& client, v1::UpsertRequest settings);
  // Abandons what has not been flushed.
  ~Upserter();

  // Queues a record. An error may concern an earlier one.
  absl::Status Add(v1::Record record);

  // Returns once every record added is durable.
  absl::Status Flush();

  // The sums over the batches acknowledged so far, and the revision that holds them.
  const v1::UpsertResponse& acknowledged() const { return acknowledged_; }

 private:
  class Stream;

  void CloseBatch();
  // Sends every closed batch, and waits until at most `in_flight` are unacknowledged.
  absl::Status Pump(size_t in_flight);
  absl::Status PumpOnce(size_t in_flight);
  void Acknowledge(const v1::UpsertResponse& result);

  Client& client_;
  const v1::UpsertRequest settings_;
  v1::UpsertRequest open_batch_;
  size_t open_bytes_ = 0;
  std::deque<v1::StreamUpsertRequest> unacknowledged_;
  size_t sent_ = 0;  // How many of those `stream_` has carried.
  std::unique_ptr<Stream> stream_;
  v1::UpsertResponse acknowledged_;
};

}  // namespace isotrope
