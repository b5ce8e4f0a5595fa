#include "system/null_vectors.h"

#include "system/coupling.h"
#include "system/probes.h"
#include "system/scaled_vectors.h"

namespace arborlu::detail {
namespace {

constexpr Index first_block = 4, widest_block = 512;
constexpr Index modest_block = 16;  // Beyond this it is cheaper to search, and fix the null pivots.
constexpr Index fixed_groups = 8;   // The fixed pivots are verified in this many random combinations.
constexpr int iterations = 2, most_refinements = 16;
constexpr double small_step = 0.1;  // Of a vector that is refined.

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
      : system_(system),
        fixed_(system.factored().fixed_pivots()),
        a_(system),
        ranks_(system.member_count()) {}

  void run(MemberList list) {
    verify_fixed(list);
    for (Index width = first_block; !list.empty(); width *= 2) {
      iterate(list, width);
      std::vector<char> wants_more(list.size());
      for_members(length(list), [&](Index m) {
        Rank<T>& rank = ranks_[list[m]];
        wants_more[m] = judge_block(list[m], width, rank);
        rank.coupled = !wants_more[m] && rank.fixed_are_null && has_coupled_vectors(list[m], rank);
      });
      MemberList left;
      for (Index m = 0; m < length(list); ++m) {
        system_.evidence(list[m]).iterated = true;
        wants_more[m] ? left.push_back(list[m]) : system_.learn_rank(list[m], std::move(ranks_[list[m]]));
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
    const Bilinear<T> clean = a_.product(k, a_.purged(u), a_.purged(v));
    return clean.componentwise <= rules_.tolerance && clean.distance() <= null_distance<T> ? clean.distance()
                                                                                           : INFINITY;
  }

  // The rest of the matrix magnifies the errors of a null vector by its condition. That matters where the
  // vector must be null in every row, so those that pass only in norm are refined. A step that is not small
  // belongs to a vector that is not null.
  template <class CountOf>
  void refine(const MemberList& list, HostColumns<T>& left, HostColumns<T>& right, Index width,
              CountOf count_of) {
    for (int step = 0; step < most_refinements; ++step) {
      HostColumns<T> change = a_.zeros(width);
      std::vector<std::vector<Index>> doubtful(list.size());
      for_members(length(list), [&](Index m) {
        const Index k = list[m];
        for (Index c = 0; c < count_of(k); ++c) {
          const auto u = a_.part(left, k, c), v = a_.part(right, k, c), image = a_.part(change, k, c);
          const Bilinear<T> form = a_.product(k, u, v, image);
          if (form.normwise <= rules_.tolerance && distance_to_null(k, u, v, form) > null_distance<T>)
            doubtful[m].push_back(c);
        }
      });
      if (std::ranges::all_of(doubtful, &std::vector<Index>::empty)) return;
      change = a_.solve(false, change, width);
      bool has_changed = false;
      for (Index m = 0; m < length(list); ++m)
        for (const Index c : doubtful[m]) {
          const auto v = a_.part(right, list[m], c), own = a_.part(change, list[m], c);
          const double size = a_.largest(own) / a_.largest(v);
          if (!(size <= small_step)) continue;
          Host::subtract(1, own, v);
          has_changed = has_changed || size > epsilon<T>;
          ranks_[list[m]].error = std::max(ranks_[list[m]].error, size);
        }
      if (!has_changed) return;
    }
  }

  // Where a search took a rounding error for a pivot, that column used up a sound row, and another column was
  // fixed in its place. The rest is then singular where A is not, which shows in a pair that is null on one
  // side only. On that side it repeats the vector of the fixed pivot.
  bool is_one_sided(Index k, typename Host::ConstVector u, const Bilinear<T>& form) const {
    return !is_symmetric(system_.factored_symmetry()) && form.distance() <= null_distance<T> &&
           (form.normwise <= rules_.tolerance) != (a_.left_residual(k, u) <= rules_.tolerance);
  }

  // The factors turn the unit vector of a fixed pivot into its null vector.
  void verify_fixed(const MemberList& list) {
    Index groups = 0;
    for (const Index k : list)
      groups = std::max(groups, std::min(ranks_[k].fixed = fixed_count(k), fixed_groups));
    if (groups == 0) return;
    fixed_u_ = fixed_v_ = a_.zeros(groups);
    for (const Index k : list)
      for (Index f = 0; f < ranks_[k].fixed; ++f) {
        const double weight = fixed_pivot * (1.5 + random(f, 0) / 2);
        a_.set(fixed_v_, fixed_.rows[fixed_.start[k] + f], f % groups, weight);
        a_.set(fixed_u_, fixed_.columns[fixed_.start[k] + f], f % groups, weight);
      }
    fixed_v_ = a_.solve(false, fixed_v_, groups);
    fixed_u_ = a_.solve(true, fixed_u_, groups);
    refine(list, fixed_u_, fixed_v_, groups, [&](Index k) { return std::min(ranks_[k].fixed, groups); });
    for_members(length(list), [&](Index m) {
      const Index k = list[m];
      for (Index c = 0; c < std::min(ranks_[k].fixed, groups); ++c) {
        const auto u = a_.part(fixed_u_, k, c), v = a_.part(fixed_v_, k, c);
        ranks_[k].distance = std::max(ranks_[k].distance, distance_to_null(k, u, v, a_.product(k, u, v)));
      }

      ranks_[k].fixed_are_null = ranks_[k].distance <= null_distance<T>;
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
    refine(list, u_, v_, width, [&](Index k) {
      Index count = columns_of(k, width);  // The last columns may have grown far too little to be null.
      while (count > 0 && growth_[Count{k} * width + count - 1] * std::sqrt(rules_.tolerance) < 1) --count;
      return count;
    });
    if (is_hermitian(system_.factored_symmetry())) image_ = a_.solve(false, v_, width);
  }

  // Only the scaling of a weak diagonal is suspected, since a matching means little where the determinant
  // cancels. The test takes two passes over A for each vector, and serves only to choose a repair.
  bool has_coupled_vectors(Index k, const Rank<T>& rank) {
    if (rank.nullity() < 2 || rank.nullity() > modest_block || rank.fixed > fixed_groups ||
        !system_.members()[k].scaling.weak_diagonal ||
        system_.next_repair(k, Symptom::coupled).kind == Repair::none)
      return false;
    const auto basis = [&](bool left) {
      Basis<T> vectors;
      for (Index j = 0; j < rank.nullity(); ++j) {
        const typename Host::ConstVector x = j < rank.fixed ? a_.part(left ? fixed_u_ : fixed_v_, k, j)
                                                            : rank.hidden_vector(left, j - rank.fixed);
        vectors.emplace_back(x.begin(), x.end());
      }
      return vectors;
    };
    return are_coupled(a_, k, basis(true), basis(false));
  }

  // Returns whether the member needs a wider block.
  bool judge_block(Index k, Index width, Rank<T>& rank) {
    rank = {.fixed = rank.fixed,
            .distance = rank.distance,
            .error = rank.error,
            .fixed_are_null = rank.fixed_are_null};
    std::vector<Index> null;
    bool last_is_tiny = false;
    // Errors along the first vector are magnified too, and drown the vectors that grow less than this.
    const double noise = 1e3 * epsilon<T> * epsilon<T> * growth_[Count{k} * width];
    rank.agrees = noise * null_level<T>(system_.members()[k].order()) < 1;
    // One pivot of rounding size cannot magnify this much. The search has passed by a null pivot that follows
    // another, or one that cancels exactly in the replay.
    if (growth_[Count{k} * width] > std::pow(epsilon<T>, -1.5) && rank.fixed > 0 &&
        system_.next_repair(k, Symptom::missed_null_pivot).null_margin > 1) {
      rank.lacks_null_pivot = true;
      return rank.fixed_are_null = false;
    }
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
  HostColumns<T> u_, v_, image_, fixed_u_, fixed_v_;
  Cells<double> growth_;
  std::vector<Rank<T>> ranks_;
};

}  // namespace

template <class T>
void find_null_vectors(System<T>& system, const MemberList& list) {
  if (!list.empty()) NullSearch<T>(system).run(list);
}

ARBORLU_INSTANTIATE(find_null_vectors);

}  // namespace arborlu::detail
