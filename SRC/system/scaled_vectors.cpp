#include "system/scaled_vectors.h"

#include "base/parallel.h"
#include "comm/grid.h"
#include "matrix/passes.h"

namespace arborlu::detail {

template <class T>
ScaledSystem<T>::ScaledSystem(System<T>& system)
    : system_(system),
      values_(system.matrix().download_values()),
      scaling_(join_scalings(system.members())),
      column_scale_(system.halo().extended(scaling_->columns)) {}

template <class T>
typename ScaledSystem<T>::Vector ScaledSystem<T>::part(HostColumns<T>& columns, Index member,
                                                       Index column) const {
  const Member& own = system_.members()[member];
  return std::span(columns).subspan(Count{column} * system_.order() + own.first_row, own.rows());
}

template <class T>
HostColumns<T> ScaledSystem<T>::download(const Equations<T>& equations) const {
  const Count n = system_.order();
  const Array<double>& scale =
      equations.operation == ARBORLU_NO_TRANSPOSE ? scaling_->rows : scaling_->columns;
  Array<T> column(n);
  HostColumns<T> result(n * equations.columns);
  for (Index c = 0; c < equations.columns; ++c) {
    system_.device().download(column.data(), equations.b.from(c).values, n);
    for (Count i = 0; i < n; ++i)
      result[c * n + i] =
          Wide<T>(conjugate_if(equations.operation == ARBORLU_TRANSPOSE, column[i])) * scale[i];
  }
  return result;
}

template <class T>
void ScaledSystem<T>::upload(const HostColumns<T>& solutions, const Equations<T>& equations) const {
  const Count n = system_.order();
  const Array<double>& scale =
      equations.operation == ARBORLU_NO_TRANSPOSE ? scaling_->columns : scaling_->rows;
  Array<T> column(n);
  for (Index c = 0; c < equations.columns; ++c) {
    for (Count i = 0; i < n; ++i)
      column[i] = T(conjugate_if(equations.operation == ARBORLU_TRANSPOSE, solutions[c * n + i] * scale[i]));
    system_.device().download(equations.x.from(c).values, column.data(), n);
  }
}

template <class T>
HostColumns<T> ScaledSystem<T>::solve(bool adjoint, const HostColumns<T>& columns, Index count) const {
  const Count n = system_.order();
  const Array<double>&rows = adjoint ? scaling_->columns : scaling_->rows,
        &unknowns = adjoint ? scaling_->rows : scaling_->columns;
  const Index width = pass_width(system_.device(), system_.grid().ranks, count, system_.pass_cost(true));
  HostColumns<T> result(columns.size());
  Array<T> staged(n * width);
  for (Count first = 0; first < count; first += width) {
    const auto taken = static_cast<Index>(std::min<Count>(width, count - first));
    const Columns<T> b{system_.workspace(2 * Count{taken}), n}, x = b.from(taken);
    const auto for_entries = [&](auto work) {
      for (Count c = 0; c < taken; ++c)
        parallel_for(n, light_grain, [&](Count i) { work(i, c * n + i, (first + c) * n + i); });
    };
    for_entries([&](Count i, Count here, Count there) { staged[here] = T(columns[there] * (1 / rows[i])); });
    system_.device().copy(b.values, staged.data(), n * taken);
    system_.apply(adjoint ? ARBORLU_CONJUGATE_TRANSPOSE : ARBORLU_NO_TRANSPOSE, b, x, taken);
    system_.device().download(staged.data(), x.values, n * taken);
    for_entries(
        [&](Count i, Count here, Count there) { result[there] = Wide<T>(staged[here]) * (1 / unknowns[i]); });
  }
  return result;
}

// The factors turn the unit vector of a fixed pivot into its null vector.
template <class T>
HostColumns<T> ScaledSystem<T>::fixed_null_vectors(const MemberList& list, bool adjoint, Index count) const {
  if (count == 0) return {};
  const FixedPivots& fixed = system_.factored().fixed_pivots();
  HostColumns<T> units = zeros(count);
  for (const Index k : list)
    for (Index f = 0; f < std::min(count, system_.evidence(k).rank->fixed); ++f)
      set(units, (adjoint ? fixed.columns : fixed.rows)[fixed.start[k] + f], f, fixed_pivot);
  return solve(adjoint, units, count);
}

template <class T>
Bilinear<T> ScaledSystem<T>::product(Index member, ConstVector u, ConstVector v, Vector image) const {
  using Extended = std::conditional_t<is_complex<T>, Complex<long double>, long double>;
  struct Sums {
    Extended value = 0;
    double bound = 0, squares = 0, residual = 0, norm = 0, componentwise = 0;
  };
  const Member& own = system_.members()[member];
  const Pattern& a = own.matrix->pattern;
  const double largest_entry = largest(v);
  const Array<Wide<T>> extended =
      own.halo ? own.halo->extended(Array<Wide<T>>(v.begin(), v.end())) : Array<Wide<T>>();
  if (own.halo) v = extended;
  std::vector<Sums> parts(divide_up<Count>(a.order(), row_grain));
  parallel_ranges(a.order(), row_grain, [&](Count begin, Count end) {
    Sums& sums = parts[begin / row_grain];
    for (Count i = begin; i < end; ++i) {
      Extended sum = 0;
      double size = 0, norm = 0;
      for (Count e = a.start[i]; e < a.start[i + 1]; ++e) {
        const Wide<T> value = entry(own, i, e);
        sum += Extended(value) * Extended(v[a.index[e]]);
        size += magnitude(value * v[a.index[e]]);
        norm += magnitude(value);
      }
      if (!image.empty()) image[i] = Wide<T>(sum);
      const double residual = magnitude(Wide<T>(sum)), term = magnitude(u[i]) * size;
      sums.value += Extended(conjugate(u[i])) * sum;
      sums.bound += term;
      sums.squares += term * term;
      sums.residual = std::max(sums.residual, residual);
      sums.norm = std::max(sums.norm, norm);
      if (residual > 0) sums.componentwise = std::max(sums.componentwise, residual / size);
    }
  });
  const auto merged = [](const Sums& all, const Sums& sums) {
    return Sums{all.value + sums.value,        all.bound + sums.bound,
                all.squares + sums.squares,    std::max(all.residual, sums.residual),
                std::max(all.norm, sums.norm), std::max(all.componentwise, sums.componentwise)};
  };
  const Sums all = system_.ranks().fold(std::accumulate(parts.begin(), parts.end(), Sums(), merged), merged);
  return {Wide<T>(all.value), all.bound, std::sqrt(all.squares),
          all.residual == 0 ? 0 : all.residual / (all.norm * largest_entry), all.componentwise};
}

template <class T>
double ScaledSystem<T>::left_residual(Index member, ConstVector u) const {
  struct Sums {
    Wide<T> product;
    double norm;
  };
  const Member& own = system_.members()[member];
  const Pattern& a = own.matrix->pattern;
  const auto add = [](Sums& to, const Sums& from) { to = {to.product + from.product, to.norm + from.norm}; };
  Array<Sums> columns(own.halo ? own.halo->columns() : a.order(), Sums{0, 0});
  for (Index i = 0; i < a.order(); ++i)
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
      add(columns[a.index[e]], {conjugate(u[i]) * entry(own, i, e), magnitude(entry(own, i, e))});
  if (own.halo) own.halo->collect(columns, add);
  std::array<double, 2> most{};
  for (const Sums& sums : columns)
    most = {std::max(most[0], magnitude(sums.product)), std::max(most[1], sums.norm)};
  const double residual = system_.ranks().maximum(most[0]), norm = system_.ranks().maximum(most[1]);
  return residual == 0 ? 0 : residual / (norm * largest(u));
}

template <class T>
Array<double> ScaledSystem<T>::weigh(Index member, ConstVector u, bool adjoint) const {
  const Member& own = system_.members()[member];
  const Pattern& a = own.matrix->pattern;
  Array<double> sums(a.order(), 0.0), weights(own.halo && !adjoint ? own.halo->columns() : a.order(), 0.0);
  for (std::size_t i = 0; i < u.size(); ++i) sums[i % sums.size()] += magnitude(u[i]);
  if (own.halo && adjoint) sums = own.halo->extended(std::move(sums));
  for (Index i = 0; i < a.order(); ++i)
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e) {
      const Index j = a.index[e];
      weights[adjoint ? i : j] += magnitude(entry(own, i, e)) * sums[adjoint ? j : i];
    }
  if (own.halo && !adjoint) own.halo->collect(weights, [](double& weight, double other) { weight += other; });
  return weights;
}

