#pragma once

#include <utility>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "client/cpp/connection.h"
#include "client/cpp/options.h"
#include "client/cpp/revisions.h"
#include "client/cpp/rpc.h"

namespace isotrope {

// Calls an Isotrope server. Thread-safe, and connects on first use.
//
//   Client client;
//   v1::CountRequest request;
//   request.set_collection("docs");
//   ABSL_ASSIGN_OR_RETURN(const v1::CountResponse response, client.Call(request));
//
// For work that takes more than one call, see upserter.h, batches.h and jobs.h.
class Client {
 public:
  explicit Client(ClientOptions options = {}) : connection_(std::move(options)) {}

  // Calls the method that takes `request`, with a deadline, and with retries if it is idempotent.
  // `min_revision` is raised to the newest revision that this client has seen of the collection,
  // so reads reflect its writes and never go back in time.
  template <class Request>
  absl::StatusOr<ResponseTo<Request>> Call(Request request) {
    ResponseTo<Request> response;
    ABSL_RETURN_IF_ERROR(Invoke(request, response));
    return response;
  }

 private:
  friend class Upserter;

  absl::Status Invoke(google::protobuf::Message& request, google::protobuf::Message& response);

  Connection connection_;
  Revisions revisions_;
};

}  // namespace isotrope
