// Carries values and vectors along routes, from one rank's device to another's.
#pragma once

#include "CplusplusFactor/grid/channel.h"
#include "comm/route.h"

namespace arborlu::detail {

// The lists of a route of rows on a device. The route must outlive this.
struct RowRoute {
  RowRoute(const Route<Index>& route, Mirrors& mirror)
      : legs(route.legs), sent(mirror(route.sent)), placed(mirror(route.placed)) {}

  const Itinerary& legs;
  const Index *sent, *placed;
};

// A route of entries on a device.
class EntryRoute {
 public:
  // Given `own_entries`, no entry may be wanted twice, and the route is for Courier::fetch_scaled.
  EntryRoute(Route<EntryIndex> route, Device& device, std::optional<Count> own_entries = {});

  const Itinerary& legs() const { return legs_; }
  // For each departure its entry, or with `own_entries` the reverse.
  const EntryIndex* departures() const { return departures_; }
  const EntryIndex* arrivals() const { return arrivals_; }  // That of each wanted entry.

 private:
  Itinerary legs_;
  Array<EntryIndex> host_departures_, host_arrivals_;
  Mirrors mirror_;
  const EntryIndex *departures_, *arrivals_;
};

// All that carry something are collective.
template <class T>
class Courier {
 public:
  Courier(Backend<T>& backend, const Communicator& ranks)
      : backend_(backend), ranks_(ranks), channel_(backend.device(), ranks.rank(), sizeof(T)) {}

  // The most rows of a leg that travel at once.
  static Count slice_rows(const Device& device, Index columns);
  Count bytes_needed(const Itinerary& rows, Index columns) const;
  // With so many scalars lent to fetch_scaled.
  Count bytes_needed(const EntryRoute& route, Count lent) const;

  // From the rows of the blocks to the wanted rows, and back.
  void fetch(const RowRoute& route, Columns<const T> own, Columns<T> wanted, Index columns) {
    move_rows(route, false, own, wanted, columns);
  }
  void give(const RowRoute& route, Columns<const T> wanted, Columns<T> own, Index columns) {
    move_rows(route, true, wanted, own, columns);
  }

  void fetch(const EntryRoute& route, const T* own, T* wanted);
  // The entries pass through the lent memory, if it is large enough.
  void fetch_scaled(const EntryRoute& route, const ScaledMatrix<T>& own, T* wanted, std::span<T> lent = {});

  // Calls pack(slice, its columns) for each slice of a leg that leaves, and unpack for each that has come.
  // With `back`, the items go from the arrivals to the departures.
  using Visit = std::function<void(const Leg&, Columns<T>)>;
  void carry(const Itinerary& legs, bool back, Index columns, const Visit& pack, const Visit& unpack);

 private:
  // The buffer has a box for one slice of each leg, in the order of an Itinerary.
  struct Load {
    const Itinerary& legs;
    Index columns;
    Count slice;
    T* buffer = nullptr;
  };
  static Load whole(const EntryRoute& route, T* buffer = nullptr) {
    return {route.legs(), 1, route.legs().buffer_size(), buffer};
  }

  Count box_rows(const Legs& legs, Count slice) const;  // Without the leg that stays here.
  Count buffer_size(const Load& load) const;
  Count bytes_to_stage(const Load& load) const;
  template <class Take>
  void for_slices(const Load& load, bool arriving, Count first, Take take) const;
  void transmit(const Load& load, bool back, Count first);
  void begin(const Load& load, bool back, FirstException& failure);
  void move_rows(const RowRoute& route, bool back, Columns<const T> from, Columns<T> to, Index columns);
  void receive_entries(const EntryRoute& route, T* buffer, T* wanted);

  Backend<T>& backend_;
  Communicator ranks_;
  Channel channel_;
  Buffer<T> buffer_;
};

}  // namespace arborlu::detail
