#include "solver/peers.h"

#include "base/parallel.h"
#include "comm/grid.h"

namespace arborlu::detail {
namespace {

// The structured bindings stop compiling when a field is added and not sent.
class Broadcast {
 public:
  explicit Broadcast(const Communicator& ranks) : ranks_(ranks) {}

  void operator()(Weighing& weighing) const {
    auto& [scaling, method, weak_diagonal, transversal, unmatched_row, unmatched_column] = weighing;
    each(scaling.rows, scaling.columns, method, weak_diagonal, transversal, unmatched_row, unmatched_column);
  }
  void operator()(Singletons::List& list) const {
    auto& [rows, columns, entries, wave_start] = list;
    each(rows, columns, entries, wave_start);
  }
  void operator()(Tree& tree) const {
    auto& [row_order, column_order, kinds, parent, first, start, row_list, column_list] = tree;
    each(row_order, column_order, kinds, parent, first, start, row_list, column_list);
  }
  void operator()(Analysis& analysis) const {
    auto& [weighing, singletons, tree, ordering, matched, scaling_seconds, ordering_seconds] = analysis;
    each(weighing, singletons.leading, singletons.trailing, tree, ordering, matched, scaling_seconds,
         ordering_seconds);
  }
  template <class Plain>
  void operator()(Plain& value) const {
    ranks_.broadcast(value);
  }

 private:
  template <class... Fields>
  void each(Fields&... fields) const {
    ((*this)(fields), ...);
  }

  const Communicator& ranks_;
};

template <class Compute>
auto once(const Grid* grid, Compute compute) {
  if (count_ranks(grid) == 1) return compute();
  decltype(compute()) result{};
  FirstException failure;
  grid->ranks.meet(Meeting::wait);
  if (grid->ranks.rank() == 0) {
    const int own = omp_get_max_threads();
    const ThreadScope borrowed(std::max(own, std::min(own * grid->node_ranks, omp_get_num_procs())));
    failure.guard([&] { result = compute(); });
  }
  grid->ranks.wait_idly();
  failure.rethrow();
  Broadcast{grid->ranks}(result);
  return result;
}

}  // namespace

Analysis analyse_once(const Grid* grid, const Pattern& a, Magnitudes magnitudes,
                      const AnalysisRequest& request) {
  return once(grid, [&] { return analyse(a, magnitudes, request); });
}

Weighing weigh_once(const Grid* grid, const Pattern& a, Magnitudes magnitudes, bool symmetric,
                    ScalingMethod method) {
  return once(grid, [&] { return weigh(a, magnitudes, symmetric, method); });
}

Index least_of_ranks(const Grid* grid, Index value) {
  return grid == nullptr ? value : static_cast<Index>(grid->ranks.least(value));
}

int count_ranks(const Grid* grid) { return grid == nullptr ? 1 : grid->ranks.size(); }

Index place_on_node(const Grid* grid) { return count_ranks(grid) == 1 ? none : grid->node_rank; }

template <class T>
std::unique_ptr<Engine<T>> make_engine(Backend<T>& backend, Grid* /*grid*/, Index /*tile*/) {
  return make_local_engine(backend);
}

#define INSTANTIATE(T) template std::unique_ptr<Engine<T>> make_engine(Backend<T>&, Grid*, Index);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
