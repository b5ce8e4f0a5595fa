#include "CplusplusFactor/cpu/parcel_lists.h"

#include <algorithm>
#include <numeric>

#include "CplusplusFactor/operations.h"
#include "sparse/pattern.h"

namespace arborlu::detail::cpu {
namespace {

Parcel::Link link(Count outside, Count inside) {
  Parcel::Link result;
  result.outside = outside;
  result.inside = inside;
  return result;
}

template <class Interval>
void extend(std::vector<Interval>& list, Interval more) {
  if (!list.empty() && list.back().end == more.begin)
    list.back().end = more.end;
  else if (more.begin < more.end)
    list.push_back(more);
}

// The offset that address_in adds to the arena's address.
Count offset_in(const Front& front, Index row, Index column) {
  const Index s = front.pivots;
  if (column < s) return front.lower + row + Count{column} * front.ld;
  if (row < s) return front.upper + (column - s) + Count{row} * front.update_ld;
  return front.update + (row - s) + Count{column - s} * front.update_ld;
}

}  // namespace

FrontPatterns::FrontPatterns(const Plan& plan, Index largest)
    : plan_(plan),
      largest_(std::min({largest, plan.tuning.fused_sizes.back(), most_listed_rows})),
      maps_{plan.assembly->row_map.data(),
            (plan.tree->column_list.empty() ? plan.assembly->row_map : plan.assembly->column_map).data()},
      place_(invert(plan.schedule.order, plan.tree->fronts())),
      columns_(plan.tree->start.back() + plan.tree->eliminated() + 1),
      rows_(plan.tree->eliminated()) {}

void FrontPatterns::eliminate(const Front& front) {
  const bool symmetric = is_symmetric(plan_.symmetry);
  RowSet* columns = &columns_[front.list + front.first];
  std::fill_n(columns, front.size, 0);
  for (EntryIndex slot = front.slots.begin; slot < front.slots.end; ++slot) {
    const auto [row, column] = plan_.assembly->places[slot];
    columns[column] |= row_bit(row);
    if (symmetric) columns[row] |= row_bit(column);
  }
  for (const Index id : plan_.assembly->children_of(front.id)) {
    const Front& child = plan_.fronts[place_[id]];
    RowSet last = 0, mapped = 0;
    for (Index j = 0; j < child.updates(); ++j) {
      if (const RowSet rows = update_column(child, j); rows != last) {
        last = rows;
        mapped = 0;
        for_each_row(rows, [&](Index i) { mapped |= row_bit(maps_[0][child.list + i]); });
      }
      columns[maps_[1][child.list + j]] |= mapped;
    }
  }
  for (Index k = 0, step = 1; k < front.pivots; k += step) {
    step = step_at(front.first + k);
    const RowSet below = (columns[k] |= columns[k + step - 1]) & rows_from(k + step);
    RowSet right = symmetric ? below : 0;
    for (Index j = k + 1; j < front.size && !symmetric; ++j) right |= (columns[j] >> k & 1) << j;
    for_each_row(right, [&](Index j) { columns[j] |= below; });
    rows_[front.first + k] = right;
  }
}

Lister::Lister(const FrontPatterns& patterns)
    : patterns_(patterns),
      plan_(patterns.plan()),
      symmetric_(is_symmetric(plan_.symmetry)),
      sides_(symmetric_ ? 1 : 2) {}

// Assigning a copy keeps the lists' capacity, and the copy that is returned has none to spare.
Parcel Lister::list(const std::vector<Index>& fronts) {
  const Parcel empty{};
  parcel_ = empty;
  describe_members(fronts);
  for (auto member = members_.rbegin(); member != members_.rend(); ++member) follow_rows(*member);
  sort_into_waves();
  for (int side = 0; side < sides_; ++side)
    for (const Step step : sorted_) list_entries(step, side);
  parcel_.sums = length(parcel_.homes);
  for (const Step step : steps_)
    if (step.width == 2)
      places(members_[step.member], step.row)[step.row + 1] = static_cast<Local>(parcel_.sums++);
  for (auto member = members_.rbegin(); member != members_.rend(); ++member) follow_update(*member);
  for (const Member& member : members_) {
    list_inputs(member);
    list_outputs(member);
  }
  list_waves();
  return parcel_;
}

// The rows of L, or the columns of U, that a step has beyond its diagonal block.
RowSet Lister::reach(Step step, int side) const {
  const Front& f = *members_[step.member].front;
  return (side == 0 ? patterns_.columns(f)[step.row] : patterns_.row(f, step.row)) &
         rows_from(step.row + step.width);
}

Index Lister::member_of(Index id) const {
  const Index k = id == none ? none : patterns_.place_of(id) - first_front_;
  return k >= 0 && k < length(member_at_) ? member_at_[k] : none;
}

const Inboxes& Lister::inboxes(int side) const {
  return side == 0 || plan_.tree->column_list.empty() ? plan_.row_inboxes : plan_.column_inboxes;
}

void Lister::describe_members(const std::vector<Index>& fronts) {
  first_front_ = fronts.front();
  member_at_.assign(fronts.back() + 1 - first_front_, none);
  for (Index m = 0; m < length(fronts); ++m) member_at_[fronts[m] - first_front_] = m;
  members_.clear();
  Index rows = 0, entries = 0;
  for (const Index k : fronts) {
    const Front& f = plan_.fronts[k];
    members_.push_back({&f, member_of(plan_.tree->parent[f.id]), rows, entries});
    rows += f.size;
    entries += f.size * f.size;
  }
  for (int side = 0; side < sides_; ++side) lines_[side].resize(rows);
  places_.resize(entries);
  parcel_.symmetric = symmetric_;
  parcel_.origin = members_.front().front->lower;
  for (const Member& member : members_) {
    const Front& f = *member.front;
    for (Index p = 0; p < f.pivots; ++p) {
      places(member, p)[p] = lines(member, 0)[p] = lines(member, sides_ - 1)[p] =
          static_cast<Local>(parcel_.pivots++);
      parcel_.homes.push_back(static_cast<Local>(offset_in(f, p, p) - parcel_.origin));
    }
    extend(parcel_.positions, {f.first, f.first + f.pivots});
  }
}

// Finds the lines of the rows and columns of a member's update. Its parent must have had its turn.
void Lister::follow_rows(const Member& member) {
  const Front& f = *member.front;
  for (int side = 0; side < sides_; ++side) {
    Local* const own = lines(member, side) + f.pivots;
    if (member.parent != none) {
      const Local* const above = lines(members_[member.parent], side);
      for (Index i = 0; i < f.updates(); ++i) own[i] = above[patterns_.map(side)[f.list + i]];
      continue;
    }
    Parcel::Factor& factor = parcel_.factors[side];
    const auto positions = side == 0 ? plan_.tree->rows(f.id) : plan_.tree->columns(f.id);
    for (Index i = 0; i < f.updates(); ++i) {
      own[i] = static_cast<Local>(parcel_.pivots + length(factor.outer));
      factor.outer.push_back(positions[i]);
      factor.outgoing.push_back(f.outbox + inboxes(side).slots[f.list + i]);
    }
  }
}

// A pivot's wave comes after those of all the pivots that reach it.
void Lister::sort_into_waves() {
  waves_.assign(parcel_.pivots + parcel_.factors[0].outer.size(), 0);
  steps_.clear();
  sorted_ends_.clear();
  const auto key = [&](Step step) {
    return 2 * waves_[lines(members_[step.member], 0)[step.row]] + step.width - 1;
  };
  for (Index m = 0; m < length(members_); ++m)
    for (Step step{m, 0, 0}; step.row < members_[m].front->pivots; step.row += step.width) {
      step.width = patterns_.step_at(members_[m].front->first + step.row);
      Index* const own = &waves_[lines(members_[m], 0)[step.row]];
      const Index wave = own[0] = std::max(own[0], own[step.width - 1]);
      for (int side = 0; side < sides_; ++side)
        for_each_row(reach(step, side), [&, line = lines(members_[m], side)](Index i) {
          waves_[line[i]] = std::max(waves_[line[i]], wave + 1);
        });
      if (2 * wave == length(sorted_ends_)) sorted_ends_.resize(2 * wave + 2);
      ++sorted_ends_[key(step)];
      steps_.push_back(step);
    }
  std::exclusive_scan(sorted_ends_.begin(), sorted_ends_.end(), sorted_ends_.begin(), 0);
  sorted_.resize(steps_.size());
  for (const Step step : steps_) sorted_[sorted_ends_[key(step)]++] = step;
}

// Gives a step's entries of L or of U the next places.
void Lister::list_entries(Step step, int side) {
  const Member& member = members_[step.member];
  const Local* const line = lines(member, side);
  for (Index k = step.row; k < step.row + step.width; ++k)
    for_each_row(reach(step, side), [&](Index other) {
      const Index row = side == 0 ? other : k, column = side == 0 ? k : other;
      places(member, column)[row] = static_cast<Local>(parcel_.homes.size());
      parcel_.homes.push_back(static_cast<Local>(offset_in(*member.front, row, column) - parcel_.origin));
      parcel_.factors[side].entries.push_back({line[other], line[k]});
    });
}

// Finds where the entries of a member's update end up. Its parent must have had its turn.
void Lister::follow_update(const Member& member) {
  const Front& f = *member.front;
  const Index *row_map = patterns_.map(0) + f.list, *column_map = patterns_.map(1) + f.list;
  for (Index j = 0; j < f.updates(); ++j) {
    Local* const own = places(member, f.pivots + j) + f.pivots;
    if (member.parent == none) {
      for (Index i = symmetric_ ? j : 0; i < f.updates(); ++i) own[i] = static_cast<Local>(parcel_.sums++);
      continue;
    }
    const Local* const above = places(members_[member.parent], column_map[j]);
    for_each_row(patterns_.update_column(f, j) & stored_rows(j),
                 [&](Index i) { own[i] = above[row_map[i]]; });
  }
}

void Lister::list_inputs(const Member& member) {
  const Front& f = *member.front;
  for (EntryIndex slot = f.slots.begin; slot < f.slots.end; ++slot) {
    const auto [row, column] = plan_.assembly->places[slot];
    parcel_.slot_places.push_back(places(member, column)[row]);
  }
  extend(parcel_.slots, f.slots);
  for (const Index id : plan_.assembly->children_of(f.id)) {
    if (member_of(id) != none) continue;
    const Front& child = plan_.fronts[patterns_.place_of(id)];
    const std::array maps{patterns_.map(0) + child.list, patterns_.map(1) + child.list};
    for (Index j = 0; j < child.updates(); ++j) {
      for_each_row(patterns_.update_column(child, j) & stored_rows(j), [&](Index i) {
        parcel_.gathered.push_back(link(offset_in(child, child.pivots + i, child.pivots + j),
                                        places(member, maps[1][j])[maps[0][i]]));
      });
      for (int side = 0; side < sides_; ++side)
        parcel_.factors[side].received.push_back(
            link(child.outbox + inboxes(side).slots[child.list + j], lines(member, side)[maps[side][j]]));
    }
  }
}

void Lister::list_outputs(const Member& member) {
  const Front& f = *member.front;
  for (Index j = f.pivots; j < f.size && member.parent == none; ++j)
    for (Index i = symmetric_ ? j : f.pivots; i < f.size; ++i)
      parcel_.updates.push_back(link(offset_in(f, i, j), places(member, j)[i]));
  const Index k = patterns_.place_of(f.id);
  if (parcel_.stretches.empty() || parcel_.stretches.back().fronts.end < k)
    parcel_.stretches.push_back({{k, 0}, {static_cast<Index>(f.lower - parcel_.origin), 0}, 0});
  Parcel::Stretch& stretch = parcel_.stretches.back();
  stretch.fronts.end = k + 1;
  stretch.factors.end = static_cast<Index>(factors_end(f, symmetric_) - parcel_.origin);
  stretch.updates = length(parcel_.updates);
}

// A step's entries are consecutive in L and in U. So two products are twins if their targets are neighbours:
// along a row where they end in U, and otherwise down a column.
void Lister::list_products(Step step) {
  const Member& member = members_[step.member];
  const Local *const row_lines = lines(member, 0), *const column_lines = lines(member, sides_ - 1);
  const RowSet rows = reach(step, 0), columns = reach(step, sides_ - 1);
  const auto first = [](RowSet set) { return std::countr_zero(set); };
  const auto list = [&](RowSet set, auto target_of, Index left, Index right) {
    for (; set != 0; ++left) {
      const Parcel::Product product{target_of(first(set)), static_cast<Local>(left),
                                    static_cast<Local>(right)};
      set &= set - 1;
      const bool twin = set != 0 && target_of(first(set)) == product.target + 1;
      (twin ? parcel_.twins : parcel_.products).push_back(product);
      if (!twin) continue;
      set &= set - 1;
      ++left;
    }
  };
  for (Index k = step.row; k < step.row + step.width; ++k) {
    const Local* const lower = places(member, k);
    RowSet below = rows;
    for (RowSet right = columns; right != 0; right &= right - 1) {
      const Index j = first(right);
      const Local* const column = places(member, j);
      if (symmetric_) below = right;
      for (; below != 0 && row_lines[first(below)] < std::min<Index>(column_lines[j], parcel_.pivots);
           below &= below - 1)
        list(
            right, [&, i = first(below)](Index other) { return places(member, other)[i]; }, column[k],
            lower[first(below)]);
      if (below != 0)
        list(
            below, [&](Index i) { return column[i]; }, lower[first(below)],
            symmetric_ ? parcel_.sums + lower[j] - parcel_.pivots : column[k]);
    }
  }
}

void Lister::list_waves() {
  Index entries = 0;
  for (Index key = 0, next = 0; key < length(sorted_ends_); key += 2) {
    Index single_entries = entries;
    for (; next < sorted_ends_[key + 1]; ++next) {
      const Step step = sorted_[next];
      const Member& member = members_[step.member];
      const auto line = lines(member, 0)[step.row], rows = static_cast<Local>(std::popcount(reach(step, 0)));
      entries += step.width * rows;
      if (step.width == 1) {
        parcel_.singles.push_back(line);
        single_entries = entries;
      } else {
        parcel_.pairs.push_back(
            {member.front->first + step.row, line, places(member, step.row)[step.row + 1], rows});
      }
      list_products(step);
    }
    parcel_.waves.push_back({length(parcel_.singles), single_entries, length(parcel_.pairs),
                             length(parcel_.products), length(parcel_.twins)});
  }
}

}  // namespace arborlu::detail::cpu
