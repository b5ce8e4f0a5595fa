#include "CplusplusFactor/cpu/teams.h"

#include "CplusplusFactor/cpu/dense.h"
#include "CplusplusFactor/serial_team.h"
#include "base/parallel.h"
#include "base/vectorised.h"

namespace arborlu::detail::cpu {
namespace {

constexpr Index light_front = 32;    // A thread takes many searches of fronts up to this size at once.
constexpr Count short_panel = 2048;  // A panel with fewer products is applied without BLAS.

template <class T>
ARBORLU_VECTORISED Strongest update_in_vectors(const SearchFront<T> f, Range panel, Index c, const T* upper,
                                               T* column) {
  return SerialTeam<T>::update_column(f, panel, c, upper, column);
}

template <class T>
struct VectorTeam : SerialTeam<T> {
  static Strongest update_column(const SearchFront<T>& f, Range panel, Index c, const T* upper, T* column) {
    return update_in_vectors(f, panel, c, upper, column);
  }
};

template <class T>
void search_one_panel(const SearchPanels<T>& search, SearchFront<T>& f) {
  VectorTeam<T> team;
  PanelSearch(team, f, search.level.labels + f.labels, search.thresholds, search.symmetric, f.size).run();
}

template <class T>
ARBORLU_VECTORISED void apply_short_panel(const SearchFront<T> f, Index begin) {
  for (Index j = f.eliminated; j < f.size; ++j)
    for (Index k = begin; k < f.eliminated; ++k) {
      T* const column = &f(0, j);
      const T *const multipliers = &f(0, k), factor = column[k];
#pragma omp simd
      for (Index i = k + 1; i < f.size; ++i) column[i] = minus_product(column[i], multipliers[i], factor);
    }
}

// Takes the operations that the batched kernels would be given, one after another.
template <class T>
void search_whole(SearchPanels<T> search, SearchFront<T>& f) {
  TrsmOp<T> solve{};
  GemmOp<T> updates[3]{};
  search.solves = &solve;
  search.updates = updates;
  search.schur_updates = updates + 2;
  const auto apply = [](const GemmOp<T>& op) { multiply(op, {0, op.m}, {0, op.n}); };
  const bool is_short = Count{f.candidates} * f.size * f.size <= short_panel;
  do {
    const Index begin = f.eliminated;
    search_one_panel(search, f);
    if (is_short) {
      apply_short_panel(f, begin);
      continue;
    }
    search.marshal(f, 0, begin);
    solve_rows<T>({}, solve, {0, solve.rows});
    for (Index k = 0; k < (f.done ? 3 : 2); ++k) apply(updates[k]);
  } while (!f.done);
}

template <class T>
void run(const SearchPanels<T>& search, Index task) {
  SearchFront<T>& f = search.level.fronts[search.first_front + task];
  const Index begin = f.eliminated;
  search.solves ? search_one_panel(search, f) : search_whole(search, f);
  search.outcomes[search.first_front + task] = f.done ? f.eliminated : none;
  if (search.solves) search.marshal(f, task, begin);
}

template <template <class> class Functor, class T>
void run(const Functor<T>& functor, Index task) {
  SerialTeam<T> team;
  Functor<T>{functor}(team, task);  // Nothing can alias a copy, so its fields stay in registers.
}

}  // namespace

template <class T>
void run_teams(Index tasks, Index rows, const TeamFunctor<T>& functor) {
  std::visit(
      [&](const auto& f) {
        parallel_for(tasks, rows <= light_front ? 32 : 1, [&](Index task) { run(f, task); });
      },
      functor);
}

ARBORLU_INSTANTIATE(run_teams);

}  // namespace arborlu::detail::cpu
