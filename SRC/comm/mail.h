// Exchanges of host arrays in which each rank has its own items for each other rank.
#pragma once

#include <algorithm>
#include <functional>

#include "comm/communicator.h"

namespace arborlu::detail {

// Consecutive items of an array that go to one rank, or come from it.
struct Leg {
  int rank;
  Count first, count;
};
using Legs = std::vector<Leg>;

inline Count total_of(const Legs& legs) {
  Count total = 0;
  for (const Leg& leg : legs) total += leg.count;
  return total;
}

// Host memory that goes to another rank, or is filled from it.
template <class Byte>
struct Transfer {
  int rank;
  std::span<Byte> bytes;
};
using Sends = std::vector<Transfer<const std::byte>>;
using Receives = std::vector<Transfer<std::byte>>;

// Collective. Both ends of a transfer must give the same size.
void exchange(const Communicator& ranks, const Sends& sends, const Receives& receives);

// The same for the legs of two arrays, of which one may stay on its rank.
void exchange(const Communicator& ranks, const void* from, const Legs& out, void* to, const Legs& in,
              Count item_bytes);

// Collective: the legs that come to this rank, in the order of the ranks and one after another.
Legs announce(const Communicator& ranks, const Legs& out);

template <class Item>
struct Mail {
  Array<Item> items;
  Legs legs;  // None is empty.

  std::span<const Item> of(const Leg& leg) const { return std::span(items).subspan(leg.first, leg.count); }
};

// The mail that list(post) gives to post(rank, item). It is called twice. Each rank's items keep their order.
template <class Item, class List>
Mail<Item> write_mail(const Communicator& ranks, List list) {
  Mail<Item> mail;
  std::vector<Count> next(ranks.size(), 0);
  list([&](int rank, const Item& /*item*/) { ++next[rank]; });
  Count total = 0;
  for (int r = 0; r < ranks.size(); ++r) {
    if (next[r] > 0) mail.legs.push_back({r, total, next[r]});
    total += std::exchange(next[r], total);
  }
  mail.items.resize(total);
  list([&](int rank, const Item& item) { mail.items[next[rank]++] = item; });
  return mail;
}

// Collective: returns what the ranks have for this one.
template <class Item>
Mail<Item> deliver(const Communicator& ranks, const Mail<Item>& out) {
  static_assert(std::is_trivially_copyable_v<Item>);
  Mail<Item> in{{}, announce(ranks, out.legs)};
  in.items.resize(total_of(in.legs));
  exchange(ranks, out.items.data(), out.legs, in.items.data(), in.legs, sizeof(Item));
  return in;
}

template <class Item, class List>
Mail<Item> send_mail(const Communicator& ranks, List list) {
  return deliver(ranks, write_mail<Item>(ranks, list));
}

// Collective: rank 0 gets every rank's items.
template <class Item>
Mail<Item> send_to_first(const Communicator& ranks, Array<Item> own) {
  const Count count = std::ssize(own);
  return deliver(ranks, Mail<Item>{std::move(own), count > 0 ? Legs{{0, 0, count}} : Legs()});
}

// Plain values and arrays of them, one after another. A function that names the fields of a structure once
// serves both a Packer and an Unpacker.
using Packet = Array<std::byte>;

class Packer {
 public:
  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }
  template <class List>
  void resize(const List& list) {
    put(list.size());
  }

  Packet packet;

 private:
  template <class Plain>
  void put(const Plain& value) {
    append(std::as_bytes(std::span(&value, 1)));
  }
  template <class Plain, class Allocator>
  void put(const std::vector<Plain, Allocator>& values) {
    resize(values);
    append(std::as_bytes(std::span(values)));
  }
  void append(std::span<const std::byte> bytes);
};

class Unpacker {
 public:
  explicit Unpacker(std::span<const std::byte> packet) : rest_(packet) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }
  template <class List>
  void resize(List& list) {
    std::size_t size = 0;
    get(size);
    list.resize(size);
  }

 private:
  template <class Plain>
  void get(Plain& value) {
    take(std::as_writable_bytes(std::span(&value, 1)));
  }
  template <class Plain, class Allocator>
  void get(std::vector<Plain, Allocator>& values) {
    resize(values);
    take(std::as_writable_bytes(std::span(values)));
  }
  void take(std::span<std::byte> bytes);

  std::span<const std::byte> rest_;
};

// Collective: each rank gets what make(rank) returns on rank 0. That may run on several threads.
Packet hand_out(const Communicator& ranks, const std::function<Packet(int)>& make);

}  // namespace arborlu::detail
