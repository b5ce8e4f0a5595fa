#include "api/row_blocks.h"

#include "sparse/fields.h"

namespace arborlu::detail {
namespace {

struct Header {
  Count n = none;  // none if the rank gives no matrix.
  arborlu_symmetry symmetry = ARBORLU_GENERAL;
  int base = 0;
  bool has_values = false, lacks_values = false;
};

Range checked_block(const arborlu_matrix& a, Extent rows) {
  check_enumerations(a);
  check_field(a.memory, ARBORLU_DEVICE_MEMORY, "memory");
  const Count n = narrow(a.n, "the order n");
  narrow_entries(a.entries, "the number of entries");
  if (rows.first < 0 || rows.count < 0 || (rows.count > 0 && rows.first > n - rows.count))
    fail(ARBORLU_INVALID_INPUT, "a block of {} rows from row {} is not within a matrix of order {}",
         rows.count, rows.first, n);
  if (rows.count > 0) return {static_cast<Index>(rows.first), static_cast<Index>(rows.first + rows.count)};
  if (a.entries > 0) fail(ARBORLU_INVALID_INPUT, "a block of 0 rows cannot have {} entries", a.entries);
  return {0, 0};
}

}  // namespace

GivenBlock agree_on_blocks(const Communicator& ranks, const arborlu_matrix& a, std::optional<Extent> rows) {
  Header own;
  Range block{0, 0};
  if (rows || ranks.rank() == 0) {
    block = checked_block(a, rows.value_or(Extent{0, a.n}));
    own = {a.n, a.symmetry, a.base, a.entries > 0 && a.values != nullptr, lacks_values(a)};
  }
  const Array<Header> headers = ranks.allgather(own);
  const Header& first = headers.front();
  for (int r = 0; r < ranks.size(); ++r)
    if (headers[r].n != none && (headers[r].n != first.n || headers[r].symmetry != first.symmetry))
      fail(ARBORLU_INVALID_INPUT, "ranks 0 and {} differ in the matrix's order or symmetry", r);
  GivenBlock given{{ranks, block}, {}};
  if (const Index gap = given.blocks.first_gap(); gap < first.n)
    fail(ARBORLU_INVALID_INPUT, "row {} is in no rank's block", gap);
  if (std::ranges::any_of(headers, &Header::has_values) &&
      std::ranges::any_of(headers, &Header::lacks_values))
    fail(ARBORLU_INVALID_INPUT, "some ranks gave values, and others did not");
  given.matrix = block.size() > 0 ? a : arborlu_matrix{first.n,        0,
                                                       nullptr,        nullptr,
                                                       nullptr,        ARBORLU_TRIPLETS,
                                                       ARBORLU_INT32,  first.base,
                                                       first.symmetry, ARBORLU_HOST_MEMORY};
  return given;
}

CallerColumns block_of(const RowBlocks& blocks, const OrderedDense& dense, Count scalar_bytes,
                       const char* name) {
  std::optional<CallerColumns> own;
  if (blocks.own().size() > 0) own.emplace(dense, blocks.own().size(), scalar_bytes, name, dense.row_major);
  const Count columns = blocks.ranks().minimum(own ? own->columns() : INT64_MAX);
  if (!own)
    return {{nullptr, blocks.order() == 0 ? 0 : columns, 0, ARBORLU_HOST_MEMORY}, 0, scalar_bytes, name};
  if (own->columns() != columns)
    fail(ARBORLU_INVALID_INPUT, "{} has {} columns, but {} on another rank", name, dense.columns, columns);
  return *own;
}

}  // namespace arborlu::detail
