// The sweeps over shared fronts, on the panels where they lie.
//
// Take the forward sweep with L. Step k belongs to the process column that has panel k. The owner of the
// diagonal tile solves it, and sends it along a tree to that column. Each rank there updates its partial sums
// for the tiles up to its next step, and hands those to its neighbour in the next process column, who adds
// them to its own. Only then does it apply the rest of its panel. So the sum for a tile has passed through
// the whole process row when it reaches the tile's owner, and a rank has a few messages in each step however
// large the group is.
//
// The backward sweep is the transpose of that: solved tiles pass along the process rows, and the sums for a
// tile come up the tree. A sweep with U^T exchanges the roles of rows and columns.
#include "CplusplusFactor/grid/shared_fronts.h"

namespace arborlu::detail {
namespace {

// The rows of scratch that the sweeps need.
struct ScratchRows {
  Count lines = 0, sorted = 0, inbox = 0;
};

ScratchRows scratch_rows_of(const RankPlan& plan) {
  ScratchRows rows;
  for (const FrontPart& part : plan.shared) {
    const SharedFront& front = *part.front;
    rows.sorted = std::max<Count>(rows.sorted, front.cuts[front.pivot_tiles]);
    for (const Axis* axis : {&part.rows, &part.columns}) {
      rows.lines = std::max<Count>(rows.lines, axis->count());
      rows.inbox = std::max(rows.inbox, Count{axis->parts} * axis->before[front.pivot_tiles]);
    }
    for (Index k = 0; k < front.pivot_tiles; ++k)
      rows.inbox = std::max(rows.inbox, Count{RankTree::most_children} * front.width(k));
  }
  return rows;
}

struct Vectors {
  Address arena;
  Matrix x, sums;  // By shared position.
  Matrix lines;    // By this rank's rows of one front's factor.
  Matrix sorted;   // By one front's pivots, with those of each rank along a panel together.
  Matrix inbox;

  Selection listed(Matrix matrix, Count list) const { return {matrix.at, matrix.ld, 1, list}; }
};

// One front's part of a sweep with L, or with U^T if `upper`.
class FrontSweep {
 public:
  FrontSweep(const RankPlan& plan, const FrontPart& part, bool upper, Kernels& kernels, Channel& channel,
             const Vectors& vectors)
      : part_(part),
        front_(*part.front),
        upper_(upper),
        symmetric_(is_symmetric(plan.local.symmetry)),
        along_(upper ? part.columns : part.rows),
        across_(upper ? part.rows : part.columns),
        kernels_(kernels),
        channel_(channel),
        v_(vectors),
        steps_(front_.pivot_tiles),
        width_(vectors.x.ld),
        poll_lines_(plan.local.tuning.shared_product.rows) {}

  // Each rank begins with a step before the first, which has no panel and only hands on the first tiles.
  void forward() {
    collect_sums();
    const Index first = across_.mine - across_.parts;
    channel_.receive(queue, Tag::sum, v_.inbox.at, size(window(first - 1)), neighbour(-1));
    for (Index k = first; k < steps_; k += across_.parts) {
      const Range in = window(k - 1), out = window(k);
      if (k >= 0 && !owns(k)) broadcast_solution(k);
      channel_.wait_for_receives(queue);
      add(size(in), v_.inbox, lines(in.begin));
      if (owns(k)) {
        add(size(k), lines(k), x(k));
        kernels_.substitute(diagonal(k), front_.width(k), upper_, true, x(k));
        broadcast_solution(k);
      }
      scatter(k, out);
      channel_.send(queue, Tag::sum, lines(out.begin).at, size(out), {neighbour(1)});
      channel_.receive(queue, Tag::sum, v_.inbox.at, size(window(k + across_.parts - 1)), neighbour(-1));
      scatter(k, {out.end, front_.tiles()});
    }
    kernels_.add(update_lines(), width_, lines(steps_).transposed(), v_.listed(v_.sums, along_.update_list));
    channel_.wait(queue);
  }

  void backward() {
    kernels_.copy(update_lines(), width_, v_.listed(v_.x, along_.update_list), lines(steps_).transposed());
    kernels_.zero(sums(0).at, Count{front_.cuts[steps_]} * width_);
    for (Index k = across_.next(steps_) - across_.parts; k >= -across_.parts; k -= across_.parts) {
      const Range in = window(k), out = window(k - 1);
      const auto hand_on = [&] {
        channel_.send(queue, Tag::solution, lines(out.begin).at, size(out), {neighbour(-1)});
      };
      channel_.receive(queue, Tag::solution, lines(in.begin).at, size(in), neighbour(1));
      if (owns(k) && symmetric_) kernels_.divide_by_pivots(position(k), front_.width(k), x(k));
      gather(k, {in.end, front_.tiles()});
      channel_.wait_for_receives(queue);
      if (!owns(k)) hand_on();
      gather(k, in);
      if (k >= 0) reduce_sums(k);
      if (!owns(k)) continue;
      kernels_.substitute(diagonal(k), front_.width(k), upper_, false, x(k));
      kernels_.copy(front_.width(k) * width_, 1, x(k).plain(), lines(k).plain());
      hand_on();
    }
    spread_solution();
  }

