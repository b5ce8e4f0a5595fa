#include "CplusplusFactor/grid/rank_plan.h"

#include <map>

#include "plan/inboxes.h"
#include "plan/planner.h"

namespace arborlu::detail {
namespace {

constexpr Index forever = std::numeric_limits<Index>::max();

// Memory that is in use from one stage to another. The k-th shared front is assembled in stage 2 k, and
// factored in the next.
struct Allocation {
  FrontPart::Span* span;
  Index birth, death;

  Count end() const { return span->offset + span->size; }
};

// Places the spans by first fit, largest first: each takes the lowest gap among those that are live at the
// same time. Returns where the highest ends.
Count place_first_fit(std::vector<Allocation> placed, std::vector<Allocation> unplaced, Count floor) {
  const auto lower = [](const Allocation& a, const Allocation& b) { return a.span->offset < b.span->offset; };
  std::sort(placed.begin(), placed.end(), lower);
  std::stable_sort(unplaced.begin(), unplaced.end(),
                   [](const Allocation& a, const Allocation& b) { return a.span->size > b.span->size; });
  Count ceiling = floor;
  for (const Allocation& allocation : unplaced) {
    allocation.span->offset = floor;
    for (const Allocation& other : placed) {
      if (other.span->offset >= allocation.end()) break;
      if (other.birth <= allocation.death && allocation.birth <= other.death)
        allocation.span->offset = std::max(allocation.span->offset, round_up(other.end(), arena_alignment));
    }
    placed.insert(std::upper_bound(placed.begin(), placed.end(), allocation, lower), allocation);
    ceiling = std::max(ceiling, allocation.end());
  }
  return ceiling;
}

Axis make_axis(const SharedFront& front, int parts, int mine) {
  Axis axis{parts, mine, {0}};
  for (Index t = 0; t < front.tiles(); ++t)
    axis.before.push_back(axis.count() + (axis.has(t) ? front.width(t) : 0));
  return axis;
}

Count take(FrontPart::Span& span, Count size) {
  return span.offset + std::exchange(span.size, span.size + size);
}
Count take_aligned(FrontPart::Span& span, Count size) { return take(span, round_up(size, arena_alignment)); }

// Sets the spans' sizes, and the offsets within them.
void lay_out(FrontPart& part, bool symmetric) {
  const SharedFront& front = *part.front;
  const Axis &rows = part.rows, &columns = part.columns;
  part.pivot_strips.size = part.update_strips.size = part.factors.size = part.buffers.size = 0;
  part.strips.resize(front.tiles());
  for (Index t = columns.mine; t < front.tiles(); t += columns.parts) {
    const Index top = symmetric ? rows.before[t] : 0, ld = FrontPart::leading_dimension(rows.count() - top);
    part.strips[t] = {
        take(t < front.pivot_tiles ? part.pivot_strips : part.update_strips, Count{ld} * front.width(t)), ld,
        top};
  }
  part.steps.resize(front.pivot_tiles);
  Count widest = 0;
  for (Index k = 0; k < front.pivot_tiles; ++k) {
    const Count width = front.width(k);
    const auto keep = [&](bool mine, Index lines) {
      return take_aligned(part.factors, mine ? width * lines : 0);
    };
    part.steps[k] = {keep(rows.has(k) && columns.has(k), front.width(k)),
                     keep(columns.has(k) && rows.after(k) > 0, FrontPart::leading_dimension(rows.after(k))),
                     keep(rows.has(k) && !symmetric, columns.after(k))};
    widest = std::max(widest, width);
  }
  const Count height = FrontPart::leading_dimension(rows.count());
  const auto buffer = [&](bool needed, Count lines) {
    return take_aligned(part.buffers, needed ? widest * lines : 0);
  };
  for (int turn = 0; turn < 2; ++turn) {
    part.left_copy[turn] = buffer(columns.parts > 1, height);
    part.top_copy[turn] = buffer(rows.parts > 1 || symmetric, columns.count());
    part.outgoing_top[turn] = buffer(symmetric, height);
  }
  part.diagonal_copy = buffer(true, widest);
  part.scaled_left = buffer(symmetric, height);
}

class Planner {
 public:
  Planner(const TiledTree& tiled, const PlacedEntries& entries, int rank, const Blocking& blocking,
          bool spills, RankPlan& plan)
      : tiles_(tiled.top),
        tree_(*tiled.tree),
        share_(*tree_.share),
        top_(share_.top),
        entries_(entries),
        rank_(rank),
        blocking_(blocking),
        symmetric_(is_symmetric(plan.local.symmetry)),
        spills_(spills),
        plan_(plan),
        lists_(plan.lists),
        place_(invert(plan.local.schedule.order, tree_.fronts())),
        number_(invert(share_.shared, length(top_))) {}

