// Singletons on a grid. Their list is cut into one chunk for each of the first ranks, which take turns. A
// product with A gives a chunk all that the earlier ones contribute, so a rank needs only the entries that
// lie within its chunk. That bounds the exchanges by the number of ranks, however long the chains of
// singletons are.
#include "CplusplusFactor/adapters/adapter.h"

#include <list>

#include "CplusplusFactor/adapters/waves.h"
#include "CplusplusFactor/grid/courier.h"
#include "comm/halo.h"
#include "ordering/library_orderings.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

// The entries within a chunk, as a lower triangle in the chunk's order.
struct ChunkEntries {
  Pattern pattern;
  Array<Route<EntryIndex>::Source> sources;
};

ChunkEntries fetch_triangle(const Singletons::List& chunk, const Pattern& a, const Halo& halo) {
  struct Line {
    Index whole, own;  // Its number in A and in the chunk.
  };
  struct Entry {
    Index row, column;  // In the chunk, and in A.
    EntryIndex place;
  };
  const Index count = length(chunk.rows);
  const Mail<Line> asked = send_mail<Line>(halo.ranks(), [&](auto post) {
    for (Index k = 0; k < count; ++k) post(halo.owner(chunk.rows[k]), {chunk.rows[k], k});
  });
  const Mail<Entry> found = send_mail<Entry>(halo.ranks(), [&](auto post) {
    for (const Leg& leg : asked.legs)
      for (const auto& [whole, k] : asked.of(leg))
        for (Count i = whole - halo.own().begin, e = a.start[i]; e < a.start[i + 1]; ++e)
          post(leg.rank, {k, halo.whole_column(a.index[e]), static_cast<EntryIndex>(e)});
  });
  Array<Line> columns(count);
  for (Index k = 0; k < count; ++k) columns[k] = {chunk.columns[k], k};
  std::ranges::sort(columns, {}, &Line::whole);
  std::vector<std::tuple<Index, Index, int, EntryIndex>> within;
  for (const Leg& leg : found.legs)
    for (const auto& [row, column, place] : found.of(leg))
      if (const auto own = std::ranges::lower_bound(columns, column, {}, &Line::whole);
          own != columns.end() && own->whole == column)
        within.emplace_back(row, own->own, leg.rank, place);
  std::ranges::sort(within);
  ChunkEntries triangle;
  triangle.pattern.start.assign(count + 1, 0);
  for (const auto& [row, column, rank, place] : within) {
    ++triangle.pattern.start[row + 1];
    triangle.pattern.index.push_back(column);
    triangle.sources.push_back({rank, place});
  }
  sum_prefixes(triangle.pattern.start);
  return triangle;
}

// The leading or the trailing singletons.
template <class T>
class Chunks {
 public:
  struct Turn {
    Turn(const Halo& halo, const Singletons::List& chunk, Mirrors& mirror)
        : host{route_rows(halo, chunk.rows), route_rows(halo, chunk.columns)},
          rows(host[0], mirror),
          columns(host[1], mirror) {}

    std::array<Route<Index>, 2> host;
    RowRoute rows, columns;
  };

  Chunks(Backend<T>& backend, const Singletons::List& chunk, const Pattern& a, const Halo& halo)
      : backend_(backend),
        triangle_(fetch_triangle(chunk, a, halo)),
        transpose_(transpose(triangle_.pattern)),
        route_({halo.ranks(), std::exchange(triangle_.sources, {})}, backend.device()),
        values_(backend.device(), triangle_.pattern.entries()),
        ones_(rows(), 1.0),
        list_(own_numbers(chunk)),
        mirror_(backend.device()),
        waves_(list_, mirror_) {
    const double* ones = mirror_(ones_);
    const auto describe = [&](const Pattern& pattern, const EntryIndex* source) {
      return MatrixRows<T>{mirror_(pattern.start),
                           mirror_(pattern.index),
                           source,
                           values_.data(),
                           false,
                           ones,
                           ones,
                           nullptr,
                           0};
    };
    plain_ = describe(triangle_.pattern, nullptr);
    transposed_ = describe(transpose_.pattern, mirror_(transpose_.source));
    const Array<Index> sizes = halo.ranks().allgather(rows());
    for (int r = 0; r < length(sizes); ++r)
      if (sizes[r] > 0)
        turns_.emplace_back(halo, r == halo.ranks().rank() ? chunk : Singletons::List(), mirror_);
    own_turn_ = rows() == 0 ? nullptr
                            : &*std::next(turns_.begin(),
                                          std::ranges::count_if(std::span(sizes).first(halo.ranks().rank()),
                                                                [](Index size) { return size > 0; }));
  }

  Index rows() const { return triangle_.pattern.order(); }
  const std::list<Turn>& turns() const { return turns_; }
  void load(Courier<T>& courier, const T* values) { courier.fetch(route_, values, values_.data()); }

