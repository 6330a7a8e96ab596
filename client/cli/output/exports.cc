#include "client/cli/output/exports.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace isotrope::cli {
namespace {

// An apostrophe keeps a spreadsheet from running the text as a formula.
std::string TextCell(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0;
  return absl::StrCat(formula ? "\"'" : "\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

// Calls visit(metric, "name,value") for each figure that is present.
void ForEachFigure(const v1::Figures& figures, const auto& visit) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  v1::Figures::GetReflection()->ListFields(figures, &fields);
  for (const auto* field : fields) {
    visit(
        static_cast<v1::Metric>(field->number()),
        absl::StrCat(field->name(), ",", v1::Figures::GetReflection()->GetDouble(figures, field)));
  }
}

}  // namespace

std::string ToCsv(const v1::Report& report, bool per_query) {
  std::string csv = per_query ? "version,spec,k,query,metric,value\n"
                              : "version,spec,k,metric,value,difference,low,high,p_value\n";
  for (const v1::VariantReport& variant : report.variants()) {
    const std::string start = absl::StrCat(variant.version(), ",", TextCell(variant.spec()), ",",
                                           report.measure().k(), ",");
    if (per_query) {
      for (const v1::QueryReport& query : variant.per_query()) {
        ForEachFigure(query.figures(), [&](v1::Metric, std::string_view figure) {
          absl::StrAppend(&csv, start, TextCell(query.query()), ",", figure, "\n");
        });
      }
      continue;
    }
    ForEachFigure(variant.figures(), [&](v1::Metric metric, std::string_view figure) {
      const auto change =
          std::ranges::find(variant.differences(), metric, &v1::PairedDifference::metric);
      absl::StrAppend(&csv, start, figure, ",",
                      change == variant.differences().end()
                          ? ",,,"
                          : absl::StrCat(change->mean(), ",", change->low(), ",", change->high(),
                                         ",", change->p_value()),
                      "\n");
    });
  }
  return csv;
}

absl::StatusOr<std::string> ToTrecRun(const v1::VariantReport& variant, const std::string& tag) {
  std::string run;
  for (const v1::QueryReport& query : variant.per_query()) {
    for (int i = 0; i < query.documents_size(); ++i) {
      for (const std::string* id : {&query.query(), &query.documents(i)}) {
        if (std::ranges::none_of(*id, absl::ascii_isspace)) continue;
        return absl::InvalidArgumentError(
            absl::StrCat("a TREC run cannot hold the id \"", *id, "\", which has white space"));
      }
      absl::StrAppendFormat(&run, "%s Q0 %s %d %.9g %s\n", query.query(), query.documents(i), i + 1,
                            query.cosines(i), tag);
    }
  }
  return run;
}

}  // namespace isotrope::cli
