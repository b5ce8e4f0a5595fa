// Factorizations that lie wholly on one device.
#include "CplusplusFactor/factors.h"
#include "CplusplusFactor/search.h"
#include "CplusplusFactor/triangular_solve.h"

namespace arborlu::detail {
namespace {

template <class T>
class LocalFactorization final : public Factorization<T> {
 public:
  LocalFactorization(Backend<T>& backend, Plan plan, Index order)
      : plan_(std::move(plan)),
        factors_(backend, plan_, order),
        solve_(backend, plan_, factors_.view(), order) {}

  FactorCounts counts() const override { return factors_.counts(); }
  Count bytes_needed(Index columns) const override {
    return factors_.bytes_needed() + solve_.bytes_needed(columns);
  }
  int factor(const ScaledMatrix<T>& a) override { return factors_.factor(a); }
  PivotValues<T> pivots() override { return factors_.pivots(); }

  Columns<const T> last_update() const override {
    const Front& last = *std::max_element(plan_.fronts.begin(), plan_.fronts.end(),
                                          [](const Front& a, const Front& b) { return a.id < b.id; });
    return {factors_.view().arena + last.update, last.update_ld};
  }

  void apply(const ScaledMatrix<T>& a, arborlu_operation operation, Columns<const T> b, Columns<T> x,
             Index columns) override {
    solve_.load(a, operation, b, columns);
    solve_.forward();
    solve_.backward();
    solve_.store(a, x);
  }

 private:
  Plan plan_;
  Factors<T> factors_;
  TriangularSolve<T> solve_;
};

template <class T>
class LocalEngine final : public Engine<T> {
 public:
  explicit LocalEngine(Backend<T>& backend) : backend_(backend) {}

  std::unique_ptr<Factorization<T>> plan(std::shared_ptr<const Tree> tree, const Pattern& a,
                                         Symmetry symmetry) override {
    return std::make_unique<LocalFactorization<T>>(
        backend_, make_plan(std::move(tree), a, symmetry, backend_.tuning()), a.order());
  }

  std::optional<SearchResult> search(const Tree& tree, const Pattern& pattern, const ScaledMatrix<T>& a,
                                     const SearchRequest& request) override {
    PivotSearch<T> search(backend_, tree, pattern, request);
    if (!search.run(a, true)) return std::nullopt;
    return reorder(tree, search.outcome());
  }

 private:
  Backend<T>& backend_;
};

}  // namespace

template <class T>
std::unique_ptr<Engine<T>> make_local_engine(Backend<T>& backend) {
  return std::make_unique<LocalEngine<T>>(backend);
}

#define INSTANTIATE(T) template std::unique_ptr<Engine<T>> make_local_engine(Backend<T>&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