  // Does nothing unless it is this rank's turn.
  void solve(const Turn& turn, arborlu_operation operation, Columns<const T> b, Columns<T> x, Index columns) {
    if (&turn != own_turn_) return;
    transposed_.conjugated = operation == ARBORLU_CONJUGATE_TRANSPOSE;
    backend_.device().zero(x.values, x.ld * columns * Count{sizeof(T)});
    waves_.substitute(backend_, operation == ARBORLU_NO_TRANSPOSE ? plain_ : transposed_, operation, b, x,
                      columns);
  }

 private:
  Singletons::List own_numbers(const Singletons::List& chunk) const {
    Singletons::List list{natural_order(rows()), natural_order(rows()), Array<EntryIndex>(rows()),
                          chunk.wave_start};
    for (Index k = 0; k < rows(); ++k)
      list.entries[k] = static_cast<EntryIndex>(triangle_.pattern.find(k, k));
    return list;
  }

  Backend<T>& backend_;
  ChunkEntries triangle_;
  Transpose transpose_;
  EntryRoute route_;
  Buffer<T> values_;
  Array<double> ones_;
  Singletons::List list_;
  Mirrors mirror_;
  Waves waves_;
  MatrixRows<T> plain_{}, transposed_{};
  std::list<Turn> turns_;
  const Turn* own_turn_;
};

template <class T>
class ChunkedSubstitution final : public Adapter<T> {
 public:
  ChunkedSubstitution(FactorsPointer<T> factors, Backend<T>& backend, RowOperator<T>& a,
                      const Pattern& pattern, const Halo& halo, const Singletons& chunks)
      : Adapter<T>(std::move(factors)),
        backend_(backend),
        a_(a),
        courier_(backend, halo.ranks()),
        leading_(backend, chunks.leading, pattern, halo),
        trailing_(backend, chunks.trailing, pattern, halo) {}

  Count bytes_needed(Index columns) const override {
    return this->inner_->bytes_needed(columns) + vectors_.bytes_to_reserve(vector_rows() * columns);
  }
  int factor(const ScaledMatrix<T>& a) override {
    is_loaded_ = false;
    return this->inner_->factor(a);
  }

  // The transpose is block upper triangular, so its singletons go in the opposite order.
  void apply(const ScaledMatrix<T>& a, arborlu_operation operation, Columns<const T> b, Columns<T> x,
             Index columns) override {
    for (Chunks<T>* chunks : {&leading_, &trailing_})
      if (!is_loaded_) chunks->load(courier_, a.values);
    is_loaded_ = true;
    const bool plain = operation == ARBORLU_NO_TRANSPOSE;
    const Columns<T> rest{vectors_.reserve(backend_.device(), vector_rows() * columns), a_.order()};
    for (Index c = 0; c < columns; ++c) backend_.device().zero(x.from(c).values, rest.ld * Count{sizeof(T)});
    bool is_zero = true;
    const auto residual = [&]() -> Columns<const T> {
      if (std::exchange(is_zero, false)) return b;
      a_.subtract_product(operation, b, x, rest, columns);
      return rest;
    };
    const auto substitute = [&](Chunks<T>& chunks) {
      const Columns<T> given{rest.from(columns).values, chunks.rows()}, found = given.from(columns);
      const auto take = [&](const typename Chunks<T>::Turn& turn) {
        courier_.fetch(plain ? turn.rows : turn.columns, residual(), given, columns);
        chunks.solve(turn, operation, given, found, columns);
        courier_.give(plain ? turn.columns : turn.rows, found, x, columns);
      };
      const auto& turns = chunks.turns();
      if (plain)
        std::for_each(turns.begin(), turns.end(), take);
      else
        std::for_each(turns.rbegin(), turns.rend(), take);
    };
    substitute(plain ? leading_ : trailing_);
    this->inner_->apply(a, operation, residual(), x, columns);
    substitute(plain ? trailing_ : leading_);
  }

 private:
  Count vector_rows() const { return a_.order() + 2 * Count{std::max(leading_.rows(), trailing_.rows())}; }

  Backend<T>& backend_;
  RowOperator<T>& a_;
  Courier<T> courier_;
  Chunks<T> leading_, trailing_;
  Buffer<T> vectors_;
  bool is_loaded_ = false;  // The chunks have the present values.
};

}  // namespace

template <class T>
FactorsPointer<T> with_chunked_substitution(FactorsPointer<T> factors, Backend<T>& backend, RowOperator<T>& a,
                                            const Pattern& pattern, const Halo& halo,
                                            const Singletons& chunks) {
  if (!halo.ranks().any(!chunks.leading.rows.empty() || !chunks.trailing.rows.empty())) return factors;
  return std::make_unique<ChunkedSubstitution<T>>(std::move(factors), backend, a, pattern, halo, chunks);
}

ARBORLU_INSTANTIATE(with_chunked_substitution);

}  // namespace arborlu::detail
