// Vectors written as text, by programs, databases and spreadsheets.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace isotrope::cli {

// Digits, perhaps after a minus sign.
bool IsInteger(std::string_view text);

// 0.5, +5e-1, 0,5 and np.float32(0.5) are numbers. So are NaN and Infinity, until they are
// appended.
bool IsNumber(std::string_view text);

// A number that is not written as an integer.
bool IsFraction(std::string_view text);

// Whether the text starts as a list of numbers does.
bool IsNumberList(std::string_view text);

// InvalidArgument, naming the coordinate, unless the text is a number that fits a float32.
absl::Status AppendNumber(std::string_view text, std::vector<float>& vector);

// The same for a list: [1, 2], [1 2], {1,2}, (1; 2), array([1, 2], dtype=float32) or 1 2.
absl::Status AppendNumberList(std::string_view text, std::vector<float>& vector);

}  // namespace isotrope::cli
