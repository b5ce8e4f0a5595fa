// The choice of a scaling, and the transversal that shows a matrix to be structurally nonsingular.
#include <cmath>

#include "analysis/equilibration.h"
#include "analysis/matching.h"
#include "analysis/scaling.h"
#include "analysis/survey.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

constexpr Count few_entries = 50000;  // The full matching of so few takes a few milliseconds at worst.
constexpr int spare_drift = 16;       // What the duals may add to the range that the entries already span.
// A row is dense if it is longer than both this factor times the root of the order, and this length.
constexpr double dense_row_factor = 5, shortest_dense_row = 1000;

Diagonal inspect_diagonal(const Pattern& a, const Exponents& exponents, const Shifts& shifts) {
  Diagonal diagonal{Array<EntryIndex>(a.order())};
  diagonal.weak = sum_over(a.order(), [&](Index i) {
    const Count e = a.find(i, i);
    const bool zero = e == none || exponents[e] == zero_entry;
    diagonal.entries[i] = zero ? no_entry : static_cast<EntryIndex>(e);
    return zero || exponents[e] + shifts.rows[i] + shifts.columns[i] < weak_exponent;
  });
  diagonal.zero = sum_over(a.order(), [&](Index i) { return diagonal.entries[i] == no_entry; });
  return diagonal;
}

ScalingMethod choose_method(ScalingMethod asked, const Pattern& a, bool weak_diagonal,
                            bool zero_on_diagonal) {
  using enum ScalingMethod;
  if (asked == from_means) return equilibration;
  if (asked == for_permuting) return weak_diagonal || zero_on_diagonal ? matching : equilibration;
  if (asked == automatic) asked = weak_diagonal ? near_matching : equilibration;
  return asked == near_matching && a.entries() <= few_entries ? matching : asked;
}

// The matching of least total cost has the largest product. Without weights, all nonzero entries cost 0.
Costs costs_of(const Pattern& a, const Exponents& exponents, const Shifts& shifts, bool weighted) {
  Costs costs(a.entries());
  parallel_for(a.order(), grain_of(a), [&](Index i) {
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e) {
      const int cost = weighted ? -(exponents[e] + shifts.rows[i] + shifts.columns[a.index[e]]) : 0;
      costs[e] = exponents[e] == zero_entry ? no_edge : static_cast<std::int16_t>(cost);
    }
  });
  return costs;
}

int range_of(const Exponents& exponents) {
  const Count count = std::ssize(exponents);
  const int high = largest_of(count, zero_entry, [&](Count e) { return exponents[e]; });
  return high + largest_of(count, -high,
                           [&](Count e) { return exponents[e] == zero_entry ? -high : -exponents[e]; });
}

// Along a chain of unknowns the duals can grow without bound, so they are clamped. Where they are, the
// entries stay as equilibration left them, and none is above 1.
void add_duals(const Matching& matching, Count limit, bool symmetric, Shifts& shifts) {
  const Array<Count>& duals = matching.column_duals;
  Count high = duals.front(), minus_low = -high;
  parallel_ranges(std::ssize(duals), light_grain, [&](Count begin, Count end) {
    const auto [least, most] = std::minmax_element(duals.begin() + begin, duals.begin() + end);
    raise_to(high, *most);
    raise_to(minus_low, -*least);
  });
  const Count centre = (high - minus_low) / 2;
  const auto cut = [&](Count dual) { return static_cast<int>(std::clamp(dual, -limit, limit)); };
  parallel_for(length(shifts.rows), light_grain, [&](Index i) {
    const Count row = matching.row_duals[i] + centre, column = matching.column_duals[i] - centre;
    shifts.rows[i] += cut(symmetric ? (row + column) >> 1 : row);
    shifts.columns[i] += cut(symmetric ? (row + column) >> 1 : column);
  });
}

