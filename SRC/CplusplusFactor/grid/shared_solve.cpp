// The sweeps over shared fronts, on the panels where they lie.
//
// Going forward each rank sums its own contributions to the shared positions, and hands in those to a tile
// only when the tile's turn comes. Going backward each solved tile goes to the whole group. Either way a rank
// first does what the steps before its next panel wait for, so that the others' panels are read meanwhile.
#include "CplusplusFactor/grid/shared_fronts.h"

namespace arborlu::detail {
namespace {

// Rows of scratch.
struct Needs {
  Count lines = 0, inbox = 0;
};

Needs needs_of(const RankPlan& plan) {
  Needs needs;
  for (const FrontPart& part : plan.shared) {
    needs.lines = std::max<Count>({needs.lines, part.rows.count(), part.columns.count()});
    for (Index k = 0; k < part.front->pivot_tiles; ++k)
      needs.inbox = std::max(needs.inbox, Count{part.front->group.size()} * part.front->width(k));
  }
  return needs;
}

struct Vectors {
  Address arena;
  Matrix x, sums;  // By shared position.
  Matrix lines;    // By this rank's rows of one front's factor.
  Matrix inbox;

  Selection listed(Matrix matrix, Count list) const { return {matrix.at, matrix.ld, 1, list}; }
};

// One front's part of a sweep with L, or with U^T if `upper`.
class FrontSweep {
 public:
  FrontSweep(const FrontPart& part, bool upper, Kernels& kernels, Post& post, const Vectors& vectors)
      : part_(part),
        front_(*part.front),
        upper_(upper),
        along_(upper ? part.columns : part.rows),
        across_(upper ? part.rows : part.columns),
        kernels_(kernels),
        post_(post),
        v_(vectors),
        steps_(front_.pivot_tiles),
        width_(vectors.x.ld) {}

  void forward() {
    kernels_.zero(v_.lines.at, Count{along_.count()} * width_);
    hand_in(0, across_.mine + 1);
    for (Index k = across_.mine; k < steps_; k += across_.parts) {
      if (along_.has(k)) {
        solve_tile(k, front_.group.all(), true);
        post_.send(Queue::leaving, Tag::solution, x(k).at, size(k), panel_ranks());
      } else {
        post_.receive(Queue::arriving, Tag::solution, x(k).at, size(k), front_.diagonal_owner(k));
        post_.wait(Queue::arriving);
      }
      const Index soon = std::min(k + across_.parts + 1, steps_);
      scatter(k, k + 1, soon);
      hand_in(k + 1, soon);
      scatter(k, soon, front_.tiles());
    }
    kernels_.add(update_lines(), width_, lines(steps_).transposed(), v_.listed(v_.sums, along_.update_list));
    post_.wait(Queue::leaving);
  }

  void backward(bool symmetric) {
    kernels_.copy(update_lines(), width_, v_.listed(v_.x, along_.update_list), lines(steps_).transposed());
    Index known = steps_;
    for (Index k = last_panel(); k >= 0; k -= across_.parts) {
      kernels_.zero(sums(k).at, size(k));
      gather(k, known, front_.tiles());
      take_in(k + 1, known);
      gather(k, k + 1, std::exchange(known, k + 1));
      if (along_.has(k)) {
        if (symmetric) kernels_.divide_by_pivots(position(k), front_.width(k), x(k));
        solve_tile(k, panel_ranks(), false);
        post_.send(Queue::leaving, Tag::solution, x(k).at, size(k), front_.group.all());
      } else {
        post_.send(Queue::leaving, Tag::sum, sums(k).at, size(k), {front_.diagonal_owner(k)});
      }
    }
    take_in(0, known);
    post_.wait(Queue::leaving);
  }

 private:
  Index last_panel() const { return across_.next(steps_) - across_.parts; }
  Index update_lines() const { return along_.count() - along_.before[steps_]; }
  Index position(Index k) const { return part_.position + front_.cuts[k]; }
  Count size(Index k) const { return Count{front_.width(k)} * width_; }
  Matrix x(Index k) const { return v_.x.from(0, position(k)); }
  Matrix sums(Index k) const { return v_.sums.from(0, position(k)); }
  Matrix lines(Index tile) const { return v_.lines.from(0, along_.before[tile]); }
  Ranks panel_ranks() const {
    return upper_ ? front_.group.row(across_.mine) : front_.group.column(across_.mine);
  }

