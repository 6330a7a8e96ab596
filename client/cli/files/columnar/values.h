// One cell of an Arrow array, in the forms that FieldSource gives.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "arrow/type_fwd.h"
#include "client/cli/files/field_source.h"

namespace isotrope::cli {

// Times are RFC 3339, and bytes that are not UTF-8 are base64. The result may point into `storage`.
FieldValue ValueAt(const arrow::Array& array, int64_t row, std::string& storage);

// Appends a float or a list of floats. False, with nothing appended, for any other value.
bool AppendFloatsAt(const arrow::Array& array, int64_t row, std::vector<float>& vector);

}  // namespace isotrope::cli
