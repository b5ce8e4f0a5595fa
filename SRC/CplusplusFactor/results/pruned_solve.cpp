// With E the unit columns of the chosen rows, E^T (L U)^-1 B = (U^-T E)^T (L^-1 B). So there are two forward
// sweeps and no backward one, and each vector visits only the fronts on its own paths to a root. A front adds
// the product of the two sweeps' parts in its pivots to a block of the solution.
#include "CplusplusFactor/results/pruned_solve.h"

#include <numeric>

#include "base/progress.h"

namespace arborlu::detail {

template <class T>
PrunedSolve<T>::PrunedSolve(const ResidentFactors<T>& factors, const Scaling& scaling,
                            arborlu_operation operation, const SparseColumns<T>& b, Range columns,
                            std::span<const Index> rows)
    : factors_(factors),
      conjugated_(operation ==
                  (is_hermitian(factors.symmetry()) ? ARBORLU_TRANSPOSE : ARBORLU_CONJUGATE_TRANSPOSE)) {
  const bool general = !is_symmetric(factors.symmetry());
  columns_.upper = general && operation != ARBORLU_NO_TRANSPOSE;
  rows_.upper = general && !columns_.upper;
  const auto add = [&](Sweep& sweep, Index side, Index row, T value) {
    sweep.entries.push_back({side, (sweep.upper ? factors.column_position : factors.row_position)[row],
                             T(Wide<T>(value) * (sweep.upper ? scaling.columns : scaling.rows)[row])});
  };
  for (Index c = columns.begin; c < columns.end; ++c)
    for (Count e = b.start[c]; e < b.start[c + 1]; ++e)
      add(columns_, c - columns.begin, b.rows[e], conjugate_if(conjugated_, b.values[e]));
  // The sign undoes that of the products, which subtract.
  for (Index k = 0; k < length(rows); ++k) add(rows_, k, rows[k], -1);
  find_paths(columns_, columns.size());
  find_paths(rows_, length(rows));
}

template <class T>
void PrunedSolve<T>::find_paths(Sweep& sweep, Index count) const {
  const Tree& tree = factors_.tree;
  Array<Index> earliest(count, tree.positions());
  for (const auto& entry : sweep.entries)
    earliest[entry.side] = std::min(earliest[entry.side], entry.position);
  sweep.order.resize(count);
  std::iota(sweep.order.begin(), sweep.order.end(), 0);
  std::ranges::stable_sort(sweep.order, {}, [&](Index side) { return earliest[side]; });
  const Array<Index> rank = invert(sweep.order, count);

  Array<Range> sides(tree.fronts(), Range{count, 0});
  const auto widen = [&](Index f, Range more) {
    sides[f] = {std::min(sides[f].begin, more.begin), std::max(sides[f].end, more.end)};
  };
  for (auto& entry : sweep.entries) {
    entry.side = rank[entry.side];
    widen(factors_.front_of[entry.position], {entry.side, entry.side + 1});
  }
  Array<Index> reached;
  for (Index f = 0; f < tree.fronts(); ++f) {
    if (sides[f].size() <= 0) continue;
    reached.push_back(f);
    if (tree.parent[f] != none) widen(tree.parent[f], sides[f]);
  }
  std::ranges::stable_sort(reached, {},
                           [&](Index f) { return std::pair(factors_.depth[f], tree.parent[f]); });

  sweep.block_of = invert(reached, tree.fronts());
  for (const Index f : reached) {
    const Index block = length(sweep.blocks), level = factors_.depth[f], ld = round_up(sides[f].size(), 4);
    if (level == sweep.levels()) {
      sweep.level_start.push_back(block);
      sweep.level_size.push_back(0);
    }
    sweep.blocks.push_back({{nullptr, ld}, sides[f], {}, f});
    sweep.offsets.push_back(sweep.level_size[level]);
    sweep.level_size[level] += Count{ld} * tree.size(f);
    sweep.most[level % 2] = std::max(sweep.most[level % 2], sweep.level_size[level]);
    if (tree.parent[f] == none) continue;
    Range& siblings = sweep.blocks[sweep.block_of[tree.parent[f]]].children;
    siblings = {siblings.size() > 0 ? siblings.begin : block, block + 1};
  }
  sweep.level_start.push_back(length(sweep.blocks));
}

template <class T>
double PrunedSolve<T>::flops() const {
  constexpr double flops_per_line = 30;  // The time to assemble one, as flops.
  double flops = 0;
  for (const Sweep* sweep : {&rows_, &columns_})
    for (const PathBlock<T>& block : sweep->blocks) {
      const Panels<T>& f = factors_.fronts[block.front];
      const Index partner = sweep == &rows_ ? columns_.block_of[block.front] : none;
      const double crossing = partner == none ? 0 : columns_.blocks[partner].sides.size();
      flops += block.sides.size() *
               (front_entries(f.pivots, f.updates()) + flops_per_line * f.size + 2 * crossing * f.pivots);
    }
  return flops;
}

template <class T>
Count PrunedSolve<T>::bytes() const {
  const Count scalars = rows_.most[0] + rows_.most[1] + columns_.most[0] + columns_.most[1] +
                        std::ssize(rows_.order) * std::ssize(columns_.order);
  return scalars * Count{sizeof(T)};
}

template <class T>
void PrunedSolve<T>::place(Sweep& sweep, Mirrors& mirror) const {
  for (const int parity : {0, 1}) sweep.memory[parity].reserve(factors_.backend.device(), sweep.most[parity]);
  for (Index k = 0; k < length(sweep.blocks); ++k)
    sweep.blocks[k].values.values =
        sweep.memory[factors_.depth[sweep.blocks[k].front] % 2].data() + sweep.offsets[k];
  const auto level_of = [&](const auto& entry) { return factors_.depth[factors_.front_of[entry.position]]; };
  sweep.level_starts.assign(sweep.levels() + 1, 0);
  for (const auto& entry : sweep.entries) ++sweep.level_starts[level_of(entry)];
  std::partial_sum(sweep.level_starts.begin(), sweep.level_starts.end(), sweep.level_starts.begin());
  sweep.starts.resize(sweep.entries.size());
  for (const auto& entry : sweep.entries) {
    const Index f = factors_.front_of[entry.position];
    const PathBlock<T>& block = sweep.blocks[sweep.block_of[f]];
    sweep.starts[--sweep.level_starts[level_of(entry)]] = {
        entry.value, &block.values(entry.side - block.sides.begin, entry.position - factors_.tree.first[f])};
  }
  sweep.device_blocks = mirror(sweep.blocks);
  sweep.device_starts = mirror(sweep.starts);
}

template <class T>
void PrunedSolve<T>::assemble(const Sweep& sweep, Index level, Program<T>& program) const {
  if (level >= sweep.levels()) return;
  program.add_step([&device = factors_.backend.device(), &sweep, level] {
    const Count first = sweep.level_starts[level], count = sweep.level_starts[level + 1] - first;
    device.zero(sweep.memory[level % 2].data(), sweep.level_size[level] * Count{sizeof(T)});
    run_tasks<T>(device, tasks_for_items(count), StartPaths<T>{{}, sweep.device_starts + first, count});
  });
  for (auto [k, end] = sweep.level(level); k < end; ++k)
    if (sweep.blocks[k].children.size() > 0)
      program.add_tiles(k, divide_up(sweep.blocks[k].sides.size(), CollectPaths<T>::group));
  const Index* map = sweep.upper ? factors_.view.column_map : factors_.view.row_map;
  program.end_tiles([this, &sweep, map](const Tile* tiles) {
    return CollectPaths<T>{{}, factors_.device_fronts, sweep.device_blocks, map, tiles};
  });
}

// The steps are those of the factorization, and both sweeps share their batches.
template <class T>
void PrunedSolve<T>::eliminate(Index level, Program<T>& program) const {
  const Index width = factors_.backend.tuning().block;
  const auto for_blocks = [&](auto visit) {
    for (const Sweep* sweep : {&rows_, &columns_})
      for (auto [k, end] = sweep->level(level); k < end; ++k)
        visit(sweep->upper, sweep->blocks[k].values, sweep->blocks[k].sides.size(),
              factors_.fronts[sweep->blocks[k].front]);
    program.end_batch();
  };
  for (Index t = 0, more = 1; std::exchange(more, 0) != 0; ++t)
    for_blocks([&](bool upper, Columns<T> x, Index count, const Panels<T>& f) {
      const Block b =
          block_of_step(0, t, [&](Index i) { return step_boundary(i, width, f.pivots, nullptr); });
      if (b.begin == b.end) return;
      TrsmOp<T> op{};
      op.x = &x(0, b.begin);
      op.block = &f.lower(b.begin, b.begin);
      op.rows = count;
      op.n = b.end - b.begin;
      op.x_ld = static_cast<Index>(x.ld);
      op.block_ld = static_cast<Index>(f.lower.ld);
      op.triangle = upper ? Triangle::upper : Triangle::lower;
      program.add(op);
      if (b.reach == b.end) return;
      more = 1;
      program.add(
          Product<T>{x.from(b.end), x.from(b.source),
                     upper ? corner_of(f.lower, b.source, b.end) : corner_of(f.lower, b.end, b.source), count,
                     b.reach - b.end, b.end - b.source, Product<T>::full, !upper});
    });
  for_blocks([&](bool upper, Columns<T> x, Index count, const Panels<T>& f) {
    if (f.pivots > 0 && f.updates() > 0)
      program.add(Product<T>{x.from(f.pivots), x, upper ? f.upper : corner_of(f.lower, f.pivots, 0), count,
                             f.updates(), f.pivots, Product<T>::full, true});
  });
}

// Each chosen row has one path, so the fronts of a level add to different rows of the solution.
template <class T>
void PrunedSolve<T>::multiply(Index level, Columns<T> sorted, Program<T>& program) const {
  for (auto [k, end] = rows_.level(level); k < end; ++k) {
    const PathBlock<T>& own = rows_.blocks[k];
    const Index partner = columns_.block_of[own.front], pivots = factors_.fronts[own.front].pivots;
    if (partner == none) continue;
    const PathBlock<T>& other = columns_.blocks[partner];
    if (is_symmetric(factors_.symmetry())) program.add_tiles(k, tiles_of(own.sides.size(), pivots));
    program.add(Product<T>{corner_of(sorted, own.sides.begin, other.sides.begin), own.values, other.values,
                           own.sides.size(), other.sides.size(), pivots, Product<T>::full, true});
  }
  program.end_tiles([this](const Tile* tiles) {
    return DividePaths<T>{{}, factors_.device_fronts, rows_.device_blocks, tiles, factors_.view.pivoting};
  });
  program.end_batch();
}

template <class T>
void PrunedSolve<T>::run(Columns<T> x) {
  Device& device = factors_.backend.device();
  const NamedRange range(device, "pruned solve");
  const Index rows = length(rows_.order), columns = length(columns_.order);
  const Buffer<T> sorted(device, Count{rows} * columns);
  Mirrors mirror(device);
  Program<T> program(factors_.backend);
  place(rows_, mirror);
  place(columns_, mirror);
  for (Index level = std::max(rows_.levels(), columns_.levels()) - 1; level >= 0; --level) {
    assemble(rows_, level, program);
    assemble(columns_, level, program);
    eliminate(level, program);
    multiply(level, {sorted.data(), rows}, program);
    program.add_step([] { advance_by(0); });
  }
  const PlaceSolution<T> unsort{
      {}, {sorted.data(), rows}, x, mirror(rows_.order), mirror(columns_.order), rows, columns, conjugated_};
  device.zero(sorted.data(), sorted.size() * Count{sizeof(T)});
  program.run();
  run_tasks<T>(device, tiles_of(rows, columns), unsort);
  device.synchronize();
}

ARBORLU_INSTANTIATE_CLASS(PrunedSolve);

}  // namespace arborlu::detail
