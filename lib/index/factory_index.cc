#include "lib/index/factory_index.h"

#include <algorithm>
#include <cmath>
#include <regex>

#include "faiss/IndexHNSW.h"
#include "faiss/IndexIVFPQ.h"
#include "faiss/IndexPQ.h"
#include "faiss/impl/FaissException.h"
#include "faiss/index_factory.h"
#include "lib/base/errors.h"
#include "lib/base/hash.h"

namespace isotrope {
namespace {

constexpr size_t kRowsPerAdd = 512;
constexpr size_t kMostTrainingRows = 1 << 16;

// The fewest rows that can train the index: one for each centroid.
absl::StatusOr<size_t> LeastRows(const std::string& factory, size_t dimension) {
  static const std::regex kForms(
      "HNSW([1-9][0-9]{0,2})(?:,Flat|,SQ8|,SQfp16)?|"
      "(?:IVF([1-9][0-9]{0,4}),)?(?:Flat|SQ4|SQ6|SQ8|SQfp16|PQ([1-9][0-9]{0,3}))");
  std::smatch match;
  if (factory.size() > 32 || !std::regex_match(factory, match, kForms)) {
    return Invalid("index ", Quoted(factory), " is not auto, scan, exact or a known FAISS form: ",
                   "HNSWm[,SQ8|,SQfp16], or [IVFn,] and then Flat, SQ4, SQ6, SQ8, SQfp16 or PQm");
  }
  const auto number = [&](int group) {
    return match[group].matched ? std::stoul(match[group]) : 0;
  };
  if (match[1].matched && (number(1) < 4 || number(1) > 256)) {
    return Invalid("index ", Quoted(factory), ": HNSW takes from 4 to 256 neighbours");
  }
  if (match[3].matched && dimension % number(3) != 0) {
    return Invalid("index ", Quoted(factory), ": PQ's ", number(3), " parts must divide the ",
                   dimension, " dimensions");
  }
  return std::max<size_t>({1, number(2), match[3].matched ? 256u : 0u});
}

// FAISS prints to stderr when it would like more training rows. Measured recall is the judge here.
void SilenceAdvice(faiss::Index& index) {
  if (auto* lists = dynamic_cast<faiss::IndexIVF*>(&index)) lists->cp.min_points_per_centroid = 1;
  if (auto* codes = dynamic_cast<faiss::IndexPQ*>(&index)) codes->pq.cp.min_points_per_centroid = 1;
  if (auto* both = dynamic_cast<faiss::IndexIVFPQ*>(&index))
    both->pq.cp.min_points_per_centroid = 1;
}

}  // namespace

absl::Status FactoryIndex::Validate(const std::string& factory, size_t dimension) {
  return LeastRows(factory, dimension).status();
}

absl::StatusOr<FactoryIndex> FactoryIndex::Build(const std::string& factory, size_t dimension,
                                                 std::vector<Row> rows, Reader read, Task& task) {
  ABSL_ASSIGN_OR_RETURN(const size_t least, LeastRows(factory, dimension));
  if (rows.size() < least) {
    return Unmet("index ", Quoted(factory), " needs at least ", least, " records, and there are ",
                 rows.size());
  }
  try {
    // "np" skips polysemous training, which takes minutes and serves only Hamming filters.
    const std::string form = factory.find("PQ") == std::string::npos ? factory : factory + "np";
    std::unique_ptr<faiss::Index> index(faiss::index_factory(
        static_cast<int>(dimension), form.c_str(), faiss::METRIC_INNER_PRODUCT));
    if (!index->is_trained) {
      SilenceAdvice(*index);
      std::vector<Row> sample = rows;
      std::ranges::sort(sample, {}, [](Row row) { return Mix(row); });
      sample.resize(std::min(sample.size(), std::max(least, kMostTrainingRows)));
      ABSL_ASSIGN_OR_RETURN(const Matrix vectors, read(sample));
      index->train(static_cast<faiss::idx_t>(vectors.rows()), vectors.data());
    }
    for (size_t first = 0; first < rows.size(); first += kRowsPerAdd) {
      ABSL_RETURN_IF_ERROR(task.Check());
      const size_t count = std::min(kRowsPerAdd, rows.size() - first);
      ABSL_ASSIGN_OR_RETURN(const Matrix vectors, read(std::span(rows).subspan(first, count)));
      task.Report(static_cast<double>(first) / static_cast<double>(rows.size()));
      index->add(static_cast<faiss::idx_t>(count), vectors.data());
    }
    return FactoryIndex(std::move(index), std::move(rows));
  } catch (const faiss::FaissException& error) {
    return Unmet("FAISS could not build ", Quoted(factory), ": ", error.what());
  }
}

std::vector<Row> FactoryIndex::Propose(const float* query, size_t count, float reach) const {
  faiss::SearchParametersHNSW graph;
  graph.efSearch = static_cast<int>(count);
  faiss::SearchParametersIVF lists;
  lists.nprobe = static_cast<size_t>(std::ceil(reach));
  const faiss::SearchParameters* parameters = nullptr;
  if (dynamic_cast<const faiss::IndexHNSW*>(index_.get()) != nullptr) parameters = &graph;
  if (dynamic_cast<const faiss::IndexIVF*>(index_.get()) != nullptr) parameters = &lists;

  std::vector<float> estimates(count);
  std::vector<faiss::idx_t> labels(count);
  index_->search(1, query, static_cast<faiss::idx_t>(count), estimates.data(), labels.data(),
                 parameters);
  std::vector<Row> proposed;
  for (const faiss::idx_t label : labels) {
    if (label >= 0) proposed.push_back(rows_[label]);
  }
  return proposed;
}

void FactoryIndex::Search(size_t count, const float* queries, size_t k, float* scores,
                          faiss::idx_t* labels, const SearchParameters& parameters) const {
  const RowSet* allowed = parameters.allowed;
  // Dead rows take up places among the candidates, so reach as much further.
  float reach = parameters.effort.reach;
  if (allowed != nullptr) {
    reach *= static_cast<float>(rows_.size()) / std::max<float>(allowed->rank(rows_.back()), 1);
  }
  const float wanted = static_cast<float>(std::max<size_t>(k, 10) + 1) * reach;
  const size_t candidates = std::clamp<size_t>(std::ceil(wanted), 1, rows_.size());

  for (size_t q = 0; q < count; ++q) {
    const auto best_of = [&](std::vector<Row> rows) {
      if (allowed != nullptr) std::erase_if(rows, [&](Row row) { return !allowed->contains(row); });
      std::vector<float> exact(rows.size());
      parameters.judge->Score(parameters.judged[q], rows, exact.data());
      if (parameters.cost != nullptr) parameters.cost->rescored += rows.size();
      TopK best(k, *parameters.judge);
      for (size_t i = 0; i < rows.size(); ++i) best.Offer({rows[i], exact[i]});
      return best;
    };
    TopK best = best_of(Propose(queries + q * index_->d, candidates, reach));
    WriteResults(best.full() ? std::move(best) : best_of(rows_), scores + q * k, labels + q * k);
  }
}

}  // namespace isotrope
