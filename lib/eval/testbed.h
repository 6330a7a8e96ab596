// An evaluation set matched with the records of one snapshot, in numbers instead of names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "lib/base/hash.h"
#include "lib/transform/transform.h"

namespace isotrope::eval {

using Row = uint32_t;
using Document = uint32_t;
inline constexpr Row kNoRow = std::numeric_limits<Row>::max();

// What is searched. A document is one record, or the chunks that share an id field. Documents are
// numbered in byte order of name, and their rows follow one another.
struct Library {
  auto RowsOf(Document document) const {
    return std::views::iota(first_rows[document], first_rows[document + 1]);
  }

  size_t dimension = 0;
  std::vector<VectorRef> vectors;                   // For each row.
  std::vector<std::string_view> ids;                // For each row.
  std::vector<Document> documents;                  // For each row.
  std::vector<std::string> names;                   // For each document.
  std::vector<Row> first_rows;                      // For each document, and then the end.
  absl::flat_hash_map<std::string_view, Row> rows;  // By id.
};

// A query's right answers.
struct Answers {
  struct Graded {
    Document document;
    int grade;
  };

  // Zero for a document that is not relevant.
  int GradeOf(Document document) const;

  std::vector<Graded> relevant;  // In order of document.
  // The grades of a perfect ranking. It has those of unknown documents too, as trec_eval's does.
  std::vector<int> ideal;
};

struct Query {
  Side side() const { return row == kNoRow ? Side::kQuery : Side::kRecord; }

  std::string_view id;
  std::string_view text;
  VectorRef vector;
  Row row = kNoRow;  // The record that it is, if any, which is left out of its hits.
  std::shared_ptr<const Answers> answers;  // Null if it has no answer.
  std::string prefix;  // Its tenant's "TENANT/", if any. It is ranked among the ids that start so.
};

struct Pair {
  Row first;
  Row second;
  double score;
};

// A record or pair falls in one of these by a hash of its ids, and any other query by a hash of its
// vector. There is no seed to shop among, and a query stays where it is when it is renamed or
// repeated, or the set grows.
enum class Part { kHeldOut, kFirstFold, kSecondFold };

constexpr Part PartOf(uint64_t id_hash) {
  const uint64_t bits = Mix(id_hash);  // Mixed again, to be independent of buckets.
  if (bits % 2 == 0) return Part::kHeldOut;
  return bits % 4 == 1 ? Part::kFirstFold : Part::kSecondFold;
}

struct Testbed {
  // The same library, with the queries and pairs of some parts.
  Testbed Only(absl::FunctionRef<bool(Part)> wanted) const;
  Testbed Only(Part part) const;
  // Both folds.
  Testbed Choosing() const;

  std::shared_ptr<const Library> library;
  std::vector<Query> queries;
  std::vector<Query> unanswerable;
  std::vector<Pair> pairs;
  // Records that were queries until Only() dropped them, in order. Nothing may learn from them.
  std::vector<Row> withheld;
};

// InvalidArgument: as Transform::MapQueries().
absl::StatusOr<MappedQueries> MapQueries(const Transform& transform, std::span<const Query> queries,
                                         Task& task);

}  // namespace isotrope::eval
