#include "system/checked_solve.h"

#include "base/stopwatch.h"
#include "system/deflation.h"
#include "system/probes.h"
#include "system/range.h"
#include "system/rank.h"

namespace arborlu::detail {
namespace {

// The power of two that brings b and x into the middle of the scalar's range, or 1 if they are far enough
// from its ends. It shrinks b only a little, or its small entries would underflow.
template <class T>
double normaliser(const Errors& e) {
  using Limits = std::numeric_limits<Real<T>>;
  constexpr int lowest = Limits::min_exponent, highest = Limits::max_exponent - 2, safe = highest / 2;
  const auto exponent = [&](double x) { return std::clamp(std::ilogb(x), lowest - Limits::digits, highest); };
  if (e.rhs == 0 || !std::isfinite(e.rhs)) return 1;
  const int rhs = exponent(e.rhs), solution = exponent(e.relative_rhs);
  const bool endangered = std::min({rhs, solution, exponent(e.scaled_solution)}) < -safe ||
                          (!std::isfinite(e.mixed) && std::max(rhs, solution) > safe);
  return endangered ? std::ldexp(1.0, std::clamp(-(rhs + solution) / 2, -Limits::digits, 1000)) : 1;
}

template <class T>
class CheckedSolve {
 public:
  CheckedSolve(System<T>& system, const Equations<T>& equations)
      : system_(system),
        a_(system.matrix()),
        rules_(Rules::of<T>(system.checks().tolerance)),
        equations_(equations),
        given_(equations.b),
        columns_(equations.columns),
        cells_(Count{system.member_count()} * columns_),
        open_(system.sound_members()) {}

  std::vector<Outcome> run() {
    Refinement<T> first = begin_attempt();
    const Stopwatch clock;
    std::erase_if(open_, [&](Index k) {
      return any_cell(k, [&](Count c) { return !std::isfinite(first.errors()[c].rhs); });
    });
    finish_attempt(normalise(first.errors()) ? begin_attempt() : std::move(first));
    for (auto repairs = is_sound() ? std::vector<MemberRepair>() : system_.choose_repairs(diagnose());
         !repairs.empty(); repairs = system_.choose_repairs(diagnose())) {
      a_.backend().for_rows(a_.order(), columns_, Combine<T>{1, equations_.x, 0, columns_of(best_)});
      open_.clear();
      for (const MemberRepair& repair : repairs) open_.push_back(repair.member);
      if (system_.store().is_mixed())
        open_ = members_where(system_.member_count(), [&](Index k) { return was_judged(k); });
      system_.repair(std::move(repairs));
      finish_attempt(begin_attempt());
    }
    deflate_successes();
    restore_size();
    system_.statistics().add(ARBORLU_STAT_SECONDS_REFINEMENT, clock.seconds());
    return outcomes();
  }

 private:
  struct Cell {
    Errors errors{};
    bool judged = false;
    bool inflated = false;                     // x was given null vectors of fixed pivots.
    bool may_be_huge = false;                  // It was given much of them, or is from earlier factors.
    bool singular = false, unfounded = false;  // The second: it was inflated, and those pivots are not null.
    bool unsettled = false;                    // It may be singular, and these factors cannot tell.
  };

  arborlu_status status_of(const Cell& cell) const {
    if (!cell.judged) return ARBORLU_INVALID_INPUT;
    if (cell.singular) return ARBORLU_SINGULAR;
    const bool fails = cell.unfounded || cell.unsettled || !rules_.accepts(cell.errors);
    return fails ? ARBORLU_INACCURATE : ARBORLU_SUCCESS;
  }

  template <class Test>
  bool any_cell(Index member, Test test) const {
    for (Count c = Count{member} * columns_; c < (Count{member} + 1) * columns_; ++c)
      if (test(c)) return true;
    return false;
  }
  // The cells of open members, apart from those that have been shown singular, for which test(member, cell)
  // holds.
  template <class Test>
  CellSet open_cells(Test test) const {
    CellSet set(cells_.size(), false);
    for (const Index k : open_)
      for (Count c = Count{k} * columns_; c < (Count{k} + 1) * columns_; ++c)
        set[c] = !cells_[c].singular && test(k, c);
    return set;
  }
  template <class Test>
  bool any_open_cell(Test test) const {
    return std::ranges::any_of(open_, [&](Index k) {
      return any_cell(k, [&](Count c) { return !cells_[c].singular && test(k, c); });
    });
  }
  // Whether there is nothing for a diagnosis to find, as after most first attempts.
  bool is_sound() const {
    return !any_open_cell([&](Index, Count c) {
      const Errors& e = cells_[c].errors;
      return !rules_.is_precise(e) || rules_.is_suspect(e) || rules_.needs_normwise_term(e);
    });
  }
  MemberList members_of(const CellSet& set) const {
    return those_of(open_, [&](Index k) { return any_cell(k, [&](Count c) { return set[c]; }); });
  }
  static Cells<Wide<T>> coefficients(const CellSet& set, double value) {
    Cells<Wide<T>> result(set.size());
    std::transform(set.begin(), set.end(), result.begin(), [&](bool in) { return in ? value : 0; });
    return result;
  }
  bool was_judged(Index member) const { return cells_[Count{member} * columns_].judged; }
  Columns<T> columns_of(Buffer<T>& buffer) {
    return {buffer.reserve(a_.device(), Count{a_.order()} * columns_), a_.order()};
  }