  void run() {
    for (const Index t : share_.shared) describe(t);
    arrange_memory();
    for (const Index t : share_.shared) {
      FrontPart& part = plan_.shared[number_[t]];
      lay_out(part, symmetric_);
      list_entries(top_[t], part);
      for (const Index child : top_[t].children)
        part.children.add_child(child, spread_of_update(child), spread_in_parent(child), symmetric_, lists_);
      part.children.finish();
      part.rows.update_list = list_updates(part, part.rows, top_[t].rows());
      part.columns.update_list = list_updates(part, part.columns, top_[t].columns());
    }
    if (keeps_update()) plan_complement();
  }

 private:
  bool keeps_update() const { return share_.totals.positions > share_.totals.eliminated && !spills_; }
  Index shared_position(Index position) const { return position - tree_.eliminated(); }
  const Front& root_of(const TopFront& front) const { return plan_.local.fronts[place_[front.head.root]]; }

  void describe(Index t) {
    const SharedFront& front = tiles_[t];
    const Group& group = front.group;
    const bool wide = front.kinds == nullptr && (!symmetric_ || plan_.local.symmetry == Symmetry::definite);
    plan_.shared.push_back(
        {&front, shared_position(top_[t].head.first), wide ? blocking_.dense_block : blocking_.block,
         make_axis(front, group.rows, group.row_of(rank_)),
         make_axis(front, group.columns, group.column_of(rank_)),
         ExtendAdd(rank_, ExtendAdd::slice_size(blocking_.tile, plan_.local.tuning.has_tasks()))});
    FrontPart& part = plan_.shared.back();
    lay_out(part, symmetric_);
    part.slices.size = part.children.buffer_size(top_[t].size());
    plan_.factor_size += part.factors.size;
    if (!spills_) return;
    part.spilled = plan_.local.spilled_size;
    plan_.local.spilled_size += part.factors.size;
  }

  // The stage up to which a front's update is needed.
  Index last_use(const TopFront& front, Index elimination) const {
    if (front.head.parent != none) return 2 * number_[front.head.parent];
    return keeps_update() ? forever : elimination;
  }

  void arrange_memory() {
    std::vector<Allocation> placed, unplaced;
    std::map<Index, FrontPart::Span> root_updates;
    FrontPart::Span pivots{0, 2 * Count{plan_.shared_positions()}};
    unplaced.push_back({&pivots, 0, forever});
    for (Index k = 0; k < length(plan_.shared); ++k) {
      FrontPart& part = plan_.shared[k];
      const Index assembly = 2 * k, elimination = assembly + 1;
      unplaced.insert(unplaced.end(),
                      {{&part.slices, assembly, assembly},
                       {&part.pivot_strips, assembly, elimination},
                       {&part.update_strips, assembly, last_use(top_[share_.shared[k]], elimination)},
                       {&part.buffers, elimination, elimination},
                       {&part.factors, elimination, spills_ ? elimination : forever}});
    }
    for (const TopFront& front : top_) {
      if (front.head.root == none) continue;
      const Front& root = root_of(front);
      FrontPart::Span& update =
          root_updates[front.head.root] = {root.update, Count{root.update_ld} * root.updates()};
      placed.push_back({&update, 0, last_use(front, 0)});
      if (front.head.parent != none)
        plan_.roots.push_back(
            {place_[front.head.root], list_positions(front.rows()), list_positions(front.columns())});
    }
    // The solves copy the subtrees' spilled factors back to these ranges. Of the rest, only the shared pivots
    // are live by then.
    Plan& local = plan_.local;
    std::vector<FrontPart::Span> windows;
    for (const Plan::Spill& spill : local.spills) windows.push_back({spill.arena, spill.size});
    for (FrontPart::Span& window : windows) placed.push_back({&window, forever, forever});
    const Count floor = local.tuning.spill_group > 0 ? 0 : local.factor_size;
    local.arena_size =
        std::max(local.arena_size, place_first_fit(std::move(placed), std::move(unplaced), floor));
    plan_.pivots = pivots.offset;
    plan_.factor_size += local.factor_size;
  }

  Count list_positions(std::span<const Index> positions) {
    const Count start = lists_.next_index();
    for (const Index p : positions) lists_.indices.push_back(shared_position(p));
    return start;
  }

  Count list_updates(const FrontPart& part, const Axis& axis, std::span<const Index> positions) {
    const SharedFront& front = *part.front;
    const Count start = lists_.next_index();
    for (Index t = axis.next(front.pivot_tiles); t < front.tiles(); t += axis.parts)
      list_positions(positions.subspan(front.cuts[t] - front.cuts[front.pivot_tiles], front.width(t)));
    return start;
  }

