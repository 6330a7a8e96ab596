#pragma once

#include <atomic>
#include <cstddef>
#include <span>

#include "faiss/Index.h"
#include "lib/index/judge.h"
#include "lib/index/top_k.h"

namespace isotrope {

// How hard an index tries. The planner sets it by measuring recall.
struct Effort {
  // The scan rescores rows whose estimate comes within this many standard errors of the k-th best.
  float margin = 0;
  // How far the scan goes into other partitions, or a FAISS index into its candidates.
  float reach = 0;
  // How far past its best a walk through the graph looks: see Walk. Zero leaves the graph unused.
  float slack = 0;
  // After this many estimates a walk gives way to the scan.
  size_t longest_walk = 0;
};

// What some searches did.
struct SearchCost {
  std::atomic<size_t> scanned = 0;   // Codes read.
  std::atomic<size_t> rescored = 0;  // Vectors read.
  std::atomic<size_t> partitions = 0;
  std::atomic<size_t> walked = 0;  // The graph's codes read.
};

// What the indexes in this folder take in faiss::Index::search().
struct SearchParameters : faiss::SearchParameters {
  // Gives the scores. Its query `judged[i]` is query i of the call.
  const Judge* judge = nullptr;
  std::span<const size_t> judged;
  // Null allows every row. A bitmap, because faiss::IDSelector costs a virtual call for each id.
  const RowSet* allowed = nullptr;
  // Under a filter, the rows that would be allowed without it, which the effort was measured on.
  const RowSet* unfiltered = nullptr;
  // If given, for each of the judge's queries, what is known already: no worse row is wanted.
  std::span<const TopK> known;
  Effort effort;
  SearchCost* cost = nullptr;
};

// Fills one query's k results as FAISS does: best first, and then labels of -1.
inline void WriteResults(TopK best, float* scores, faiss::idx_t* labels) {
  const size_t k = best.k();
  const std::vector<Match> matches = std::move(best).Sorted();
  for (size_t i = 0; i < k; ++i) {
    scores[i] = i < matches.size() ? matches[i].score : kNoScore;
    labels[i] = i < matches.size() ? faiss::idx_t{matches[i].row} : -1;
  }
}

}  // namespace isotrope
