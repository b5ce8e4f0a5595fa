// Expanding solves op(A11) x1 = b1 - op(A)12 x2, with every check and repair. Condensing is the residual that
// this leaves in block 2 for x2 = 0. With b = 0 and x2 = -I that residual is S, which is the way to it where
// the factors do not hold it.
#include "queries/queries.h"

#include "comm/grid.h"
#include "ordering/library_orderings.h"
#include "queries/verify.h"

namespace arborlu::detail {
namespace {

template <class T>
bool is_finite_block(System<T>& system, Columns<const T> x, Index rows, Index columns) {
  return find_not_finite(system.matrix().segments(), {nullptr, columns}, x, {0, rows}, 0, 0, "")[0].empty();
}

template <class T>
bool holds_update(System<T>& system) {
  return system.halo().order() > 0 && !system.ranks().any(!system.factored().holds_complement());
}

// The factors' own update serves if they are accurate without refinement, and A11 is regular.
template <class T>
bool update_serves(System<T>& system) {
  if (!holds_update(system)) return false;
  // The probe sees only A11. A tiny pivot that no search chose for these values may have spoilt the border
  // alone.
  const double smallest = system.store().summaries()[0].smallest;
  if (!system.members()[0].history.scaled && smallest < std::cbrt(epsilon<T>))
    system.repair(system.choose_repairs({Symptom::imprecise}));
  Reports reports(1);
  verify_factors(system, {0}, {.pivots = true, .accuracy = Accuracy::sharp}, reports);
  const Evidence<T>& evidence = system.evidence(0);
  return !reports[0].failed() && evidence.accuracy == Accuracy::sharp && evidence.rank->nullity() == 0 &&
         holds_update(system);
}

// What ReadComplement needs of A: on a grid, a copy of A22 and of its scales that rank 0 has.
template <class T>
class KeptBlock {
 public:
  explicit KeptBlock(Border<T>& border) : mirror_(border.whole.device()) {
    DeviceMatrix<T>& a = border.whole;
    if (a.halo().is_divided()) {
      gather(border);
    } else {
      rows = a.rows(ARBORLU_NO_TRANSPOSE);
      kept = mirror_(border.partition.kept);
    }
  }

  MatrixRows<T> rows{};
  const Index* kept = nullptr;

 private:
  void gather(Border<T>& border) {
    struct Entry {
      Index row, column;
      T value;
    };
    const Partition& parts = border.partition;
    const Communicator& ranks = parts.halo->ranks();
    const Pattern& a = parts.whole->pattern;
    const Array<T> values = border.whole.download_values();
    Array<double> scales(2 * Count{a.order()});
    border.whole.device().download(scales.data(), border.whole.row_scale(ARBORLU_NO_TRANSPOSE),
                                   std::ssize(scales));
    row_scale_.assign(parts.kept.size(), 0);
    column_scale_ = row_scale_;
    Array<Entry> entries;
    for (const Index i : parts.halo->own_of(parts.kept)) {
      row_scale_[~parts.number[i]] = scales[i];
      column_scale_[~parts.number[i]] = scales[a.order() + i];
      for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
        if (const Index j = parts.number[a.index[e]]; j < 0)
          entries.push_back({~parts.number[i], ~j, values[e]});
    }
    ranks.find_maxima(row_scale_);
    ranks.find_maxima(column_scale_);
    entries = send_to_first(ranks, std::move(entries)).items;
    std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.row, entry.column); });
    pattern_.start.assign(parts.kept.size() + 1, 0);
    for (const auto& [i, j, value] : entries) {
      ++pattern_.start[i + 1];
      pattern_.index.push_back(j);
      values_.push_back(value);
    }
    std::partial_sum(pattern_.start.begin(), pattern_.start.end(), pattern_.start.begin());
    rows = {mirror_(pattern_.start),
            mirror_(pattern_.index),
            nullptr,
            mirror_(values_),
            false,
            mirror_(row_scale_),
            mirror_(column_scale_),
            nullptr,
            0};
    kept = mirror_(numbers_ = natural_order(length(parts.kept)));
  }

  Pattern pattern_;
  Array<T> values_;
  Array<double> row_scale_, column_scale_;
  Array<Index> numbers_;
  Mirrors mirror_;
};

}  // namespace

