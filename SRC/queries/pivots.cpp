#include "queries/queries.h"

#include <cstring>
#include <numbers>
#include <numeric>

#include "queries/verify.h"
#include "system/divided_member.h"
#include "system/probes.h"

namespace arborlu::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool is_odd(Array<Index> permutation) {
  bool odd = false;
  for (Index i = 0; i < length(permutation); ++i)
    for (; permutation[i] != i; odd = !odd) std::swap(permutation[i], permutation[permutation[i]]);
  return odd;
}

// One member's pivots, on one process.
template <class T>
struct Elimination {
  const Member& member;
  std::span<const T> pivots;           // Of the scaled matrix, by position.
  std::array<Array<T>, 2> singletons;  // A's own entries: the leading ones, and the trailing ones.
};

// On a grid, rank 0 gets those of the whole tree.
template <class T>
Array<T> gather_pivots(const Tree& tree, Array<T> kept) {
  if (!tree.share) return kept;
  const Communicator& ranks = tree.share->halo->ranks();
  const Array<Index> positions =
      send_to_first(ranks, Array<Index>(tree.share->positions.begin(),
                                        tree.share->positions.begin() + tree.share->kept))
          .items;
  kept = send_to_first(ranks, std::move(kept)).items;
  Array<T> whole(kept.size());
  for (Index k = 0; k < length(kept); ++k) whole[positions[k]] = kept[k];
  return whole;
}

// The list is the whole one, which on a grid only rank 0 has. The values are those that are here.
template <class T>
Array<T> values_of(const Singletons::List& list, const Member& member, const Array<T>& values) {
  Array<T> found(list.rows.size());
  if (!member.halo) {
    std::ranges::transform(list.entries, found.begin(),
                           [&](EntryIndex e) { return values[member.first_entry + e]; });
    return found;
  }
  struct Question {
    Index number, row, column;
  };
  struct Answer {
    Index number;
    T value;
  };
  const Halo& halo = *member.halo;
  Array<Answer> answers;
  for (const auto& [k, row, column] : send_mail<Question>(halo.ranks(), [&](auto post) {
                                        for (Index s = 0; s < length(found); ++s)
                                          post(halo.owner(list.rows[s]), {s, list.rows[s], list.columns[s]});
                                      }).items)
    answers.push_back(
        {k, values[member.matrix->pattern.find(row - halo.own().begin, halo.own_column(column))]});
  for (const auto& [k, value] : send_to_first(halo.ranks(), std::move(answers)).items) found[k] = value;
  return found;
}

// Calls work(the member's Elimination), on a grid on rank 0 alone. The pivots are those of the FactorStore,
// and the values are needed only for singletons. Without pivots the Elimination has only orders.
template <class T, class Work>
void with_elimination(System<T>& system, Index k, const Array<T>* pivots, const Array<T>& values, Work work) {
  const Member& own = system.members()[k];
  const std::optional<Member> gathered = own.halo ? std::optional(gather_member(own, false)) : std::nullopt;
  Elimination<T> found{gathered ? *gathered : own, {}, {}};
  Array<T> whole;
  if (pivots != nullptr) {
    const Singletons& singletons = found.member.analysis->singletons;
    found.singletons = {values_of(singletons.leading, own, values),
                        values_of(singletons.trailing, own, values)};
    const Range positions = system.store().positions(k);
    found.pivots = own.halo ? whole = gather_pivots(system.store().tree(), *pivots)
                            : std::span(*pivots).subspan(positions.begin, positions.size());
  }
  if (system.ranks().rank() == 0) work(found);
}

template <class T>
Determinant determinant_of(const Elimination<T>& elimination, Wide<T> correction) {
  const Member& member = elimination.member;
  const Tree& tree = *member.tree;
  // The product is kept as a phase and a logarithm, with the powers of two apart so that they add no rounding
  // errors.
  Complex<double> phase = 1;
  long double log_abs = 0;
  Count exponent = 0;
  Array<Index> column_of(member.scaling.rows.size());
  const auto multiply = [&](auto factor) {
    const double re = real_part(factor), im = imaginary_part(factor),
                 larger = std::max(std::fabs(re), std::fabs(im));
    const int shift = larger > 0 ? std::ilogb(larger) : 0;
    const Complex<double> near_one{std::ldexp(re, -shift), std::ldexp(im, -shift)};
    const double size = magnitude(near_one);
    phase *= size > 0 ? Complex<double>{near_one.re / size, near_one.im / size} : 0;
    log_abs += std::log(size);
    exponent += shift;
  };
  for (Index p = 0; p < tree.positions(); ++p) {
    column_of[tree.row_order[p]] = tree.column_order[p];
    multiply(elimination.pivots[p]);
    exponent -= std::ilogb(member.scaling.rows[tree.row_order[p]]) +
                std::ilogb(member.scaling.columns[tree.column_order[p]]);
  }
  const Singletons& singletons = member.analysis->singletons;
  for (const Singletons::List* list : {&singletons.leading, &singletons.trailing})
    for (Index s = 0; s < length(list->rows); ++s) column_of[list->rows[s]] = list->columns[s];
  for (const Array<T>& entries : elimination.singletons) std::ranges::for_each(entries, multiply);
  multiply(correction);
  phase = phase * ((is_odd(std::move(column_of)) ? -1 : 1) / std::max(magnitude(phase), 0.5));
  return {phase, static_cast<double>(log_abs + exponent * std::numbers::ln2_v<long double>)};
}

