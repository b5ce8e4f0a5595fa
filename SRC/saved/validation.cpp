#include "saved/validation.h"

#include "saved/sections.h"
#include "sparse/grouping.h"

namespace arborlu::detail::saved {
namespace {

bool ascends(std::span<const Index> list) {
  return std::ranges::adjacent_find(list, std::greater_equal()) == list.end();
}

// Whether a position is a pivot of front f, or in this one of its lists.
bool has_line(const Tree& tree, Index f, std::span<const Index> list, Index position) {
  return position >= tree.first[f] &&
         (position < tree.first[f + 1] || std::ranges::binary_search(list, position));
}

void check_shape(const Tree& tree) {
  const Index fronts = tree.fronts();
  require(length(tree.first) == fronts + 1 && length(tree.start) == fronts + 1 && tree.first[0] == 0 &&
              tree.start[0] == 0 && std::ranges::is_sorted(tree.first) &&
              std::ranges::is_sorted(tree.start) && tree.eliminated() == tree.positions() &&
              tree.column_order.size() == tree.row_order.size() &&
              tree.start.back() == std::ssize(tree.row_list) &&
              (tree.column_list.empty() || tree.column_list.size() == tree.row_list.size()) &&
              (tree.kinds.empty() || length(tree.kinds) == tree.positions()) &&
              (tree.stages.empty() || length(tree.stages) == fronts),
          "the arrays of a tree do not fit together");
  // In a postorder, the next front's parent is on the path from this front to its root.
  Array<Index> awaited;
  for (Index f = 0; f < fronts; ++f) {
    while (!awaited.empty() && awaited.back() == f) awaited.pop_back();
    const Index parent = tree.parent[f];
    require(parent == none ? awaited.empty()
                           : parent > f && parent <= (awaited.empty() ? fronts - 1 : awaited.back()),
            "a tree is not in postorder");
    if (parent != none) awaited.push_back(parent);
  }
}

void check_lists(const Tree& tree) {
  for (Index f = 0; f < tree.fronts(); ++f)
    require(ascends(tree.rows(f)) && ascends(tree.columns(f)), "the lines of a front do not ascend");
  const auto is_stray = [&](Index f) {
    const Index parent = tree.parent[f];
    if (parent == none) return tree.start[f + 1] > tree.start[f];
    const auto fits = [&](std::span<const Index> own, std::span<const Index> above) {
      return std::ranges::all_of(own, [&](Index p) { return has_line(tree, parent, above, p); });
    };
    return !fits(tree.rows(f), tree.rows(parent)) || !fits(tree.columns(f), tree.columns(parent));
  };
  require(first_where(tree.fronts(), row_grain, is_stray) == none,
          "a front has a line that its parent lacks");
}

void check_kinds(const Tree& tree, Symmetry symmetry) {
  for (Index f = 0; f < tree.fronts() && !tree.kinds.empty(); ++f)
    for (Index p = tree.first[f]; p < tree.first[f + 1]; ++p) {
      const PivotKind kind = tree.kinds[p];
      const bool is_pair = kind == PivotKind::pair_first && is_symmetric(symmetry) &&
                           ++p < tree.first[f + 1] && tree.kinds[p] == PivotKind::pair_second;
      require(kind == PivotKind::single ||
                  (symmetry != Symmetry::definite && (kind == PivotKind::null || is_pair)),
              "a pivot is of a kind that it cannot have");
    }
}

void check_stages(const Tree& tree) {
  std::vector<bool> used(tree.stages.size());
  for (Index f = 0; f < length(tree.stages); ++f) {
    const Index stage = tree.stages[f];
    require(stage >= 0 && stage < tree.fronts() &&
                (tree.parent[f] == none || stage == tree.stages[tree.parent[f]]),
            "a front is not in the stage of its block");
    used[stage] = true;
  }
  require(std::ranges::is_sorted(used, std::greater()), "a stage is empty");
}

// When a solve comes to each row, or to each column: by a wave of singletons, or by a stage of the tree.
struct Turns {
  Turns(const Tree& tree, const Singletons& singletons, Index n, bool of_rows)
      : turn(n, none), pivot(n, none) {
    Index next = 0, pivots = 0;
    const auto give = [&](Index line, Index own) {
      require(line >= 0 && line < n && turn[line] == none, "a row or a column has two pivots");
      turn[line] = own;
      pivot[line] = pivots++;
    };
    const auto add_waves = [&](const Singletons::List& list) {
      require(list.wave_start.front() == 0 && ascends(list.wave_start) &&
                  list.wave_start.back() == length(list.rows),
              "the waves of singletons do not fit them");
      for (Index w = 0; w + 1 < length(list.wave_start); ++w, ++next)
        for (Index s = list.wave_start[w]; s < list.wave_start[w + 1]; ++s)
          give((of_rows ? list.rows : list.columns)[s], next);
    };
    add_waves(singletons.leading);
    for (Index f = 0; f < tree.fronts(); ++f)
      for (Index p = tree.first[f]; p < tree.first[f + 1]; ++p)
        give((of_rows ? tree.row_order : tree.column_order)[p],
             next + (tree.stages.empty() ? 0 : tree.stages[f]));
    next += std::max(length(tree.stages), 1);
    add_waves(singletons.trailing);
    require(pivots == n, "a row or a column has no pivot");
  }

