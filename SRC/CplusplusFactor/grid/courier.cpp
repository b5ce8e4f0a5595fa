#include "CplusplusFactor/grid/courier.h"

namespace arborlu::detail {
namespace {

Array<EntryIndex> inverse_of(const Array<EntryIndex>& list, Count size) {
  Array<EntryIndex> inverse(size, no_entry);
  parallel_for(std::ssize(list), light_grain,
               [&](Count k) { inverse[list[k]] = static_cast<EntryIndex>(k); });
  return inverse;
}

}  // namespace

EntryRoute::EntryRoute(Route<EntryIndex> route, Device& device, std::optional<Count> own_entries)
    : legs_(std::move(route.legs)),
      host_departures_(own_entries ? inverse_of(route.sent, *own_entries) : std::move(route.sent)),
      host_arrivals_(inverse_of(route.placed, legs_.arriving)),
      mirror_(device),
      departures_(mirror_(host_departures_)),
      arrivals_(mirror_(host_arrivals_)) {}

// The first pass is the channel's dry run.
template <class T>
void Courier<T>::transmit(const Itinerary& legs, bool back, Index columns) {
  const Address departures{buffer_.data()}, arrivals = departures + legs.first_arrival() * columns;
  const auto post = [&] {
    for (const Leg& leg : back ? legs.departures : legs.arrivals)
      if (leg.rank != ranks_.rank())
        channel_.receive(Queue::receives, Tag::solution, (back ? departures : arrivals) + leg.first * columns,
                         leg.count * columns, leg.rank);
    for (const Leg& leg : back ? legs.arrivals : legs.departures)
      channel_.send(Queue::sends, Tag::solution, (back ? arrivals : departures) + leg.first * columns,
                    leg.count * columns, {leg.rank});
    channel_.wait(Queue::receives);
    channel_.wait(Queue::sends);
  };
  channel_.begin_dry_run();
  post();
  FirstException failure;
  channel_.begin(ranks_, Collective::gather, failure);
  post();
  failure.rethrow();
}

template <class T>
void Courier<T>::carry(const Itinerary& legs, bool back, Index columns, const Visit& pack,
                       const Visit& unpack) {
  T* const buffer = buffer_.reserve(backend_.device(), legs.buffer_size() * columns);
  const auto for_legs = [&](bool arriving, const Visit& visit) {
    for (const Leg& leg : arriving ? legs.arrivals : legs.departures)
      visit(leg, {buffer + (leg.first + (arriving ? legs.first_arrival() : 0)) * columns, leg.count});
  };
  for_legs(back, pack);
  transmit(legs, back, columns);
  for_legs(!back, unpack);
}

template <class T>
void Courier<T>::move_rows(const RowRoute& route, bool back, Columns<const T> from, Columns<T> to,
                           Index columns) {
  const Index *taken = back ? route.placed : route.sent, *put = back ? route.sent : route.placed;
  carry(
      route.legs, back, columns,
      [&](const Leg& leg, Columns<T> box) {
        backend_.for_each(leg.count, columns, MoveRows<T>{from, taken + leg.first, box, nullptr});
      },
      [&](const Leg& leg, Columns<T> box) {
        backend_.for_each(leg.count, columns, MoveRows<T>{box, nullptr, to, put + leg.first});
      });
}

template <class T>
void Courier<T>::receive_entries(const EntryRoute& route, T* wanted) {
  transmit(route.legs(), false, 1);
  backend_.for_each(route.legs().arriving, 1,
                    PickEntries<T>{buffer_.data() + route.legs().first_arrival(), route.arrivals(), wanted});
}

template <class T>
void Courier<T>::fetch(const EntryRoute& route, const T* own, T* wanted) {
  T* const buffer = buffer_.reserve(backend_.device(), route.legs().buffer_size());
  backend_.for_each(route.legs().departing, 1, PickEntries<T>{own, route.departures(), buffer});
  receive_entries(route, wanted);
}

template <class T>
void Courier<T>::fetch_scaled(const EntryRoute& route, const ScaledMatrix<T>& own, T* wanted) {
  own.fill_slots(backend_, route.departures(),
                 buffer_.reserve(backend_.device(), route.legs().buffer_size()));
  receive_entries(route, wanted);
}

ARBORLU_INSTANTIATE_CLASS(Courier);

}  // namespace arborlu::detail
