#include "comm/mail.h"

#include "base/parallel.h"

namespace arborlu::detail {
namespace {

constexpr int mail_tag = 0;  // An exchange ends before the next begins, so one tag serves them all.

}  // namespace

void exchange(const Communicator& ranks, const Sends& sends, const Receives& receives) {
  Count pieces = 0;
  for (const auto& send : sends) pieces += Requests::pieces(std::ssize(send.bytes));
  for (const auto& receive : receives) pieces += Requests::pieces(std::ssize(receive.bytes));
  Requests requests;
  requests.reserve(pieces);
  ranks.check_in(Collective::gather);
  for (const auto& [rank, bytes] : receives)
    requests.receive(ranks, bytes.data(), std::ssize(bytes), rank, mail_tag);
  for (const auto& [rank, bytes] : sends)
    requests.send(ranks, bytes.data(), std::ssize(bytes), rank, mail_tag);
  requests.wait();
}

void exchange(const Communicator& ranks, const void* from, const Legs& out, void* to, const Legs& in,
              Count item_bytes) {
  const auto source = [&](const Leg& leg) {
    return std::span(static_cast<const std::byte*>(from) + leg.first * item_bytes, leg.count * item_bytes);
  };
  const auto target = [&](const Leg& leg) {
    return std::span(static_cast<std::byte*>(to) + leg.first * item_bytes, leg.count * item_bytes);
  };
  Sends sends;
  Receives receives;
  for (const Leg& leg : out)
    if (leg.rank != ranks.rank()) sends.push_back({leg.rank, source(leg)});
  for (const Leg& leg : in)
    if (leg.rank != ranks.rank()) receives.push_back({leg.rank, target(leg)});
  exchange(ranks, sends, receives);
  if (const auto own = std::ranges::find(in, ranks.rank(), &Leg::rank); own != in.end() && own->count > 0)
    std::ranges::copy(source(*std::ranges::find(out, ranks.rank(), &Leg::rank)), target(*own).begin());
}

Legs announce(const Communicator& ranks, const Legs& out) {
  Array<Count> counts(ranks.size(), 0);
  for (const Leg& leg : out) counts[leg.rank] = leg.count;
  ranks.swap_counts(counts);
  Legs in;
  Count total = 0;
  for (int r = 0; r < ranks.size(); total += counts[r++])
    if (counts[r] > 0) in.push_back({r, total, counts[r]});
  return in;
}

void Packer::append(std::span<const std::byte> bytes) {
  packet.resize(packet.size() + bytes.size());
  std::ranges::copy(bytes, packet.end() - std::ssize(bytes));
}

void Unpacker::take(std::span<std::byte> bytes) {
  std::ranges::copy(rest_.first(bytes.size()), bytes.begin());
  rest_ = rest_.subspan(bytes.size());
}

// The packets of a few ranks at a time bound the memory of rank 0.
Packet hand_out(const Communicator& ranks, const std::function<Packet(int)>& make) {
  constexpr int at_once = 64;
  Packet own;
  for (int first = 0; first < ranks.size(); first += at_once) {
    std::vector<Packet> packets(ranks.rank() == 0 ? std::min(at_once, ranks.size() - first) : 0);
    parallel_for(length(packets), 1, [&](int k) { packets[k] = make(first + k); });
    Array<Count> sizes;
    for (const Packet& packet : packets) sizes.push_back(bytes_of(packet));
    ranks.broadcast(sizes);
    Sends sends;
    Receives receives;
    for (int k = first == 0 ? 1 : 0; k < length(packets); ++k) sends.push_back({first + k, packets[k]});
    if (const int place = ranks.rank() - first; ranks.rank() > 0 && place >= 0 && place < at_once) {
      own.resize(sizes[place]);
      receives.push_back({0, own});
    }
    exchange(ranks, sends, receives);
    if (first == 0 && !packets.empty()) own = std::move(packets.front());
  }
  return own;
}

}  // namespace arborlu::detail