// A dense row is eliminated last, so a pivot that fails against it is delayed all the way to the root. Such a
// row is therefore also divided by its length. Refinement makes up for the growth that this allows in it.
void lighten_dense_rows(const Pattern& a, Index order, Shifts& shifts) {
  const double dense = std::max(dense_row_factor * std::sqrt(order), shortest_dense_row);
  parallel_for(a.order(), light_grain, [&](Index i) {
    if (const Index entries = length(a.row(i)); entries > dense) shifts.rows[i] -= std::ilogb(entries);
  });
}

Array<double> powers_of_two(const Array<int>& shifts) {
  Array<double> factors(shifts.size());
  parallel_for(length(shifts), light_grain, [&](Index i) {
    factors[i] = power_of_two(std::clamp(shifts[i], -widest_shift, widest_shift));
  });
  return factors;
}

}  // namespace

Scaling find_scaling(const Pattern& a, const Exponents& exponents, bool symmetric, ScalingMethod method,
                     const ScalingStart* start) {
  if (start == nullptr && exponents.empty() && a.entries() > 0)
    return find_scaling(a, filled<std::int16_t>(a.entries(), 0), symmetric, method);
  Shifts shifts = start ? Shifts{copy_of(start->shifts.rows), copy_of(start->shifts.columns)}
                  : method == ScalingMethod::from_means ? equilibrate_from_means(a, exponents, symmetric)
                                                        : equilibrate(a, exponents, symmetric);
  Diagonal diagonal =
      start ? Diagonal{copy_of(start->diagonal.entries), start->diagonal.zero, start->diagonal.weak}
            : inspect_diagonal(a, exponents, shifts);

  Scaling result{};
  result.weak_diagonal = diagonal.is_weak();
  result.method = choose_method(method, a, result.weak_diagonal, diagonal.zero > 0);
  const bool weighted = result.method != ScalingMethod::equilibration;
  if (a.order() == 0 || (!weighted && diagonal.zero == 0)) {
    result.transversal = std::move(diagonal.entries);
  } else {
    const auto find_matching = result.method == ScalingMethod::near_matching ? match_most : match;
    const AuctionStart afresh;
    Matching matching = find_matching(a, costs_of(a, exponents, shifts, weighted),
                                      start && weighted ? start->auction : afresh);
    result.unmatched_row = matching.unmatched_row;
    result.unmatched_column = matching.unmatched_column;
    if (matching.unmatched_row != none)
      result.method = ScalingMethod::equilibration;
    else if (weighted)
      add_duals(matching, std::min(range_of(exponents) + spare_drift, widest_shift), symmetric, shifts);
    // Without a matching there are no duals, and this is the nearest thing to them.
    if (matching.unmatched_row != none && method == ScalingMethod::matching)
      shifts = equilibrate_from_means(a, exponents, symmetric);
    result.transversal = std::move(matching.entries);
  }
  if (!symmetric) lighten_dense_rows(a, a.order(), shifts);
  result.rows = powers_of_two(shifts.rows);
  result.columns = powers_of_two(shifts.columns);
  return result;
}

std::optional<Scaling> scale_own_rows(const Pattern& a, const Exponents& exponents, bool symmetric,
                                      ScalingMethod method, const RowPeers& peers) {
  if (exponents.empty() && a.entries() > 0)
    return scale_own_rows(a, filled<std::int16_t>(a.entries(), 0), symmetric, method, peers);
  if (method == ScalingMethod::matching || method == ScalingMethod::near_matching ||
      method == ScalingMethod::from_means)
    return std::nullopt;
  Shifts shifts = equilibrate(a, exponents, symmetric, &peers);
  Diagonal diagonal = inspect_diagonal(a, exponents, shifts);
  const bool is_weak = Diagonal::is_weak(peers.sum(diagonal.weak), peers.order());
  if (peers.sum(diagonal.zero) > 0 || (is_weak && method != ScalingMethod::equilibration))
    return std::nullopt;
  if (!symmetric) lighten_dense_rows(a, peers.order(), shifts);
  return Scaling{powers_of_two(shifts.rows), powers_of_two(shifts.columns), ScalingMethod::equilibration,
                 is_weak, std::move(diagonal.entries)};
}

}  // namespace arborlu::detail