// The values that singletons are read from, if there are any.
template <class T>
Array<T> singleton_values(System<T>& system) {
  return system.store().totals().positions < system.halo().order() ? system.matrix().download_values()
                                                                   : Array<T>();
}

// A hidden null vector belongs to no pivot in particular, so the smallest ones stand for them. In a Hermitian
// matrix they are chosen so that the signs of the others give the inertia.
template <class T>
Array<T> with_zeros(std::span<const T> found, const Rank<T>& rank, bool hermitian) {
  Array<T> pivots(found.begin(), found.end());
  Array<Index> by_size(rank.hidden > 0 ? pivots.size() : 0);
  std::iota(by_size.begin(), by_size.end(), 0);
  std::stable_sort(by_size.begin(), by_size.end(),
                   [&](Index p, Index q) { return magnitude(pivots[p]) < magnitude(pivots[q]); });
  std::array<Index, 2> left{rank.hidden - rank.hidden_negative, rank.hidden_negative};
  for (const Index p : by_size)
    if (pivots[p] != T(0) && left[hermitian && real_part(pivots[p]) < 0 ? 1 : 0]-- > 0) pivots[p] = 0;
  return pivots;
}

// An optimizer asks for the inertia after each factorization, and a probe would cost more than that. So once
// a probe has shown that pivots with much cancellation were sound, it is not repeated while they have little
// more. The pivot of a null vector that is spread over n rows has lost about 1 / (n epsilon), and others have
// lost more.
template <class T>
void verify_signs(System<T>& system, const MemberList& list, Reports& reports) {
  const auto find_unclear = [&] {
    return those_of(list, [&](Index k) {
      return !reports[k].failed() &&
             (system.members()[k].fault.failed() || system.evidence(k).rank || !has_clear_pivots(system, k));
    });
  };
  if (find_unclear().empty()) return;
  Index order = 1;
  for (const Member& member : system.members()) order = std::max(order, member.order());
  const double most = std::min(0.01 / (order * epsilon<T>), 1e9),
               verified = std::exchange(system.verified_cancellation(), 0);
  const auto cancellation = [&] {
    const Array<PivotSummary>& pivots = system.factored().summaries();
    const bool any_replaced = std::any_of(pivots.begin(), pivots.end(),
                                          [](const PivotSummary& own) { return !(own.smallest > 0); });
    return any_replaced ? infinity : system.store().factors().cancellation();
  };
  if (verified > 0 && !system.factored().is_mixed()) {
    const double found = cancellation();
    const bool is_regular = length(system.sound_members()) == length(list) &&
                            those_of(list, [&](Index k) { return system.evidence(k).iterated; }).empty();
    if (is_regular && found <= std::min(100 * verified, most))
      return static_cast<void>(system.verified_cancellation() = verified);
    if (std::min(found, verified) > most && std::isfinite(found)) system.end_lax_searches();
  }
  // One member's repair may change the factors of all, and so which pivots are clear.
  for (MemberList done, unclear = find_unclear(); unclear != done; unclear = find_unclear())
    verify_factors(system, done = unclear, {.pivots = true}, reports);
  if (system.store().is_mixed()) return;  // The bounds on the cancellation are those of full precision.
  if (those_of(list, [&](Index k) { return reports[k].failed() || system.evidence(k).iterated; }).empty())
    if (const double found = cancellation(); std::isfinite(found)) system.verified_cancellation() = found;
}

}  // namespace

template <class T>
Array<Inertia> find_inertias(System<T>& system, Reports& reports) {
  if (system.member_count() > 0 && !is_hermitian(system.analysed().symmetry))
    fail(ARBORLU_INVALID_INPUT,
         "inertia needs a matrix that was given as real symmetric, Hermitian or positive definite");
  reports.resize(system.member_count());
  const MemberList list = members_with_factors(system, reports);

  verify_signs(system, list, reports);
  Array<Inertia> inertias(system.member_count(), Inertia{-1, -1, -1});
  for (const Index k : list) {
    if (reports[k].failed()) continue;
    const Rank<T> regular{}, &rank = system.evidence(k).rank ? *system.evidence(k).rank : regular;
    const Count negative = system.store().summaries()[k].negative - rank.hidden_negative;
    inertias[k] = {system.members()[k].order() - negative - rank.nullity(), negative, rank.nullity()};
  }
  return inertias;
}

