#pragma once

#include <string>
#include <string_view>

namespace isotrope {

// One HTML file that needs nothing else: the console's styles, modules and chart library, and
// `replies`, which is the JSON that types.d.ts describes as SavedReport.
std::string ReportPage(std::string_view replies);

}  // namespace isotrope