 private:
  static constexpr Queue queue = Queue::receives;

  bool owns(Index k) const { return k >= 0 && along_.has(k); }  // Of this rank's steps.
  Index update_lines() const { return along_.count() - along_.before[steps_]; }
  Index position(Index k) const { return part_.position + front_.cuts[k]; }
  Matrix x(Index k) const { return v_.x.from(0, position(k)); }
  Matrix sums(Index k) const { return v_.sums.from(0, position(k)); }
  Matrix lines(Index tile) const { return v_.lines.from(0, along_.before[tile]); }
  Matrix diagonal(Index k) const { return {v_.arena + part_.steps[k].diagonal, front_.width(k)}; }

  // The tiles that lie between step k and its ranks' next one, and so pass between those and step k + 1.
  Range window(Index k) const {
    return {std::clamp(k + 1, 0, steps_), std::clamp(k + across_.parts, 0, steps_)};
  }
  // The scalars for a tile, and those for this rank's lines in some tiles.
  Count size(Index k) const { return Count{front_.width(k)} * width_; }
  Count size(Range tiles) const {
    return Count{along_.before[tiles.end] - along_.before[tiles.begin]} * width_;
  }

  int rank_at(int along, int across) const {
    return upper_ ? front_.group.at(across, along) : front_.group.at(along, across);
  }
  int neighbour(int side) const {
    return rank_at(along_.mine, (across_.mine + side + across_.parts) % across_.parts);
  }
  Ranks panel_ranks() const {
    return upper_ ? front_.group.row(across_.mine) : front_.group.column(across_.mine);
  }

  void add(Count count, Matrix from, Matrix to) {
    kernels_.add(static_cast<Index>(count), 1, from.plain(), to.plain());
  }

  // Calls visit(count, the piece of panel k, its lines) for this rank's lines in some tiles, and polls in
  // between.
  template <class Visit>
  void for_panel(Index k, Range tiles, Visit visit) {
    if (k < 0) return;
    const Matrix top{v_.arena + part_.steps[k].top, front_.width(k)},
        left{v_.arena + part_.steps[k].left, FrontPart::leading_dimension(along_.after(k))};
    for (Index line = along_.before[tiles.begin], end = along_.before[tiles.end]; line < end;
         line += poll_lines_) {
      const Index skipped = line - along_.before[k + 1];
      channel_.poll();
      visit(std::min(end - line, poll_lines_), upper_ ? top.from(0, skipped) : left.from(skipped, 0),
            v_.lines.from(0, line));
    }
  }
  void scatter(Index k, Range tiles) {
    for_panel(k, tiles, [&](Index count, Matrix panel, Matrix lines) {
      kernels_.subtract(width_, count, front_.width(k), x(k), panel, upper_, lines);
    });
  }
  void gather(Index k, Range tiles) {
    for_panel(k, tiles, [&](Index count, Matrix panel, Matrix lines) {
      kernels_.subtract(width_, front_.width(k), count, lines, panel, !upper_, partial(k));
    });
  }
  // Where the backward sweep sums for tile k.
  Matrix partial(Index k) const { return owns(k) ? x(k) : sums(k); }

  void broadcast_solution(Index k) {
    channel_.broadcast(queue, Tag::solution, x(k).at, size(k), front_.diagonal_owner(k), panel_ranks());
  }

  void reduce_sums(Index k) {
    const RankTree tree(front_.diagonal_owner(k), panel_ranks(), channel_.rank());
    const auto inbox = [&](int child) { return v_.inbox.from(0, child * front_.width(k)); };
    for (int c = 0; c < tree.child_count(); ++c)
      channel_.receive(queue, Tag::sum, inbox(c).at, size(k), tree.child(c));
    channel_.wait_for_receives(queue);
    for (int c = 0; c < tree.child_count(); ++c) add(size(k), inbox(c), partial(k));
    if (!owns(k)) channel_.send(queue, Tag::sum, sums(k).at, size(k), {tree.parent()});
  }

  // The scalars for the pivots of the r-th rank along a panel.
  Count pivot_size(int r) const {
    Count count = 0;
    for (Index k = r; k < steps_; k += along_.parts) count += size(k);
    return count;
  }