  // Line i must be in tile t. Without a part, only the owner in the result is meaningful.
  static Line row_line(const SharedFront& front, const FrontPart* part, Index t, Index i) {
    return {t % front.group.rows, part != nullptr ? part->rows.before[t] + i - front.cuts[t] : 0};
  }
  static Line column_line(const SharedFront& front, const FrontPart* part, Index t, Index j) {
    if (part == nullptr) return {t % front.group.columns, 0};
    const FrontPart::Strip& strip = part->strips[t];
    return {t % front.group.columns, strip.offset + Count{j - front.cuts[t]} * strip.ld - strip.top};
  }

  void list_entries(const TopFront& own, FrontPart& part) {
    const SharedFront& front = *part.front;
    part.entries = {lists_.next_index(), lists_.next_offset(), 0};
    entries_.for_entries_of(own, [&](EntryIndex entry, Index i, Index j) {
      lists_.indices.push_back(static_cast<Index>(entry));
      lists_.offsets.push_back(row_line(front, &part, front.tile_of(i), i).place +
                               column_line(front, &part, front.tile_of(j), j).place);
      ++part.entries.count;
    });
  }

  // Where an update lies in shared front t, if its k-th row is line row_of(k) there, and likewise its
  // columns. Its lines come in long runs, so few need a search for their tile.
  template <class RowOf, class ColumnOf>
  Spread spread_in(Index t, Index updates, RowOf row_of, ColumnOf column_of) const {
    const SharedFront& front = tiles_[t];
    const FrontPart* part = number_[t] != none ? &plan_.shared[number_[t]] : nullptr;
    const auto list = [&](auto line_of, auto describe) {
      std::vector<Line> lines(updates);
      for (Index k = 0, tile = 0; k < updates; ++k) {
        const Index i = line_of(k);
        if (i < front.cuts[tile] || i >= front.cuts[tile + 1]) tile = front.tile_of(i);
        lines[k] = describe(front, part, tile, i);
      }
      return lines;
    };
    return {front.group, list(row_of, row_line), list(column_of, column_line)};
  }

  Spread spread_in_parent(Index child) const {
    const TopFront &own = top_[child], &parent = top_[own.head.parent];
    const auto lines_among = [&parent](std::span<const Index> list, std::span<const Index> positions) {
      return [&parent, list, positions, line = Index{none}](Index k) mutable {
        const bool follows = ++line < parent.size() && parent.position_of(list, line) == positions[k];
        return follows ? line : line = parent.line_of(list, positions[k]);
      };
    };
    return spread_in(own.head.parent, own.head.updates, lines_among(parent.rows(), own.rows()),
                     lines_among(parent.columns(), own.columns()));
  }

  Spread spread_of_update(Index t) const {
    const TopFront::Head& head = top_[t].head;
    const auto line = [&](Index k) { return head.pivots + k; };
    if (head.group.size() > 1) return spread_in(t, head.updates, line, line);
    const Front front = head.root != none ? root_of(top_[t]) : Front{};
    return in_one_place(head.group, head.updates, front.update, front.update_ld);
  }

  // A matrix that the first of the group has.
  static Spread in_one_place(Group group, Index lines, Count offset, Index ld) {
    Spread spread{group, {}, {}};
    for (Index i = 0; i < lines; ++i) {
      spread.rows.push_back({0, i});
      spread.columns.push_back({0, offset + Count{i} * ld});
    }
    return spread;
  }

  // The root is the last top front of the ranks that have a part of it, and rank 0 is among those.
  void plan_complement() {
    ExtendAdd& complement = plan_.complement.emplace(
        rank_, ExtendAdd::slice_size(blocking_.tile, plan_.local.tuning.has_tasks()));
    if (top_.empty()) return;
    const Index root = length(top_) - 1;
    const TopFront::Head& head = top_[root].head;
    complement.add_child(root, spread_of_update(root),
                         in_one_place(head.group, head.updates, 0, head.updates), symmetric_, lists_);
    complement.finish();
  }

  const std::vector<SharedFront>& tiles_;
  const Tree& tree_;
  const TreeShare& share_;
  const std::vector<TopFront>& top_;
  const PlacedEntries& entries_;
  int rank_;
  const Blocking& blocking_;
  bool symmetric_, spills_;
  RankPlan& plan_;
  Lists& lists_;
  Array<Index> place_;   // The index of each front of the rank's tree in the local plan.
  Array<Index> number_;  // The index of each top front among those that the rank shares, or none.
};

}  // namespace

RankPlan::RankPlan(const TiledTree& tiled, const PlacedEntries& entries, Symmetry symmetry, int rank,
                   const Tuning& tuning, const Blocking& blocking, Count spill_limit)
    : local(make_plan(tiled.tree, entries.pattern, symmetry, tuning)) {
  if (spill_limit > 0 && spill_limit < local.arena_size)
    if (auto spilling = make_spilling_plan(local, spill_limit)) local = std::move(*spilling);
  reuse_inboxes(local);
  subtree_arena = local.arena_size;
  Planner(tiled, entries, rank, blocking, spill_limit > 0, *this).run();
}

}  // namespace arborlu::detail
