#include "server/services.h"

#include <deque>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "lib/base/errors.h"
#include "server/memory_needs.h"
#include "server/methods.h"
#include "server/reflection_guard.h"

namespace isotrope {
namespace {

using google::protobuf::Message;
using Codec = grpc::SerializationTraits<Message>;

// Gives the call its id, which goes back with its status.
std::string Identify(grpc::CallbackServerContext& context) {
  std::string id = RequestId(MetadataOf(context, "x-request-id"));
  context.AddTrailingMetadata("x-request-id", id);
  return id;
}

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

absl::Status Parse(grpc::ByteBuffer bytes, Reservation& memory, Message& request) {
  {
    grpc::ProtoBufferReader reader(&bytes);
    google::protobuf::io::CodedInputStream wire(&reader);
    ABSL_RETURN_IF_ERROR(memory.Add(BytesToParse(wire, *request.GetDescriptor()), "this request"));
  }
  if (Codec::Deserialize(&bytes, &request).ok()) return absl::OkStatus();
  return Invalid("the request is not a valid ", request.GetTypeName(),
                 "; is all of its text UTF-8?");
}

absl::Status Write(const Message& response, grpc::ByteBuffer& bytes) {
  bool owned = false;
  const grpc::Status written = Codec::Serialize(response, &bytes, &owned);
  return written.ok() ? absl::OkStatus() : absl::InternalError(written.error_message());
}

// gRPC's own threads only pass bytes: they are parsed and written on the lane's thread.
Exchange ExchangeOf(grpc::CallbackServerContext& context, std::string request_id,
                    const grpc::ByteBuffer& in, grpc::ByteBuffer& out,
                    absl::AnyInvocable<void(const absl::Status&)> finish) {
  return {
      .transport = "grpc",
      .authorization = std::string(MetadataOf(context, "authorization")),
      .request_id = std::move(request_id),
      .deadline = absl::FromChrono(context.deadline()),
      .abandoned = [&context] { return context.IsCancelled(); },
      .receive = [&in](Reservation& memory) { return memory.Add(in.Length(), "this request"); },
      .parse = [&in](Reservation& memory, Message& request) { return Parse(in, memory, request); },
      .write = [&out](const Message& response) { return Write(response, out); },
      .finish = std::move(finish)};
}

// Reads a batch, commits it, acknowledges it, and only then reads the next. Each batch is a call to
// the dispatcher, so a key that is revoked stops its streams too.
class UpsertStream final : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  UpsertStream(Dispatcher& dispatcher, grpc::CallbackServerContext& context)
      : dispatcher_(dispatcher), context_(context), request_id_(Identify(context)) {
    // Without a key, it may not even stay open.
    const auto key = dispatcher.keys().Authenticate(MetadataOf(context, "authorization"));
    key.ok() ? StartRead(&in_) : Finish(ToGrpc(key.status()));
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    out_.Clear();
    dispatcher_.Run(
        StreamUpsertMethod(),
        ExchangeOf(context_, request_id_, in_, out_, [this](const absl::Status& status) {
          status.ok() ? StartWrite(&out_) : Finish(ToGrpc(status));
        }));
  }
  void OnWriteDone(bool ok) override {
    in_.Clear();
    ok ? StartRead(&in_) : Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

 private:
  Dispatcher& dispatcher_;
  grpc::CallbackServerContext& context_;
  const std::string request_id_;
  grpc::ByteBuffer in_;
  grpc::ByteBuffer out_;
};

// Registers methods as generated services do, but from the descriptors.
class DescribedService final : public grpc::Service {
 public:
  DescribedService(const google::protobuf::ServiceDescriptor& service, Dispatcher& dispatcher) {
    for (const Method& method : Methods()) {
      if (method.descriptor->service() == &service) AddUnary(method, dispatcher);
    }
    if (StreamUpsertMethod().descriptor->service() != &service) return;
    Add(StreamUpsertMethod(), grpc::internal::RpcMethod::BIDI_STREAMING,
        new grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>(
            [&](grpc::CallbackServerContext* context) {
              return new UpsertStream(dispatcher, *context);
            }));
  }

 private:
  void AddUnary(const Method& method, Dispatcher& dispatcher) {
    const auto start = [&](grpc::CallbackServerContext* context, const grpc::ByteBuffer* in,
                           grpc::ByteBuffer* out) {
      grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
      const auto finish = [reactor](const absl::Status& status) {
        reactor->Finish(ToGrpc(status));
      };
      dispatcher.Run(method, ExchangeOf(*context, Identify(*context), *in, *out, finish));
      return reactor;
    };
    Add(method, grpc::internal::RpcMethod::NORMAL_RPC,
        new grpc::internal::CallbackUnaryHandler<grpc::ByteBuffer, grpc::ByteBuffer>(start));
  }

  // Takes ownership of `handler`.
  void Add(const Method& method, grpc::internal::RpcMethod::RpcType type,
           grpc::internal::MethodHandler* handler) {
    paths_.push_back(
        absl::StrCat("/", method.descriptor->service()->full_name(), "/", method.name()));
    AddMethod(new grpc::internal::RpcServiceMethod(paths_.back().c_str(), type, nullptr));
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
