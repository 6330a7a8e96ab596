#pragma once

#include <map>
#include <string_view>

namespace isotrope {

// The bytes of each file of web/ by its path there, and of the chart library under "vendor/".
const std::map<std::string_view, std::string_view>& EmbeddedFiles();

}  // namespace isotrope
