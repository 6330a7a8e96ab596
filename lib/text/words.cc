#include "lib/text/words.h"

#include <memory>
#include <string>

#include "absl/log/check.h"
#include "unicode/brkiter.h"
#include "unicode/errorcode.h"
#include "unicode/normalizer2.h"
#include "unicode/uchar.h"
#include "unicode/unistr.h"

namespace isotrope {
namespace {

// Han, kana and Hangul are the letters that take two columns.
bool IsWide(UChar32 letter) {
  return u_getIntPropertyValue(letter, UCHAR_EAST_ASIAN_WIDTH) == U_EA_WIDE;
}

}  // namespace

void ForEachWord(std::string_view text, absl::FunctionRef<void(std::string_view)> visit) {
  icu::ErrorCode error;
  thread_local const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), error));
  const icu::Normalizer2* folder = icu::Normalizer2::getNFKCCasefoldInstance(error);
  CHECK(error.isSuccess()) << "ICU's data is missing: " << error.errorName();
  const icu::UnicodeString folded = folder->normalize(icu::UnicodeString::fromUTF8(text), error);

  std::string word;
  const auto emit = [&](int32_t begin, int32_t end) {
    word.clear();
    if (begin < end) visit(folded.tempSubStringBetween(begin, end).toUTF8String(word));
  };
  breaks->setText(folded);
  for (int32_t begin = 0, end = breaks->next(); end != icu::BreakIterator::DONE;
       begin = end, end = breaks->next()) {
    if (breaks->getRuleStatus() < UBRK_WORD_NONE_LIMIT) continue;
    int32_t narrow = begin;  // Where the letters since the last wide one start.
    int32_t previous = begin;
    for (int32_t at = begin, next = 0; at < end; previous = at, at = next) {
      next = folded.moveIndex32(at, 1);
      if (!IsWide(folded.char32At(at))) continue;
      emit(narrow, at);
      emit(at, next);
      if (narrow == at && at > begin) emit(previous, next);
      narrow = next;
    }
    emit(narrow, end);
  }
}

}  // namespace isotrope
