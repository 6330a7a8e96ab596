#include "server/services.h"

#include <deque>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "lib/api/records.h"
#include "lib/base/errors.h"
#include "server/methods.h"

namespace isotrope {
namespace {

// Reads a batch, commits it, acknowledges it, and only then reads the next.
class UpsertStream final
    : public grpc::ServerBidiReactor<v1::StreamUpsertRequest, v1::StreamUpsertResponse> {
 public:
  UpsertStream(Dispatcher& dispatcher, grpc::CallbackServerContext& context)
      : dispatcher_(dispatcher), context_(context) {
    StartRead(&request_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    response_.Clear();
    dispatcher_.Run(
        v1::LANE_WRITE, context_,
        [this](api::Call call) {
          return api::Upsert(call, request_.batch(), *response_.mutable_result());
        },
        [this](grpc::Status status) {
          status.ok() ? StartWrite(&response_) : Finish(std::move(status));
        });
  }
  void OnWriteDone(bool ok) override {
    ok ? StartRead(&request_) : Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

 private:
  Dispatcher& dispatcher_;
  grpc::CallbackServerContext& context_;
  v1::StreamUpsertRequest request_;
  v1::StreamUpsertResponse response_;
};

// Parses, handles and serialises on the lane's thread, so gRPC's own threads only pass bytes.
absl::Status HandleBytes(const Method& method, api::Call call, grpc::ByteBuffer in,
                         grpc::ByteBuffer& out) {
  using google::protobuf::Message;
  using Codec = grpc::SerializationTraits<Message>;
  google::protobuf::Arena arena;
  Message* request = method.request->New(&arena);
  Message* response = method.response->New(&arena);
  if (!Codec::Deserialize(&in, request).ok()) {
    return Invalid("the request is not a valid ", request->GetTypeName());
  }
  ABSL_RETURN_IF_ERROR(method.handler(call, *request, *response));
  bool owned = false;
  const grpc::Status written = Codec::Serialize(*response, &out, &owned);
  return written.ok() ? absl::OkStatus() : absl::InternalError(written.error_message());
}

// Registers methods as generated services do, but from the descriptors.
class DescribedService final : public grpc::Service {
 public:
  DescribedService(const google::protobuf::ServiceDescriptor& service, Dispatcher& dispatcher) {
    for (const Method& method : Methods()) {
      if (method.descriptor->service() == &service) AddUnary(method, dispatcher);
    }
    if (service.FindMethodByName("StreamUpsert") == nullptr) return;
    Add("/isotrope.v1.RecordService/StreamUpsert", grpc::internal::RpcMethod::BIDI_STREAMING,
        new grpc::internal::CallbackBidiHandler<v1::StreamUpsertRequest, v1::StreamUpsertResponse>(
            [&](grpc::CallbackServerContext* context) {
              return new UpsertStream(dispatcher, *context);
            }));
  }

 private:
  void AddUnary(const Method& method, Dispatcher& dispatcher) {
    const auto start = [&](grpc::CallbackServerContext* context, const grpc::ByteBuffer* in,
                           grpc::ByteBuffer* out) {
      grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
      dispatcher.Run(
          method.lane(), *context,
          [&method, in, out](api::Call call) { return HandleBytes(method, call, *in, *out); },
          [reactor](grpc::Status status) { reactor->Finish(std::move(status)); });
      return reactor;
    };
    Add(absl::StrCat("/", method.descriptor->service()->full_name(), "/",
                     method.descriptor->name()),
        grpc::internal::RpcMethod::NORMAL_RPC,
        new grpc::internal::CallbackUnaryHandler<grpc::ByteBuffer, grpc::ByteBuffer>(start));
  }

  // Takes ownership of `handler`.
  void Add(std::string path, grpc::internal::RpcMethod::RpcType type,
           grpc::internal::MethodHandler* handler) {
    AddMethod(new grpc::internal::RpcServiceMethod(paths_.emplace_back(std::move(path)).c_str(),
                                                   type, nullptr));
    MarkMethodCallback(static_cast<int>(paths_.size()) - 1, handler);
  }

  std::deque<std::string> paths_;  // gRPC keeps pointers to them.
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeServices(Dispatcher& dispatcher) {
  // Reflection lists a service by the name of its first method, so each needs an object.
  std::vector<std::unique_ptr<grpc::Service>> services;
  const google::protobuf::ServiceDescriptor* last = nullptr;
  for (const Method& method : Methods()) {
    const auto* service = method.descriptor->service();
    if (std::exchange(last, service) != service) {
      services.push_back(std::make_unique<DescribedService>(*service, dispatcher));
    }
  }
  return services;
}

}  // namespace isotrope
