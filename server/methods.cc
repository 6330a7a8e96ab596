#include "server/methods.h"

#include <algorithm>
#include <array>

#include "absl/log/check.h"
#include "isotrope/v1/methods.h"

namespace isotrope {

// A method without a handler of its name does not link.
namespace api {
#define ISOTROPE_DECLARE(Name) Handler<v1::Name##Request, v1::Name##Response> Name;
ISOTROPE_UNARY_METHODS(ISOTROPE_DECLARE)
}  // namespace api

namespace {

template <typename Request, typename Response, api::Handler<Request, Response>* kHandler>
Method MethodOf(const char* name) {
  using google::protobuf::Message;
  const Method method{Request::descriptor()->file()->service(0)->FindMethodByName(name),
                      &Request::default_instance(), &Response::default_instance(),
                      [](api::Call call, const Message& request, Message& response) {
                        return kHandler(call, static_cast<const Request&>(request),
                                        static_cast<Response&>(response));
                      }};
  CHECK(method.role() != v1::ROLE_UNSPECIFIED && method.lane() != v1::LANE_UNSPECIFIED) << name;
  return method;
}

absl::Status UpsertBatch(api::Call call, const v1::StreamUpsertRequest& request,
                         v1::StreamUpsertResponse& response) {
  return api::Upsert(call, request.batch(), *response.mutable_result());
}

}  // namespace

std::span<const Method> Methods() {
#define ISOTROPE_METHOD(Name) MethodOf<v1::Name##Request, v1::Name##Response, api::Name>(#Name),
  static const std::array methods{ISOTROPE_UNARY_METHODS(ISOTROPE_METHOD)};
  return methods;
}

const Method* FindMethod(std::string_view name) {
  const auto found = std::ranges::find(Methods(), name, &Method::name);
  return found == Methods().end() ? nullptr : &*found;
}

const Method& StreamUpsertMethod() {
  static const Method method =
      MethodOf<v1::StreamUpsertRequest, v1::StreamUpsertResponse, UpsertBatch>("StreamUpsert");
  return method;
}

}  // namespace isotrope
