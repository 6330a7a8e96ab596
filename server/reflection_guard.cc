#include "server/reflection_guard.h"

#include <string>

#include "absl/log/check.h"
#include "google/protobuf/unknown_field_set.h"
#include "grpcpp/support/byte_buffer.h"

namespace isotrope {
namespace {

using grpc::experimental::InterceptionHookPoints;
using grpc::experimental::ServerRpcInfo;

std::string Serialized(const google::protobuf::UnknownFieldSet& fields) {
  std::string bytes;
  CHECK(fields.SerializeToString(&bytes));
  return bytes;
}

// A ServerReflectionResponse with only its error_response. gRPC does not install that type.
grpc::ByteBuffer ErrorResponse(const absl::Status& status) {
  google::protobuf::UnknownFieldSet error;
  error.AddVarint(1, status.raw_code());
  error.AddLengthDelimited(2, status.message());
  google::protobuf::UnknownFieldSet response;
  response.AddLengthDelimited(7, Serialized(error));
  const grpc::Slice slice(Serialized(response));
  return {&slice, 1};
}

// A server's interceptor cannot end a call with a status, so this replaces all that the call sends.
class ReflectionGuard final : public grpc::experimental::Interceptor {
 public:
  ReflectionGuard(const Keyring& keys, const grpc::ServerContextBase& context)
      : keys_(keys), context_(context) {}

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    const bool reply = batch->QueryInterceptionHookPoint(InterceptionHookPoints::PRE_SEND_MESSAGE);
    const bool end = batch->QueryInterceptionHookPoint(InterceptionHookPoints::PRE_SEND_STATUS);
    const absl::Status status =
        reply || end ? keys_.Authenticate(MetadataOf(context_, "authorization")).status()
                     : absl::OkStatus();
    if (!status.ok() && reply) *batch->GetSerializedSendMessage() = ErrorResponse(status);
    if (!status.ok() && end) {
      batch->ModifySendStatus({grpc::UNAUTHENTICATED, std::string(status.message())});
    }
    batch->Proceed();
  }

 private:
  const Keyring& keys_;
  const grpc::ServerContextBase& context_;
};

class GuardFactory final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit GuardFactory(const Keyring& keys) : keys_(keys) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(ServerRpcInfo* call) override {
    const bool reflects = call->method() != nullptr &&
                          std::string_view(call->method()).starts_with("/grpc.reflection.");
    return reflects ? new ReflectionGuard(keys_, *call->server_context()) : nullptr;
  }

 private:
  const Keyring& keys_;
};

}  // namespace

std::string_view MetadataOf(const grpc::ServerContextBase& context, std::string_view name) {
  const auto found = context.client_metadata().find({name.data(), name.size()});
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> GuardReflection(
    const Keyring& keys) {
  return std::make_unique<GuardFactory>(keys);
}

}  // namespace isotrope
