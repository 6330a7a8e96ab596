// Words and numbers as people read them in a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace isotrope::cli {

// Escapes control characters and invalid UTF-8, so that the text is one line and cannot command the
// terminal. Beyond `max_width` columns it is cut, and ends in an ellipsis.
std::string Printable(std::string_view text, size_t max_width = SIZE_MAX);

// The columns that printable text takes: two for 北, and none for a combining accent.
size_t Width(std::string_view text);

// Breaks a paragraph into lines of at most 80 columns, and ends the last.
std::string Wrap(std::string_view paragraph);

std::string Repeat(std::string_view text, size_t times);

std::string Grouped(uint64_t number);                        // 12,345
std::string Counted(uint64_t count, std::string_view noun);  // 1 record, 2 records
std::string Fixed(double number, int decimals = 4);          // 0.7426
std::string Rounded(double number);                          // 0.00135, 27.4, 12,345
std::string Percent(double share);                           // 0.135%

// An enum value's name without its type's: "dominant_axes" for CAUSE_DOMINANT_AXES of Cause.
std::string ShortEnumName(std::string_view type, std::string_view value);

}  // namespace isotrope::cli
