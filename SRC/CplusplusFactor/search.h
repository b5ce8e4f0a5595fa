// The search pass: an elimination with threshold pivoting and delays, of which only the pivot order is kept.
#pragma once

#include <array>

#include "CplusplusFactor/factorization.h"

namespace arborlu::detail {

constexpr double growth_slack = 1e5;  // Entries that are too few to be worth another ordering.

// What each front of the searched tree did with its candidates. The first `eliminated` became its pivots, in
// that order, and the others went to its parent.
struct SearchOutcome {
  struct Record {
    Count labels;
    Index candidates, eliminated;
  };
  Array<Record> fronts;
  Array<Label> labels;
};

// The same fronts, with the rows and columns that they ended with. The roots must have delayed nothing.
SearchResult reorder(const Tree& tree, const SearchOutcome& outcome);

template <class T>
class PivotSearch {
 public:
  // The tree must have one list for rows and columns, and outlive this.
  PivotSearch(Backend<T>& backend, const Tree& tree, const Pattern& a, const SearchRequest& request);
  PivotSearch(Backend<T>& backend, const Tree& tree, Assembly assembly, const SearchRequest& request);

  // Returns false if the delays outgrew the request. Unless roots_finish, roots with an update may delay.
  bool run(const ScaledMatrix<T>& a, bool roots_finish);

  const SearchOutcome& outcome() const { return outcome_; }
  std::span<const SearchFront<T>> roots() const { return level_; }  // As a run has left them on the device.

 private:
  // The fronts at one depth. Two levels are alive at a time.
  struct Storage {
    Buffer<SearchFront<T>> fronts;
    Buffer<Label> labels;
    Buffer<T> matrices;
    SearchLevel<T> view() const { return {fronts.data(), labels.data()}; }
  };
  struct Classes {
    Index tiny, whole;  // Fronts before these bounds get small teams, and are finished by their teams.
  };

  void reserve_levels(const Array<Index>& start, const Array<Index>& fronts);
  Classes describe_level(std::span<Index> ids, bool roots_finish);
  bool within_growth();
  void upload_level(std::span<const Index> ids);
  void search_whole(AssembleForSearch<T> assemble, Range fronts, Index rows);
  void search_in_panels(AssembleForSearch<T> assemble, Range fronts);
  void record_level();

  Backend<T>& backend_;
  const Tree& tree_;
  SearchRequest request_;
  Assembly assembly_;
  SearchOutcome outcome_;
  Array<Index> place_;  // Of each front, in its level.
  Array<SearchFront<T>> level_;
  Count level_labels_ = 0;
  Storage current_, below_;
  Buffer<Index> outcomes_, child_places_;
  Buffer<TrsmOp<T>> solves_;
  Buffer<GemmOp<T>> updates_;
  Buffer<Tile> tiles_;
  Array<Index> eliminated_;
  double entries_ = 0, area_ = 0, entry_limit_ = 0, area_limit_ = 0;
};

}  // namespace arborlu::detail
