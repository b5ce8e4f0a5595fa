// Whether the factors are compressed, and to what tolerance.
#pragma once

#include "system/settings.h"

namespace arborlu::detail {

class Compression {
 public:
  // Refinement then gains two or three digits with each step on large meshes. A looser tolerance saves little
  // memory for the steps that it costs.
  static constexpr double usual_tolerance = 1e-4;

  explicit Compression(const AnalysisOptions& options)
      : choice_(options.compress),
        first_(options.compression_tolerance > 0 ? options.compression_tolerance : usual_tolerance),
        tolerance_(choice_ == ARBORLU_ALWAYS ? first_ : 0) {}

  double tolerance() const { return tolerance_; }  // 0 while the factors are not compressed.
  bool is_on() const { return tolerance_ > 0; }
  bool is_unasked() const { return is_on() && choice_ != ARBORLU_ALWAYS; }
  bool has_given_way() const { return has_given_way_; }  // To exact factors, which are yet to be made.

  // The tolerance for exact factors that do not fit, or 0 if they must stay exact.
  double for_lack_of_memory() const { return is_on() || choice_ == ARBORLU_NEVER || is_barred_ ? 0 : first_; }

  // The tolerance of the next repair, or 0 if that would be lost in the rounding errors of single precision.
  double tighter() const {
    constexpr double step = 0.01, least = 5e-7;
    return tolerance_ * step >= least ? tolerance_ * step : 0;
  }

  // That of the compressed factors which gave way to exact ones that then could not be made, or 0.
  double to_resume() const { return is_on() || is_barred_ ? 0 : interrupted_; }

  void set(double tolerance) { tolerance_ = tolerance; }
  void interrupt() { interrupted_ = is_on() ? tolerance_ : interrupted_; }
  // The present kind of factors has been made.
  void settle() {
    interrupted_ = 0;
    has_given_way_ = false;
  }
  // Exact factors are then made, even if they must spill. That lasts until they cannot be made at all.
  void bar() { is_barred_ = true; }
  void give_way() { is_barred_ = has_given_way_ = true; }  // The same, because compressed ones did not fit.
  void allow() { is_barred_ = has_given_way_ = false; }

 private:
  arborlu_choice choice_;
  double first_, tolerance_, interrupted_ = 0;
  bool is_barred_ = false, has_given_way_ = false;
};

}  // namespace arborlu::detail
