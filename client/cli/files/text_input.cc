#include "client/cli/files/text_input.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/match.h"
#include "client/cli/files/record_reader.h"
#include "lib/base/errors.h"
#include "simdjson.h"

namespace isotrope::cli {
namespace {

constexpr size_t kWindowBytes = 2 * TextInput::kLongestRow;

}  // namespace

TextInput::TextInput(std::string path, std::ifstream file)
    : path_(std::move(path)),
      file_(std::move(file)),
      size_(FileSize(path_)),
      buffer_(std::make_unique_for_overwrite<char[]>(kWindowBytes + simdjson::SIMDJSON_PADDING)) {}

absl::StatusOr<TextInput> TextInput::Open(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(std::ifstream file, OpenFile(path));
  TextInput input(path, std::move(file));
  ABSL_RETURN_IF_ERROR(input.Refill());
  const std::string_view start = input.Ahead();
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ||
      absl::StrContains(start.substr(0, 8), '\0')) {
    return Invalid(path, ": not UTF-8 text, but UTF-16 or binary; save it as UTF-8");
  }
  if (start.find('\n') == std::string_view::npos) input.line_end_ = '\r';
  if (start.starts_with(kByteOrderMark)) {
    ABSL_RETURN_IF_ERROR(input.Skip(kByteOrderMark.size()));
  }
  return input;
}

std::string_view TextInput::Ahead() const {
  return {buffer_.get() + start_, std::min(end_ - start_, kLongestRow)};
}

absl::Status TextInput::Skip(size_t bytes) {
  const std::string_view skipped = Ahead().substr(0, bytes);
  for (size_t at = 0; (at = skipped.find(line_end_, at)) != std::string_view::npos; ++at) ++line_;
  start_ += skipped.size();
  skipped_ += skipped.size();
  return end_ - start_ > kLongestRow || file_.eof() ? absl::OkStatus() : Refill();
}

absl::Status TextInput::Refill() {
  end_ -= start_;
  std::memmove(buffer_.get(), buffer_.get() + std::exchange(start_, 0), end_);
  file_.read(buffer_.get() + end_, static_cast<std::streamsize>(kWindowBytes - end_));
  end_ += file_.gcount();
  std::memset(buffer_.get() + end_, 0, simdjson::SIMDJSON_PADDING);
  if (file_.bad()) return absl::DataLossError(absl::StrCat(path_, ": reading failed"));
  return absl::OkStatus();
}

double TextInput::Progress() const {
  return size_ == 0 ? 0 : static_cast<double>(skipped_) / static_cast<double>(size_);
}

size_t FindAny(std::string_view text, size_t from, const char* stops) {
  for (size_t at = from; at < text.size(); ++at) {
    at += std::strcspn(&text[at], stops);
    if (at < text.size() && text[at] != '\0') return at;
  }
  return text.size();
}

}  // namespace isotrope::cli