  Refinement<T> begin_attempt() {
    system_.factored();
    return {system_, rules_, equations_, system_.workspace(Refinement<T>::vectors * columns_)};
  }

  // Near either end of the scalar's range, the solve goes on with a multiple of b. Returns whether it does.
  bool normalise(const Cells<Errors>& errors) {
    if (!any_open_cell([&](Index, Count c) { return normaliser<T>(errors[c]) != 1; })) return false;
    for (const Errors& e : errors) normalisers_.push_back(normaliser<T>(e));
    a_.segments().combine(normalisers_, equations_.b, 0, columns_of(normalised_), columns_);
    equations_.b = columns_of(normalised_);
    return true;
  }
  void restore_size() {
    if (normalisers_.empty()) return;
    for (Wide<T>& factor : normalisers_) factor = 1 / real_part(factor);
    a_.segments().combine(normalisers_, equations_.x, 0, equations_.x, columns_);
    const Cells<Errors> errors = a_.residual(equations_.operation, given_, equations_.x,
                                             columns_of(normalised_), columns_, rules_.levels());
    for (Count c = 0; c < std::ssize(cells_); ++c) {
      using Limits = std::numeric_limits<Real<T>>;
      Errors& found = cells_[c].errors;
      // Where b was shrunk, its smallest entries may have lost digits, and x may now overflow.
      if (real_part(normalisers_[c]) > 1) found.mixed = errors[c].mixed;
      // Otherwise x may now underflow, which is no fault where the residual that this leaves does so too.
      const double loss = std::min(Limits::denorm_min() / errors[c].solution, 1.0);
      if (real_part(normalisers_[c]) < 1 && loss * errors[c].rhs > Limits::min())
        found.mixed = std::max(found.mixed, loss);
    }
  }

  // Makes the most of the present factors, and then puts back each cell's earlier solution where that was
  // better.
  void finish_attempt(Refinement<T> attempt) {
    const Cells<Errors>& errors = attempt.errors();
    const auto imprecise = [&](Index, Count c) { return !rules_.is_precise(errors[c]); };
    const CellSet open = open_cells([](Index, Count) { return true; });
    system_.statistics().add(ARBORLU_STAT_REFINEMENTS, attempt.refine(open));
    CellSet inflated(cells_.size(), false), gross;
    if (any_open_cell(imprecise)) {
      const FixedPivots& fixed = system_.store().fixed_pivots();
      inflated = open_cells([&](Index k, Count c) {
        return imprecise(k, c) && std::isfinite(errors[c].mixed) && fixed.count(k) > 0 &&
               !system_.members()[k].history.augmented;
      });
      const auto gmres = [&] {
        system_.statistics().add(ARBORLU_STAT_GMRES_ITERATIONS, attempt.gmres(open_cells(imprecise)));
      };
      // A null vector adds its rounding errors to the residual. So an x that is nearly good enough gets as
      // little of one as will do.
      gross =
          open_cells([&](Index, Count c) { return inflated[c] && errors[c].mixed > 100 * rules_.tolerance; });
      CellSet slight = open_cells([&](Index, Count c) { return inflated[c] && !gross[c]; });
      if (!members_of(gross).empty()) inflate(attempt, fixed, gross, null_distance<T>);
      if (members_of(slight).empty()) gmres();
      for (double pivot = rules_.tolerance / 8; !members_of(slight).empty(); pivot /= 4) {
        inflate(attempt, fixed, slight, std::max(pivot, null_distance<T>));
        gmres();
        slight = open_cells([&](Index, Count c) {
          return slight[c] && !rules_.accepts(errors[c]) && pivot > null_distance<T>;
        });
      }
    }
    CellSet earlier(cells_.size(), false);
    for (Count c = 0; c < std::ssize(cells_); ++c) {
      Cell& cell = cells_[c];
      earlier[c] = cell.judged && (!open[c] || (!cell.unfounded && rules_.is_better(cell.errors, errors[c])));
      if (!earlier[c]) cell = {errors[c], open[c], inflated[c]};
      cell.may_be_huge = cell.may_be_huge || (open[c] && (earlier[c] || (inflated[c] && gross[c])));
    }
    if (best_.size() > 0)
      a_.segments().combine(coefficients(earlier, 1), columns_of(best_), 0, equations_.x, columns_);
  }

