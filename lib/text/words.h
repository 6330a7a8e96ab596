#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"

namespace isotrope {

// Cuts UTF-8 text into the words that BM25 matches, by ICU's rules and dictionaries, folded to one
// case and form.
//
// A Chinese, Japanese or Korean word comes as its characters and their neighbouring pairs. Whole
// words would miss 北京 in 北京大学, and 서울 in 서울은, where the particle is attached.
void ForEachWord(std::string_view text, absl::FunctionRef<void(std::string_view)> visit);

}  // namespace isotrope