  // Panel k from a tile on.
  Matrix panel(Index k, Index tile) const {
    const Index skipped = along_.before[tile] - along_.before[k + 1];
    if (upper_) return Matrix{v_.arena + part_.steps[k].top, front_.width(k)}.from(0, skipped);
    return Matrix{v_.arena + part_.steps[k].left, FrontPart::leading_dimension(along_.after(k))}.from(skipped,
                                                                                                      0);
  }

  void scatter(Index k, Index begin, Index end) {
    kernels_.subtract(width_, along_.before[end] - along_.before[begin], front_.width(k), x(k),
                      panel(k, begin), upper_, lines(begin));
  }
  void gather(Index k, Index begin, Index end) {
    kernels_.subtract(width_, front_.width(k), along_.before[end] - along_.before[begin], lines(begin),
                      panel(k, begin), !upper_, sums(k));
  }
  void move_tile(Index k, Matrix from, Matrix to, bool add) {
    kernels_.move(front_.width(k) * width_, 1, from.plain(), to.plain(), add, none);
  }

  void hand_in(Index begin, Index end) {
    for (Index k = begin; k < std::min(end, steps_); ++k) {
      if (along_.has(k)) move_tile(k, lines(k), sums(k), true);
      post_.send(Queue::leaving, Tag::sum, sums(k).at, size(k), {front_.diagonal_owner(k)});
    }
  }

  void take_in(Index begin, Index end) {
    for (Index k = end - 1; k >= begin; --k)
      if (const int owner = front_.diagonal_owner(k); owner != post_.rank())
        post_.receive(Queue::arriving, Tag::solution, x(k).at, size(k), owner);
    post_.wait(Queue::arriving);
    for (Index k = along_.next(begin); k < end; k += along_.parts) move_tile(k, x(k), lines(k), false);
  }

  // Adds the sums of these ranks, in their order, and substitutes.
  void solve_tile(Index k, Ranks ranks, bool forward) {
    const Index n = front_.width(k);
    const auto rank = [&](int r) { return ranks.first + r * ranks.step; };
    for (int r = 0; r < ranks.count; ++r)
      if (rank(r) != post_.rank())
        post_.receive(Queue::arriving, Tag::sum, v_.inbox.from(0, r * n).at, size(k), rank(r));
    post_.wait(Queue::arriving);
    for (int r = 0; r < ranks.count; ++r)
      move_tile(k, rank(r) == post_.rank() ? sums(k) : v_.inbox.from(0, r * n), x(k), true);
    kernels_.substitute({v_.arena + part_.steps[k].diagonal, n}, n, upper_, forward, x(k));
  }

  const FrontPart& part_;
  const SharedFront& front_;
  bool upper_;
  const Axis &along_,
      &across_;  // The long side of the factor's panels, and the side that they take turns on.
  Kernels& kernels_;
  Post& post_;
  const Vectors& v_;
  Index steps_, width_;
};

}  // namespace

Count solve_scratch_rows(const RankPlan& plan) {
  const Needs needs = needs_of(plan);
  return plan.shared_positions() + needs.lines + needs.inbox;
}

void solve_shared_fronts(const RankPlan& plan, Kernels& kernels, Post& post, const SolveMemory& memory,
                         bool transposed) {
  const Index width = memory.width;
  const Matrix sums{memory.scratch, width}, lines = sums.from(0, plan.shared_positions());
  const Vectors vectors{
      memory.arena, {memory.x, width}, sums, lines, {lines.at + needs_of(plan).lines * width, width}};
  kernels.zero(sums.at, Count{plan.shared_positions()} * width);
  for (const RankPlan::Root& root : plan.roots) {
    const Front& front = plan.local.fronts[root.front];
    kernels.add(front.updates(), width, {memory.inbox + front.outbox * width, width, 1},
                vectors.listed(sums, transposed ? root.column_list : root.row_list));
  }
  const bool symmetric = is_symmetric(plan.local.symmetry);
  const auto restore = [&](const FrontPart& part) {
    if (part.spilled != none)
      kernels.restore(memory.arena + part.factors.offset, part.spilled, part.factors.size);
  };
  for (const FrontPart& part : plan.shared) {
    restore(part);
    FrontSweep(part, transposed, kernels, post, vectors).forward();
  }
  for (auto part = plan.shared.rbegin(); part != plan.shared.rend(); ++part) {
    if (part != plan.shared.rbegin()) restore(*part);
    FrontSweep(*part, !transposed && !symmetric, kernels, post, vectors).backward(symmetric);
  }
}

}  // namespace arborlu::detail
