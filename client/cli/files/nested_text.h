// Finds a record's text inside one of its fields, where Pinecone and Qdrant keep it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/cli/files/field_source.h"

namespace isotrope::cli {

// The string that a dotted `path` leads to in an object, which a table may hold as text.
std::optional<std::string> TextAt(const FieldValue& object, std::string_view path);

// The string under the most usual of a text's names, or else the text of a LlamaIndex node.
std::optional<std::string> UsualTextIn(const FieldValue& object);

}  // namespace isotrope::cli
