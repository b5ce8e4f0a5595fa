// The choice between delaying pivots and matching rows. A row permutation that breaks a symmetric pattern can
// triple the fill, while delays on such a pattern cost little, so only other patterns are matched unasked.
#include "analysis/analysis.h"

#include "analysis/blocks.h"
#include "analysis/pairs.h"
#include "analysis/supernodes.h"
#include "analysis/survey.h"
#include "base/heap.h"
#include "base/stopwatch.h"
#include "ordering/library_orderings.h"
#include "sparse/grouping.h"
#include "sparse/symmetrise.h"

namespace arborlu::detail {
namespace {

constexpr double nearly_symmetric = 0.7;  // The share of off-diagonal entries that have a mirror image.

bool order_is_free(const OrderingRequest& request) {
  return request.method != ARBORLU_ORDERING_USER && request.method != ARBORLU_ORDERING_NATURAL;
}

// The pattern has its pivots on the diagonal, and the graph is that of A + A^T. A symmetric pattern is its
// own graph, and has no triangular form.
OrderedTree order_pattern(const Pattern& a, const Pattern& graph, const AnalysisRequest& request) {
  if (&graph == &a)
    return order_and_factor(a, request.ordering,
                            request.survey ? request.survey->leaders : std::span<const Index>());
  const bool in_blocks = request.blocks && order_is_free(request.ordering);
  return in_blocks ? order_in_blocks(a, graph, request.ordering) : order_and_factor(graph, request.ordering);
}

void take(OrderedTree ordered, Analysis& result) {
  result.tree = std::move(ordered.tree);
  result.ordering = ordered.method;
}

void scale_into(const Pattern& a, const Exponents& exponents, const AnalysisRequest& request,
                ScalingMethod method, Analysis& result) {
  const Stopwatch watch;
  result.scaling = find_scaling(a, exponents, request.symmetric, method,
                                request.survey ? &request.survey->scaling : nullptr);
  result.scaling_seconds = watch.seconds();
}

// What is left of a pattern after the singletons, with the row row_of[j] moved to column j.
struct Core {
  Array<Index> rows, columns;
  Pattern pattern;
};

Core core_of(const Pattern& a, Array<Index> row_of, const Singletons& singletons) {
  for (const Index j : singletons.leading.columns) row_of[j] = none;
  for (const Index j : singletons.trailing.columns) row_of[j] = none;
  Core core;
  for (Index j = 0; j < a.order(); ++j)
    if (row_of[j] != none) {
      core.rows.push_back(row_of[j]);
      core.columns.push_back(j);
    }
  const Array<Index> vertex_of = invert(core.columns, a.order());
  core.pattern = pattern_from_rows(length(core.rows), [&](Index v, auto emit) {
    for (const Index j : a.row(core.rows[v]))
      if (vertex_of[j] != none) emit(vertex_of[j]);
  });
  return core;
}

// The tree is one of the core's pattern, and is renamed into A's rows and columns.
void take(OrderedTree ordered, const Core& core, Analysis& result) {
  Tree& tree = ordered.tree;
  parallel_for(tree.positions(), light_grain, [&](Index p) {
    tree.row_order[p] = core.rows[tree.row_order[p]];
    tree.column_order[p] = core.columns[tree.column_order[p]];
  });
  take(std::move(ordered), result);
}

void order_diagonal(const Pattern& a, const Pattern& graph, const AnalysisRequest& request,
                    Analysis& result) {
  if (!request.symmetric && request.singletons && order_is_free(request.ordering))
    result.singletons = peel_constraints(a, graph);
  if (result.singletons.leading.rows.empty()) return take(order_pattern(a, graph, request), result);
  const Core core = core_of(graph, natural_order(a.order()), result.singletons);
  take(order_and_factor(core.pattern, request.ordering), core, result);
}

void order_in_place(const Pattern& a, const Exponents& exponents, const Pattern& graph,
                    const AnalysisRequest& request, Analysis& result) {
  if (!request.is_scaled) scale_into(a, exponents, request, ScalingMethod::automatic, result);
  if (!request.orders_singular && result.scaling.unmatched_row != none &&
      find_scaling(a, {}, false, ScalingMethod::equilibration).unmatched_row != none)
    return;
  const Stopwatch watch;
  order_diagonal(a, graph, request, result);
  result.ordering_seconds = watch.seconds();
}

void order_matched_rows(const Pattern& a, std::span<const EntryIndex> transversal, bool peel,
                        const AnalysisRequest& request, Analysis& result) {
  if (peel) result.singletons = peel_singletons(a, transversal);
  Array<Index> row_of(a.order());
  parallel_for(a.order(), light_grain, [&](Index i) { row_of[a.index[transversal[i]]] = i; });
  const Core core = core_of(a, std::move(row_of), result.singletons);
  take(order_pattern(core.pattern, symmetrise(core.pattern), request), core, result);
}

bool leaves_diagonal(const Pattern& a, std::span<const EntryIndex> transversal) {
  return first_where(length(transversal), light_grain,
                     [&](Index i) { return a.index[transversal[i]] != i; }) != none;
}

void order_general(const Pattern& a, const Exponents& exponents, const Pattern& graph,
                   const AnalysisRequest& request, bool peel, Analysis& result) {
  const bool forced = request.matching == ARBORLU_ALWAYS;
  scale_into(a, exponents, request, forced ? ScalingMethod::matching : ScalingMethod::for_permuting, result);

  const Stopwatch watch;
  // If zero values make A structurally singular, later values may not, so the pattern alone is matched.
  const Array<EntryIndex> transversal =
      result.scaling.unmatched_row == none
          ? result.scaling.transversal
          : find_scaling(a, {}, false, ScalingMethod::equilibration).transversal;
  if (transversal.empty() && !request.orders_singular) return;
  result.matched = leaves_diagonal(a, transversal);
  const bool permitted = !result.matched || request.matching != ARBORLU_NEVER;
  result.matched = result.matched && permitted;
  if (transversal.empty() || !permitted)
    take(order_and_factor(graph, request.ordering), result);
  else
    order_matched_rows(a, transversal, peel, request, result);
  result.ordering_seconds = watch.seconds();
}

void order_symmetric(const Pattern& a, const Exponents& exponents, const Pattern& graph,
                     const AnalysisRequest& request, Analysis& result) {
  scale_into(a, exponents, request, ScalingMethod::matching, result);
  const Stopwatch watch;
  result.matched = leaves_diagonal(a, result.scaling.transversal);
  take(result.matched ? order_in_pairs(a, exponents, result.scaling, request.ordering)
                      : order_and_factor(graph, request.ordering),
       result);
  result.ordering_seconds = watch.seconds();
}

}  // namespace

Analysis analyse(const Pattern& a, const Exponents& exponents, const AnalysisRequest& request) {
  const Stopwatch watch;
  const bool mirrored =
      request.symmetric || (request.survey ? request.survey->symmetric_pattern : has_symmetric_pattern(a));
  const Pattern sum = mirrored ? Pattern() : symmetrise(a);
  const Pattern& graph = mirrored ? a : sum;
  const bool lopsided = !mirrored && pattern_symmetry(a, graph) < nearly_symmetric;
  const double graph_seconds = watch.seconds();

  const bool forced = request.matching == ARBORLU_ALWAYS, free = order_is_free(request.ordering);
  Analysis result{};
  if (request.symmetric && forced && free)
    order_symmetric(a, exponents, graph, request, result);
  else if (!request.symmetric && (forced || lopsided))
    order_general(a, exponents, graph, request, lopsided && free && request.singletons, result);
  else
    order_in_place(a, exponents, graph, request, result);
  if (request.symmetric) halve_roots(result.tree);
  if (!request.ordering.row_lists) result.tree.row_list = Array<Index>();
  if (request.ordering.team != nullptr) trim_heap();
  result.ordering_seconds += graph_seconds;
  return result;
}

}  // namespace arborlu::detail
