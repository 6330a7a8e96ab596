// What a call will take of the memory budget, judged from its request.
#pragma once

#include <cstddef>
#include <string_view>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/message.h"
#include "lib/api/call.h"
#include "lib/service/memory_budget.h"
#include "server/methods.h"

namespace isotrope {

// The need of a method's request and reply.
Need NeedOf(const Method& method);

// The bytes that parsing takes. Two bytes on the wire can become a hundred, so sizes do not tell.
size_t BytesToParse(google::protobuf::io::CodedInputStream& wire,
                    const google::protobuf::Descriptor& type);
size_t BytesToParse(std::string_view json);

// The bytes that the call adds to a collection, for records or an index. Jobs reserve their own.
size_t BytesToKeep(api::Call call, const google::protobuf::Message& request);

// The bytes that working out and writing the reply takes.
size_t BytesToAnswer(api::Call call, const google::protobuf::Message& request);

}  // namespace isotrope
