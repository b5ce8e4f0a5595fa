// The selected inverse gives the entries that lie in the fronts. Solves give the others, and all of them if
// the last repair has replaced the factors.
#include "factors/inverse.h"

#include "comm/grid.h"
#include "factors/readings.h"
#include "factors/sparse_solve.h"

namespace arborlu::detail {
namespace {

constexpr Count room_for_inverse =
    5;                            // A copy of the factors and their inverse take about this many of them.
constexpr Index few_entries = 8;  // Solving for this many is quicker than the selected inverse.

template <class T>
class InverseQuery {
 public:
  InverseQuery(System<T>& system, const DeviceScope& scope, const WantedEntries& wanted)
      : system_(system),
        ranks_(system.grid().ranks),
        scope_(scope),
        wanted_(wanted),
        transposed_(wanted.operation != ARBORLU_NO_TRANSPOSE),
        conjugated_(wanted.operation == ARBORLU_CONJUGATE_TRANSPOSE) {}

  void run(const CallerColumns& out) {
    make_plain_factors(system_, false);
    const Count count = ranks_.sum(Count{out.rows()});
    if (count == 0) return;
    count_ = ranks_.rank() == 0 ? narrow(count, "the number of entries of the inverse") : 0;
    const bool selected = (wanted_.kind != WantedEntries::listed || count > few_entries) && select();
    const Triplets* list = entries();
    Array<T> values;
    if (!selected) {
      values.assign(count_, T(std::numeric_limits<Real<T>>::quiet_NaN()));
    } else if (read(list, out, values)) {
      return;
    }
    solve_for_missing(list, values);
    if (wanted_.kind != WantedEntries::listed) values = system_.halo().scatter(values, out.rows());
    out.write_from_host(scope_.stream(), 1, values.data(), out.rows());
  }

 private:
  // Collective. Null for the diagonal.
  const Triplets* entries() {
    if (wanted_.kind != WantedEntries::on_pattern)
      return wanted_.kind == WantedEntries::listed ? &wanted_.list : nullptr;
    std::optional<Triplets>& given = readings_of(system_).given;
    return given ? &*given : &given.emplace(gather_triplets(own_triplets(system_.matrix()), system_.halo()));
  }

  bool needs_host(const Readings<T>& readings) {
    const FactorCounts counts = system_.store().factors().counts();
    if (!system_.device().is_gpu() || ranks_.size() == 1) return counts.spilled_bytes > 0;
    return !readings.near &&
           ranks_.any(room_for_inverse * ranks_.size() * counts.factor_bytes > system_.device().available());
  }

  // Returns the error that the checks find.
  double compute(double aim) {
    Readings<T>& readings = readings_of(system_);
    const bool on_host = readings.on_host || needs_host(readings);
    WholeFactors<T>& whole = whole_factors(system_, on_host);
    if (whole.is_here() && !readings.inverse) {
      try {
        readings.inverse.emplace(whole.resident(), whole.pattern());
      } catch (const Error& error) {
        if (error.status() != ARBORLU_OUT_OF_MEMORY || !whole.device().is_gpu() || ranks_.size() > 1) throw;
        readings.near.reset();
        whole_factors(system_, true);
        return compute(aim);
      }
    }
    if (auto& inverse = readings.inverse;
        inverse && inverse->factorization != system_.store().factorizations()) {
      std::optional<DeviceScope> host;
      if (on_host) host.emplace(whole.device(), nullptr);
      inverse->error = inverse->entries.compute(whole.matrix(), aim);
      inverse->factorization = system_.store().factorizations();
    }
    double error = readings.inverse ? readings.inverse->error : 0;
    ranks_.broadcast(error);
    return error;
  }

  // Returns false if the factors cannot be inverted.
  bool select() {
    const double tolerance = Rules::of<T>(system_.checks().tolerance).tolerance;
    for (; !is_augmented(system_); make_plain_factors(system_, false)) {
      const double aim = std::pow(tolerance, 0.75), error = compute(aim);
      if (error <= aim) return true;
      std::vector<MemberRepair> repairs =
          system_.choose_repairs(Symptoms(system_.member_count(), Symptom::imprecise));
      if (!repairs.empty()) {
        system_.repair(std::move(repairs));
      } else if (error <= std::sqrt(tolerance)) {
        return true;
      } else if (repairs = system_.choose_repairs(Symptoms(system_.member_count(), Symptom::inaccurate));
                 !repairs.empty()) {
        system_.repair(std::move(repairs));
      } else {
        fail(ARBORLU_INACCURATE,
             "the inverse is inaccurate, and no repair is left: its checks find a relative error of {:.1e}",
             error);
      }
    }
    return false;
  }

