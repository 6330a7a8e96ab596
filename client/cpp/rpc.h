// Pairs each request type with its response type. The rest of what a call needs (its path, and
// whether it may be repeated) is read from the descriptors.
#pragma once

#include "isotrope/v1/methods.h"

namespace isotrope {

template <class Request>
struct Rpc;

template <class Request>
using ResponseTo = typename Rpc<Request>::Response;

#define ISOTROPE_RPC(Method)               \
  template <>                              \
  struct Rpc<v1::Method##Request> {        \
    using Response = v1::Method##Response; \
  };
ISOTROPE_UNARY_METHODS(ISOTROPE_RPC)
#undef ISOTROPE_RPC

}  // namespace isotrope
