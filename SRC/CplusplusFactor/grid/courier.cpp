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

// Each message of a GPU costs a wait for it, so its legs go whole.
template <class T>
Count Courier<T>::slice_rows(const Device& device, Index columns) {
  constexpr Count cached_bytes = 1 << 19;  // A slice is still in the cache when it is sent or unpacked.
  if (device.is_gpu()) return std::numeric_limits<Index>::max();
  return divide_up(cached_bytes, std::max(columns, 1) * Count{sizeof(T)});
}

template <class T>
Count Courier<T>::box_rows(const Legs& legs, Count slice) const {
  Count rows = 0;
  for (const Leg& leg : legs) rows += leg.rank == ranks_.rank() ? 0 : std::min(leg.count, slice);
  return rows;
}

template <class T>
Count Courier<T>::buffer_size(const Load& load) const {
  const auto& [legs, columns, slice, buffer] = load;
  return (box_rows(legs.departures, slice) + std::min(legs.kept, slice) + box_rows(legs.arrivals, slice)) *
         columns;
}

// A route may be taken both ways, so either queue may have to stage either side.
template <class T>
Count Courier<T>::bytes_to_stage(const Load& load) const {
  const auto& [legs, columns, slice, buffer] = load;
  const Count staged = std::max(box_rows(legs.departures, slice), box_rows(legs.arrivals, slice)) * columns;
  return channel_.bytes_needed(Queue::receives, staged) + channel_.bytes_needed(Queue::sends, staged);
}

template <class T>
Count Courier<T>::bytes_needed(const Itinerary& rows, Index columns) const {
  const Load load{rows, columns, slice_rows(backend_.device(), columns)};
  return buffer_.bytes_to_reserve(buffer_size(load)) + bytes_to_stage(load);
}

template <class T>
Count Courier<T>::bytes_needed(const EntryRoute& route, Count lent) const {
  const Count size = route.legs().buffer_size();
  return (size <= lent ? 0 : buffer_.bytes_to_reserve(size)) + bytes_to_stage(whole(route));
}

// Calls take(slice, its box) for each leg of one side that has items from `first` on.
template <class T>
template <class Take>
void Courier<T>::for_slices(const Load& load, bool arriving, Count first, Take take) const {
  const auto& [legs, columns, slice, buffer] = load;
  Count row = arriving ? box_rows(legs.departures, slice) : 0;
  for (const Leg& leg : arriving ? legs.arrivals : legs.departures) {
    if (const Count count = std::min(leg.count - first, slice); count > 0)
      take(Leg{leg.rank, leg.first + first, count}, Columns<T>{buffer + row * columns, count});
    row += std::min(leg.count, slice);
  }
}

template <class T>
void Courier<T>::transmit(const Load& load, bool back, Count first) {
  for_slices(load, !back, first, [&](const Leg& leg, Columns<T> box) {
    if (leg.rank != ranks_.rank())
      channel_.receive(Queue::receives, Tag::solution, {box.values}, leg.count * load.columns, leg.rank);
  });
  for_slices(load, back, first, [&](const Leg& leg, Columns<T> box) {
    channel_.send(Queue::sends, Tag::solution, {box.values}, leg.count * load.columns, {leg.rank});
  });
  channel_.wait(Queue::receives);
  channel_.wait(Queue::sends);
}

// The first slices are the largest, so they serve as the channel's dry run.
template <class T>
void Courier<T>::begin(const Load& load, bool back, FirstException& failure) {
  channel_.begin_dry_run();
  transmit(load, back, 0);
  channel_.begin(ranks_, Collective::gather, failure);
}

// Both ends of a leg cut it alike, so the ranks need not agree on the number of rounds.
template <class T>
void Courier<T>::carry(const Itinerary& legs, bool back, Index columns, const Visit& pack,
                       const Visit& unpack) {
  Load load{legs, columns, slice_rows(backend_.device(), columns)};
  load.buffer = buffer_.reserve(backend_.device(), buffer_size(load));
  Count longest = 0;
  for (const Legs* side : {&legs.departures, &legs.arrivals})
    for (const Leg& leg : *side) longest = std::max(longest, leg.count);
  FirstException failure;
  begin(load, back, failure);
  for (Count first = 0; first < longest; first += load.slice) {
    failure.guard([&] { for_slices(load, back, first, std::cref(pack)); });
    transmit(load, back, first);
    failure.guard([&] { for_slices(load, !back, first, std::cref(unpack)); });
  }
  failure.rethrow();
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
void Courier<T>::receive_entries(const EntryRoute& route, T* buffer, T* wanted) {
  FirstException failure;
  begin(whole(route, buffer), false, failure);
  transmit(whole(route, buffer), false, 0);
  failure.rethrow();
  backend_.for_each(route.legs().arriving, 1,
                    PickEntries<T>{buffer + route.legs().first_arrival(), route.arrivals(), wanted});
}

template <class T>
void Courier<T>::fetch(const EntryRoute& route, const T* own, T* wanted) {
  T* const buffer = buffer_.reserve(backend_.device(), route.legs().buffer_size());
  backend_.for_each(route.legs().departing, 1, PickEntries<T>{own, route.departures(), buffer});
  receive_entries(route, buffer, wanted);
}

template <class T>
void Courier<T>::fetch_scaled(const EntryRoute& route, const ScaledMatrix<T>& own, T* wanted,
                              std::span<T> lent) {
  const Count size = route.legs().buffer_size();
  T* const buffer = size <= std::ssize(lent) ? lent.data() : buffer_.reserve(backend_.device(), size);
  own.fill_slots(backend_, route.departures(), buffer);
  receive_entries(route, buffer, wanted);
}

ARBORLU_INSTANTIATE_CLASS(Courier);

}  // namespace arborlu::detail
