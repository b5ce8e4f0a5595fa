#include "CplusplusFactor/adapters/adapter.h"

#include "CplusplusFactor/adapters/waves.h"

namespace arborlu::detail {
namespace {

template <class T>
class Substitution final : public Adapter<T> {
 public:
  Substitution(FactorsPointer<T> factors, Backend<T>& backend, RowOperator<T>& a,
               std::shared_ptr<const Singletons> singletons)
      : Adapter<T>(std::move(factors)),
        backend_(backend),
        a_(a),
        singletons_(std::move(singletons)),
        mirror_(backend.device()),
        leading_(singletons_->leading, mirror_),
        trailing_(singletons_->trailing, mirror_) {}

  Count bytes_needed(Index columns) const override {
    return this->inner_->bytes_needed(columns) + rest_.bytes_to_reserve(Count{a_.order()} * columns);
  }
  int* queue_refactor(const ScaledMatrix<T>& a) override { return this->inner_->queue_refactor(a); }

  // The transpose is block upper triangular, so its singletons go in the opposite order.
  void apply(const ScaledMatrix<T>& a, arborlu_operation operation, Columns<const T> b, Columns<T> x,
             Index columns) override {
    const bool plain = operation == ARBORLU_NO_TRANSPOSE;
    const Count n = a_.order();
    const Columns<T> rest{rest_.reserve(backend_.device(), n * columns), n};
    for (Index c = 0; c < columns; ++c) backend_.device().zero(x.from(c).values, n * Count{sizeof(T)});
    (plain ? leading_ : trailing_).substitute(backend_, a_.rows(operation), operation, b, x, columns);
    subtract_known(operation, b, x, rest, columns);
    this->inner_->apply(a, operation, rest, x, columns);
    (plain ? trailing_ : leading_).substitute(backend_, a_.rows(operation), operation, b, x, columns);
  }

 private:
  struct Coupled {
    Index row;
    EntryIndex entry;
  };

  // The entries that multiply the singletons which are solved first, unless they are too many for one thread
  // of a CPU to be quicker than a whole product.
  std::optional<Array<Coupled>> find_couplings(arborlu_operation operation) {
    constexpr Count least_saving = 2, most_pieces = 4096;
    if (backend_.device().is_gpu()) return std::nullopt;
    const MatrixRows<T> a = a_.rows(operation);
    std::vector<bool> is_known(a_.order(), false);
    for (const Index j :
         operation == ARBORLU_NO_TRANSPOSE ? singletons_->leading.columns : singletons_->trailing.rows)
      is_known[j] = true;
    Array<Coupled> pieces;
    const Count most = std::min(a.start[a_.order()] / least_saving, most_pieces);
    for (Index i = 0; i < a_.order() && length(pieces) <= most; ++i)
      for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
        if (is_known[a.index[e]]) pieces.push_back({i, static_cast<EntryIndex>(e)});
    return length(pieces) <= most ? std::optional(std::move(pieces)) : std::nullopt;
  }

  // rest := b - op(A) x, where x is zero but for those singletons.
  void subtract_known(arborlu_operation operation, Columns<const T> b, Columns<const T> x, Columns<T> rest,
                      Index columns) {
    auto& [is_sought, pieces] = couplings_[operation == ARBORLU_NO_TRANSPOSE ? 0 : 1];
    if (!is_sought) pieces = find_couplings(operation);
    is_sought = true;
    if (!pieces) return a_.subtract_product(operation, b, x, rest, columns);
    const MatrixRows<T> a = a_.rows(operation);
    for (Index c = 0; c < columns; ++c) {
      backend_.device().copy(&rest(0, c), &b(0, c), a_.order());
      for (const auto [row, e] : *pieces) rest(row, c) -= T(a.entry(e) * Wide<T>(x(a.index[e], c)));
    }
  }

  Backend<T>& backend_;
  RowOperator<T>& a_;
  std::shared_ptr<const Singletons> singletons_;
  Mirrors mirror_;
  Waves leading_, trailing_;
  Buffer<T> rest_;
  std::array<std::pair<bool, std::optional<Array<Coupled>>>, 2> couplings_{};  // Of A and of its transpose.
};

}  // namespace

template <class T>
FactorsPointer<T> with_substitution(FactorsPointer<T> factors, Backend<T>& backend, RowOperator<T>& a,
                                    std::shared_ptr<const Singletons> singletons) {
  if (singletons->leading.rows.empty() && singletons->trailing.rows.empty()) return factors;
  return std::make_unique<Substitution<T>>(std::move(factors), backend, a, std::move(singletons));
}

ARBORLU_INSTANTIATE(with_substitution);

}  // namespace arborlu::detail
