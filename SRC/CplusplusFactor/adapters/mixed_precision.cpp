// Single-precision factors of a double-precision matrix. The single-precision side sees a matrix that is
// already scaled, and so scale factors of 1.

#include <algorithm>

#include "CplusplusFactor/adapters/engines.h"
#include "CplusplusFactor/cuda/cuda_backend.h"
#include "CplusplusFactor/functors/row_functor.h"
#include "CplusplusFactor/grid/maxima.h"
#include "CplusplusFactor/grid/tree_share.h"
#include "CplusplusFactor/stored.h"

namespace arborlu::detail {
namespace {

template <class T>
class NarrowMatrix {
 public:
  NarrowMatrix(Backend<T>& backend, const Tree& tree, const Pattern& pattern)
      : backend_(backend),
        host_ones_(columns_of(tree, pattern), 1.0),
        mirror_(backend.device()),
        ones_(mirror_(host_ones_)),
        values_(backend.device(), pattern.entries()) {}

  ScaledMatrix<Narrow<T>> view(const ScaledMatrix<T>& a) const {
    return {values_.data(), a.rows, a.columns, a.entries, ones_, ones_};
  }
  ScaledMatrix<Narrow<T>> load(const ScaledMatrix<T>& a) {
    backend_.for_rows(
        a.entries, 1,
        NarrowEntries<T>{a.values, a.rows, a.columns, a.row_scale, a.column_scale, values_.data()});
    is_loaded_ = true;
    return view(a);
  }
  // Saved factors come with no factorization, but a block triangular form is solved with A's own entries.
  ScaledMatrix<Narrow<T>> present(const ScaledMatrix<T>& a) { return is_loaded_ ? view(a) : load(a); }

 private:
  Backend<T>& backend_;
  Array<double> host_ones_;
  Mirrors mirror_;
  const double* ones_;
  Buffer<Narrow<T>> values_;
  bool is_loaded_ = false;
};

template <class T>
class MixedFactorization final : public Factorization<T> {
 public:
  MixedFactorization(Backend<T>& backend, std::shared_ptr<const Tree> tree, const Pattern& pattern,
                     std::unique_ptr<Factorization<Narrow<T>>> factors)
      : backend_(backend),
        tree_(std::move(tree)),
        order_(pattern.order()),
        matrix_(backend, *tree_, pattern),
        factors_(std::move(factors)),
        rows_(lines_in_tree(false)),
        columns_(lines_in_tree(true)),
        mirror_(backend.device()),
        norms_(backend.device(), most_columns) {}

  FactorCounts counts() const override { return factors_->counts(); }
  Count bytes_needed(Index columns) const override {
    return factors_->bytes_needed(columns) + vectors_.bytes_to_reserve(order_ * columns);
  }
  AnyStoredFactors<T> stored() override { return {.single = factors_->stored().full}; }
  std::span<std::byte> idle_memory() override { return factors_->idle_memory(); }
  void spill(Count bytes) override { factors_->spill(bytes); }
  int factor(const ScaledMatrix<T>& a) override { return factors_->factor(matrix_.load(a)); }
  int* queue_refactor(const ScaledMatrix<T>& a) override { return factors_->queue_refactor(matrix_.load(a)); }

  void apply(const ScaledMatrix<T>& a, arborlu_operation operation, Columns<const T> b, Columns<T> x,
             Index columns) override {
    const Columns<Narrow<T>> single{vectors_.reserve(backend_.device(), order_ * columns), order_};
    ChangePrecision<T> in{
        {const_cast<T*>(b.values), b.ld}, single, device_rows_, a.row_scale, norms_.data(), true},
        out{x, single, device_columns_, a.column_scale, norms_.data(), false};
    if (operation != ARBORLU_NO_TRANSPOSE) {
      std::swap(in.rows, out.rows);
      std::swap(in.scale, out.scale);
    }
    backend_.for_rows(count(operation != ARBORLU_NO_TRANSPOSE), columns,
                      WeightedNorm<T>{b, in.rows, in.scale}, norms_.data());
    if (tree_->share)
      agree_on_maxima<WeightedNorm<T>>(tree_->share->halo->ranks(), backend_.device(), norms_.data(),
                                       columns);
    backend_.for_rows(count(operation != ARBORLU_NO_TRANSPOSE), columns, in);
    factors_->apply(matrix_.present(a), operation, single, single, columns);
    backend_.for_rows(count(operation == ARBORLU_NO_TRANSPOSE), columns, out);
  }

