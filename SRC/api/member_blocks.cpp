#include "api/member_blocks.h"

#include "comm/mail.h"
#include "sparse/fields.h"

namespace arborlu::detail {
namespace {

constexpr std::array summed{ARBORLU_STAT_ORDER,          ARBORLU_STAT_ENTRIES,      ARBORLU_STAT_FRONTS,
                            ARBORLU_STAT_FACTOR_ENTRIES, ARBORLU_STAT_FACTOR_BYTES, ARBORLU_STAT_FLOPS,
                            ARBORLU_STAT_DELAYED_PIVOTS, ARBORLU_STAT_MEMBERS,      ARBORLU_STAT_LONE_MEMBERS,
                            ARBORLU_STAT_SINGLETONS,     ARBORLU_STAT_NULL_PIVOTS,  ARBORLU_STAT_BLOCKS};

constexpr Count alignment = 16;  // Of the widest scalar.

Count total(const Array<Extent>& extents) { return extents.back().first + extents.back().count; }

void fetch(std::byte* to, const void* from, Count bytes, arborlu_memory memory, const char* name,
           void* stream) {
  CallerColumns({const_cast<void*>(from), 1, 0, memory}, bytes, 1, name).read_to_host(stream, 1, to, bytes);
}

}  // namespace

MemberBlocks::MemberBlocks(const Communicator& ranks, Input input, Count scalar_bytes, void* stream)
    : ranks_(ranks), scalar_(scalar_bytes) {
  Array<arborlu_matrix> matrices;  // Only rank 0 may follow their pointers.
  if (is_root()) {
    const std::span<const arborlu_matrix> given = checked_matrices(input);
    matrices.assign(given.begin(), given.end());
  }
  ranks_.broadcast(input);
  ranks_.broadcast(matrices);
  divide(matrices, input.count);

  // Calls place(pointer, bytes, memory, offset) for each array of a rank's matrices, and returns their
  // packed size.
  const bool uniform = input.kind == Input::uniform_batch;
  const auto pack = [&](int rank, auto place) {
    const auto [first, count] = members_[rank];
    local_.matrices.assign(matrices.begin() + (uniform ? 0 : first),
                           uniform ? matrices.end() : matrices.begin() + first + count);
    Count end = 0;
    for (arborlu_matrix& a : local_.matrices) {
      const auto [rows, columns] = index_bytes(a);
      const Count values = a.values == nullptr ? 0 : (uniform ? count : 1) * a.entries * scalar_;
      if (uniform && values > 0)
        a.values = static_cast<const std::byte*>(a.values) + entries_[rank].first * scalar_;
      for (const auto& [pointer, bytes] :
           {std::pair(&a.rows, rows), {&a.columns, columns}, {&a.values, values}})
        if (bytes > 0) place(*pointer, bytes, a.memory, std::exchange(end, end + round_up(bytes, alignment)));
      a.memory = ARBORLU_HOST_MEMORY;
    }
    return Extent{0, end};
  };
  Extents packed;
  for (int r = 0; r < ranks_.size(); ++r) packed.push_back(pack(r, [](auto...) {}));
  line_up(packed);
  Bytes all(is_root() ? total(packed) : 0);
  for (int r = 0; is_root() && r < ranks_.size(); ++r)
    pack(r, [&](const void* from, Count bytes, arborlu_memory memory, Count offset) {
      fetch(all.data() + packed[r].first + offset, from, bytes, memory, "a member's arrays", stream);
    });
  local_.bytes = scatter(all, packed, 1);
  pack(ranks_.rank(), [&](const void*& pointer, Count, arborlu_memory, Count offset) {
    pointer = local_.bytes.data() + offset;
  });
  local_.input = {input.kind, local_.matrices.data(), members_[ranks_.rank()].count,
                  members_[ranks_.rank()].first};
}

Bytes MemberBlocks::take_values(const void* values, arborlu_memory memory, void* stream) const {
  Bytes all(is_root() ? total(entries_) * scalar_ : 0);
  if (is_root()) fetch(all.data(), values, bytes_of(all), memory, "the values", stream);
  return scatter(all, entries_, scalar_);
}

Count MemberBlocks::agree_on_columns(const OrderedDense& dense, const char* name) const {
  return ranks_.minimum(is_root() ? whole(dense, name).columns() : INT64_MAX);
}

void MemberBlocks::take_columns(const OrderedDense& given, Count columns, std::byte* local,
                                void* stream) const {
  Bytes blocks(is_root() ? total(rows_) * columns * scalar_ : 0);
  for (const auto& [first, count] : std::span(rows_).first(is_root() ? rows_.size() : 0))
    whole(given)
        .part(first, count)
        .read_to_host(stream, columns, blocks.data() + first * columns * scalar_, count);
  exchange(blocks.data(), local, rows_, scalar_ * columns, true);
}

void MemberBlocks::deliver_columns(const std::byte* local, Count columns, const OrderedDense& wanted,
                                   void* stream) const {
  Bytes blocks(is_root() ? total(rows_) * columns * scalar_ : 0);
  exchange(local, blocks.data(), rows_, scalar_ * columns, false);
  for (const auto& [first, count] : std::span(rows_).first(is_root() ? rows_.size() : 0))
    whole(wanted)
        .part(first, count)
        .write_from_host(stream, columns, blocks.data() + first * columns * scalar_, count);
}

CallerColumns MemberBlocks::whole(const OrderedDense& dense, const char* name) const {
  return {dense, total(rows_), scalar_, name, dense.row_major};
}

// A member goes to the rank whose equal share of all rows and entries holds the member's middle.
void MemberBlocks::divide(const Array<arborlu_matrix>& matrices, Count count) {
  const auto matrix = [&](Count k) -> const arborlu_matrix& {
    return matrices[length(matrices) == 1 ? 0 : k];
  };
  const auto weight = [&](Count k) { return static_cast<double>(matrix(k).n + matrix(k).entries + 1); };
  double all = 0, before = 0;
  for (Count k = 0; k < count; ++k) all += weight(k);
  members_.assign(ranks_.size(), {0, 0});
  rows_ = entries_ = members_;
  for (Count k = 0; k < count; before += weight(k++)) {
    const int rank =
        std::min(static_cast<int>((before + weight(k) / 2) / all * ranks_.size()), ranks_.size() - 1);
    members_[rank].count += 1;
    rows_[rank].count += matrix(k).n;
    entries_[rank].count += matrix(k).entries;
  }
  for (Extents* extents : {&members_, &rows_, &entries_}) line_up(*extents);
}

// Rank 0 holds the ranks' blocks one after another, each with all its columns.
void MemberBlocks::exchange(const std::byte* from, std::byte* to, const Extents& extents, Count item_bytes,
                            bool outward) const {
  const Legs own{{0, 0, extents[ranks_.rank()].count}};
  Legs all;
  for (int r = 0; is_root() && r < ranks_.size(); ++r) all.push_back({r, extents[r].first, extents[r].count});
  detail::exchange(ranks_, from, outward ? all : own, to, outward ? own : all, item_bytes);
}

Bytes MemberBlocks::scatter(const Bytes& blocks, const Extents& extents, Count item_bytes) const {
  Bytes own(extents[ranks_.rank()].count * item_bytes);
  exchange(blocks.data(), own.data(), extents, item_bytes, true);
  return own;
}

// All but the sums are the largest of any rank.
Statistics share_statistics(const Communicator& ranks, const Statistics& own) {
  Statistics whole;
  for (const Statistics& part : ranks.allgather(own))
    for (int k = 0; k < Statistics::count; ++k) {
      const auto which = static_cast<arborlu_statistic>(k);
      const bool sum = std::find(summed.begin(), summed.end(), which) != summed.end();
      whole.set(which, sum ? whole[which] + part[which] : std::max(whole[which], part[which]));
    }
  return whole;
}

Reports share_reports(const Communicator& ranks, const Reports& own) {
  struct Plain {
    arborlu_status status;
    Index message_length;
    double backward_error;
  };
  Array<Plain> plain;
  Array<char> text;
  for (const MemberReport& report : own) {
    plain.push_back({report.status, length(report.message), report.backward_error});
    text.insert(text.end(), report.message.begin(), report.message.end());
  }
  plain = ranks.concatenate(plain);
  text = ranks.concatenate(text);
  Reports all;
  for (auto next = text.begin(); const Plain& report : plain) {
    all.push_back({report.status, {next, next + report.message_length}, report.backward_error});
    next += report.message_length;
  }
  return all;
}

}  // namespace arborlu::detail
