#pragma once

#include <string_view>

#include "absl/time/time.h"

namespace isotrope::cli {

// One line on standard error, which is erased at the end. Silent unless that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Cheap enough to call for every row.
  void Show(std::string_view step, double share_done);

 private:
  bool on_terminal_;
  absl::Time next_draw_ = absl::InfinitePast();
};

}  // namespace isotrope::cli
