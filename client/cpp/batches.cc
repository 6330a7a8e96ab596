#include "client/cpp/batches.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace isotrope {
namespace {

using google::protobuf::RepeatedPtrField;

// Half of the limit, since a reply's size can only be estimated.
constexpr size_t kChunkBytes = size_t{2} << 20;
constexpr size_t kFramingBytes = 5;  // An item's tag and length.

// Guesses for the first reply.
constexpr size_t kHitBytes = 128;
constexpr size_t kTextAndPayloadBytes = 8192;
constexpr size_t kLongestVectorBytes = 8192 * sizeof(float);

size_t SizeOf(const std::string& id) { return id.size(); }
size_t SizeOf(const google::protobuf::Message& item) { return item.ByteSizeLong(); }

// A search that named the version's number would leave its experiment, whose key pins it anyway.
bool InExperiment(const v1::SearchResponse& reply) { return !reply.experiment().empty(); }
bool InExperiment(const v1::ApplyResponse&) { return false; }

// Sends the `items` of `request` a chunk at a time. `reply_bytes` guesses how much one item adds to
// the reply, until there are replies to measure.
template <class Request, class Item>
absl::StatusOr<ResponseTo<Request>> CallInChunks(Client& client, Request request,
                                                 RepeatedPtrField<Item>* (Request::*items)(),
                                                 size_t reply_bytes) {
  RepeatedPtrField<Item> all;
  all.Swap((request.*items)());
  ResponseTo<Request> joined;
  size_t most_reply_bytes = 0;
  int next = 0;
  do {
    Request chunk = request;
    const int first = next;
    for (size_t bytes = 0; next < all.size(); ++next) {
      bytes += std::max(SizeOf(all[next]) + kFramingBytes, reply_bytes);
      if (bytes > kChunkBytes && next > first) break;
      (chunk.*items)()->Add(std::move(all[next]));
    }

    const auto reply = client.Call(std::move(chunk));
    if (!reply.ok()) {
      if (first == 0) return reply.status();
      // The server numbers the items within their chunk.
      return absl::Status(reply.status().code(), absl::StrCat(reply.status().message(),
                                                              " (counting from item ", first, ")"));
    }
    if constexpr (requires { reply->version(); }) {
      if (first > 0 && reply->version() != joined.version()) {
        return absl::AbortedError("the experiment ended in the middle of the batch; try again");
      }
      if (!InExperiment(*reply)) request.set_version(absl::StrCat(reply->version()));
    }
    most_reply_bytes = std::max(most_reply_bytes, SizeOf(*reply) / std::max(next - first, 1));
    reply_bytes = std::max(most_reply_bytes, reply_bytes / 4);  // Trust small replies slowly.
    joined.MergeFrom(*reply);
  } while (next < all.size());
  return joined;
}

}  // namespace

absl::StatusOr<v1::SearchResponse> Search(Client& client, v1::SearchRequest request) {
  const size_t hits = request.has_k() ? request.k() : 10;
  const bool with_content = request.with_text() || request.with_payload();
  const size_t reply_bytes = hits * (with_content ? kTextAndPayloadBytes : kHitBytes);
  auto reply =
      CallInChunks(client, std::move(request), &v1::SearchRequest::mutable_queries, reply_bytes);
  if (reply.ok()) {
    const std::set<uint32_t> missing(reply->missing_shards().begin(),
                                     reply->missing_shards().end());
    reply->mutable_missing_shards()->Assign(missing.begin(), missing.end());
  }
  return reply;
}

absl::StatusOr<v1::GetResponse> Get(Client& client, v1::GetRequest request) {
  const size_t reply_bytes =
      kTextAndPayloadBytes + (request.with_vector() ? kLongestVectorBytes : 0);
  return CallInChunks(client, std::move(request), &v1::GetRequest::mutable_ids, reply_bytes);
}

absl::StatusOr<v1::ApplyResponse> Apply(Client& client, v1::ApplyRequest request) {
  // A transform never lengthens a vector, so the request's size bounds the reply's.
  return CallInChunks(client, std::move(request), &v1::ApplyRequest::mutable_vectors, 0);
}

}  // namespace isotrope
