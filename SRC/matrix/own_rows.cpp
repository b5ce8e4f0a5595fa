#include "matrix/own_rows.h"

#include "matrix/host_matrix.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

// An entry on its way to the rank that has the row of its mirror image.
struct Image {
  Index row, column;
  EntryIndex source;
};

Triplets read_block(const arborlu_matrix& a, Range rows, void* stream) {
  arborlu_matrix block = a;
  block.values = nullptr;
  if (a.format == ARBORLU_CSR) block.n = rows.size();
  const HostMatrix host(block, 1, stream);
  block = host.get();
  block.n = a.n;
  if (a.entries == 0 && (a.format == ARBORLU_CSR ? a.rows : a.columns) == nullptr) return {};
  return read_triplets(block, rows);
}

bool is_one_triangle(const Triplets& own, const Communicator& ranks) {
  const auto any_entry = [&](auto lies) {
    return ranks.any(none != first_where(std::ssize(own.rows), light_grain,
                                         [&](Count k) { return lies(own.rows[k], own.columns[k]); }));
  };
  return !any_entry(std::less()) || !any_entry(std::greater());
}

// Appends the mirror images that lie in this rank's rows, and returns the route of their values.
Route<EntryIndex> add_images(Triplets& own, const RowBlocks& blocks) {
  const Mail<Image> mail = send_mail<Image>(blocks.ranks(), [&](auto post) {
    for (Count k = 0; k < std::ssize(own.rows); ++k)
      if (own.rows[k] != own.columns[k])
        post(blocks.owner(own.columns[k]), {own.columns[k], own.rows[k], static_cast<EntryIndex>(k)});
  });
  narrow(std::ssize(own.rows) + std::ssize(mail.items), "the number of one rank's entries in both triangles");
  Array<Route<EntryIndex>::Source> sources;
  for (const Leg& leg : mail.legs)
    for (const auto& [row, column, source] : mail.of(leg)) {
      own.rows.push_back(row);
      own.columns.push_back(column);
      sources.push_back({leg.rank, source});
    }
  return {blocks.ranks(), sources};
}

// The entries from `given` on are mirror images.
void mark_images(Canonical& a, EntryIndex given) {
  EntryMap& map = a.map;
  if (map.source.empty()) {
    map.source.resize(map.given);
    std::iota(map.source.begin(), map.source.end(), 0);
  }
  for (EntryIndex& k : map.source) k = k < given ? k : ~k;
  map.given = given;
  map.mirrored = true;
}

void check_pairs(const Pattern& a, const Halo& halo, int base) {
  const auto [mirrored, other, route] = transpose_rows(a, halo);
  std::string fault;
  Count key = INT64_MAX;
  for (Index i = 0; i < a.order() && fault.empty(); ++i)
    for (const Index j : a.row(i)) {
      const Index row = halo.whole_column(i), column = halo.whole_column(j), image = other.own_column(column);
      if (image < other.columns() && other.whole_column(image) == column && mirrored.find(i, image) != none)
        continue;
      key = row;
      fault = describe_unpaired(row + base, column + base);
      break;
    }
  if (halo.ranks().any(!fault.empty()))
    throw Error(ARBORLU_INVALID_INPUT, halo.ranks().first_text(key, fault));
}

// This rank's part of the offsets of the whole pattern's rows. The last block has the closing one too.
Array<Count> whole_starts(const Pattern& a, const Halo& halo) {
  const Array<Count> entries = halo.ranks().allgather(a.entries());
  Count before = 0;
  for (int r = 0; r < length(entries); ++r) before += halo.of(r).begin < halo.own().begin ? entries[r] : 0;
  Array<Count> starts(a.order() + (a.order() > 0 && halo.own().end == halo.order() ? 1 : 0));
  parallel_for(length(starts), light_grain, [&](Index i) { starts[i] = before + a.start[i]; });
  return starts;
}

}  // namespace

OwnRows read_own_rows(const arborlu_matrix& a, const RowBlocks& blocks, bool one_of_each_pair, void* stream) {
  Triplets entries = read_block(a, blocks.own(), stream);
  const bool symmetric = a.symmetry != ARBORLU_GENERAL;
  OwnRows own;
  if (symmetric && (one_of_each_pair || is_one_triangle(entries, blocks.ranks())))
    own.images = std::make_shared<const Route<EntryIndex>>(add_images(entries, blocks));
  own.halo = std::make_shared<const Halo>(blocks, entries.columns);
  for (Index& i : entries.rows) i -= blocks.own().begin;
  Canonical matrix = sort_and_merge(own.halo->rows(), std::move(entries), false);
  if (own.images) mark_images(matrix, static_cast<EntryIndex>(a.entries));
  if (symmetric && !own.images) check_pairs(matrix.pattern, *own.halo, a.base);
  own.matrix = std::make_shared<const Canonical>(std::move(matrix));
  return own;
}

TransposedRows transpose_rows(const Pattern& a, const Halo& halo) {
  const Mail<Image> mail = send_mail<Image>(halo.ranks(), [&](auto post) {
    for (Index i = 0; i < a.order(); ++i)
      for (Count e = a.start[i]; e < a.start[i + 1]; ++e) {
        const Index column = halo.whole_column(a.index[e]);
        post(halo.owner(column), {column, halo.whole_column(i), static_cast<EntryIndex>(e)});
      }
  });
  narrow_entries(std::ssize(mail.items), "the number of entries in one rank's columns");
  Triplets entries;
  Array<Route<EntryIndex>::Source> sources;
  for (const Leg& leg : mail.legs)
    for (const auto& [row, column, source] : mail.of(leg)) {
      entries.rows.push_back(row - halo.own().begin);
      entries.columns.push_back(column);
      sources.push_back({leg.rank, source});
    }
  Halo columns(halo, entries.columns);
  Canonical sorted = sort_and_merge(halo.rows(), std::move(entries), false);
  Array<Route<EntryIndex>::Source> in_order = sources;
  std::ranges::transform(sorted.map.source, in_order.begin(), [&](EntryIndex k) { return sources[k]; });
  return {std::move(sorted.pattern), std::move(columns), {halo.ranks(), in_order}};
}

// In a row, the ghosts from before the block must move ahead of the rank's own columns.
WholeRows gather_rows(const Pattern& a, const Halo& halo, Pattern storage) {
  WholeRows whole;
  whole.order.resize(a.entries());
  Array<Index> columns(a.entries());
  const Index later = halo.rows() == 0 ? 0 : halo.own_column(halo.own().end);
  parallel_for(a.order(), row_grain, [&](Index i) {
    const std::span row = a.row(i);
    const auto entries = whole.order.begin() + a.start[i];
    const auto before = [&](Index j) { return entries + (std::ranges::lower_bound(row, j) - row.begin()); };
    std::iota(entries, entries + length(row), static_cast<EntryIndex>(a.start[i]));
    if (!row.empty() && row.back() >= halo.rows()) std::rotate(entries, before(halo.rows()), before(later));
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
      columns[e] = halo.whole_column(a.index[whole.order[e]]);
  });
  whole.pattern.start = halo.gather(whole_starts(a, halo), std::move(storage.start));
  if (whole.pattern.start.empty()) whole.pattern.start.push_back(0);
  narrow_entries(whole.pattern.entries(), "the number of entries");
  whole.pattern.index = halo.gather(columns, std::move(storage.index));
  return whole;
}

}  // namespace arborlu::detail
