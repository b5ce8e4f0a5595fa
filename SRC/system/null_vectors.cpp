#include "system/null_vectors.h"

#include "system/probes.h"
#include "system/scaled_vectors.h"

namespace arborlu::detail {
namespace {

constexpr Index first_block = 4, widest_block = 512;
constexpr Index modest_block = 16;  // Beyond this it is cheaper to search, and fix the null pivots.
constexpr Index fixed_groups = 8;   // The fixed pivots are verified in this many random combinations.
constexpr int iterations = 2;
constexpr double gross_share = 0.01;  // So much of b along a left null vector is never put down to rounding.

// The number of negative eigenvalues of a small Hermitian matrix, by congruences that end in a diagonal one.
template <class W>
Index count_negative(std::vector<std::vector<W>> h) {
  Index negative = 0;
  const auto add = [&](Index to, Index from, W factor) {  // To a column, and likewise to a row.
    for (auto& row : h) row[to] += row[from] * factor;
    for (Index j = 0; j < length(h); ++j) h[to][j] += conjugate(factor) * h[from][j];
  };
  for (Index last = length(h) - 1; last >= 0; --last) {
    Index p = 0, q = 0;
    const auto merit = [&](Index i, Index j) { return magnitude(h[i][j]) * (i == j ? 4 : 1); };
    for (Index i = 0; i <= last; ++i)
      for (Index j = 0; j <= i; ++j)
        if (merit(i, j) > merit(p, q)) std::tie(p, q) = std::pair(i, j);
    if (p != q)
      add(p, q, conjugate(h[p][q]) * (1 / magnitude(h[p][q])));  // This makes a large diagonal entry.
    std::swap(h[p], h[last]);
    for (auto& row : h) std::swap(row[p], row[last]);
    const double pivot = real_part(h[last][last]);
    negative += pivot < 0 ? 1 : 0;
    for (Index j = 0; j < last && pivot != 0; ++j) add(j, last, -h[last][j] * (1 / pivot));
  }
  return negative;
}

template <class T>
class NullSearch {
 public:
  explicit NullSearch(System<T>& system)
      : system_(system), fixed_(system.factored().fixed_pivots()), a_(system) {}

  void run(MemberList list) {
    std::vector<Rank<T>> ranks(system_.member_count());
    verify_fixed(list, ranks);
    for (Index width = first_block; !list.empty(); width *= 2) {
      iterate(list, width);
      std::vector<char> wants_more(list.size());
      for_members(length(list),
                  [&](Index m) { wants_more[m] = judge_block(list[m], width, ranks[list[m]]); });
      MemberList left;
      for (Index m = 0; m < length(list); ++m) {
        system_.evidence(list[m]).iterated = true;
        wants_more[m] ? left.push_back(list[m]) : system_.learn_rank(list[m], std::move(ranks[list[m]]));
      }
      list = std::move(left);
    }
  }

 private:
  using W = Wide<T>;
  using Host = ScaledSystem<T>;

  // An augmented system has taken the place of the factors that had fixed pivots.
  Index fixed_count(Index k) const { return system_.members()[k].history.augmented ? 0 : fixed_.count(k); }
  bool may_search(Index k) const { return system_.next_repair(k, Symptom::unstable).kind != Repair::none; }
  Index columns_of(Index k, Index width) const {
    return std::min(width, system_.members()[k].order() - fixed_count(k));
  }

  static double random(Count i, Index c) {
    return static_cast<double>(scramble(scramble(c + 1) + i) >> 11) * 0x1p-52 - 1;
  }

  void fill_randomly(typename Host::Vector x, Index seed) const {
    for (Count i = system_.halo().own().begin; W & entry : x) entry = random(i++, seed);
  }

  // Returns the relative change of the entries that makes u and v null, or infinity. Entries of the vectors
  // that should be zero hold rounding errors, and where the others meet only zeros of A, as in a saddle
  // point, those errors alone would make up the distance. Without them, v must be null in every row.
  double distance_to_null(Index k, typename Host::ConstVector u, typename Host::ConstVector v,
                          const Bilinear<T>& form) const {
    if (!(form.normwise <= rules_.tolerance)) return INFINITY;
    if (form.distance() <= null_distance<T>) return form.distance();
    const auto purged = [&](typename Host::ConstVector x) {
      const double noise = std::pow(epsilon<T>, 2.0 / 3) * a_.largest(x);
      Array<W> result(x.begin(), x.end());
      std::replace_if(
          result.begin(), result.end(), [&](W entry) { return magnitude(entry) <= noise; }, W(0));
      return result;
    };
    const Bilinear<T> clean = a_.product(k, purged(u), purged(v));
    return clean.componentwise <= rules_.tolerance && clean.distance() <= null_distance<T> ? clean.distance()
                                                                                           : INFINITY;
  }