  // What b has outside the range stays in the rows of the fixed pivots. A tiny pivot would have turned it
  // into a multiple of a null vector that is large enough for a small backward error. This does the same.
  void inflate(Refinement<T>& attempt, const FixedPivots& fixed, const CellSet& cells, double pivot) {
    const auto& [operation, b, x, columns] = equations_;
    Mirrors mirror(a_.device());
    const Array<Index> own = a_.halo().own_of(operation == ARBORLU_NO_TRANSPOSE ? fixed.rows : fixed.columns);
    const Index* rows = mirror(own);
    const Columns<T> r = attempt.residual(), masked = attempt.scratch();
    a_.subtract_product(operation, b, x, r, columns);
    a_.device().zero(masked.values, masked.ld * columns * Count{sizeof(T)});
    a_.backend().for_each(length(own), columns, MoveRows<T>{r, rows, masked, rows});
    a_.backend().for_rows(a_.order(), columns, Combine<T>{std::sqrt(double{fixed_pivot}), masked, 0, masked});
    system_.apply(operation, masked, r, columns);
    a_.segments().combine(coefficients(cells, std::sqrt(double{fixed_pivot}) / pivot), r, 1, x, columns);
    attempt.measure();
    system_.statistics().add(ARBORLU_STAT_REFINEMENTS, 1 + attempt.refine(cells));
  }

  void deflate_successes() {
    std::vector<SolvedCell> polluted;
    for (Count c = 0; c < std::ssize(cells_); ++c) {
      Cell& cell = cells_[c];
      const SolvedCell candidate{c, static_cast<Index>(c / columns_), &cell.errors, cell.may_be_huge};
      if (status_of(cell) == ARBORLU_SUCCESS && is_polluted(system_, rules_, candidate))
        polluted.push_back(candidate);
    }
    if (!polluted.empty()) deflate(system_, rules_, equations_, std::move(polluted));
  }

  // The cells whose large residual may mean that there is no solution. One that is not accepted is repaired
  // first, unless fresh null pivots explain it or no search is left.
  CellSet find_doubtful_cells() {
    if (columns_ > column_group)  // One probe of a member then costs less than screening each of its columns.
      probe_rank(system_, members_of(open_cells([&](Index, Count c) {
                   return rules_.is_suspect(cells_[c].errors) && rules_.accepts(cells_[c].errors);
                 })));
    CellSet doubtful = open_cells([&](Index k, Count c) {
      const Cell& cell = cells_[c];
      const std::optional<Rank<T>>& rank = system_.evidence(k).rank;
      if (!rules_.is_suspect(cell.errors) || (rank && rank->nullity() == 0)) return false;
      return rules_.accepts(cell.errors) || (cell.inflated && system_.members()[k].history.searches > 0) ||
             system_.next_repair(k, Symptom::imprecise).kind == Repair::none;
    });
    const CellSet screened = open_cells([&](Index k, Count c) {
      return doubtful[c] && rules_.accepts(cells_[c].errors) && !system_.evidence(k).rank &&
             system_.store().fixed_pivots().count(k) == 0;
    });
    if (members_of(screened).empty()) return doubtful;
    Cells<Errors> errors;
    for (const Cell& cell : cells_) errors.push_back(cell.errors);
    const CellSet clear = is_clear_of_null_vectors(system_, equations_, errors);
    return open_cells([&](Index, Count c) { return doubtful[c] && !(screened[c] && clear[c]); });
  }

