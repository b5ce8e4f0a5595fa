// Right-looking elimination of a 2D block-cyclic front, with one step of look-ahead.
#include "CplusplusFactor/grid/shared_fronts.h"

namespace arborlu::detail {
namespace {

class Elimination {
 public:
  Elimination(const RankPlan& plan, const FrontPart& part, Kernels& kernels, Channel& channel, Address arena)
      : plan_(plan),
        part_(part),
        front_(*part.front),
        rows_(part.rows),
        columns_(part.columns),
        kernels_(kernels),
        channel_(channel),
        arena_(arena),
        symmetric_(is_symmetric(plan.local.symmetry)) {}

  void assemble() {
    for (const FrontPart::Span& span : {part_.pivot_strips, part_.update_strips})
      kernels_.zero(arena_ + span.offset, span.size);
    kernels_.place(part_.entries, arena_);
    part_.children.run(
        kernels_, channel_, [this](Index) { return arena_; }, arena_, arena_ + part_.slices.offset);
  }

  // The next step's diagonal tile and panels are made and sent first, and travel while the rest of this step
  // is applied.
  void eliminate() {
    const Index steps = front_.pivot_tiles, tiles = front_.tiles();
    if (steps > 0) {
      begin_step(0);
      make_panels(0);
    }
    for (Index k = 0; k < steps; ++k) {
      channel_.wait_for_receives(queue_of(k));
      Index rest = k + 1;
      if (rest < steps) {
        const Range next{rest, rest + 1}, later{rest + 1, tiles};
        update(k, next, next);
        begin_step(rest);
        update(k, later, next);
        if (!symmetric_) update(k, next, later);
        awaited_ = rest++;
      }
      update(k, {rest, tiles}, {rest, tiles});
      if (awaited_ != none) make_panels(std::exchange(awaited_, none));
    }
    for (const Queue queue : {Queue::diagonals, Queue::even_steps, Queue::odd_steps}) channel_.wait(queue);
  }

 private:
  // Steps alternate between two queues, so that one step's sends may still be in progress during the next.
  static Queue queue_of(Index k) { return k % 2 == 0 ? Queue::even_steps : Queue::odd_steps; }
  TileShape product() const { return plan_.local.tuning.shared_product; }
  Index position(Index k) const { return part_.position + front_.cuts[k]; }

  // This rank's part of tile column j, from its first row in or after tile row i.
  Matrix strip(Index i, Index j) const {
    const FrontPart::Strip& strip = part_.strips[j];
    return Matrix{arena_ + strip.offset, strip.ld}.from(rows_.before[i] - strip.top, 0);
  }
  Matrix diagonal(Index k) const {
    return {arena_ + (rows_.has(k) && columns_.has(k) ? part_.steps[k].diagonal : part_.diagonal_copy),
            front_.width(k)};
  }
  Matrix left(Index k) const {
    return {arena_ + (columns_.has(k) ? part_.steps[k].left : part_.left_copy[k % 2]),
            FrontPart::leading_dimension(rows_.after(k))};
  }
  Matrix top(Index k) const {
    return {arena_ + (rows_.has(k) && !symmetric_ ? part_.steps[k].top : part_.top_copy[k % 2]),
            front_.width(k)};
  }
  Matrix top_at(Index k, Index j) const {
    return top(k).from(0, columns_.before[j] - columns_.before[k + 1]);
  }
  Count left_size(Index k) const { return rows_.after(k) > 0 ? Count{left(k).ld} * front_.width(k) : 0; }

  // Calls visit(tile, columns) for runs of this rank's strips that are contiguous, and so form one matrix.
  template <class Visit>
  void for_strips(Range tiles, Visit visit) const {
    for (Index j = columns_.next(tiles.begin); j < tiles.end;) {
      const Index first = j,
                  end = first < front_.pivot_tiles ? std::min(tiles.end, front_.pivot_tiles) : tiles.end;
      Index count = 0;
      do {
        count += front_.width(j);
        j += columns_.parts;
      } while (!symmetric_ && j < end && count + front_.width(j) <= product().columns);
      visit(first, count);
    }
  }

