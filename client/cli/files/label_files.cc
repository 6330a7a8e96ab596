#include "client/cli/files/label_files.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/cli/files/delimited.h"

namespace isotrope::cli {
namespace {

constexpr size_t kMostTitleLines = 8;
constexpr double kHighestGrade = 1e6;

// Both files have two ids and a number on each line.
struct Layout {
  // What a header may call each, in lower case and without punctuation.
  std::array<std::vector<std::string_view>, 3> names;
  std::string_view expected;
  bool may_be_trec = false;
};

using Columns = std::array<size_t, 3>;

std::optional<Columns> ColumnsNamedBy(const Line& line, const Layout& layout) {
  Columns columns{};
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto named = std::ranges::find_if(line.cells, [&](const std::string& cell) {
      const std::string name =
          absl::StrReplaceAll(absl::AsciiStrToLower(cell), {{"-", ""}, {"_", ""}, {" ", ""}});
      return std::ranges::count(layout.names[i], name) > 0;
    });
    if (named == line.cells.end()) return std::nullopt;
    columns[i] = named - line.cells.begin();
  }
  return columns;
}

// `visit` returns what is wrong with a row, or "".
absl::Status ForEachTriple(
    const std::string& path, const Layout& layout,
    absl::FunctionRef<std::string(const std::string&, const std::string&, double)> visit) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Line> lines, ReadDelimited(path, /*columns=*/3));
  std::optional<Columns> named;
  for (size_t i = 0; !named && i < std::min(lines.size(), kMostTitleLines); ++i) {
    named = ColumnsNamedBy(lines[i], layout);
    if (named) lines.erase(lines.begin(), lines.begin() + static_cast<ptrdiff_t>(i) + 1);
  }
  if (lines.empty())
    return absl::InvalidArgumentError(absl::StrCat(path, ": the file has no rows"));
  const bool trec = layout.may_be_trec && lines.front().cells.size() == 4;
  const Columns columns = named.value_or(trec ? Columns{0, 2, 3} : Columns{0, 1, 2});
  const size_t width = std::ranges::max(columns) + 1;

  for (const Line& line : lines) {
    const std::vector<std::string>& cells = line.cells;
    if (cells.size() < width || (!named && cells.size() > width)) {
      return line.Error(path, absl::StrCat("expected ", width, " columns, got ", cells.size(),
                                           "; the form is ", layout.expected));
    }
    const auto [first, second, last] = columns;
    if (cells[first].empty() || cells[second].empty()) return line.Error(path, "an id is empty");
    double number = 0;
    if (!absl::SimpleAtod(cells[last], &number) || !std::isfinite(number)) {
      return line.Error(path, absl::StrCat("\"", cells[last], "\" is not a number such as 1 or 2.5",
                                           "; the form is ", layout.expected));
    }
    const std::string problem = visit(cells[first], cells[second], number);
    if (!problem.empty()) return line.Error(path, problem);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadQrels(const std::string& path, v1::EvaluationSet& set) {
  const Layout layout{{{{"queryid", "query", "qid", "topic"},
                        {"corpusid", "docid", "docno", "documentid", "document", "doc"},
                        {"score", "relevance", "rel", "grade"}}},
                      R"("query-id corpus-id score", or TREC's "query 0 document grade")",
                      /*may_be_trec=*/true};
  std::map<std::pair<std::string, std::string>, double> grades;
  return ForEachTriple(
      path, layout, [&](const auto& query, const auto& document, double grade) -> std::string {
        if (grade != std::round(grade) || std::abs(grade) > kHighestGrade) {
          return absl::StrCat("a grade must be a whole number up to a million, got ", grade);
        }
        const auto [earlier, is_new] = grades.try_emplace({query, document}, grade);
        if (earlier->second != grade) {
          return absl::StrCat("an earlier line gives this query and document the grade ",
                              earlier->second);
        }
        if (!is_new) return "";
        v1::Judgement& judgement = *set.add_judgements();
        judgement.set_query(query);
        judgement.set_document(document);
        judgement.set_grade(static_cast<int>(grade));
        return "";
      });
}

absl::Status ReadPairs(const std::string& path, v1::EvaluationSet& set) {
  const Layout layout{{{{"id1", "first"}, {"id2", "second"}, {"score", "similarity"}}},
                      R"("id1 id2 score")"};
  return ForEachTriple(path, layout, [&](const auto& first, const auto& second, double score) {
    v1::ScoredPair& pair = *set.add_pairs();
    pair.set_first(first);
    pair.set_second(second);
    pair.set_score(score);
    return std::string();
  });
}

}  // namespace isotrope::cli
