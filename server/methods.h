// Every unary method of the API, with what its .proto file says of it.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "isotrope/v1/options.pb.h"
#include "lib/api/call.h"

namespace isotrope {

struct Method {
  v1::Role role() const { return descriptor->options().GetExtension(v1::role); }
  v1::Lane lane() const { return descriptor->options().GetExtension(v1::lane); }

  const google::protobuf::MethodDescriptor* descriptor;
  // Empty messages, to make new ones from.
  const google::protobuf::Message* request;
  const google::protobuf::Message* response;
  api::Handler<google::protobuf::Message, google::protobuf::Message>* handler;
};

// Grouped by service.
std::span<const Method> Methods();

}  // namespace isotrope
