#include "lib/store/postgres_binary.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace isotrope::postgres {
namespace {

// A signature, no flags and no extension.
constexpr std::string_view kCopyHeader{"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", 19};
constexpr int kByteaOid = 17;

void AppendNumber(uint64_t number, int width, std::string& out) {
  while (width-- > 0) out += static_cast<char>(number >> (8 * width));
}

void AppendSized(std::optional<std::string_view> bytes, std::string& out) {
  AppendNumber(bytes ? bytes->size() : -1, 4, out);
  out += bytes.value_or("");
}

uint64_t NumberOf(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

std::string_view TakeBytes(std::string_view& from, size_t size) {
  const std::string_view taken = from.substr(0, size);
  from.remove_prefix(taken.size());
  return taken;
}

}  // namespace

Rows::Rows() : bytes_(kCopyHeader) {}

void Rows::AddCount(int fields) { AppendNumber(fields, 2, bytes_); }

void Rows::AddField(std::optional<std::string_view> bytes) { AppendSized(bytes, bytes_); }

void Rows::AddNumber(uint64_t number, int width) {
  AppendNumber(width, 4, bytes_);
  AppendNumber(number, width, bytes_);
}

bool Row::Parse(std::string_view message) {
  if (!past_header_) TakeBytes(message, kCopyHeader.size());
  past_header_ = true;
  const auto count = static_cast<int16_t>(NumberOf(TakeBytes(message, 2)));
  fields_.clear();
  for (int i = 0; i < count; ++i) {
    const auto size = static_cast<int32_t>(NumberOf(TakeBytes(message, 4)));
    fields_.push_back(size < 0 ? std::nullopt : std::optional(TakeBytes(message, size)));
  }
  return count > 0;
}

int64_t Row::Integer(int column) const { return static_cast<int64_t>(NumberOf(Bytes(column))); }

std::string ByteaArray(std::span<const std::string_view> elements) {
  std::string array;
  // One dimension and no NULLs; the type; the dimension's length and first index.
  for (const int word : {1, 0, kByteaOid, static_cast<int>(elements.size()), 1}) {
    AppendNumber(word, 4, array);
  }
  for (const std::string_view element : elements) AppendSized(element, array);
  return array;
}

std::string ByteaLiteral(std::string_view bytes) {
  return absl::StrCat("decode('", absl::BytesToHexString(bytes), "', 'hex')");
}

}  // namespace isotrope::postgres
