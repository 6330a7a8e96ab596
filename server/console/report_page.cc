#include "server/console/report_page.h"

#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "server/console/embedded.h"

namespace isotrope {
namespace {

constexpr std::string_view kTemplate = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;
  script-src 'unsafe-inline' data:; style-src 'unsafe-inline'">
<title>Isotrope report</title>
<link rel="icon" href="{icon}">
<style>{styles}</style>
<script type="application/json" id="replies">{replies}</script>
<script type="importmap">{"imports": {{modules}}}</script>
<script src="{bokeh}"></script>
<script src="{bokeh-api}"></script>
<script type="module">import "app/report.js";</script>
<body><noscript>This report needs JavaScript.</noscript></body>
</html>
)";

std::string DataUrl(std::string_view type, std::string_view bytes) {
  return absl::StrCat("data:", type, ";base64,", absl::Base64Escape(bytes));
}

std::string ScriptUrl(std::string_view source) { return DataUrl("text/javascript", source); }

// Nothing is relative to a data URL, so modules name each other as the import map does. Each is
// one folder deep.
std::string WithMappedImports(std::string_view folder, std::string_view source) {
  return absl::StrReplaceAll(
      source, {{"from \"./", absl::StrCat("from \"", folder, "/")}, {"from \"../", "from \""}});
}

}  // namespace

std::string ReportPage(std::string_view replies) {
  const auto& files = EmbeddedFiles();
  std::string styles;
  std::vector<std::string> modules;
  for (const auto& [name, bytes] : files) {
    const std::string_view folder = name.substr(0, name.find('/'));
    if (folder == "styles") styles += bytes;
    if (!name.ends_with(".js") || folder == "vendor" || folder == "pages") continue;
    modules.push_back(
        absl::StrCat("\"", name, "\": \"", ScriptUrl(WithMappedImports(folder, bytes)), "\""));
  }
  return absl::StrReplaceAll(
      kTemplate, {{"{icon}", DataUrl("image/svg+xml", files.at("icon.svg"))},
                  {"{styles}", styles},
                  // In JSON this sign occurs only in strings. Without it, none can end the element.
                  {"{replies}", absl::StrReplaceAll(replies, {{"<", "\\u003c"}})},
                  {"{modules}", absl::StrJoin(modules, ",\n")},
                  {"{bokeh}", ScriptUrl(files.at("vendor/bokeh.min.js"))},
                  {"{bokeh-api}", ScriptUrl(files.at("vendor/bokeh-api.min.js"))}});
}

}  // namespace isotrope
