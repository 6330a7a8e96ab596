#include "server/peer_service.h"

#include <optional>
#include <utility>

#include <openssl/crypto.h>

#include "isotrope/peer/v1/peer_service.grpc.pb.h"
#include "server/peer_channels.h"
#include "server/reflection_guard.h"

namespace isotrope {
namespace {

// They may wait for the store but never for another node, so no two nodes can wait for each other.
constexpr size_t kAnsweringThreads = 32;

class Answering final : public grpc::ServerWriteReactor<wire::AskResponse> {
 public:
  void Start(absl::StatusOr<ShardAnswer> answer) {
    if (!answer.ok()) {
      const absl::Status& status = answer.status();
      return Finish({static_cast<grpc::StatusCode>(status.code()), std::string(status.message())});
    }
    answer_ = *std::move(answer);
    WriteNext();
  }

 private:
  void WriteNext() {
    piece_ = answer_.NextPiece();
    answer_.has_more() ? StartWrite(&piece_) : StartWriteAndFinish(&piece_, {}, grpc::Status::OK);
  }

  void OnWriteDone(bool ok) override { ok ? WriteNext() : Finish(grpc::Status::CANCELLED); }
  void OnDone() override { delete this; }

  ShardAnswer answer_;
  wire::AskResponse piece_;
};

class PeerService final : public wire::PeerService::CallbackService {
 public:
  PeerService(Engine& engine, std::string secret) : engine_(engine), secret_(std::move(secret)) {}

  grpc::ServerWriteReactor<wire::AskResponse>* Ask(grpc::CallbackServerContext* context,
                                                   const wire::AskRequest* question) override {
    auto* answering = new Answering();
    const std::string_view given = MetadataOf(*context, kPeerHeader);
    if (given.size() != secret_.size() ||
        CRYPTO_memcmp(given.data(), secret_.data(), given.size()) != 0) {
      answering->Start(absl::UnauthenticatedError("only the cluster's own nodes may ask"));
      return answering;
    }
    threads_.Post([this, context, question, answering] {
      // A whole shard is summed only for a job or a report, which must not hold up searches.
      const bool bulky = question->has_transform() || question->has_stored_moments() ||
                         question->has_fingerprints();
      Task task(engine_.pool(), bulky ? Priority::kBackground : Priority::kForeground,
                [context] { return context->IsCancelled(); });
      answering->Start(engine_.node()->Answer(*question, task));
    });
    return answering;
  }

 private:
  Engine& engine_;
  const std::string secret_;
  Pool threads_{kAnsweringThreads};
};

}  // namespace

std::unique_ptr<grpc::Service> MakePeerService(Engine& engine, std::string secret) {
  return std::make_unique<PeerService>(engine, std::move(secret));
}

}  // namespace isotrope
