#include "lib/text/text_index.h"

#include <sqlite3.h>

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/text/words.h"

namespace isotrope {
namespace {

constexpr size_t kBytesPerStep = 256 << 10;
constexpr size_t kFewestCommon = 64;

// Marks are letters here, or Hindi and Thai words would fall apart.
constexpr char kCreate[] = R"sql(
  PRAGMA journal_mode = OFF;
  CREATE VIRTUAL TABLE texts USING fts5(words, content = '', columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'")
)sql";

void CountOccurrences(const Fts5ExtensionApi* api, Fts5Context* row, sqlite3_context* result, int,
                      sqlite3_value**) {
  int count = 0;
  api->xInstCount(row, &count);
  sqlite3_result_int(result, std::min(count, UINT16_MAX));
}

}  // namespace

class TextIndex::Table {
 public:
  absl::Status Open() {
    sqlite3* opened = nullptr;
    const int code =
        sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    ABSL_RETURN_IF_ERROR(Check(code));

    fts5_api* fts5 = nullptr;
    ABSL_ASSIGN_OR_RETURN(const Statement handle, Prepare("SELECT fts5(?)"));
    sqlite3_bind_pointer(handle.get(), 1, static_cast<void*>(&fts5), "fts5_api_ptr", nullptr);
    ABSL_RETURN_IF_ERROR(Finish(handle, sqlite3_step(handle.get())));
    ABSL_RETURN_IF_ERROR(
        Check(fts5->xCreateFunction(fts5, "occurrences", nullptr, CountOccurrences, nullptr)));

    ABSL_RETURN_IF_ERROR(Run(kCreate));
    ABSL_ASSIGN_OR_RETURN(insert_, Prepare("INSERT INTO texts (words, rowid) VALUES (?, ?)"));
    ABSL_ASSIGN_OR_RETURN(match_, Prepare("SELECT rowid, occurrences(texts) FROM texts "
                                          "WHERE texts MATCH ? AND rowid >= ? ORDER BY rowid"));
    return absl::OkStatus();
  }

  absl::Status Insert(std::span<const std::pair<size_t, std::string>> texts) {
    ABSL_RETURN_IF_ERROR(Run("BEGIN"));
    for (const auto& [slot, words] : texts) {
      Bind(insert_, words, slot);
      ABSL_RETURN_IF_ERROR(Finish(insert_, sqlite3_step(insert_.get())));
    }
    return Run("COMMIT");
  }

  absl::Status Match(std::string_view word, size_t first_slot, std::vector<Posting>& postings) {
    // In quotes, nothing is an operator.
    const std::string phrase =
        absl::StrCat("\"", absl::StrReplaceAll(word, {{"\"", "\"\""}}), "\"");
    Bind(match_, phrase, first_slot);
    int code = 0;
    while ((code = sqlite3_step(match_.get())) == SQLITE_ROW) {
      postings.emplace_back(sqlite3_column_int(match_.get(), 0),
                            sqlite3_column_int(match_.get(), 1));
    }
    return Finish(match_, code);
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  static absl::Status Check(int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return absl::OkStatus();
    return absl::InternalError(absl::StrCat("the text index failed: ", sqlite3_errstr(code)));
  }

  static void Bind(const Statement& statement, const std::string& text, size_t slot) {
    sqlite3_bind_text64(statement.get(), 1, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
    sqlite3_bind_int64(statement.get(), 2, static_cast<int64_t>(slot));
  }

  static absl::Status Finish(const Statement& statement, int code) {
    sqlite3_reset(statement.get());
    return Check(code);
  }

  absl::Status Run(const char* sql) {
    return Check(sqlite3_exec(database_.get(), sql, nullptr, nullptr, nullptr));
  }

  absl::StatusOr<Statement> Prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    ABSL_RETURN_IF_ERROR(Check(sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr)));
    return Statement(statement, sqlite3_finalize);
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
  Statement insert_{nullptr, sqlite3_finalize};
  Statement match_{nullptr, sqlite3_finalize};
};

TextIndex::TextIndex(size_t capacity)
    : lengths_(std::make_unique_for_overwrite<uint32_t[]>(capacity)) {}

TextIndex::~TextIndex() = default;

absl::StatusOr<bool> TextIndex::Advance(size_t count,
                                        absl::FunctionRef<std::string_view(size_t)> text) {
  absl::MutexLock lock(mu_);
  std::vector<std::pair<size_t, std::string>> added;
  size_t slot = size_;
  for (size_t bytes = 0; slot < count && bytes < kBytesPerStep; bytes += text(slot++).size()) {
    lengths_[slot] = 0;
    if (text(slot).empty()) continue;
    std::string& words = added.emplace_back(slot, "").second;
    ForEachWord(text(slot), [&](std::string_view word) {
      words.append(word).push_back(' ');
      ++lengths_[slot];
    });
  }
  if (!added.empty()) {
    if (table_ == nullptr) {
      auto table = std::make_unique<Table>();
      ABSL_RETURN_IF_ERROR(table->Open());
      table_ = std::move(table);
    }
    ABSL_RETURN_IF_ERROR(table_->Insert(added));
  }
  size_ = slot;
  return size_ >= count;
}

absl::StatusOr<TextIndex::Postings> TextIndex::Find(std::string_view word) {
  absl::MutexLock lock(mu_);
  auto postings = std::make_shared<std::vector<Posting>>();
  if (table_ == nullptr) return postings;
  size_t first_slot = 0;
  if (const auto known = common_.find(word); known != common_.end()) {
    if (known->second.among == size_) return known->second.postings;
    *postings = *known->second.postings;
    first_slot = known->second.among;
  }
  ABSL_RETURN_IF_ERROR(table_->Match(word, first_slot, *postings));
  if (postings->size() >= kFewestCommon) common_[word] = {size_, postings};
  return postings;
}

}  // namespace isotrope
