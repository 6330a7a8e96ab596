#pragma once

#include <memory>

#include "client/cli/files/field_source.h"
#include "client/cli/files/record_reader.h"

namespace isotrope::cli {

// Makes records of rows of named fields, so that names and values mean the same in JSON, CSV,
// Parquet and Arrow. Where no name gives the vector, it is the only list of fractions, or else a
// run of numbered columns. At the end it refuses a field that `options` names and no row had.
std::unique_ptr<RecordReader> ReadFields(std::unique_ptr<FieldSource> source, ReadOptions options);

}  // namespace isotrope::cli