  PivotValues<T> pivots() override {
    const auto [diagonal, subdiagonal] = factors_->pivots();
    return {Array<T>(diagonal.begin(), diagonal.end()), Array<T>(subdiagonal.begin(), subdiagonal.end())};
  }

 private:
  bool has_all_lines() const {
    return whole_positions(*tree_) == (tree_->share ? tree_->share->halo->order() : order_);
  }
  Count count(bool columns) const {
    return has_all_lines() ? order_ : std::ssize(columns ? columns_ : rows_);
  }

  // In A's own order, neighbours read side by side. Empty where the tree has every line.
  Array<Index> lines_in_tree(bool columns) const {
    if (has_all_lines()) return {};
    if (tree_->share) return columns ? tree_->share->block_columns : tree_->share->block_rows;
    Array<Index> result = lines_of(*tree_, columns);
    std::sort(result.begin(), result.end());
    return result;
  }

  Backend<T>& backend_;
  std::shared_ptr<const Tree> tree_;
  Count order_;
  NarrowMatrix<T> matrix_;
  std::unique_ptr<Factorization<Narrow<T>>> factors_;
  Array<Index> rows_, columns_;
  Mirrors mirror_;
  const Index *device_rows_ = mirror_(rows_), *device_columns_ = mirror_(columns_);
  Buffer<Maxima> norms_;
  Buffer<Narrow<T>> vectors_;
};

template <class T>
class MixedEngine final : public Engine<T> {
 public:
  MixedEngine(Backend<T>& backend, Grid& grid, Index tile, double compression)
      : backend_(backend),
        narrow_backend_(make_backend<Narrow<T>>(backend.device(), tile)),
        engine_(make_engine(*narrow_backend_, grid, tile, compression)) {
    // A tighter tolerance would be lost in the errors of TF32. The pivots of a wave problem magnify those
    // errors, and most complex matrices are of that kind.
    constexpr double tf32_error = 1e-4;
    const bool tolerates_tf32 = !is_complex<T> && (compression == 0 || compression >= tf32_error);
    if (backend.device().is_gpu() && tolerates_tf32) cuda::allow_tf32(*narrow_backend_);
  }

  std::unique_ptr<Factorization<T>> plan(std::shared_ptr<const Tree> tree, const Pattern& a, EntryLines lines,
                                         Symmetry symmetry) override {
    return std::make_unique<MixedFactorization<T>>(backend_, tree, a,
                                                   engine_->plan(tree, a, lines, symmetry));
  }

  std::optional<SearchResult> search(const Tree& tree, const Pattern& pattern, const ScaledMatrix<T>& a,
                                     const SearchRequest& request) override {
    SearchRequest stricter = request;
    stricter.thresholds = {std::max(request.thresholds.pivot, least_single_threshold),
                           std::min(request.thresholds.null * epsilon<Narrow<T>> / epsilon<T>,
                                    null_level<Narrow<T>>(whole_order(tree, pattern)))};
    NarrowMatrix<T> matrix(backend_, tree, pattern);
    return engine_->search(tree, pattern, matrix.load(a), stricter);
  }

 private:
  Backend<T>& backend_;
  std::unique_ptr<Backend<Narrow<T>>> narrow_backend_;
  std::unique_ptr<Engine<Narrow<T>>> engine_;
};

}  // namespace

template <class T>
std::unique_ptr<Engine<T>> make_mixed_engine(Backend<T>& backend, Grid& grid, Index tile,
                                             double compression) {
  if constexpr (is_single<T>)
    return compression > 0 ? make_engine(backend, grid, tile, compression) : nullptr;
  else
    return std::make_unique<MixedEngine<T>>(backend, grid, tile, compression);
}

ARBORLU_INSTANTIATE(make_mixed_engine);

}  // namespace arborlu::detail
