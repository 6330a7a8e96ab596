// Every method of the API, with what its .proto file says of it.
#pragma once

#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "isotrope/v1/options.pb.h"
#include "lib/api/call.h"

namespace isotrope {

struct Method {
  std::string_view name() const { return descriptor->name(); }
  v1::Role role() const { return descriptor->options().GetExtension(v1::role); }
  v1::Lane lane() const { return descriptor->options().GetExtension(v1::lane); }

  const google::protobuf::MethodDescriptor* descriptor;
  // Empty messages, to make new ones from.
  const google::protobuf::Message* request;
  const google::protobuf::Message* response;
  api::Handler<google::protobuf::Message, google::protobuf::Message>* handler;
};

// The unary ones, grouped by service.
std::span<const Method> Methods();

// Null if no unary method has this name, such as "Search".
const Method* FindMethod(std::string_view name);

// One batch of the only streaming method.
const Method& StreamUpsertMethod();

}  // namespace isotrope