template <class T>
Wide<T> ScaledSystem<T>::dot(ConstVector x, ConstVector y) const {
  Wide<T> sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += conjugate(x[i]) * y[i];
  return system_.ranks().sum(sum);
}

template <class T>
void ScaledSystem<T>::subtract(Wide<T> factor, ConstVector x, Vector y) {
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = minus_product(y[i], factor, x[i]);
}

template <class T>
double ScaledSystem<T>::largest(ConstVector x) const {
  Maxima found{};
  for (const Wide<T> entry : x) found.raise(0, rough_magnitude(entry));
  return system_.ranks().maximum(found.value[0]);
}

template <class T>
double ScaledSystem<T>::weighted_norm(ConstVector x, const Array<double>& weights) const {
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += magnitude(x[i]) * weights[i];
  return system_.ranks().sum(sum);
}

template <class T>
Array<Wide<T>> ScaledSystem<T>::purged(ConstVector x) const {
  const double noise = std::pow(epsilon<T>, 2.0 / 3) * largest(x);
  Array<Wide<T>> result(x.begin(), x.end());
  std::replace_if(
      result.begin(), result.end(), [&](Wide<T> entry) { return magnitude(entry) <= noise; }, Wide<T>(0));
  return result;
}

// Dividing by the largest entry first keeps the squares in range.
template <class T>
double ScaledSystem<T>::normalise(Vector x) const {
  const double size = largest(x);
  if (!std::isnormal(size)) return size;
  for (Wide<T>& entry : x) entry = entry * (1 / size);
  const double rest = std::sqrt(real_part(dot(x, x)));
  for (Wide<T>& entry : x) entry = entry * (1 / rest);
  return size * rest;
}

ARBORLU_INSTANTIATE_CLASS(ScaledSystem);

}  // namespace arborlu::detail