template <class T>
Array<Determinant> find_determinants(System<T>& system, Reports& reports) {
  reports.resize(system.member_count());
  Array<Determinant> found(system.member_count(), Determinant{0, -infinity});
  for (Index k = 0; k < system.member_count(); ++k)
    if (const MemberReport& fault = system.members()[k].fault; fault.status != ARBORLU_SINGULAR)
      reports[k] = fault;
  const MemberList list = system.sound_members();
  if (!list.empty()) {
    system.promote();
    verify_factors(system, list,
                   {.pivots = true, .accuracy = Accuracy::sharp, .mismatch = is_single<T> ? 1e-3 : 1e-6},
                   reports);
    const Array<T> pivots = system.store().pivot_values(), values = singleton_values(system);
    for_members(length(list), [&](Index m) {
      const Index k = list[m];
      if (reports[k].failed() || system.evidence(k).rank->nullity() > 0) return;
      with_elimination(system, k, &pivots, values, [&](const Elimination<T>& elimination) {
        found[k] = determinant_of(elimination, system.evidence(k).rank->correction);
      });
      system.ranks().broadcast(found[k]);
    });
  }
  for (Index k = 0; k < system.member_count(); ++k)
    if (reports[k].failed()) found[k] = {{NAN, NAN}, NAN};
  return found;
}

template <class T>
void report_pivots(System<T>& system, const PivotArrays& out) {
  if (system.has_promised_factors()) system.factor_singular_members();
  const Communicator& ranks = system.ranks();
  // This comes first, since it may change the order and the scaling.
  const bool with_pivots = ranks.any(out.pivots != nullptr);
  if (with_pivots) system.end_unasked_compression();
  const Rank<T>* rank = with_pivots ? &verified_rank(system, {.pivots = true}) : nullptr;
  const Array<T> kept = rank != nullptr ? system.store().pivot_values() : Array<T>(),
                 values = rank != nullptr ? singleton_values(system) : Array<T>();
  Array<Index> rows, columns;
  Scaling scaling{};
  Array<T> pivots;
  const auto join = [](auto& to, const auto&... parts) {
    (to.insert(to.end(), parts.begin(), parts.end()), ...);
  };
  with_elimination(system, 0, rank != nullptr ? &kept : nullptr, values, [&](const Elimination<T>& found) {
    const auto& [leading, trailing] = found.member.analysis->singletons;
    join(rows, leading.rows, found.member.tree->row_order, trailing.rows);
    join(columns, leading.columns, found.member.tree->column_order, trailing.columns);
    scaling = found.member.scaling;
    if (rank == nullptr) return;
    const auto scaled = [&](const Singletons::List& list, Array<T> entries) {
      for (Index s = 0; s < length(entries); ++s)
        entries[s] = T(Wide<T>(entries[s]) * scaling.rows[list.rows[s]] * scaling.columns[list.columns[s]]);
      return entries;
    };
    join(pivots, scaled(leading, found.singletons[0]),
         with_zeros(found.pivots, *rank, is_hermitian(system.factored_symmetry())),
         scaled(trailing, found.singletons[1]));
  });
  // The analysis leaves a singular pattern unordered.
  if (ranks.any(ranks.rank() == 0 && length(rows) < system.halo().order()))
    fail(ARBORLU_SINGULAR, "the pattern is structurally singular, so it has no order of pivots yet");
  const auto arrives = [&](auto& whole, const void* to) {
    if (ranks.any(to != nullptr)) ranks.broadcast(whole);
    return to != nullptr && !whole.empty();
  };
  if (arrives(rows, out.row_order)) std::ranges::copy(rows, out.row_order);
  if (arrives(columns, out.column_order)) std::ranges::copy(columns, out.column_order);
  if (arrives(scaling.rows, out.row_scale)) std::ranges::copy(scaling.rows, out.row_scale);
  if (arrives(scaling.columns, out.column_scale)) std::ranges::copy(scaling.columns, out.column_scale);
  if (arrives(pivots, out.pivots)) std::memcpy(out.pivots, pivots.data(), bytes_of(pivots));
}

ARBORLU_INSTANTIATE(find_inertias);
ARBORLU_INSTANTIATE(find_determinants);
ARBORLU_INSTANTIATE(report_pivots);

}  // namespace arborlu::detail
