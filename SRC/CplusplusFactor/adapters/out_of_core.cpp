#include "CplusplusFactor/adapters/adapter.h"

namespace arborlu::detail {
namespace {

template <class T>
class Spilling final : public Adapter<T> {
 public:
  Spilling(FactorsPointer<T> factors, Device& device, std::function<Count()> more)
      : Adapter<T>(std::move(factors)), device_(device), more_(std::move(more)) {}

  int factor(const ScaledMatrix<T>& a) override {
    fit();
    return this->inner_->factor(a);
  }
  int* queue_refactor(const ScaledMatrix<T>& a) override { return this->inner_->queue_refactor(a); }
  AnyStoredFactors<T> stored() override {
    fit();
    return this->inner_->stored();
  }

  // Solves stream spilled factors through the memory that held the update.
  bool has_update() const override { return !spills() && this->inner_->has_update(); }

 private:
  bool spills() const { return this->counts().spilled_bytes > 0; }
  Count needed() const { return this->bytes_needed(1) + more_(); }

  // Transposes, repairs and more columns all take memory, so some is left free if it can be.
  void fit() {
    if (fitted_) return;
    const Count available = device_.available(), lack = needed() - available;
    for (const Count spare : {available / 4, available / 8, available / 16, Count{0}})
      if (lack > 0 && device_.is_gpu() && !spills()) this->spill(lack + spare);
    if (lack > 0) device_.require(needed());
    fitted_ = true;
  }

  Device& device_;
  std::function<Count()> more_;
  bool fitted_ = false;
};

}  // namespace

template <class T>
FactorsPointer<T> with_spilling(FactorsPointer<T> factors, Device& device, std::function<Count()> more) {
  return std::make_unique<Spilling<T>>(std::move(factors), device, std::move(more));
}

ARBORLU_INSTANTIATE(with_spilling);

}  // namespace arborlu::detail
