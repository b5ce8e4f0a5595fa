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

  Count bytes_needed(const Itinerary& legs, Index columns) const {
    return buffer_.bytes_to_reserve(legs.buffer_size() * columns);
  }

  // From the rows of the blocks to the wanted rows, and back.
  void fetch(const RowRoute& route, Columns<const T> own, Columns<T> wanted, Index columns) {
    move_rows(route, false, own, wanted, columns);
  }
  void give(const RowRoute& route, Columns<const T> wanted, Columns<T> own, Index columns) {
    move_rows(route, true, wanted, own, columns);
  }

  void fetch(const EntryRoute& route, const T* own, T* wanted);
  void fetch_scaled(const EntryRoute& route, const ScaledMatrix<T>& own, T* wanted);

  // Calls pack(leg, its columns) for each leg that leaves, and then unpack for each that has come. With
  // `back`, the items go from the arrivals to the departures.
  using Visit = std::function<void(const Leg&, Columns<T>)>;
  void carry(const Itinerary& legs, bool back, Index columns, const Visit& pack, const Visit& unpack);

 private:
  void move_rows(const RowRoute& route, bool back, Columns<const T> from, Columns<T> to, Index columns);
  void transmit(const Itinerary& legs, bool back, Index columns);
  void receive_entries(const EntryRoute& route, T* wanted);

  Backend<T>& backend_;
  Communicator ranks_;
  Channel channel_;
  Buffer<T> buffer_;
};

}  // namespace arborlu::detail
