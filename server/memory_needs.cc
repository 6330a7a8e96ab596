#include "server/memory_needs.h"

#include <algorithm>
#include <array>
#include <string>

#include "isotrope/v1/methods.h"
#include "lib/api/records.h"
#include "lib/service/engine.h"
#include "lib/service/footprint.h"
#include "lib/service/limits.h"

namespace isotrope {
namespace {

using google::protobuf::Message;

constexpr size_t kParsedItemBytes = 96;  // A string or a small message, with its list's pointers.
constexpr size_t kHitBytes = 400;        // Among the candidates, in the reply, and written out.
constexpr size_t kCopiesOfReply = 3;     // The message, its bytes, and the port's buffer.

// Stops at the first fault, which the parser then reports.
size_t CountItems(google::protobuf::io::CodedInputStream& wire,
                  const google::protobuf::Descriptor& type) {
  size_t items = 0;
  for (uint32_t tag = 0; (tag = wire.ReadTag()) != 0;) {
    const auto* field = type.FindFieldByNumber(static_cast<int>(tag >> 3));
    const uint32_t wire_type = tag & 7;
    const bool delimited = wire_type == 2;
    items += delimited || field == nullptr ? 1 : 0;
    uint64_t number = 0;
    if ((wire_type == 0 || delimited) && !wire.ReadVarint64(&number)) break;
    const int size = wire_type == 1   ? 8
                     : wire_type == 5 ? 4
                     : delimited      ? static_cast<int>(number)
                                      : 0;
    if (delimited && field != nullptr && field->message_type() != nullptr) {
      const auto [outer, depth_left] = wire.IncrementRecursionDepthAndPushLimit(size);
      if (depth_left < 0) break;
      items += CountItems(wire, *field->message_type());
      if (!wire.DecrementRecursionDepthAndPopLimit(outer)) break;
    } else if (!wire.Skip(size)) {
      break;
    }
  }
  return items;
}

// Each estimate is for the request types that it takes. A request that names nothing real needs
// nothing, and its handler says what is wrong.
template <typename... Requests>
size_t Estimate(api::Call call, const Message& request, const auto& estimate) {
  const auto of = [&](const auto* typed) -> size_t {
    if (typed == nullptr) return 0;
    const auto collection = call.engine.Find(typed->collection());
    return collection.ok() ? estimate(*(*collection)->Current(), *typed) : 0;
  };
  return (of(google::protobuf::DynamicCastMessage<Requests>(&request)) + ...);
}

// An update writes each of its records again.
size_t RecordsUpdatedBy(api::Call call, const v1::UpdatePayloadRequest& request) {
  if (!request.ids().empty()) return request.ids_size();
  v1::CountRequest count;
  count.set_collection(request.collection());
  count.set_tenant(request.tenant());
  *count.mutable_filter() = request.filter();
  v1::CountResponse counted;
  return api::Count(call, count, counted).ok() ? counted.count() : 0;
}

size_t BytesOfRecords(const Snapshot& snapshot, size_t records) {
  return kCopiesOfReply * std::min(records * footprint::OfRecord(snapshot), limits::kReplyBytes);
}

size_t BytesOfHits(const Snapshot& snapshot, const v1::SearchRequest& request) {
  const size_t k = std::min<size_t>(request.has_k() ? request.k() : 10, snapshot.count());
  const size_t hits = request.queries_size() * k;
  if (request.k() > limits::kK || hits > limits::kHits) return 0;  // Refused by its own limit.
  const size_t vector = snapshot.info->dimension * sizeof(float);
  const size_t record = footprint::OfRecord(snapshot);
  const bool with_content =
      request.with_text() || request.with_payload() || !request.payload_fields().empty();
  const size_t content =
      (request.with_vector() ? vector : 0) + (with_content ? record - std::min(record, vector) : 0);
  return hits * kHitBytes + kCopiesOfReply * std::min(hits * content, limits::kReplyBytes) +
         std::min<size_t>(request.queries_size(), limits::kQueries) * 3 * vector;
}

}  // namespace

Need NeedOf(const Method& method) {
  constexpr std::array kVerbs = {"Delete", "Drop", "Unload", "Cancel", "Stop"};
  const auto starts = [&](const char* verb) { return method.name().starts_with(verb); };
  return std::ranges::any_of(kVerbs, starts) ? Need::kFreeing : Need::kPassing;
}

size_t BytesToParse(google::protobuf::io::CodedInputStream& wire,
                    const google::protobuf::Descriptor& type) {
  const size_t items = CountItems(wire, type);
  return items * kParsedItemBytes + wire.CurrentPosition();
}

size_t BytesToParse(std::string_view json) {
  size_t commas = 0;
  size_t marks = 0;  // Two for each string, object and array.
  for (const char c : json) {
    commas += c == ',' ? 1 : 0;
    marks += c == '"' || c == '{' || c == '}' || c == '[' || c == ']' ? 1 : 0;
  }
  // A number takes two places in the parser's index, and is copied twice.
  return json.size() + commas * 16 + marks / 2 * kParsedItemBytes;
}

size_t BytesToKeep(api::Call call, const Message& request) {
  if (const auto* stream =
          google::protobuf::DynamicCastMessage<v1::StreamUpsertRequest>(&request)) {
    return BytesToKeep(call, stream->batch());
  }
  const auto records = [](const Snapshot& snapshot, const auto& write) {
    return footprint::OfWrite(snapshot, write.records_size(), write.ByteSizeLong());
  };
  const auto update = [&](const Snapshot& snapshot, const v1::UpdatePayloadRequest& write) {
    const size_t count = RecordsUpdatedBy(call, write);
    return footprint::OfWrite(snapshot, count,
                              count * (footprint::OfRecord(snapshot) + write.payload().size()));
  };
  const auto set = [](const Snapshot&, const auto& put) { return 3 * put.ByteSizeLong(); };
  const auto index = [&](const Snapshot& snapshot, const auto& load) -> size_t {
    const auto version = snapshot.catalogue->Resolve(load.version());
    if (!version.ok() || (*version)->about.loaded()) return 0;
    return footprint::OfIndex(snapshot, (*version)->about.index(), call.engine.pool().size());
  };
  return Estimate<v1::UpsertRequest, v1::ReplaceRequest>(call, request, records) +
         Estimate<v1::UpdatePayloadRequest>(call, request, update) +
         Estimate<v1::PutReferenceSetRequest, v1::PutEvaluationSetRequest>(call, request, set) +
         Estimate<v1::LoadVersionRequest, v1::PromoteRequest, v1::SetLabelRequest>(call, request,
                                                                                   index);
}

size_t BytesToAnswer(api::Call call, const Message& request) {
  const auto get = [](const Snapshot& snapshot, const v1::GetRequest& read) {
    return BytesOfRecords(snapshot, read.ids_size());
  };
  const auto apply = [](const Snapshot&, const v1::ApplyRequest& read) {
    return kCopiesOfReply * read.ByteSizeLong();
  };
  const auto matrix = [](const Snapshot& snapshot, const v1::ExportVersionRequest&) {
    return kCopiesOfReply * snapshot.info->dimension * snapshot.info->dimension * sizeof(float);
  };
  const auto spectrum = [&](const Snapshot& snapshot, const v1::DiagnoseRequest&) {
    return footprint::OfSpectrum(snapshot, call.engine.pool().size());
  };
  return Estimate<v1::SearchRequest>(call, request, BytesOfHits) +
         Estimate<v1::GetRequest>(call, request, get) +
         Estimate<v1::ApplyRequest>(call, request, apply) +
         Estimate<v1::ExportVersionRequest>(call, request, matrix) +
         Estimate<v1::DiagnoseRequest>(call, request, spectrum);
}

}  // namespace isotrope
