#include "client/cli/output/progress_bar.h"

#include <unistd.h>

#include <iostream>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/cli/output/charts.h"
#include "client/cli/output/text.h"

namespace isotrope::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr size_t kBarWidth = 30;
constexpr absl::Duration kDrawInterval = absl::Milliseconds(80);

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (on_terminal_) std::cerr << kEraseLine;
}

void ProgressBar::Show(std::string_view step, double share_done) {
  if (!on_terminal_ || absl::Now() < next_draw_) return;
  next_draw_ = absl::Now() + kDrawInterval;
  const std::string bar = Bar(share_done, kBarWidth);
  std::cerr << absl::StrFormat("%s▕%s%s▏%4.0f%%  %s", kEraseLine, bar,
                               Repeat(" ", kBarWidth - Width(bar)), 100 * share_done,
                               Printable(step, 40));
}

}  // namespace isotrope::cli
