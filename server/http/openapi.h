#pragma once

#include <string>

namespace isotrope {

// The HTTP API as OpenAPI 3.1, with the comments of the .proto files as its descriptions.
const std::string& OpenApiDocument();

}  // namespace isotrope
