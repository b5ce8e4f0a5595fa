// The search pass: an elimination with threshold pivoting and delays, of which only the pivot order is kept.
#pragma once

#include "CplusplusFactor/search_levels.h"

namespace arborlu::detail {

// Returns a tree of the same fronts, with the rows and columns that the search left in each. No root may have
// delayed a pivot.
SearchResult reorder(const Tree& tree, const SearchOutcome& outcome);

template <class T>
class PivotSearch {
 public:
  // The tree must have one list for rows and columns, and outlive this. Its assembly is mapped unless given.
  PivotSearch(Backend<T>& backend, const Tree& tree, const Pattern& a, const SearchRequest& request,
              std::shared_ptr<const Assembly> assembly = nullptr);

  // Returns false if the delays made the factors grow more than the request allows. Unless `roots_finish` is
  // set, a root that has an update may delay pivots too.
  bool run(const ScaledMatrix<T>& a, bool roots_finish, const DeviceSlots& slots = {});

  const SearchOutcome& outcome() const { return levels_->outcome; }
  // The roots' fronts, whose matrices run() has left on the device.
  std::span<const SearchFront<T>> roots() const { return level_; }

 private:
  // The fronts at one depth. Two levels are alive at a time.
  struct Storage {
    Buffer<SearchFront<T>> fronts;
    Buffer<Label> labels;
    Buffer<T> matrices;
    SearchLevel<T> view() const { return {fronts.data(), labels.data()}; }
  };

  void reserve_levels();
  void upload_level(bool roots_finish);
  void search_whole(AssembleForSearch<T> assemble, Range fronts, Index rows);
  void search_in_panels(AssembleForSearch<T> assemble, Range fronts);
  void record_level();

  Backend<T>& backend_;
  const Tree& tree_;
  SearchRequest request_;
  std::shared_ptr<const Assembly> assembly_;
  std::optional<SearchLevels> levels_;
  Array<SearchFront<T>> level_;
  Storage current_, below_;
  Buffer<Index> outcomes_;
  Buffer<TrsmOp<T>> solves_;
  Buffer<GemmOp<T>> updates_;
  Buffer<Tile> tiles_;
  Array<Index> eliminated_;
};

}  // namespace arborlu::detail
