#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "lib/api/checks.h"
#include "lib/base/record.h"
#include "lib/filter/payload.h"

namespace isotrope::api {

// The parts of a record that a request wants back.
struct Content {
  static constexpr size_t kMostFields = 256;

  static absl::StatusOr<Content> Of(const auto& request, bool text, bool payload) {
    const auto& fields = request.payload_fields();
    ABSL_RETURN_IF_ERROR(CheckRange("the number of payload_fields", fields.size(), 0, kMostFields));
    return Content{request.with_vector(), text, payload, {fields.begin(), fields.end()}};
  }

  // Fills a Record or a Hit, and returns roughly the bytes that it added.
  size_t Copy(const RecordView& record, auto& out) const {
    out.set_id(record.id);
    if (vector) out.mutable_vector()->Assign(record.vector.begin(), record.vector.end());
    if (text) out.set_text(record.text);
    if (!fields.empty()) {
      out.set_payload(PayloadWithOnly(record.payload, fields));
    } else if (payload) {
      out.set_payload(record.payload);
    }
    return 16 + out.id().size() + out.vector_size() * sizeof(float) + out.text().size() +
           out.payload().size();
  }

  bool vector;
  bool text;
  bool payload;
  std::vector<std::string_view> fields;
};

}  // namespace isotrope::api