  // Calls visit(begin, end) for the pieces of step k that the kernels can take.
  template <class Visit>
  void for_blocks(Index k, Visit visit) const {
    const PivotKind* kinds = front_.kinds != nullptr ? front_.kinds + front_.cuts[k] : nullptr;
    for (Index t = 1, begin = 0; begin < front_.width(k); ++t)
      if (const Index end = step_boundary(t, part_.block, front_.width(k), kinds); end > begin)
        visit(std::exchange(begin, end), end);
  }

  // Applies step k to some tiles. The product is done in pieces. Between them MPI is polled, and the next
  // panels are made as soon as their diagonal tile has arrived. That timing changes no bit of the result.
  void update(Index k, Range row_tiles, Range column_tiles) {
    for_strips(column_tiles, [&](Index j, Index count) {
      const Index i = symmetric_ ? std::max(row_tiles.begin, j) : row_tiles.begin;
      const Index rows = rows_.before[row_tiles.end] - rows_.before[i];
      const Matrix a = left(k).from(rows_.before[i] - rows_.before[k + 1], 0), c = strip(i, j);
      for (Index first = 0; first < rows; first += product().rows) {
        channel_.poll();
        if (awaited_ != none && channel_.should_wait(Queue::diagonals))
          make_panels(std::exchange(awaited_, none));
        kernels_.subtract(std::min(rows - first, product().rows), count, front_.width(k), a.from(first, 0),
                          top_at(k, j), true, c.from(first, 0));
      }
    });
  }

  bool makes_left(Index k) const { return columns_.has(k); }
  bool makes_top(Index k) const { return rows_.has(k) && !symmetric_; }

  void begin_step(Index k) {
    channel_.wait(queue_of(k));
    if (columns_.has(k) && rows_.has(k)) factor_diagonal(k);
    if (makes_left(k) || makes_top(k)) broadcast_diagonal(k);
    receive_panels(k);
  }

  void make_panels(Index k) {
    channel_.wait_for_receives(Queue::diagonals);
    if (makes_left(k)) make_left(k);
    if (makes_top(k)) make_top(k);
    if (makes_left(k) && symmetric_) transpose_left(k);
  }

  void receive_panels(Index k) {
    if (!columns_.has(k)) broadcast_left(k);
    if (!symmetric_ && !rows_.has(k)) broadcast_top(k);
    for (Index j = columns_.next(k + 1); symmetric_ && j < front_.tiles(); j += columns_.parts)
      if (!rows_.has(j) || !columns_.has(k)) broadcast_top_tile(k, j, top_at(k, j));
  }

  // The rank that made a panel and those that need it make the same call.
  void broadcast_left(Index k) {
    channel_.broadcast(queue_of(k), Tag::left_panel, left(k).at, left_size(k),
                       front_.group.at(rows_.mine, k % columns_.parts), front_.group.row(rows_.mine));
  }
  void broadcast_top(Index k) {
    channel_.broadcast(queue_of(k), Tag::top_panel, top(k).at, Count{front_.width(k)} * columns_.after(k),
                       front_.group.at(k % rows_.parts, columns_.mine), front_.group.column(columns_.mine));
  }
  void broadcast_top_tile(Index k, Index j, Matrix tile) {
    channel_.broadcast(queue_of(k), Tag::top_panel, tile.at, Count{front_.width(k)} * front_.width(j),
                       front_.group.at(j % rows_.parts, k % columns_.parts),
                       front_.group.column(j % columns_.parts));
  }

  // A symmetric tile gets D L^H above its diagonal blocks, so that its panel is updated as a general one is.
  void factor_diagonal(Index k) {
    const Index n = front_.width(k);
    const Matrix a = diagonal(k), scaled{arena_ + part_.scaled_left, n};
    kernels_.copy(n, n, strip(k, k).plain(), a.plain());
    for_blocks(k, [&](Index begin, Index end) {
      const Matrix block = a.from(begin, begin), below = a.from(end, begin), right = a.from(begin, end);
      const Index size = end - begin, rest = n - end, first = position(k) + begin;
      kernels_.factor(block, size, first);
      kernels_.solve(symmetric_ ? Triangle::lower_ld : Triangle::upper, block, size, first, below, rest,
                     scaled.at);
      if (symmetric_)
        kernels_.copy(rest, size, scaled.plain(), right.transposed());
      else
        kernels_.solve(Triangle::lower, block, size, first, right, rest, {});
      kernels_.subtract(rest, rest, size, below, right, true, a.from(end, end));
    });
  }