  // Marks the cells that have no solution, and returns the symptoms of factors that cannot tell.
  Symptoms judge_singularity() {
    const CellSet doubtful = find_doubtful_cells();
    for (const Index k : open_)
      for (Index c = 0; c < columns_; ++c) cells_[Count{k} * columns_ + c].unsettled = false;
    MemberList list = members_of(doubtful);
    if (list.empty()) return Symptoms(system_.member_count(), Symptom::none);
    Symptoms symptoms = examine_rank(system_, list);
    std::erase_if(list, [&](Index k) {
      return symptoms[k] == Symptom::doubtful || symptoms[k] == Symptom::coupled ||
             fixed_wrong_pivots(symptoms[k]) || system_.evidence(k).rank->nullity() == 0;
    });
    const Cells<Membership> found = list.empty() ? Cells<Membership>(cells_.size(), Membership::in_range)
                                                 : test_range(system_, list, equations_, rules_.suspect);
    for (Count c = 0; c < std::ssize(cells_); ++c) {
      if (!doubtful[c]) continue;
      Symptom& symptom = symptoms[c / columns_];
      cells_[c].unfounded = cells_[c].inflated && fixed_wrong_pivots(symptom);
      const std::optional<Rank<T>>& rank = system_.evidence(static_cast<Index>(c / columns_)).rank;
      cells_[c].unsettled =
          !rank || (system_.checks().repair_limit != none &&
                    !(rank->agrees && rank->complete && rank->fixed_are_null && !rank->coupled));
      cells_[c].singular = found[c] == Membership::outside;
      if (found[c] == Membership::polluted) symptom = Symptom::unstable;
    }
    for (const Index k : list)
      if (!any_cell(k, [&](Count c) { return doubtful[c] && !cells_[c].singular; }))
        symptoms[k] = Symptom::none;
    return symptoms;
  }

  // Rows that pass only by the normwise term are either rounding errors, or a lightly loaded part that the
  // factors serve badly. A probe, which loads every part, tells which.
  Symptoms diagnose() {
    std::erase_if(open_, [&](Index k) { return system_.members()[k].fault.failed(); });
    Symptoms symptoms = judge_singularity();
    const auto give = [&](const MemberList& list, Symptom symptom) {
      for (const Index k : list)
        if (system_.next_repair(k, symptoms[k]).kind == Repair::none) symptoms[k] = symptom;
    };
    const auto members_with = [&](auto test) {
      return members_of(open_cells([&](Index, Count c) { return test(cells_[c].errors); }));
    };
    give(members_with([&](const Errors& e) { return !rules_.accepts(e); }), Symptom::inaccurate);
    give(members_with([&](const Errors& e) { return rules_.wants_better_factors(e); }), Symptom::imprecise);
    MemberList leaning = members_with([&](const Errors& e) { return rules_.needs_normwise_term(e); });
    std::erase_if(leaning, [&](Index k) {
      return system_.next_repair(k, symptoms[k]).kind != Repair::none ||
             system_.next_repair(k, Symptom::inaccurate).kind == Repair::none || has_small_growth(system_, k);
    });
    // A scaling of other values tells neither which rows are negligible, nor how to load them.
    const auto is_stale = [&](Index k) { return !system_.members()[k].history.scaled; };
    give(those_of(leaning, is_stale), Symptom::doubtful);
    std::erase_if(leaning, is_stale);
    measure_accuracy(system_, leaning);
    give(those_of(leaning, [&](Index k) { return system_.evidence(k).accuracy == Accuracy::poor; }),
         Symptom::inaccurate);
    return symptoms;
  }

  std::vector<Outcome> outcomes() const {
    std::vector<Outcome> result(system_.member_count());
    for (Count c = 0; c < std::ssize(cells_); ++c) {
      const Cell& cell = cells_[c];
      Outcome& outcome = result[c / columns_];
      const arborlu_status status = status_of(cell);
      if (outcome.status == ARBORLU_SUCCESS ||
          (status == ARBORLU_SINGULAR && outcome.status == ARBORLU_INACCURATE)) {
        outcome.status = status;
        outcome.column = static_cast<Index>(c % columns_);
      }
      outcome.backward_error = std::max(outcome.backward_error, rules_.reported_error(cell.errors));
      outcome.normwise_error = std::max(outcome.normwise_error, cell.errors.normwise);
    }
    return result;
  }

  System<T>& system_;
  DeviceMatrix<T>& a_;
  Rules rules_;
  Equations<T> equations_;
  Columns<const T> given_;  // The caller's b, if the equations have a multiple of it.
  Index columns_;
  std::vector<Cell> cells_;
  MemberList open_;  // The members that are still being solved.
  Buffer<T> best_, normalised_;
  Cells<Wide<T>> normalisers_;
};

}  // namespace

template <class T>
std::vector<Outcome> solve_checked(System<T>& system, const Equations<T>& equations) {
  return CheckedSolve<T>(system, equations).run();
}

ARBORLU_INSTANTIATE(solve_checked);

}  // namespace arborlu::detail
