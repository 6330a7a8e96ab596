#include "lib/transform/spec.h"

#include <algorithm>
#include <format>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/base/errors.h"

namespace isotrope {
namespace {

struct Grammar {
  std::string_view name;
  TransformKind kind;
  std::string_view options;
};

constexpr Grammar kGrammars[] = {
    {"raw", TransformKind::kRaw, ""},
    {"center", TransformKind::kCenter, "query_mean, normalize"},
    {"standardize", TransformKind::kStandardize,
     "power, shrinkage, ridge, floor, query_mean, normalize"},
    {"abtt", TransformKind::kAbtt, "k, query_mean, normalize"},
    {"zca", TransformKind::kZca, "power, shrinkage, ridge, floor, query_mean, normalize"},
    {"pca", TransformKind::kPca, "dims, power, shrinkage, ridge, floor, query_mean, normalize"},
    {"within", TransformKind::kWithin, "dims, denoise, shrinkage, floor, query_mean, normalize"},
};

std::vector<std::string_view> OptionsOf(const Grammar& grammar) {
  return absl::StrSplit(grammar.options, ", ", absl::SkipEmpty());
}

absl::Status ParseNumber(std::string_view text, double most, double& out) {
  if (absl::SimpleAtod(text, &out) && out >= 0 && out <= most) return absl::OkStatus();
  return Invalid("must be a number from 0 to ", most, ", got ", Quoted(text));
}

absl::Status ParseCount(std::string_view text, size_t least, size_t most, size_t& out) {
  if (absl::SimpleAtoi(text, &out) && out >= least && out <= most) return absl::OkStatus();
  return Invalid("must be a whole number from ", least, " to ", most, ", got ", Quoted(text));
}

absl::Status SetOption(std::string_view name, std::string_view value, size_t dimension,
                       Spec& spec) {
  Regularisation& regularisation = spec.regularisation;
  if (name == "k") return ParseCount(value, 0, dimension - 1, spec.k);
  if (name == "dims") return ParseCount(value, 1, dimension, spec.dims);
  if (name == "power") return ParseNumber(value, 1, spec.power);
  if (name == "denoise") return ParseNumber(value, 1, spec.denoise);
  if (name == "floor") return ParseNumber(value, 1, regularisation.floor);
  if (name == "ridge") return ParseNumber(value, 1e30, regularisation.ridge);
  if (name == "shrinkage") {
    regularisation.shrinkage.reset();
    if (value == "oas") return absl::OkStatus();
    return ParseNumber(value, 1, regularisation.shrinkage.emplace());
  }
  bool& flag = name == "query_mean" ? spec.query_mean : spec.normalize;
  if (absl::SimpleAtob(value, &flag)) return absl::OkStatus();
  return Invalid("must be true or false, got ", Quoted(value));
}

std::string GetOption(std::string_view name, const Spec& spec) {
  const Regularisation& regularisation = spec.regularisation;
  if (name == "k") return absl::StrCat(spec.k);
  if (name == "dims") return absl::StrCat(spec.dims);
  if (name == "power") return std::format("{}", spec.power);
  if (name == "denoise") return std::format("{}", spec.denoise);
  if (name == "floor") return std::format("{}", regularisation.floor);
  if (name == "ridge") return std::format("{}", regularisation.ridge);
  if (name == "shrinkage") {
    return regularisation.shrinkage ? std::format("{}", *regularisation.shrinkage) : "oas";
  }
  return (name == "query_mean" ? spec.query_mean : spec.normalize) ? "true" : "false";
}

absl::StatusOr<Spec> ParseLowerCase(std::string_view text, size_t dimension) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits(':', 1));
  const auto* grammar =
      std::ranges::find(kGrammars, absl::StripAsciiWhitespace(parts.first), &Grammar::name);
  if (grammar == std::end(kGrammars)) {
    return Invalid("unknown transform ", Quoted(parts.first), "; choose from ",
                   absl::StrJoin(kGrammars, ", ", [](std::string* out, const Grammar& known) {
                     out->append(known.name);
                   }));
  }

  // k = dimension / 100 is the rule of thumb of the all-but-the-top paper.
  Spec spec{.kind = grammar->kind,
            .k = std::min(std::max<size_t>((dimension + 50) / 100, 1), dimension - 1),
            .dims = dimension};
  // A coordinate's variance is well estimated from few rows, unlike a covariance.
  if (spec.kind == TransformKind::kStandardize) spec.regularisation.shrinkage = 0;

  std::vector<std::string_view> unset = OptionsOf(*grammar);
  for (const std::string_view option : absl::StrSplit(parts.second, ',', absl::SkipWhitespace())) {
    const std::pair<std::string_view, std::string_view> sides =
        absl::StrSplit(option, absl::MaxSplits('=', 1));
    const std::string_view name = absl::StripAsciiWhitespace(sides.first);
    if (std::erase(unset, name) == 0) {
      return Invalid("unknown or repeated option ", Quoted(name), "; ", grammar->name, " takes ",
                     grammar->options.empty() ? "none" : grammar->options);
    }
    ABSL_RETURN_IF_ERROR(
        About(SetOption(name, absl::StripAsciiWhitespace(sides.second), dimension, spec), name));
  }

  if (spec.regularisation.ridge > 0) {
    if (std::ranges::count(unset, "shrinkage") == 0 && spec.regularisation.shrinkage != 0) {
      return Invalid("ridge takes the place of shrinkage; give one of them");
    }
    spec.regularisation.shrinkage = 0;
  }
  return spec;
}

}  // namespace

absl::StatusOr<Spec> Spec::Parse(std::string_view text, size_t dimension) {
  absl::StatusOr<Spec> spec = ParseLowerCase(absl::AsciiStrToLower(text), dimension);
  if (!spec.ok()) return About(spec.status(), "spec ", Quoted(text));
  return spec;
}

std::string Spec::ToString() const {
  const Grammar& grammar = *std::ranges::find(kGrammars, kind, &Grammar::kind);
  std::string text(grammar.name);
  std::string_view separator = ":";
  for (const std::string_view name : OptionsOf(grammar)) {
    if (name == "ridge" && regularisation.ridge == 0) continue;
    if (name == "query_mean" && !query_mean) continue;
    absl::StrAppend(&text, std::exchange(separator, ","), name, "=", GetOption(name, *this));
  }
  return text;
}

}  // namespace isotrope