  // Returns true if it has written `out`, and otherwise leaves rank 0 with the values on the host.
  bool read(const Triplets* list, const CallerColumns& out, Array<T>& values) {
    Readings<T>& readings = readings_of(system_);
    if (!readings.inverse) return false;
    auto& inverse = *readings.inverse;
    Device& device = (readings.on_host ? readings.on_host : readings.near)->device();
    Mirrors mirror(device);
    const Index *rows = nullptr, *columns = nullptr;
    if (wanted_.kind == WantedEntries::listed) {
      rows = mirror(wanted_.list.rows);
      columns = mirror(wanted_.list.columns);
    } else if (wanted_.kind == WantedEntries::on_pattern) {
      if (inverse.given_columns == nullptr) {
        inverse.given_rows = inverse.mirror(list->rows);
        inverse.given_columns = inverse.mirror(list->columns);
      }
      rows = inverse.given_rows;
      columns = inverse.given_columns;
    }
    if (transposed_) std::swap(rows, columns);
    const bool is_near = &device == &system_.device() && ranks_.size() == 1;
    const bool in_place = is_near && out.is_reached_by(scope_);
    const Buffer<T> own(device, in_place ? 0 : count_);
    T* found = in_place ? reinterpret_cast<T*>(out.column(0)) : own.data();
    const bool done = inverse.entries.read(rows, columns, count_, conjugated_, found) && is_near;
    if (!done) {
      values.resize(count_);
      device.copy(values.data(), found, count_);
    } else if (!in_place) {
      out.write(scope_, 0, 1, found, count_);
    }
    device.synchronize();
    return done;
  }

  // A pass takes columns that are neighbours in the tree, and solves for all the pairs of its rows and
  // columns.
  void solve_for_missing(const Triplets* list, Array<T>& values) {
    constexpr Count most_pairs = 1 << 20;
    struct Missing {
      Index position, row, column, place;
    };
    Array<Missing> missing;
    system_.factored();
    const Array<Index>& order = whole_tree(system_).column_order;
    const Array<Index> position = invert(order, length(order));
    for (Index k = 0; k < count_; ++k) {
      if (!std::isnan(real_part(values[k]))) continue;
      const Index i = list != nullptr ? list->rows[k] : k, j = list != nullptr ? list->columns[k] : k;
      missing.push_back({position[j], i, j, k});
    }
    std::ranges::stable_sort(missing, {}, &Missing::position);
    for (auto next = missing.begin(); ranks_.any(next != missing.end());) {
      SparseColumns<T> b;
      Array<Index> rows, columns;
      const auto begin = next;
      for (; next != missing.end() && std::ssize(rows) * b.columns() < most_pairs; ++next) {
        if (b.rows.empty() || b.rows.back() != next->column) {
          b.rows.push_back(next->column);
          b.values.push_back(1);
          b.start.push_back(length(b.rows));
        }
        rows.push_back(next->row);
        columns.push_back(b.columns() - 1);
      }
      Array<T> x(rows.size() * b.columns());
      const CallerColumns found({x.data(), b.columns(), 0, ARBORLU_HOST_MEMORY}, length(rows), sizeof(T),
                                "the inverse");
      solve_sparse(system_, scope_, wanted_.operation, b, &rows, ranks_.rank() == 0 ? &found : nullptr);
      for (Index k = 0; k < length(rows); ++k) values[begin[k].place] = x[k + columns[k] * std::ssize(rows)];
    }
  }

  System<T>& system_;
  const Communicator& ranks_;
  const DeviceScope& scope_;
  const WantedEntries& wanted_;
  Index count_ = 0;  // Of all ranks on rank 0, and otherwise 0.
  bool transposed_, conjugated_;
};

}  // namespace

template <class T>
void find_inverse_entries(System<T>& system, const DeviceScope& scope, const WantedEntries& wanted,
                          const CallerColumns& values) {
  InverseQuery<T>(system, scope, wanted).run(values);
}

ARBORLU_INSTANTIATE(find_inverse_entries);

}  // namespace arborlu::detail
