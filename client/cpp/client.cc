#include "client/cpp/client.h"

#include <algorithm>
#include <string>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/notification.h"
#include "google/protobuf/descriptor.pb.h"
#include "grpcpp/channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/proto_utils.h"

namespace isotrope {
namespace {

using google::protobuf::Message;
using google::protobuf::MethodDescriptor;

// Each service has a file to itself, and each method a request type.
const MethodDescriptor& MethodTaking(const Message& request) {
  const auto* service = request.GetDescriptor()->file()->service(0);
  for (int i = 0; i < service->method_count(); ++i) {
    if (service->method(i)->input_type() == request.GetDescriptor()) return *service->method(i);
  }
  LOG(FATAL) << "no method takes " << request.GetTypeName();
}

bool IsIdempotent(const MethodDescriptor& method) {
  return method.options().idempotency_level() !=
         google::protobuf::MethodOptions::IDEMPOTENCY_UNKNOWN;
}

std::string CollectionOf(const Message& request) {
  const auto* field = request.GetDescriptor()->FindFieldByName("collection");
  return field == nullptr ? "" : request.GetReflection()->GetString(request, field);
}

uint64_t RevisionOf(const Message& response) {
  const auto* field = response.GetDescriptor()->FindFieldByName("revision");
  return field == nullptr ? 0 : response.GetReflection()->GetUInt64(response, field);
}

void RaiseMinRevision(Message& request, uint64_t revision) {
  const auto* field = request.GetDescriptor()->FindFieldByName("min_revision");
  if (field == nullptr) return;
  const auto* fields = request.GetReflection();
  fields->SetUInt64(&request, field, std::max(revision, fields->GetUInt64(request, field)));
}

// Revisions seen before such a request belong to another collection of the same name.
bool StartsAfresh(const Message& request) {
  return request.GetDescriptor() == v1::CreateCollectionRequest::descriptor() ||
         request.GetDescriptor() == v1::DropCollectionRequest::descriptor();
}

absl::Status CallOnce(const Connection& connection, const MethodDescriptor& method,
                      const Message& request, Message& response) {
  const std::string path = absl::StrCat("/", method.service()->full_name(), "/", method.name());
  grpc::ClientContext context;
  context.set_deadline(connection.Deadline());
  connection.Authorize(context);
  grpc::Status status;
  absl::Notification done;
  grpc::TemplatedGenericStub<Message, Message> stub(connection.channel());
  stub.UnaryCall(&context, path, {}, &request, &response, [&](grpc::Status outcome) {
    status = std::move(outcome);
    done.Notify();
  });
  done.WaitForNotification();
  return connection.Explain(status, context);
}

}  // namespace

absl::Status Client::Invoke(Message& request, Message& response) {
  ABSL_RETURN_IF_ERROR(connection_.status());
  const MethodDescriptor& method = MethodTaking(request);
  const std::string collection = CollectionOf(request);
  RaiseMinRevision(request, revisions_.Newest(collection));

  const auto attempt = [&] { return CallOnce(connection_, method, request, response); };
  ABSL_RETURN_IF_ERROR(IsIdempotent(method) ? connection_.Retry(attempt) : attempt());

  if (StartsAfresh(request)) revisions_.Forget(collection);
  revisions_.Observe(collection, RevisionOf(response));
  return absl::OkStatus();
}

}  // namespace isotrope