  Array<Index> turn, pivot;
};

void check_entries(const Tree& tree, const Singletons& singletons, const Pattern& a) {
  const Turns rows(tree, singletons, a.order(), true), columns(tree, singletons, a.order(), false);
  const Array<Index> front_of = expand(Array<Count>(tree.first.begin(), tree.first.end()));
  const Index leading = length(singletons.leading.rows);
  const auto has_place = [&](Index i, Index j) {
    if (columns.turn[j] != rows.turn[i]) return columns.turn[j] < rows.turn[i];
    const Index row = rows.pivot[i] - leading, column = columns.pivot[j] - leading;
    if (row == column || row < 0 || row >= tree.positions()) return row == column;
    const Index f = front_of[std::min(row, column)];
    return has_line(tree, f, tree.rows(f), row) && has_line(tree, f, tree.columns(f), column);
  };
  const auto is_stray = [&](Index i) {
    return !std::ranges::all_of(a.row(i), [&](Index j) { return has_place(i, j); });
  };
  require(first_where(a.order(), row_grain, is_stray) == none,
          "an entry of the matrix has no place in the factors");
}

}  // namespace

void check_distinct(std::span<const Index> indices, Index n) {
  std::vector<bool> seen(n);
  for (const Index i : indices) {
    require(i >= 0 && i < n && !seen[i], "a list of unknowns repeats itself, or is out of range");
    seen[i] = true;
  }
}

Array<EntryIndex> find_entries(const Pattern& a, std::span<const Index> rows,
                               std::span<const Index> columns) {
  check_distinct(rows, a.order());
  check_distinct(columns, a.order());
  Array<EntryIndex> entries(columns.size());
  for (Index k = 0; k < length(columns); ++k) {
    entries[k] = static_cast<EntryIndex>(a.find(rows.empty() ? k : rows[k], columns[k]));
    require(entries[k] != no_entry, "a pivot is no entry of the matrix");
  }
  return entries;
}

void check_elimination(const Tree& tree, const Singletons& singletons, const Pattern& a, Symmetry symmetry) {
  check_shape(tree);
  require(!is_symmetric(symmetry) || (tree.row_order == tree.column_order && tree.column_list.empty() &&
                                      tree.stages.empty() && tree.positions() == a.order()),
          "the tree of a symmetric matrix is not symmetric");
  check_lists(tree);
  check_kinds(tree, symmetry);
  check_stages(tree);
  check_entries(tree, singletons, a);
}

}  // namespace arborlu::detail::saved