  // Where a search took a rounding error for a pivot, that column used up a sound row, and another column was
  // fixed in its place. The rest is then singular where A is not, which shows in a pair that is null on one
  // side only. On that side it repeats the vector of the fixed pivot.
  bool is_one_sided(Index k, typename Host::ConstVector u, const Bilinear<T>& form) const {
    return !is_symmetric(system_.factored_symmetry()) && form.distance() <= null_distance<T> &&
           (form.normwise <= rules_.tolerance) != (a_.left_residual(k, u) <= rules_.tolerance);
  }

  // The factors turn the unit vector of a fixed pivot into its null vector.
  void verify_fixed(const MemberList& list, std::vector<Rank<T>>& ranks) {
    Index groups = 0;
    for (const Index k : list)
      groups = std::max(groups, std::min(ranks[k].fixed = fixed_count(k), fixed_groups));
    if (groups == 0) return;
    u_ = v_ = a_.zeros(groups);
    for (const Index k : list)
      for (Index f = 0; f < ranks[k].fixed; ++f) {
        const double weight = fixed_pivot * (1.5 + random(f, 0) / 2);
        a_.set(v_, fixed_.rows[fixed_.start[k] + f], f % groups, weight);
        a_.set(u_, fixed_.columns[fixed_.start[k] + f], f % groups, weight);
      }
    v_ = a_.solve(false, v_, groups);
    u_ = a_.solve(true, u_, groups);
    for_members(length(list), [&](Index m) {
      const Index k = list[m];
      for (Index c = 0; c < std::min(ranks[k].fixed, groups); ++c) {
        const auto u = a_.part(u_, k, c), v = a_.part(v_, k, c);
        ranks[k].distance = std::max(ranks[k].distance, distance_to_null(k, u, v, a_.product(k, u, v)));
      }

      ranks[k].fixed_are_null = ranks[k].distance <= null_distance<T>;
    });
  }

  // Gram-Schmidt, twice. Unlike Householder's method, it leaves tiny entries of the leading columns accurate.
  void orthonormalise(HostColumns<T>& columns, const MemberList& list, Index width) {
    for_members(length(list), [&](Index m) {
      const Index k = list[m];
      for (Index c = 0; c < columns_of(k, width); ++c) {
        const auto x = a_.part(columns, k, c);
        double& growth = growth_[Count{k} * width + c] = a_.normalise(x);
        const auto project = [&] {
          for (Index j = 0; j < c; ++j)
            Host::subtract(a_.dot(a_.part(columns, k, j), x), a_.part(columns, k, j), x);
          return a_.normalise(x);
        };
        growth *= project();
        const double rest = project();
        growth *= rest;
        if (!(rest <= 0.5)) continue;
        // Nothing but rounding errors was left of the column, so it starts afresh.
        fill_randomly(x, width + c);
        project();
        project();
        growth = 0;
      }
    });
  }

  // The columns end in the order of how much the inverse magnifies them. It takes each u to its v times that
  // growth, apart from earlier columns.
  void iterate(const MemberList& list, Index width) {
    growth_.assign(Count{system_.member_count()} * width, 0);
    v_ = a_.zeros(width);
    for (const Index k : list)
      for (Index c = 0; c < columns_of(k, width); ++c) fill_randomly(a_.part(v_, k, c), c);
    for (int step = 0; step < iterations; ++step) {
      orthonormalise(u_ = a_.solve(true, v_, width), list, width);
      orthonormalise(v_ = a_.solve(false, u_, width), list, width);
    }
    if (is_hermitian(system_.factored_symmetry())) image_ = a_.solve(false, v_, width);
  }