  // Copies those pivots' rows from an array by position to `packed`, or back. Tiles of one width that are
  // evenly spaced go together.
  void move_pivots(int r, Matrix by_position, Address packed, bool packing) {
    const auto spacing = [&](Index k) { return front_.cuts[k + along_.parts] - front_.cuts[k]; };
    for (Index first = r, last = r; first < steps_; first = last += along_.parts) {
      Index count = 1;
      for (; last + along_.parts < steps_ && spacing(last) == spacing(first) &&
             size(last + along_.parts) == size(first);
           last += along_.parts)
        ++count;
      const Selection spread{by_position.from(0, position(first)).at, 1,
                             count > 1 ? Count{spacing(first)} * width_ : 0},
          together{packed, 1, size(first)};
      kernels_.copy(front_.width(first) * width_, count, packing ? spread : together,
                    packing ? together : spread);
      packed = packed + count * size(first);
    }
  }

  // Starts the lines as the sum of what the ranks along a panel have for the pivots from earlier fronts.
  void collect_sums() {
    const Count own = size({0, steps_});
    const auto inbox = [&](int r) { return v_.inbox.from(0, r * along_.before[steps_]); };
    Address sorted = v_.sorted.at;
    for (int r = 0; r < along_.parts; ++r) {
      if (r == along_.mine) continue;
      channel_.receive(queue, Tag::sum, inbox(r).at, own, rank_at(r, across_.mine));
      move_pivots(r, v_.sums, sorted, true);
      channel_.send(queue, Tag::sum, sorted, pivot_size(r), {rank_at(r, across_.mine)});
      sorted = sorted + pivot_size(r);
    }
    move_pivots(along_.mine, v_.sums, v_.lines.at, true);
    kernels_.zero(lines(steps_).at, Count{update_lines()} * width_);
    channel_.wait_for_receives(queue);
    for (int r = 0; r < along_.parts; ++r)
      if (r != along_.mine) add(own, inbox(r), v_.lines);
  }

  // The ranks along a panel have solved all the pivots between them, and exchange those.
  void spread_solution() {
    const auto for_others = [&](auto visit) {
      Address sorted = v_.sorted.at;
      for (int r = 0; r < along_.parts; ++r)
        if (r != along_.mine) visit(r, std::exchange(sorted, sorted + pivot_size(r)));
    };
    for_others([&](int r, Address sorted) {
      channel_.receive(queue, Tag::solution, sorted, pivot_size(r), rank_at(r, across_.mine));
    });
    channel_.send(queue, Tag::solution, v_.lines.at, size({0, steps_}), panel_ranks());
    move_pivots(along_.mine, v_.x, v_.lines.at, false);
    channel_.wait(queue);
    for_others([&](int r, Address sorted) { move_pivots(r, v_.x, sorted, false); });
  }

  const FrontPart& part_;
  const SharedFront& front_;
  bool upper_, symmetric_;
  // `along_` is the long side of the factor's panels, and the panels are distributed cyclically over
  // `across_`.
  const Axis &along_, &across_;
  Kernels& kernels_;
  Channel& channel_;
  const Vectors& v_;
  Index steps_, width_, poll_lines_;
};

}  // namespace

Count solve_scratch_rows(const RankPlan& plan) {
  const ScratchRows rows = scratch_rows_of(plan);
  return plan.shared_positions() + rows.lines + rows.sorted + rows.inbox;
}

void solve_shared_fronts(const RankPlan& plan, Kernels& kernels, Channel& channel, const SolveMemory& memory,
                         bool transposed) {
  const Index width = memory.width;
  const ScratchRows rows = scratch_rows_of(plan);
  const Matrix sums{memory.scratch, width}, lines = sums.from(0, plan.shared_positions()),
                                            sorted{lines.at + rows.lines * width, width},
                                            inbox{sorted.at + rows.sorted * width, width};
  const Vectors vectors{memory.arena, {memory.x, width}, sums, lines, sorted, inbox};
  kernels.zero(sums.at, Count{plan.shared_positions()} * width);
  for (const RankPlan::Root& root : plan.roots) {
    const Front& front = plan.local.fronts[root.front];
    kernels.add(front.updates(), width, {memory.inbox + front.outbox * width, width, 1},
                vectors.listed(sums, transposed ? root.column_list : root.row_list));
  }
  const auto restore = [&](const FrontPart& part) {
    if (part.spilled != none)
      kernels.restore(memory.arena + part.factors.offset, part.spilled, part.factors.size);
  };
  for (const FrontPart& part : plan.shared) {
    restore(part);
    FrontSweep(plan, part, transposed, kernels, channel, vectors).forward();
  }
  const bool upper = !transposed && !is_symmetric(plan.local.symmetry);
  for (auto part = plan.shared.rbegin(); part != plan.shared.rend(); ++part) {
    if (part != plan.shared.rbegin()) restore(*part);
    FrontSweep(plan, *part, upper, kernels, channel, vectors).backward();
  }
}

}  // namespace arborlu::detail