  void broadcast_diagonal(Index k) {
    const Count n = front_.width(k);
    const int owner = front_.diagonal_owner(k);
    const Queue queue = owner == channel_.rank() ? queue_of(k) : Queue::diagonals;
    // The last diagonal tile may still be on its way from the same buffer to other ranks.
    if (owner != channel_.rank()) channel_.wait(queue);
    const auto broadcast = [&](Address data, Count count) {
      if (makes_left(k))
        channel_.broadcast(queue, Tag::diagonal, data, count, owner, front_.group.column(columns_.mine));
      if (makes_top(k))
        channel_.broadcast(queue, Tag::diagonal, data, count, owner, front_.group.row(rows_.mine));
    };
    broadcast(diagonal(k).at, n * n);
    const Address pivots = arena_ + plan_.pivots + position(k);
    if (symmetric_) broadcast(pivots, n);
    if (symmetric_ && front_.kinds != nullptr) broadcast(pivots + plan_.shared_positions(), n);
  }

  void make_left(Index k) {
    const Index n = front_.width(k), rows = rows_.after(k);
    const Matrix a = diagonal(k), x = left(k), scaled{arena_ + part_.scaled_left, x.ld};
    kernels_.copy(rows, n, strip(k + 1, k).plain(), x.plain());
    for_blocks(k, [&](Index begin, Index end) {
      kernels_.solve(symmetric_ ? Triangle::lower_ld : Triangle::upper, a.from(begin, begin), end - begin,
                     position(k) + begin, x.from(0, begin), rows, scaled.from(0, begin).at);
      kernels_.subtract(rows, n - end, end - begin, x.from(0, begin), a.from(begin, end), true,
                        x.from(0, end));
    });
    broadcast_left(k);
  }

  void make_top(Index k) {
    const Index n = front_.width(k), columns = columns_.after(k);
    const Matrix a = diagonal(k), x = top(k);
    for_strips({k + 1, front_.tiles()}, [&](Index j, Index count) {
      kernels_.copy(n, count, strip(k, j).plain(), top_at(k, j).plain());
    });
    for_blocks(k, [&](Index begin, Index end) {
      kernels_.solve(Triangle::lower, a.from(begin, begin), end - begin, position(k) + begin,
                     x.from(begin, 0), columns, {});
      kernels_.subtract(n - end, columns, end - begin, a.from(end, begin), x.from(begin, 0), true,
                        x.from(end, 0));
    });
    broadcast_top(k);
  }

  // The top panel of a symmetric step is the transpose of the scaled left panel. Each of its tiles is sent to
  // the process column that needs it.
  void transpose_left(Index k) {
    const Index n = front_.width(k);
    const Matrix scaled{arena_ + part_.scaled_left, left(k).ld},
        transposed{arena_ + part_.outgoing_top[k % 2], n};
    kernels_.copy(rows_.after(k), n, scaled.plain(), transposed.transposed());
    for (Index i = rows_.next(k + 1); i < front_.tiles(); i += rows_.parts) {
      const Matrix tile = transposed.from(0, rows_.before[i] - rows_.before[k + 1]);
      if (columns_.has(i)) kernels_.copy(n, front_.width(i), tile.plain(), top_at(k, i).plain());
      broadcast_top_tile(k, i, tile);
    }
  }

  const RankPlan& plan_;
  const FrontPart& part_;
  const SharedFront& front_;
  const Axis &rows_, &columns_;
  Kernels& kernels_;
  Channel& channel_;
  Address arena_;
  bool symmetric_;
  Index awaited_ = none;  // The step whose panels wait only for their diagonal tile, or none.
};

}  // namespace

void factor_shared_fronts(const RankPlan& plan, Kernels& kernels, Channel& channel, Address arena) {
  kernels.zero(arena + plan.pivots, 2 * Count{plan.shared_positions()});
  for (const FrontPart& part : plan.shared) {
    Elimination elimination(plan, part, kernels, channel, arena);
    elimination.assemble();
    elimination.eliminate();
    if (part.spilled != none) kernels.save(part.spilled, arena + part.factors.offset, part.factors.size);
  }
}

}  // namespace arborlu::detail