  // Returns whether the member needs a wider block.
  bool judge_block(Index k, Index width, Rank<T>& rank) {
    rank = {.fixed = rank.fixed, .distance = rank.distance, .fixed_are_null = rank.fixed_are_null};
    std::vector<Index> null;
    bool last_is_tiny = false;
    // Errors along the first vector are magnified too, and drown the vectors that grow less than this.
    const double noise = 1e3 * epsilon<T> * epsilon<T> * growth_[Count{k} * width];
    rank.agrees = noise * null_level<T>(system_.members()[k].order()) < 1;
    for (Index c = 0; c < columns_of(k, width); ++c) {
      const auto u = a_.part(u_, k, c), v = a_.part(v_, k, c);
      const Bilinear<T> form = a_.product(k, u, v);
      const double growth = growth_[Count{k} * width + c], distance = distance_to_null(k, u, v, form);

      if (rank.fixed > 0 && is_one_sided(k, u, form)) {
        rank.lacks_null_pivot = true;
        return rank.fixed_are_null = false;
      }
      if (std::isnormal(growth) && distance <= null_distance<T>) {
        null.push_back(c);
        rank.distance = std::max(rank.distance, distance);
        rank.left.insert(rank.left.end(), u.begin(), u.end());
        rank.right.insert(rank.right.end(), v.begin(), v.end());
        continue;
      }
      if (growth <= noise) continue;
      // Where the factors are those of A, this ratio is 1. Otherwise their determinant is off by it.
      const W ratio = form.value * growth;
      rank.mismatch = magnitude(ratio - W(1));
      // Factors that have lost three quarters of their digits may also have lost a null vector.
      const bool is_coarse =
          rank.mismatch > std::pow(epsilon<T>, 0.25) * std::max(growth, 1.0) && may_search(k);
      rank.agrees = rank.agrees && rank.mismatch <= 0.5 && !is_coarse;
      if (rank.mismatch > rules_.negligible) rank.correction *= ratio;
      last_is_tiny = growth * null_level<T>(system_.members()[k].order()) > 1;
    }
    rank.hidden = length(null);
    // In a block triangular form, the null vector of one block can swamp that of another, and be counted
    // twice.
    if (rank.nullity() > 1 && !system_.members()[k].tree->stages.empty()) return rank.fixed_are_null = false;
    // The signs that rounding gave to the zero eigenvalues are those of the factors' inverse on the null
    // space.
    if (is_hermitian(system_.factored_symmetry())) {
      std::vector<std::vector<W>> h(null.size());
      for (Index i = 0; i < rank.hidden; ++i)
        for (Index j = 0; j < rank.hidden; ++j) {
          const Index large = null[std::min(i, j)], small = null[std::max(i, j)];
          h[i].push_back(conjugate_if(i > j, a_.dot(a_.part(v_, k, large), a_.part(image_, k, small))));
        }
      rank.hidden_negative = count_negative(std::move(h));
    }
    if (columns_of(k, 2 * width) <= width) return false;
    rank.complete = null.empty() || null.back() < width - 1;
    if (width < modest_block)
      return !rank.complete || last_is_tiny || rank.mismatch > std::sqrt(rules_.suspect);
    return !rank.complete && width < widest_block && !may_search(k);
  }

