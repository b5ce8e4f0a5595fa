#include "CplusplusFactor/grid/rank_factors.h"

#include "CplusplusFactor/grid/shared_fronts.h"
#include "CplusplusFactor/grid/shared_pieces.h"

namespace arborlu::detail {

Array<Index> solved_positions(const TiledTree& tiled, int rank) {
  const TreeShare& share = *tiled.tree->share;
  Array<Index> positions(tiled.tree->eliminated());
  std::iota(positions.begin(), positions.end(), 0);
  for (const Index t : share.shared) {
    const SharedFront& front = tiled.top[t];
    for (Index k = 0; k < front.pivot_tiles; ++k)
      for (Index i = front.cuts[k]; i < front.cuts[k + 1] && front.diagonal_owner(k) == rank; ++i)
        positions.push_back(share.top[t].head.first + i);
  }
  return positions;
}

template <class T>
RankFactors<T>::RankFactors(Backend<T>& backend, const RankPlan& plan, const FrontEntries<T>& entries,
                            int rank, Index order, const Compressor<T>& compressor)
    : backend_(backend),
      plan_(plan),
      tree_(*plan.local.tree),
      entries_(entries),
      mirror_(backend.device()),
      lists_{mirror_(plan.lists.indices), mirror_(plan.lists.offsets)},
      factors_(backend, plan.local, order, nullptr, compressor),
      solve_(backend, plan.local, factors_.view(), 0, factors_.spill(), factors_.compressed()),
      channel_(backend.device(), rank, sizeof(T)),
      scratch_rows_(solve_scratch_rows(plan)) {
  if (!plan.shared.empty()) backend.prepare_dense();
  DryRunKernels dry_run(plan.local.symmetry);
  factor_shared_fronts(plan, dry_run, channel_, {});
  const double own = cost_of(tree_).flops / (is_symmetric(plan.local.symmetry) ? 2 : 1);
  share_ = {(own + dry_run.flops) * (is_complex<T> ? 4 : 1),
            static_cast<double>(plan.factor_size * sizeof(T)), 0, static_cast<double>(channel_.sent_bytes())};
}

template <class T>
FactorCounts RankFactors<T>::counts() const {
  FactorCounts counts = factors_.counts();
  counts.factor_bytes += (plan_.factor_size - plan_.local.factor_size) * Count{sizeof(T)};
  return counts;
}

template <class T>
Count RankFactors<T>::bytes_needed(Index columns) const {
  return factors_.bytes_needed() + solve_.bytes_needed(columns) +
         scratch_.bytes_to_reserve(scratch_size(columns)) + channel_.bytes_needed();
}

template <class T>
AnyStoredFactors<T> RankFactors<T>::stored() {
  factors_.allocate();
  T* const spilled = factors_.spill().host();
  return {StoredFactors<T>{backend_, plan_.local, factors_.view(), spilled, solve_,
                           factors_.compressed().get(), tree_.share->positions,
                           shared_pieces(plan_, factors_.view().arena, spilled)}};
}

template <class T>
std::span<T> RankFactors<T>::arena() {
  factors_.allocate();
  return {factors_.view().arena, static_cast<std::size_t>(plan_.local.arena_size)};
}

template <class T>
Pivoting<T> RankFactors<T>::shared_pivoting() const {
  Pivoting<T> pivoting = factors_.view().pivoting;
  if (pivoting.kinds != nullptr) pivoting.kinds += tree_.eliminated();
  pivoting.diagonal = factors_.view().arena + plan_.pivots;
  pivoting.subdiagonal = pivoting.diagonal + plan_.shared_positions();
  return pivoting;
}

// Ranks do not wait for each other between begin() and their first shared front. So everything is allocated
// before that collective call, where a failure still reaches all ranks.
template <class T>
int RankFactors<T>::factor(const Communicator& ranks) {
  factors_.allocate();
  FirstException failure;
  channel_.begin(ranks, Collective::factor, failure);
  failure.guard([&] { factors_.factor(entries_.view()); });
  DeviceKernels<T> on_device = kernels(failure, true);
  on_device.report_progress();
  factor_shared_fronts(plan_, on_device, channel_, {factors_.view().arena});
  failure.rethrow();
  int flags = 0;
  backend_.device().download(&flags, factors_.view().pivoting.flags, 1);
  return ranks.fold(flags, std::bit_or());
}

// The unknowns of a Schur border are taken as zero.
template <class T>
TriangularSolve<T>& RankFactors<T>::begin_solve(arborlu_operation operation, Index columns) {
  scratch_.reserve(backend_.device(), scratch_size(columns));
  solve_.begin(operation, columns);
  const Sweep<T> view = solve_.sweep(false);
  if (plan_.shared_positions() > 0)
    backend_.device().zero(view.x + Count{tree_.eliminated()} * view.width,
                           Count{plan_.shared_positions()} * view.width * Count{sizeof(T)});
  return solve_;
}

template <class T>
void RankFactors<T>::sweep(const Communicator& ranks, Index columns) {
  const bool transposed = solve_.is_transposed();
  const Sweep<T> view = solve_.sweep(false);
  const SolveMemory memory{{factors_.view().arena},
                           {view.x, Count{tree_.eliminated()} * view.width},
                           {view.inbox},
                           {scratch_.data()},
                           view.width};
  if (columns > dry_run_columns_[transposed]) {
    DryRunKernels dry_run(plan_.local.symmetry);
    channel_.begin_dry_run();
    solve_shared_fronts(plan_, dry_run, channel_, memory, transposed);
    dry_run_columns_[transposed] = columns;
  }
  FirstException failure;
  channel_.begin(ranks, Collective::solve, failure);
  failure.guard([&] { solve_.forward(); });
  DeviceKernels<T> on_device = kernels(failure);
  solve_shared_fronts(plan_, on_device, channel_, memory, transposed);
  failure.rethrow();
  solve_.backward();
}

template <class T>
PivotValues<T> RankFactors<T>::pivots(const Communicator& ranks) {
  struct Pivot {
    Index position;
    T diagonal, subdiagonal;
  };
  const TreeShare& share = *tree_.share;
  const Index count = plan_.shared_positions();
  Array<T> shared(2 * Count{count});
  backend_.device().download(shared.data(), shared_pivoting().diagonal, std::ssize(shared));
  const Mail<Pivot> mail = send_mail<Pivot>(ranks, [&](auto post) {
    for (const FrontPart& part : plan_.shared) {
      const SharedFront& front = *part.front;
      for (Index k = 0; k < front.pivot_tiles; ++k)
        for (Index p = part.position + front.cuts[k];
             p < part.position + front.cuts[k + 1] && front.diagonal_owner(k) == ranks.rank(); ++p)
          post(front.group.first, {share.positions[tree_.eliminated() + p], shared[p], shared[count + p]});
    }
  });
  PivotValues<T> kept = factors_.pivots();
  kept.diagonal.resize(share.kept);
  kept.subdiagonal.resize(tree_.kinds.empty() ? 0 : share.kept);
  for (const auto& [position, diagonal, subdiagonal] : mail.items) {
    const Index p = share.own_position(position);
    kept.diagonal[p] = diagonal;
    if (!kept.subdiagonal.empty()) kept.subdiagonal[p] = subdiagonal;
  }
  return kept;
}

template <class T>
Columns<const T> RankFactors<T>::complement(const Communicator& ranks) {
  const TreeTotals& totals = tree_.share->totals;
  const Index rows = totals.positions - totals.eliminated;
  const Count size = ranks.rank() == 0 ? Count{rows} * rows : 0;
  const Address target{complement_.reserve(backend_.device(), size)};
  const Buffer<T> slices(backend_.device(), plan_.complement->buffer_size(rows));
  const std::function<Address(Index)> source = [this](Index) { return Address{factors_.view().arena}; };
  DryRunKernels dry_run(plan_.local.symmetry);
  channel_.begin_dry_run();
  plan_.complement->run(dry_run, channel_, source, {}, {});
  FirstException failure;
  channel_.begin(ranks, Collective::gather, failure);
  DeviceKernels<T> on_device = kernels(failure);
  on_device.zero(target, size);
  plan_.complement->run(on_device, channel_, source, target, {slices.data()});
  failure.rethrow();
  backend_.device().synchronize();
  return {complement_.data(), rows};
}

ARBORLU_INSTANTIATE_CLASS(RankFactors);

}  // namespace arborlu::detail
