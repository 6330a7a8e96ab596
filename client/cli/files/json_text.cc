#include "client/cli/files/json_text.h"

#include "simdjson.h"

namespace isotrope::cli {

void AppendJsonString(std::string_view text, std::string& json) {
  thread_local simdjson::builder::string_builder builder;
  builder.clear();
  builder.escape_and_append_with_quotes(text);
  json += builder.view().value();
}

std::string OnOneLine(std::string_view json) {
  std::string line(json);
  std::erase_if(line, [](char c) { return c == '\n' || c == '\r'; });
  return line;
}

}  // namespace isotrope::cli
