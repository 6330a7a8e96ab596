#include "server/services.h"

#include <deque>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "lib/base/errors.h"
#include "server/methods.h"

namespace isotrope {
namespace {

using google::protobuf::Message;
using Codec = grpc::SerializationTraits<Message>;

// gRPC's own threads only pass bytes: they are parsed and written on the lane's thread.
Exchange ExchangeOf(grpc::CallbackServerContext& context, const grpc::ByteBuffer& in,
                    grpc::ByteBuffer& out, absl::AnyInvocable<void(grpc::Status)> finish) {
  return {
      .transport = "grpc",
      .abandoned = [&context] { return context.IsCancelled(); },
      .read =
          [&in](Message& request) {
            grpc::ByteBuffer bytes = in;
            if (Codec::Deserialize(&bytes, &request).ok()) return absl::OkStatus();
            return Invalid("the request is not a valid ", request.GetTypeName(),
                           "; is all of its text UTF-8?");
          },
      .write =
          [&out](const Message& response) {
            bool owned = false;
            const grpc::Status written = Codec::Serialize(response, &out, &owned);
            return written.ok() ? absl::OkStatus() : absl::InternalError(written.error_message());
          },
      .finish =
          [finish = std::move(finish)](const absl::Status& status) mutable {
            finish({static_cast<grpc::StatusCode>(status.code()), std::string(status.message())});
          }};
}

// Reads a batch, commits it, acknowledges it, and only then reads the next.
class UpsertStream final : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  UpsertStream(Dispatcher& dispatcher, grpc::CallbackServerContext& context)
      : dispatcher_(dispatcher), context_(context) {
    StartRead(&in_);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    out_.Clear();
    dispatcher_.Run(StreamUpsertMethod(),
                    ExchangeOf(context_, in_, out_, [this](grpc::Status status) {
                      status.ok() ? StartWrite(&out_) : Finish(std::move(status));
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
      dispatcher.Run(method, ExchangeOf(*context, *in, *out, [reactor](grpc::Status status) {
                       reactor->Finish(std::move(status));
                     }));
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
