#include "lib/store/store.h"

#include <array>

#include "lib/base/errors.h"

namespace isotrope {

absl::Status ToStatus(const Damage& damage) {
  constexpr std::array kNouns = {"record", "entry", "note"};
  const std::string what =
      damage.kind == Damage::kFile
          ? damage.key
          : absl::StrCat("stored ", kNouns[damage.kind], " ", Quoted(damage.key), " is damaged");
  return absl::DataLossError(absl::StrCat(what, "; see `isotrope check`"));
}

}  // namespace isotrope
