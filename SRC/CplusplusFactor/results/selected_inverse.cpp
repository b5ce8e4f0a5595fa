// Takahashi's recurrences, from the roots down. With Z the inverse, a front gathers Z22 from its parent. Then
//
//     M = [ -L11^-1; L21 L11^-1 ]        Z21 = -Z22 M2
//     N = [ -U11^-1, U11^-1 U12 ]        Z12 = -N2 Z22        Z11 = -[ U11^-1, Z12 ] M
//
// These signs make every product a subtraction from zero. The triangles are inverted by doubling, so a level
// is a few batches of products however large its fronts are. It all takes twice the factorization's flops.
#include "CplusplusFactor/results/selected_inverse.h"

#include <numeric>

#include "base/progress.h"

namespace arborlu::detail {

template <class T>
SelectedInverse<T>::SelectedInverse(const ResidentFactors<T>& factors, const Pattern& pattern)
    : factors_(factors),
      device_(factors.backend.device()),
      order_(pattern.order()),
      small_(std::min(small_inverse, factors.backend.tuning().block)),
      general_(!is_symmetric(factors.symmetry())),
      fronts_(factors.fronts.size()),
      result_(device_, 1),
      mirror_(device_),
      program_(factors.backend) {
  Array<Index> start(1, 0), order(fronts_.size());
  for (const Index depth : factors.depth) {
    if (depth + 2 > length(start)) start.resize(depth + 2, 0);
    ++start[depth];
  }
  std::partial_sum(start.begin(), start.end(), start.begin());
  for (Index f = length(fronts_) - 1; f >= 0; --f) order[--start[factors.depth[f]]] = f;
  std::vector<Fronts> levels;
  for (Index l = 0; l + 1 < length(start); ++l)
    levels.emplace_back(&order[start[l]], start[l + 1] - start[l]);
  lay_out(levels);

  const Tree& tree = factors.tree;
  const FrontView<T>& view = factors.view;
  host_ = {factors.fronts.data(), fronts_.data(), nullptr, nullptr, view.pivoting};
  entries_.view = {factors.device_fronts, mirror_(fronts_), view.row_map, view.column_map, view.pivoting};
  entries_.front_of = mirror_(factors.front_of);
  entries_.row_position = mirror_(factors.row_position);
  entries_.column_position = mirror_(factors.column_position);
  entries_.row_list = mirror_(tree.row_list);
  entries_.column_list = tree.column_list.empty() ? entries_.row_list : mirror_(tree.column_list);
  row_start_ = mirror_(pattern.start);
  for (Index l = 0; l < length(levels); ++l) add_level(levels[l], level_work_[l]);
}

// The first pass only counts.
template <class T>
void SelectedInverse<T>::lay_out(const std::vector<Fronts>& levels) {
  const Tree& tree = factors_.tree;
  std::vector<bool> has_children(tree.fronts());
  for (const Index parent : tree.parent)
    if (parent != none) has_children[parent] = true;
  for (const bool counts : {true, false}) {
    Count panels = 0, most_work = 0;
    std::array<Count, 2> most_updates{};
    level_work_.clear();
    for (Index l = 0; l < length(levels); ++l) {
      Count updates = 0, work = 0;
      for (const Index f : levels[l]) {
        const Index s = tree.size(f), p = tree.pivots(f), u = s - p;
        const auto take = [&](const Buffer<T>& buffer, Count& used, Count size) -> T* {
          const Count offset = is_small(f) ? used : round_up(used, arena_alignment);
          used = offset + size;
          return counts || size == 0 ? nullptr : buffer.data() + offset;
        };
        const auto pitch = [&](Index rows) { return InverseView<T>::pitch(rows, s); };
        fronts_[f] = {
            .left = take(panels_, panels, pitch(s) * p),
            .right = take(panels_, panels, general_ ? pitch(p) * u : 0),
            .update = take(updates_[l % 2], updates, has_children[f] || !is_small(f) ? pitch(u) * u : 0),
            .work = take(work_, work, is_small(f) ? 0 : pitch(s) * p + pitch(p) * s),
            .parent = tree.parent[f]};
      }
      most_updates[l % 2] = std::max(most_updates[l % 2], updates);
      most_work = std::max(most_work, level_work_.emplace_back(work));
    }
    if (counts) device_.require((panels + most_work + most_updates[0] + most_updates[1]) * Count{sizeof(T)});
    panels_.reserve(device_, panels);
    work_.reserve(device_, most_work);
    for (const int parity : {0, 1}) updates_[parity].reserve(device_, most_updates[parity]);
  }
}

template <class T>
void SelectedInverse<T>::add_level(Fronts fronts, Count work) {
  const Tree& tree = factors_.tree;
  const InverseView<T>& view = entries_.view;
  Array<Index> large;
  double flops = 0;
  for (const Index f : fronts) {
    is_small(f) ? program_.add_tiles(f, 1) : large.push_back(f);
    flops += front_flops(tree.pivots(f), tree.updates(f));
  }
  program_.end_tiles([&view](const Tile* tiles) { return InvertSmall<T>{view, tiles}; });

  for (const Index f : large) program_.add_tiles(f, tiles_of(tree.updates(f), tree.updates(f)));
  program_.end_tiles([&view](const Tile* tiles) { return GatherInverse<T>{{}, view, tiles}; });
  std::erase_if(large, [&](Index f) { return tree.pivots(f) == 0; });
  if (!large.empty()) {
    program_.add_step([this, work] { device_.zero(work_.data(), work * Count{sizeof(T)}); });
    invert_triangles(large);
    multiply_panels(large);
    multiply_corners(large);
  }
  program_.add_step([flops] { advance_by(flops); });
}

// The inverse of [A 0; B C] has -C^-1 B A^-1 below its diagonal. Z11 holds the inner products meanwhile.
template <class T>
void SelectedInverse<T>::invert_triangles(Fronts large) {
  using P = Product<T>;
  Index most = 0;
  for (const Index f : large) {
    program_.add_tiles(f, divide_up(factors_.fronts[f].pivots, small_));
    most = std::max(most, factors_.fronts[f].pivots);
  }
  program_.end_tiles([this](const Tile* tiles) { return InvertBlocks<T>{entries_.view, tiles, small_}; });
  for (Index w = small_; w < most; w *= 2)
    for (const bool inner : {true, false}) {
      for (const Index f : large) {
        const Panels<T>& own = factors_.fronts[f];
        for (Index a = 0, c = w; c < own.pivots; a += 2 * w, c += 2 * w) {
          const auto z = host_.blocks(f);
          const Index h = std::min(w, own.pivots - c);
          const Columns<T> below = corner_of(z.left, c, a), above = corner_of(z.left, a, c);
          program_.add(inner ? P{below, corner_of(own.lower, c, a), corner_of(z.m, a, a), h, w, w, P::b_lower}
                             : P{corner_of(z.m, c, a), corner_of(z.m, c, c), below, h, w, h, P::a_lower});
          if (general_)
            program_.add(inner
                             ? P{above, corner_of(z.n, a, a), corner_of(own.lower, a, c), w, h, w, P::a_upper}
                             : P{corner_of(z.n, a, c), above, corner_of(z.n, c, c), w, h, h, P::b_upper});
        }
      }
      program_.end_batch();
    }
}

// M2 and N2, and then Z21 and Z12.
template <class T>
void SelectedInverse<T>::multiply_panels(Fronts large) {
  using P = Product<T>;
  for (const bool first : {true, false}) {
    for (const Index f : large) {
      const Panels<T>& own = factors_.fronts[f];
      const Index p = own.pivots, u = own.updates();
      if (u == 0) continue;
      const auto z = host_.blocks(f);
      const Columns<T> m2 = corner_of(z.m, p, 0), n2 = corner_of(z.n, 0, p);
      program_.add(first ? P{m2, corner_of(own.lower, p, 0), z.m, u, p, p, P::b_lower}
                         : P{corner_of(z.left, p, 0), z.update, m2, u, p, u});
      if (general_)
        program_.add(first ? P{n2, z.n, own.upper, p, u, p, P::a_upper, true}
                           : P{z.right, n2, z.update, p, u, u});
    }
    program_.end_batch();
  }
}

// Entry (i, j) of Z11 needs the inner indices from max(i, j) on, or one earlier for a 2 x 2 pivot.
template <class T>
void SelectedInverse<T>::multiply_corners(Fronts large) {
  for (const Index f : large)
    program_.add_tiles(f, tiles_of(factors_.fronts[f].pivots, factors_.fronts[f].size));
  program_.end_tiles([this](const Tile* tiles) { return PrepareCorner<T>{{}, entries_.view, tiles}; });
  const Index width = factors_.backend.tuning().block, back = factors_.tree.kinds.empty() ? 0 : 1;
  for (const Index f : large) {
    const Panels<T>& own = factors_.fronts[f];
    const auto z = host_.blocks(f);
    for (Index begin = 0; begin < own.pivots; begin += width) {
      const Index end = std::min(begin + width, own.pivots), k = std::max(begin - back, 0);
      const auto add = [&](Range rows, Range columns) {
        program_.add(Product<T>{corner_of(z.left, rows.begin, columns.begin), corner_of(z.n, rows.begin, k),
                                corner_of(z.m, k, columns.begin), rows.size(), columns.size(), own.size - k});
      };
      add({begin, end}, {0, end});
      if (general_) add({0, begin}, {begin, end});
    }
  }
  program_.end_batch();
}

template <class T>
double SelectedInverse<T>::fetch_result() {
  double result = 0;
  device_.download(&result, result_.data(), 1);
  return result;
}

// The row identity says nothing of entries off A's pattern, such as the diagonal of a saddle point's zero
// block. Rounding errors reach Z(p, p) multiplied by the norms of column p of L^-1 and of row p of a unit
// U^-1. A backward sweep of random signs estimates all those norms at once.
template <class T>
Array<Index> SelectedInverse<T>::find_doubtful_pivots(double harmless) {
  constexpr Index most_pivots = 4;
  constexpr double margin = 10;  // The estimates may be too low by chance.
  if (factors_.symmetry() == Symmetry::definite) return {};
  T *const x = factors_.solve.begin(1), *const kept = panels_.data();
  for (const bool upper : {false, true}) {
    if (upper && !general_) break;
    run_tasks<T>(device_, tasks_for_items(order_),
                 FillSigns<T>{{}, upper ? factors_.view.pivoting.diagonal : nullptr, x, order_});
    factors_.solve.run_sweep(upper, false);
    if (!upper) device_.copy(kept, x, order_);
  }
  device_.zero(result_.data(), sizeof(double));
  run_tasks<T>(device_, tasks_for_items(order_), MultiplySizes<T>{{}, x, kept, order_, result_.data()});
  const double limit = harmless / (margin * epsilon<T>);
  if (fetch_result() <= limit) return {};
  Array<T> sizes(order_);
  device_.download(sizes.data(), x, order_);
  Array<Index> doubtful;
  for (Index p = 0; p < order_; ++p)
    if (real_part(sizes[p]) > limit) doubtful.push_back(p);
  const Index count = std::min(most_pivots, length(doubtful));
  std::ranges::partial_sort(doubtful, doubtful.begin() + count, {},
                            [&](Index p) { return -real_part(sizes[p]); });
  doubtful.resize(count);
  return doubtful;
}

// The difference between Z(p, p) and that entry of a solve with the same factors, relative to its whole
// column.
template <class T>
double SelectedInverse<T>::check_diagonal(Index position) {
  const T one = 1;
  T* const x = factors_.solve.begin(1);
  device_.zero(x, order_ * Count{sizeof(T)});
  device_.download(x + position, &one, 1);
  factors_.solve.run_sweep(false, true);
  if (!general_) factors_.backend.for_each(order_, 1, DivideByPivots<T>{factors_.view.pivoting, x, 1});
  factors_.solve.run_sweep(general_, false);
  const Index front = factors_.front_of[position], k = position - factors_.tree.first[front];
  T solved = 0, selected = 0;
  device_.copy(&solved, x + position, 1);
  device_.copy(&selected, &host_.blocks(front).left(k, k), 1);
  device_.zero(result_.data(), sizeof(double));
  run_tasks<T>(device_, tasks_for_items(order_), MultiplySizes<T>{{}, x, x, order_, result_.data()});
  const double size = std::sqrt(fetch_result()), error = rough_magnitude(selected - solved) / size;
  return error <= 1 ? error : 1;
}

template <class T>
double SelectedInverse<T>::compute(const ScaledMatrix<T>& a, double harmless) {
  const NamedRange range(device_, "selected inverse");
  const ProgressScope progress(ARBORLU_PHASE_SOLVE, is_watched() ? cost_of(factors_.tree).flops : 0);
  entries_.row_scale = a.row_scale;
  entries_.column_scale = a.column_scale;
  const Array<Index> doubtful = find_doubtful_pivots(harmless);  // Which uses the panels as scratch.
  device_.zero(panels_.data(), panels_.size() * Count{sizeof(T)});
  device_.zero(result_.data(), sizeof(double));
  program_.run();
  run_tasks<T>(device_, tasks_for_items(order_),
               CheckInverse<T>{{}, entries_, row_start_, a.columns, a.values, order_, result_.data()});
  double error = fetch_result();
  for (const Index position : doubtful) error = std::max(error, check_diagonal(position));
  ProgressScope::finish();
  return error;
}

template <class T>
bool SelectedInverse<T>::read(const Index* rows, const Index* columns, Count count, bool conjugated,
                              T* values) {
  device_.zero(result_.data(), sizeof(double));
  run_tasks<T>(device_, tasks_for_items(count),
               ReadInverse<T>{{}, entries_, rows, columns, count, conjugated, values, result_.data()});
  return fetch_result() == 0;
}

ARBORLU_INSTANTIATE_CLASS(SelectedInverse);

}  // namespace arborlu::detail