  System<T>& system_;
  const FixedPivots& fixed_;
  Host a_;
  const Rules rules_ = Rules::of<T>(0);
  HostColumns<T> u_, v_, image_;
  Cells<double> growth_;
};

// Takes from x the combination of the vectors that leaves its weighted norm least.
template <class W>
void minimise_along(Array<W> vectors, Index count, const Array<double>& weights, std::span<W> x,
                    const Communicator& ranks) {
  const std::size_t n = x.size();
  const auto dot = [&](std::span<W> p, std::span<W> q) {
    W sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += conjugate(p[i]) * q[i] * (weights[i] * weights[i]);
    return ranks.sum(sum);
  };
  const auto vector = [&](Index j) { return j < count ? std::span(vectors).subspan(j * n, n) : x; };
  for (Index j = 0; j < count; ++j) {
    const double square = real_part(dot(vector(j), vector(j)));
    if (!(square > epsilon<W>)) continue;  // It hardly reaches the weighted entries.
    for (Index later = j + 1; later <= count; ++later)
      ScaledSystem<W>::subtract(dot(vector(j), vector(later)) * (1 / square), vector(j), vector(later));
  }
}

}  // namespace

template <class T>
void find_null_vectors(System<T>& system, const MemberList& list) {
  if (!list.empty()) NullSearch<T>(system).run(list);
}

// Write y for the factors' solution without its null vectors. For a left null vector u, u^H (b - A y) is the
// share of b along u, and errors of u change it only to second order. Rounding A and b can explain a share up
// to the allowance.
template <class T>
Cells<Membership> test_range(System<T>& system, const MemberList& list, const Equations<T>& equations,
                             double level) {
  using Host = ScaledSystem<T>;
  const Host a(system);
  const FixedPivots& fixed = system.factored().fixed_pivots();
  const bool adjoint = equations.operation != ARBORLU_NO_TRANSPOSE;
  HostColumns<T> b = a.download(equations);
  for (const Index k : list)
    for (Index c = 0; c < equations.columns; ++c) a.normalise(a.part(b, k, c));
  HostColumns<T> y = a.solve(adjoint, b, equations.columns), along_fixed = a.zeros(equations.columns);

  // A fixed unknown is the share of b along that pivot's left null vector, over the pivot.
  for (const Index i : system.halo().own_of(adjoint ? fixed.rows : fixed.columns))
    for (Count c = 0; c < equations.columns; ++c)
      along_fixed[c * system.order() + i] = y[c * system.order() + i] * (double{fixed_pivot} * fixed_pivot);
  if (!fixed.rows.empty()) along_fixed = a.solve(!adjoint, along_fixed, equations.columns);

  Cells<Membership> found(Count{system.member_count()} * equations.columns, Membership::in_range);
  for_members(length(list), [&](Index m) {
    const Index k = list[m], n = system.members()[k].rows();
    const Rank<T>& rank = *system.evidence(k).rank;
    const auto hidden = [&](bool left, Index j) {
      return std::span(left != adjoint ? rank.left : rank.right).subspan(Count{j} * n, n);
    };
    for (Index c = 0; c < equations.columns; ++c) {
      const auto rhs = a.part(b, k, c), x = a.part(y, k, c);
      const double size = a.largest(x);
      const Array<Wide<T>> first(x.begin(), x.end());
      for (int pass = 0; pass < 2; ++pass)
        for (Index j = 0; j < rank.hidden; ++j)
          Host::subtract(a.dot(hidden(false, j), x), hidden(false, j), x);
      const bool is_polluted = a.largest(x) < size / 100;
      const auto has_share = [&](typename Host::ConstVector u) {
        const Bilinear<T> form = adjoint ? a.product(k, x, u) : a.product(k, u, x);
        double whole = 0;
        for (Index i = 0; i < n; ++i) whole += magnitude(u[i]) * magnitude(rhs[i]);
        whole = system.ranks().sum(whole);
        const double allowance = null_distance<T> * form.spread + 2 * rank.distance * form.bound;
        const double share = magnitude(a.dot(u, rhs) - conjugate_if(adjoint, form.value));

        const double gross =
            gross_share * std::max(whole, a.largest(u) * a.largest(rhs)) + epsilon<T> * allowance;
        return share > level * whole + allowance ||
               std::min(share, magnitude(a.dot(u, rhs))) > level * whole + gross;
      };
      bool outside = rank.fixed > 0 && has_share(a.part(along_fixed, k, c));
      const auto has_hidden_share = [&] {
        for (Index j = 0; j < rank.hidden; ++j)
          if (has_share(hidden(true, j))) return true;
        return false;
      };
      outside = outside || has_hidden_share();
      // Where x is huge in rows that the left vectors do not see, the projection has spread that over those
      // that they do.
      if (!outside && rank.hidden > 0) {
        std::ranges::copy(first, x.begin());
        minimise_along(adjoint ? rank.left : rank.right, rank.hidden,
                       a.weigh(k, adjoint ? rank.right : rank.left, adjoint), x, system.ranks());
        outside = has_hidden_share();
      }
      found[Count{k} * equations.columns + c] = outside       ? Membership::outside
                                                : is_polluted ? Membership::polluted
                                                              : Membership::in_range;
    }
  });
  return found;
}

ARBORLU_INSTANTIATE(find_null_vectors);
ARBORLU_INSTANTIATE(test_range);

}  // namespace arborlu::detail
