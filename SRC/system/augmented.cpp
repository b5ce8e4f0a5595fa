#include "system/augmented.h"

#include "comm/grid.h"
#include "system/checked_solve.h"

namespace arborlu::detail {
namespace {

// Small enough not to square the condition number, and large enough to be a pivot.
constexpr double alpha = 0.01;

template <class T>
class Augmented final : public Fallback<T> {
 public:
  Augmented(System<T>& system, MemberList list, AnalysisOptions options);

  const MemberList& members() const override { return list_; }
  void refactor(System<T>& system) override { factor(system, values(system)); }
  void apply(System<T>& system, arborlu_operation operation, Columns<const T> b, Columns<T> x,
             Index columns) override;

 private:
  Array<T> values(System<T>& system) const;  // Of the first block row.
  void factor(System<T>& system, const Array<T>& entries);

  MemberList list_;
  Array<Index> outer_, upper_, lower_;  // The members' rows in the system, and in the two block rows.
  Mirrors mirror_;
  const Index *device_outer_, *device_upper_, *device_lower_;
  CheckOptions checks_;
  Statistics statistics_;
  std::unique_ptr<System<T>> inner_;
  Buffer<T> values_, vectors_;
  Buffer<double> scales_;  // Of the rows, and then of the columns.
};

template <class T>
Array<T> Augmented<T>::values(System<T>& system) const {
  const Array<T> given = system.matrix().download_values();
  Array<T> result;
  for (const Index k : list_) {
    const Member& member = system.members()[k];
    const Pattern& a = member.matrix->pattern;
    const Array<double> scale =
        member.halo ? member.halo->extended(member.scaling.columns) : member.scaling.columns;
    for (Index i = 0; i < a.order(); ++i) {
      result.push_back(static_cast<Real<T>>(alpha));
      for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
        result.push_back(
            T(Wide<T>(given[member.first_entry + e]) * member.scaling.rows[i] * scale[a.index[e]]));
    }
  }
  return result;
}

// On a grid, a rank's block has its own rows of the first block row, and then those of the second.
template <class T>
Augmented<T>::Augmented(System<T>& system, MemberList list, AnalysisOptions options)
    : list_(std::move(list)), mirror_(system.device()) {
  const Array<T> entries = values(system);
  Array<Index> rows(entries.size()), columns(entries.size());
  std::vector<arborlu_matrix> matrices;
  Count next = 0;
  for (const Index k : list_) {
    const Member& member = system.members()[k];
    const Pattern& a = member.matrix->pattern;
    const Index n = a.order(), first = narrow(2 * std::ssize(outer_), "the order of the augmented system");
    const Index order = narrow(2 * Count{member.order()}, "the order of the augmented system");
    const auto lower_line = [&](Index j) {
      if (!member.halo) return n + j;
      const Index whole = member.halo->whole_column(j);
      return whole + member.halo->of(member.halo->owner(whole)).end;
    };
    matrices.push_back({order, n + a.entries(), rows.data() + next, columns.data() + next,
                        entries.data() + next, ARBORLU_TRIPLETS, ARBORLU_INT32, 0, ARBORLU_HERMITIAN,
                        ARBORLU_HOST_MEMORY});
    for (Index i = 0, line = 2 * member.own_rows().begin; i < n; ++i, ++line) {
      outer_.push_back(member.first_row + i);
      upper_.push_back(first + i);
      lower_.push_back(first + n + i);
      std::fill_n(rows.begin() + next, 1 + length(a.row(i)), line);
      columns[next++] = line;
      for (const Index j : a.row(i)) columns[next++] = lower_line(j);
    }
  }
  device_outer_ = mirror_(outer_);
  device_upper_ = mirror_(upper_);
  device_lower_ = mirror_(lower_);
  options.mixed = false;
  options.compress = ARBORLU_NEVER;
  const Range own = system.halo().own();
  const RowBlocks blocks(system.ranks(),
                         system.halo().is_divided() ? Range{2 * own.begin, 2 * own.end} : Range{0, 0});
  Options chosen;
  chosen.analysis.tile_size = options.tile_size;
  auto analysed = analyse_members<T>({.kind = Input::batch,
                                      .matrices = matrices.data(),
                                      .count = std::ssize(matrices),
                                      .blocks = blocks.is_divided() ? &blocks : nullptr,
                                      .one_of_each_pair = true},
                                     chosen, system.device().is_gpu(), system.grid());
  inner_ = std::make_unique<System<T>>(std::move(analysed), system.matrix().backend(), system.grid(), options,
                                       checks_, statistics_, nullptr);
  factor(system, entries);
}

// The scaling is copied, since a later repair may scale the system anew.
template <class T>
void Augmented<T>::factor(System<T>& system, const Array<T>& entries) {
  Device& device = system.device();
  device.download(values_.reserve(device, std::ssize(entries)), entries.data(), std::ssize(entries));
  inner_->matrix().has_values() ? inner_->load(values_.data()) : inner_->prepare(values_.data(), true);
  inner_->factor();
  const Count count = 2 * Count{system.order()};
  device.copy(scales_.reserve(device, count), system.matrix().row_scale(ARBORLU_NO_TRANSPOSE), count);
}

// With (b, 0) on the right, the lower half of the solution solves A x = b. With (0, b), the upper half solves
// A^H x = b.
template <class T>
void Augmented<T>::apply(System<T>& system, arborlu_operation operation, Columns<const T> b, Columns<T> x,
                         Index columns) {
  const bool plain = operation == ARBORLU_NO_TRANSPOSE, conjugated = operation == ARBORLU_TRANSPOSE;
  const Count n = inner_->order();
  const Columns<T> rhs{vectors_.reserve(system.device(), 2 * n * columns), n}, solution = rhs.from(columns);
  const double *rows = scales_.data(), *unknowns = rows + system.order();
  if (!plain) std::swap(rows, unknowns);
  const Index *in = plain ? device_upper_ : device_lower_, *out = plain ? device_lower_ : device_upper_;
  Backend<T>& backend = system.matrix().backend();
  system.device().zero(rhs.values, n * columns * Count{sizeof(T)});
  const Columns<T> given{const_cast<T*>(b.values), b.ld};
  backend.for_rows(length(outer_), columns,
                   MoveScaled<T>{given, device_outer_, rhs, in, rows, conjugated, true});
  solve_checked<T>(*inner_, {ARBORLU_NO_TRANSPOSE, rhs, solution, columns});
  backend.for_rows(length(outer_), columns,
                   MoveScaled<T>{x, device_outer_, solution, out, unknowns, conjugated, false});
}

}  // namespace

template <class T>
std::unique_ptr<Fallback<T>> make_augmented(System<T>& system, MemberList list,
                                            const AnalysisOptions& options) {
  return std::make_unique<Augmented<T>>(system, std::move(list), options);
}

ARBORLU_INSTANTIATE(make_augmented);

}  // namespace arborlu::detail
