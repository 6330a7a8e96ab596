#include "client/cpp/upserter.h"

#include <utility>

#include "grpcpp/alarm.h"
#include "grpcpp/channel.h"
#include "isotrope/v1/record_service.grpc.pb.h"

namespace isotrope {
namespace {

// Each batch costs the server a sync, so they are as large as the limit comfortably allows.
constexpr size_t kBatchBytes = size_t{3} << 20;
constexpr size_t kRecordFramingBytes = 5;  // A record's tag and length.
constexpr size_t kBatchesInFlight = 3;

}  // namespace

// One StreamUpsert call. It may run for hours, so the deadline applies to each step.
class Upserter::Stream {
 public:
  explicit Stream(const Connection& connection) : connection_(connection) {
    connection.Authorize(*context_);
    call_ = v1::RecordService::NewStub(connection.channel())->StreamUpsert(context_.get());
  }
  ~Stream() { context_->TryCancel(); }

  bool Write(const v1::StreamUpsertRequest& request) {
    return WithDeadline([&] { return call_->Write(request); });
  }

  bool Read(v1::StreamUpsertResponse& response) {
    return WithDeadline([&] { return call_->Read(&response); });
  }

  // Why Read returned false.
  absl::Status Failure() {
    const grpc::Status status = call_->Finish();
    if (timed_out_) return connection_.TooSlow();
    // Nothing here cancelled it, so the server is shutting down.
    if (status.ok() || status.error_code() == grpc::CANCELLED) {
      return connection_.Unavailable("it ended the stream");
    }
    return connection_.Explain(status, *context_);
  }

 private:
  bool WithDeadline(absl::FunctionRef<bool()> step) {
    const auto deadline = connection_.Deadline();
    grpc::Alarm alarm;
    alarm.Set(deadline, [context = context_](bool expired) {
      if (expired) context->TryCancel();
    });
    if (step()) return true;
    timed_out_ |= std::chrono::system_clock::now() >= deadline;
    return false;
  }

  const Connection& connection_;
  // Shared with the alarms, which fire on another thread.
  std::shared_ptr<grpc::ClientContext> context_ = std::make_shared<grpc::ClientContext>();
  std::unique_ptr<grpc::ClientReaderWriter<v1::StreamUpsertRequest, v1::StreamUpsertResponse>>
      call_;
  bool timed_out_ = false;
};

Upserter::Upserter(Client& client, v1::UpsertRequest settings)
    : client_(client), settings_(std::move(settings)), open_batch_(settings_) {}

Upserter::~Upserter() = default;

absl::Status Upserter::Add(v1::Record record) {
  const size_t bytes = record.ByteSizeLong() + kRecordFramingBytes;
  if (open_bytes_ + bytes > kBatchBytes) {
    CloseBatch();
    ABSL_RETURN_IF_ERROR(Pump(kBatchesInFlight));
  }
  open_batch_.mutable_records()->Add(std::move(record));
  open_bytes_ += bytes;
  return absl::OkStatus();
}

absl::Status Upserter::Flush() {
  CloseBatch();
  return Pump(0);
}

void Upserter::CloseBatch() {
  if (open_batch_.records().empty()) return;
  *unacknowledged_.emplace_back().mutable_batch() = std::exchange(open_batch_, settings_);
  open_bytes_ = 0;
}

absl::Status Upserter::Pump(size_t in_flight) {
  if (unacknowledged_.empty()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(client_.connection_.status());
  return client_.connection_.Retry([&] { return PumpOnce(in_flight); });
}

absl::Status Upserter::PumpOnce(size_t in_flight) {
  if (stream_ == nullptr) {
    stream_ = std::make_unique<Stream>(client_.connection_);
    sent_ = 0;
  }
  while (sent_ < unacknowledged_.size() && stream_->Write(unacknowledged_[sent_])) ++sent_;

  // After a failed write, read on: the last acknowledgements come first, and then the cause.
  const bool broken = sent_ < unacknowledged_.size();
  while (broken || unacknowledged_.size() > in_flight) {
    v1::StreamUpsertResponse response;
    if (!stream_->Read(response)) return std::exchange(stream_, nullptr)->Failure();
    Acknowledge(response.result());
  }
  return absl::OkStatus();
}

void Upserter::Acknowledge(const v1::UpsertResponse& result) {
  unacknowledged_.pop_front();
  --sent_;
  acknowledged_.set_revision(result.revision());
  acknowledged_.set_inserted(acknowledged_.inserted() + result.inserted());
  acknowledged_.set_replaced(acknowledged_.replaced() + result.replaced());
  acknowledged_.set_unchanged(acknowledged_.unchanged() + result.unchanged());
  client_.revisions_.Observe(settings_.collection(), result.revision());
}

}  // namespace isotrope