template <class T>
MemberReport solve_interior(System<T>& system, const DeviceScope& scope, arborlu_operation operation,
                            const std::vector<CallerColumns>& inputs, const CallerColumns& output) {
  Passes<T> passes(scope, inputs, output, system.staging());
  require_success(system.members().front().fault);
  Border<T>& border = *system.border();
  DeviceMatrix<T>& a = border.whole;
  const Index n = a.order(), inner = system.order(), base = system.analysed().base;
  const Count rows = 3 * Count{n};  // Of x, a residual and the interior's right-hand side.
  Buffer<T> storage;
  PassCost cost = system.pass_cost(true);
  cost.bytes_per_column += rows * Count{sizeof(T)};
  cost.more_bytes = [&, solving = cost.more_bytes](Index width) {
    return solving(width) + border.kept.bytes_needed(width) + storage.bytes_to_reserve(rows * width);
  };
  const auto check = [&](const Pass<T>& pass) {
    for (Index k = 0; k < length(inputs); ++k)
      require_finite(a.segments(), pass.inputs[k], k == 0 ? a.halo().own() : Range{0, inputs[k].rows()},
                     pass.columns, pass.first, base, inputs[k].name());
  };
  MemberReport report;
  const MemberReport overflow{ARBORLU_INACCURATE, "an entry of the result is too large for the scalar type"};
  passes.run(system.grid().ranks, most_columns, cost, check, [&](const Pass<T>& pass) {
    static constexpr T minus_one = -1;
    check(pass);
    const Index columns = pass.columns;
    const auto move = [&](Index count, const MoveRows<T>& functor) {
      a.backend().for_each(count, columns, functor);
    };
    const Columns<T> x{storage.reserve(a.device(), rows * columns), n}, r = x.from(columns),
                                                                        rhs = r.from(columns);
    a.device().zero(x.values, Count{n} * columns * Count{sizeof(T)});
    if (inputs.size() == 2) border.kept.give(pass.inputs[1], x, columns);
    for (Index c = 0; inputs.empty() && c < columns; ++c)
      if (const Index row = border.partition.kept[pass.first + c]; a.halo().has(row))
        a.device().copy(&x(row - a.halo().own().begin, c), &minus_one, 1);
    if (system.halo().order() > 0) {
      a.subtract_product(operation, pass.inputs[0], x, r, columns);
      move(inner, {r, border.interior, rhs, nullptr});
      const Outcome outcome = solve_checked<T>(system, {operation, rhs, r, columns}).front();
      require_success(system.members().front().fault);
      move(inner, {r, nullptr, x, border.interior});
      const double tolerance = Rules::of<T>(system.checks().tolerance).tolerance;
      if (!report.failed())
        report = outcome.status == ARBORLU_INVALID_INPUT
                     ? overflow
                     : describe_outcome(outcome, pass.first + base, "A11", tolerance);
    }
    if (inputs.size() == 2) return move(n, {x, nullptr, pass.output, nullptr});
    a.subtract_product(operation, pass.inputs[0], x, r, columns);
    border.kept.fetch(r, pass.output, columns);
    if (!is_finite_block<T>(system, pass.output, output.rows(), columns) && !report.failed())
      report = overflow;
  });
  return report;
}

template <class T>
MemberReport find_schur(System<T>& system, const DeviceScope& scope, const CallerColumns& s) {
  const Index m = length(system.border()->partition.kept);
  if (s.columns() != m)
    fail(ARBORLU_INVALID_INPUT, "S has {} columns, but there are {} Schur unknowns", s.columns(), m);
  require_success(system.members().front().fault);
  bool is_read = update_serves(system);
  if (is_read) {
    const Columns<const T> update = system.store().factors().last_update();
    const KeptBlock<T> block(*system.border());
    Passes<T>(scope, {}, s, system.staging())
        .run(system.grid().ranks, most_columns, {[](Index) { return Count{0}; }, 0, 0}, {},
             [&](const Pass<T>& pass) {
               system.matrix().backend().for_rows(
                   s.rows(), pass.columns,
                   ReadComplement<T>{update, system.analysed().symmetry, block.rows, block.kept,
                                     block.rows.row_scale, block.rows.column_scale,
                                     static_cast<Index>(pass.first), pass.output});
               // The scaled update may have overflowed.
               is_read = is_read && is_finite_block<T>(system, pass.output, s.rows(), pass.columns);
             });
  }
  return is_read ? MemberReport{} : solve_interior(system, scope, ARBORLU_NO_TRANSPOSE, {}, s);
}

ARBORLU_INSTANTIATE(find_schur);
ARBORLU_INSTANTIATE(solve_interior);

}  // namespace arborlu::detail
