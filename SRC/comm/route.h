// A plan by which each rank gets some items of the others' arrays, made once for many exchanges.
#pragma once

#include "comm/row_blocks.h"

namespace arborlu::detail {

// The items that a rank keeps for itself depart last and arrive first. So in a buffer of the departures
// followed by the arrivals, they can have one place and need no copy.
struct Itinerary {
  Legs departures, arrivals;
  Count departing = 0, arriving = 0, kept = 0;

  Count first_arrival() const { return departing - kept; }
  Count buffer_size() const { return first_arrival() + arriving; }
};

// I numbers the items: rows or entries.
template <class I>
struct Route {
  struct Source {
    int rank;
    I item;
  };

  Route() = default;
  Route(const Communicator& communicator, const Array<Source>& wanted);  // Collective.

  // Collective: sets wanted[k] to the k-th source's item.
  template <class Item>
  void fetch(const Item* own, Item* wanted) const {
    Array<Item> out(legs.departing), in(legs.arriving);
    for (Count k = 0; k < legs.departing; ++k) out[k] = own[sent[k]];
    exchange(ranks, out.data(), legs.departures, in.data(), legs.arrivals, sizeof(Item));
    for (Count k = 0; k < legs.arriving; ++k) wanted[placed[k]] = in[k];
  }

  // The reverse, which calls merge(the source's item, wanted[k]) in a fixed order.
  template <class Item, class Merge>
  void give(const Item* wanted, Item* own, Merge merge) const {
    Array<Item> out(legs.departing), in(legs.arriving);
    for (Count k = 0; k < legs.arriving; ++k) in[k] = wanted[placed[k]];
    exchange(ranks, in.data(), legs.arrivals, out.data(), legs.departures, sizeof(Item));
    for (Count k = 0; k < legs.departing; ++k) merge(own[sent[k]], out[k]);
  }

  Communicator ranks;
  Itinerary legs;
  Array<I> sent;    // For each departure, the item.
  Array<I> placed;  // For each arrival, its number among those wanted.
};

// Collective: the route that brings these rows from their blocks.
Route<Index> route_rows(const RowBlocks& blocks, std::span<const Index> wanted);

}  // namespace arborlu::detail
