#include "lib/eval/candidates.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/str_cat.h"

namespace isotrope::eval {
namespace {

// One dimension leaves only a sign, and past the rank there is nothing to keep.
std::set<size_t> UsefulDims(const Spectrum& spectrum, std::set<size_t> dims) {
  dims.merge(LargestGaps(spectrum));
  std::erase_if(dims, [&](size_t kept) {
    return kept < 2 || kept > spectrum.rank || kept >= spectrum.dimension();
  });
  return dims;
}

}  // namespace

std::set<size_t> LargestGaps(const Spectrum& spectrum) {
  std::vector<size_t> cuts(spectrum.rank / 2);
  std::iota(cuts.begin(), cuts.end(), 1);
  std::ranges::stable_sort(
      cuts, {}, [&](size_t cut) { return spectrum.variances[cut] / spectrum.variances[cut - 1]; });
  cuts.resize(std::min<size_t>(cuts.size(), 3));
  return {cuts.begin(), cuts.end()};
}

std::vector<std::string> UsualCandidates(const Spectrum& spectrum, bool separate_queries) {
  std::vector<std::string> specs = {
      "center",         "standardize", "zca:power=0.25",    "zca:power=0.5",
      "zca:power=0.75", "zca",         "zca:shrinkage=0.5", "zca:shrinkage=0.9"};
  std::set<size_t> removed = LargestGaps(spectrum);
  removed.insert({1, 3, 8});
  for (const size_t k : removed) {
    if (k < spectrum.rank) specs.push_back(absl::StrCat("abtt:k=", k));
  }
  const size_t dimension = spectrum.dimension();
  for (const size_t dims : UsefulDims(spectrum, {dimension / 4, dimension / 2})) {
    for (const char* power : {"0", "1"}) {
      specs.push_back(absl::StrCat("pca:dims=", dims, ",power=", power));
    }
  }
  for (const char* shrinkage : {"oas", "0.5", "0.9"}) {
    const std::string within = absl::StrCat("within:shrinkage=", shrinkage);
    specs.insert(specs.end(), {within, within + ",denoise=0"});
    if (separate_queries) specs.push_back(within + ",denoise=0,query_mean=true");
  }
  if (separate_queries) {
    specs.insert(specs.end(), {"center:query_mean=true", "zca:power=0.5,query_mean=true",
                               "zca:query_mean=true"});
  }
  return specs;
}

std::vector<std::string> SmallerCandidates(const Spectrum& spectrum) {
  std::set<size_t> ladder;
  for (size_t step = 2; step < spectrum.dimension(); step *= 2) ladder.insert({step, step * 3 / 2});
  std::vector<std::string> specs;
  for (const size_t dims : UsefulDims(spectrum, std::move(ladder))) {
    for (const char* form : {"pca:power=0", "pca:power=0.5", "within:denoise=0"}) {
      specs.push_back(absl::StrCat(form, ",dims=", dims));
    }
  }
  return specs;
}

}  // namespace isotrope::eval
