// The members of a batch on the host, and the one block diagonal system that they make. A single system is
// one member.
#pragma once

#include <functional>
#include <memory>

#include "CplusplusFactor/grid/tree_share.h"
#include "sparse/canonical.h"
#include "system/repair.h"
#include "system/settings.h"

namespace arborlu::detail {

struct Member {
  // Members with one pattern share these.
  std::shared_ptr<const Canonical> matrix{};
  std::shared_ptr<const Analysis> analysis{};  // Without the arrays of its scaling.
  std::shared_ptr<const Tree> tree{};          // That is replayed: the analysis's, or a search's.
  // Null unless its rows are divided among the ranks of a grid. All its arrays are then the rank's own part.
  std::shared_ptr<const Halo> halo{};

  Scaling scaling{};
  bool ever_scaled = false;  // The scaling was made for some values, and not for the pattern alone.
  History history{};
  MemberReport fault{};  // Why its present values have no factors.

  // Where its rows, its canonical entries and the caller's entries begin in the whole.
  Index first_row = 0;
  EntryIndex first_entry = 0, first_given = 0;

  Index rows() const { return matrix->pattern.order(); }  // That are here.
  Index order() const { return halo ? halo->order() : rows(); }
  Range own_rows() const { return halo ? halo->own() : Range{0, rows()}; }
  EntryRange entries() const { return {first_entry, first_entry + entry_count(matrix->pattern.index)}; }
  std::shared_ptr<const Tree> analysed_tree() const { return {analysis, &analysis->tree}; }
  void adopt(std::shared_ptr<const Analysis> fresh) {
    analysis = std::move(fresh);
    tree = analysed_tree();
  }
};

// Whether its tree eliminates all of it, with no singletons and no block triangular form.
inline bool is_one_block(const Member& member) {
  return whole_positions(*member.tree) == member.order() && member.tree->stages.empty();
}

using Members = std::vector<Member>;
using MemberList = std::vector<Index>;
using Trees = std::vector<std::shared_ptr<const Tree>>;

// The listed members, or those below `count`, for which test(k) holds.
template <class Test>
MemberList those_of(MemberList list, Test test) {
  std::erase_if(list, std::not_fn(test));
  return list;
}
template <class Test>
MemberList members_where(Index count, Test test) {
  MemberList list;
  for (Index k = 0; k < count; ++k)
    if (test(k)) list.push_back(k);
  return list;
}

// Calls work(0) .. work(count - 1): a thread to each if there are enough, and otherwise all threads to each.
// Rethrows the exception of the first that had one.
void for_members(Index count, const std::function<void(Index)>& work);

// Sets the members' offsets, and returns their first rows followed by the order. Throws if the whole is
// beyond the limits of one matrix.
Array<Index> line_up(Members& members);

// Each of these shares what a single member has, and copies nothing. So the scaling is valid only while the
// members are unchanged.
std::shared_ptr<const Canonical> join_matrices(const Members& members);
std::shared_ptr<const Singletons> join_singletons(const Members& members);
std::shared_ptr<const Scaling> join_scalings(const Members& members);

// The forest of the members' trees, or of one tree for each listed member, in the rows and columns of the
// whole.
std::shared_ptr<const Tree> join_trees(const Members& members);
std::shared_ptr<const Tree> join_trees(const Members& members, const MemberList& list, const Trees& trees);

// Gives each listed member its part of what a search made of the forest of their analysed trees.
void split_trees(Tree forest, const MemberList& list, Members& members);

}  // namespace arborlu::detail
