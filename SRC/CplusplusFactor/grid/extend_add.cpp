#include "CplusplusFactor/grid/extend_add.h"

#include <algorithm>

namespace arborlu::detail {
namespace {

// This many scalars hide a message's latency, and on a CPU still fit the cache. A GPU copies far more in the
// time that it takes to start a message.
constexpr Count cpu_slice = 1 << 18, gpu_slice = 1 << 22;

using Buckets = std::vector<std::vector<Index>>;

// The lines that `mine` owns in the distribution `near`, grouped by their owner in `far`.
Buckets sort_lines(const std::vector<Line>& near, int mine, const std::vector<Line>& far, int far_owners) {
  Buckets buckets(far_owners);
  for (Index i = 0; i < length(near); ++i)
    if (near[i].owner == mine) buckets[far[i].owner].push_back(i);
  return buckets;
}

}  // namespace

// What passes between this rank and one other.
struct ExtendAdd::Route {
  int round, peer;
  Index child;
  const std::vector<Index>&rows, &columns;
  Count row_list;
};

Count ExtendAdd::slice_size(Index tile, bool gpu) {
  const Count usual = gpu ? gpu_slice : cpu_slice;
  return tile > 0 ? std::min(Count{16} * tile * tile, usual) : usual;
}

void ExtendAdd::cut(const Route& route, const std::vector<Line>& columns, bool lower, Lists& lists,
                    std::vector<Slice>& slices) const {
  const Index rows = length(route.rows);
  Index top = 0, slice_top = 0;
  bool open = false;
  for (const Index j : route.columns) {
    while (lower && top < rows && route.rows[top] < j) ++top;
    if (top == rows) return;
    if (!open) {
      slice_top = top;
      slices.push_back({.round = route.round,
                        .peer = route.peer,
                        .child = route.child,
                        .rows = rows - top,
                        .columns = 0,
                        .size = 0,
                        .row_list = route.row_list + top,
                        .column_list = lists.next_offset(),
                        .first_rows = lower ? lists.next_index() : none,
                        .packed = none});
    }
    Slice& slice = slices.back();
    lists.offsets.push_back(columns[j].place);
    if (lower) lists.indices.push_back(top - slice_top);
    ++slice.columns;
    slice.size += rows - top;
    open = slice.size < slice_size_;
  }
}

void ExtendAdd::add_child(Index child, const Spread& from, const Spread& to, bool lower, Lists& lists) {
  const auto plan = [&](const Spread& near, const Spread& far, int direction, std::vector<Slice>& slices) {
    if (!near.group.has(rank_)) return;
    const Index planned = length(slices);
    const Buckets rows = sort_lines(near.rows, near.group.row_of(rank_), far.rows, far.group.rows);
    const Buckets columns =
        sort_lines(near.columns, near.group.column_of(rank_), far.columns, far.group.columns);
    for (int r = 0; r < far.group.rows; ++r) {
      const Count row_list = lists.next_index();
      for (const Index i : rows[r]) lists.indices.push_back(static_cast<Index>(near.rows[i].place));
      for (int c = 0; c < far.group.columns; ++c) {
        const int peer = far.group.at(r, c), ranks = to.group.size();
        cut({(direction * (peer - rank_) + ranks) % ranks, peer, child, rows[r], columns[c], row_list},
            near.columns, lower, lists, slices);
      }
    }
    for (Index s = planned; s < length(slices); ++s) {
      Slice& slice = slices[s];
      largest_ = std::max(largest_, slice.size);
      if (!lower) continue;
      slice.packed = lists.next_offset();
      for (Count j = 0, size = 0; j < slice.columns; ++j) {
        const Index top = lists.indices[slice.first_rows + j];
        lists.offsets.push_back(size - top);
        size += slice.rows - top;
      }
    }
  };
  plan(from, to, 1, sends_);
  plan(to, from, -1, receives_);
}

void ExtendAdd::finish() {
  for (std::vector<Slice>* slices : {&sends_, &receives_})
    std::stable_sort(slices->begin(), slices->end(),
                     [](const Slice& a, const Slice& b) { return a.round < b.round; });
}

void ExtendAdd::run(Kernels& kernels, Channel& channel, const std::function<Address(Index)>& source,
                    Address front, Address buffers) const {
  const auto stored = [](const Slice& s, Address at) {
    return Selection{at, 1, 0, s.row_list, s.column_list};
  };
  const auto packed = [](const Slice& s, Address at) { return Selection{at, 1, s.rows, none, s.packed}; };
  const auto move = [&](const Slice& s, const Selection& from, const Selection& to, bool add) {
    kernels.move(s.rows, s.columns, from, to, add, s.first_rows);
  };
  const Address outbox = buffers, inbox = buffers + largest_;
  auto out = sends_.begin(), in = receives_.begin();
  for (; out != sends_.end() && out->round == 0; ++out, ++in)
    move(*in, stored(*out, source(out->child)), stored(*in, front), true);
  while (out != sends_.end() || in != receives_.end()) {
    const bool sends = out != sends_.end() && (in == receives_.end() || out->round <= in->round);
    const bool receives = in != receives_.end() && (out == sends_.end() || in->round <= out->round);
    if (receives) channel.receive(Queue::receives, Tag::update, inbox, in->size, in->peer);
    if (sends) {
      move(*out, stored(*out, source(out->child)), packed(*out, outbox), false);
      channel.send(Queue::sends, Tag::update, outbox, out->size, {out->peer});
      ++out;
    }
    channel.wait(Queue::receives);
    if (receives) {
      move(*in, packed(*in, inbox), stored(*in, front), true);
      ++in;
    }
    channel.wait(Queue::sends);
  }
}

}  // namespace arborlu::detail
