#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "lib/store/store.h"

namespace isotrope {

// Gives each note under `prefix` to `use`, which says whether it made sense.
// DataLoss: one did not, and the message calls it `what`.
template <typename Message>
absl::Status ReadNotesAs(Store& store, CollectionId collection, std::string_view prefix,
                         std::string_view what, absl::FunctionRef<bool(Message&)> use) {
  bool sound = true;
  Message message;
  ABSL_RETURN_IF_ERROR(store.ReadNotes(collection, prefix, [&](std::string_view value) {
    sound = sound && message.ParseFromString(value) && use(message);
  }));
  return sound ? absl::OkStatus() : absl::DataLossError(absl::StrCat(what, " is damaged"));
}

}  // namespace isotrope
