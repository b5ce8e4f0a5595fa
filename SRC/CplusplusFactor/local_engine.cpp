// Factorizations that lie wholly on one device.
#include "CplusplusFactor/factors.h"
#include "CplusplusFactor/functors/row_functor.h"
#include "CplusplusFactor/search.h"
#include "CplusplusFactor/stored.h"
#include "plan/inboxes.h"
#include "plan/planner.h"

namespace arborlu::detail {
namespace {

Array<FrontRow> rows_of(const Plan& plan) {
  const Tree& tree = *plan.tree;
  Array<FrontRow> rows(tree.start.back() + tree.eliminated());
  for (Index f = 0; f < length(plan.fronts); ++f) {
    const Front& front = plan.fronts[f];
    auto next = rows.begin() + front.list + front.first;
    for (Index p = 0; p < front.pivots; ++p) *next++ = {f, front.first + p};
    for (const Index position : tree.rows(front.id))
      *next++ = {f, position < tree.eliminated() ? position : none};
  }
  return rows;
}

template <class T>
class LocalFactorization final : public Factorization<T> {
 public:
  LocalFactorization(Backend<T>& backend, Plan plan, DeviceSlots slots, Index order,
                     const Compressor<T>& compressor)
      : backend_(backend), order_(order), slots_(std::move(slots)) {
    planned_.emplace(backend, std::move(plan), slots_, order, compressor);
  }

  FactorCounts counts() const override { return planned_->factors.counts(); }
  Count bytes_needed(Index columns) const override {
    return planned_->factors.bytes_needed() + planned_->solve.bytes_needed(columns);
  }
  int factor(const ScaledMatrix<T>& a) override {
    const int flags = planned_->factors.factor(a);
    planned_->factors.release_arena();
    return flags;
  }
  int* queue_refactor(const ScaledMatrix<T>& a) override { return planned_->factors.queue_refactor(a); }
  PivotValues<T> pivots() override { return planned_->factors.pivots(); }
  Pivoting<T> pivots_in_place() const override { return planned_->factors.view().pivoting; }

  AnyStoredFactors<T> stored() override {
    Factors<T>& factors = planned_->factors;
    if (!factors.is_allocated()) factors.allocate();
    factors.release_arena();
    return {StoredFactors<T>{backend_, planned_->plan, factors.view(), factors.spill().host(),
                             planned_->solve, factors.compressed().get()}};
  }

  double cancellation() override {
    const Plan& plan = planned_->plan;
    const Count count = plan.tree->start.back() + plan.tree->eliminated();
    if (plan.tuning.spill_group > 0 || count > std::numeric_limits<Index>::max()) return INFINITY;
    Device& device = backend_.device();
    if (planned_->rows.size() < count)
      device.download(planned_->rows.reserve(device, count), rows_of(plan).data(), count);
    backend_.complete_arena(planned_->factors.view());
    Maxima found{}, *on_device = planned_->maxima.reserve(device, 1);
    backend_.for_rows(static_cast<Index>(count), 1,
                      MeasureCancellation<T>{planned_->factors.view(), planned_->rows.data()}, on_device);
    device.download(&found, on_device, 1);
    return found.value[0];
  }

  // The margin is for the operations of the additional levels, and for the vectors that a solve's repair
  // needs.
  void spill(Count bytes) override {
    constexpr double margin = 0.95;
    if (planned_->factors.is_allocated() || planned_->factors.compressed()) return;
    const Count arena = planned_->plan.arena_size - divide_up<Count>(bytes, sizeof(T));
    if (auto plan =
            make_spilling_plan(planned_->plan, static_cast<Count>(margin * static_cast<double>(arena))))
      planned_.emplace(backend_, std::move(*plan), slots_, order_);
  }

  bool has_update() const override { return true; }
  Columns<const T> last_update() override {
    const Array<Front>& fronts = planned_->plan.fronts;
    const Front& last = *std::max_element(fronts.begin(), fronts.end(),
                                          [](const Front& a, const Front& b) { return a.id < b.id; });
    return {planned_->factors.view().arena + last.update, last.update_ld};
  }

  void apply(const ScaledMatrix<T>& a, arborlu_operation operation, Columns<const T> b, Columns<T> x,
             Index columns) override {
    TriangularSolve<T>& solve = planned_->solve;
    solve.load(a, operation, b, columns);
    solve.solve(a);
    solve.store(a, x);
  }

 private:
  struct Planned {
    Planned(Backend<T>& backend, Plan given, DeviceSlots& slots, Index order,
            const Compressor<T>& compressor = {})
        : plan(std::move(given)),
          factors(backend, plan, order, &slots, compressor),
          solve(backend, plan, factors.view(), order, factors.spill(), factors.compressed()) {}

    Plan plan;
    Factors<T> factors;
    TriangularSolve<T> solve;
    Buffer<FrontRow> rows;  // Made at the first call of cancellation().
    Buffer<Maxima> maxima;
  };

  Backend<T>& backend_;
  Index order_;
  DeviceSlots slots_;
  std::optional<Planned> planned_;
};

template <class T>
class LocalEngine final : public Engine<T> {
 public:
  LocalEngine(Backend<T>& backend, FindSlots find_slots, Compressor<T> compressor)
      : backend_(backend), find_slots_(find_slots), compressor_(std::move(compressor)) {}

  std::unique_ptr<Factorization<T>> plan(std::shared_ptr<const Tree> tree, const Pattern& a, EntryLines lines,
                                         Symmetry symmetry) override {
    assembly_.reset();
    DeviceSlots slots;
    const auto on_device = [&] {
      return find_slots_(backend_.device(), *tree, a, lines, is_symmetric(symmetry), slots);
    };
    Plan plan = make_plan(tree, a, symmetry, tuning_for(backend_, compressor_),
                          find_slots_ ? PlaceElsewhere(on_device) : nullptr);
    reuse_inboxes(plan);
    tree_ = plan.tree;
    assembly_ = plan.assembly;
    return std::make_unique<LocalFactorization<T>>(backend_, std::move(plan), std::move(slots), a.order(),
                                                   compressor_);
  }

  std::optional<SearchResult> search(const Tree& tree, const Pattern& pattern, const ScaledMatrix<T>& a,
                                     const SearchRequest& request) override {
    if (tree_.lock().get() != &tree) assembly_.reset();
    DeviceSlots slots;
    if (find_slots_) {
      Array<EntryIndex> start = find_slots_(backend_.device(), tree, pattern, {a.rows, a.columns},
                                            is_symmetric(request.symmetry), slots);
      if (!assembly_) assembly_ = std::make_shared<const Assembly>(map_assembly(tree, std::move(start)));
    }
    PivotSearch<T> search(backend_, tree, pattern, request, std::move(assembly_));
    if (!search.run(a, true, slots)) return std::nullopt;
    return reorder(tree, search.outcome());
  }

 private:
  Backend<T>& backend_;
  FindSlots find_slots_;
  Compressor<T> compressor_;

  // The tree and the index maps of the last plan. A search usually starts from the tree whose replay has just
  // failed, and can then reuse its maps.
  std::weak_ptr<const Tree> tree_;
  std::shared_ptr<const Assembly> assembly_;
};

}  // namespace

template <class T>
std::unique_ptr<Engine<T>> make_local_engine(Backend<T>& backend, FindSlots find_slots,
                                             Compressor<T> compressor) {
  return std::make_unique<LocalEngine<T>>(backend, find_slots, std::move(compressor));
}

ARBORLU_INSTANTIATE(make_local_engine);

}  // namespace arborlu::detail
