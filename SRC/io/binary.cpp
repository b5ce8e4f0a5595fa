// SuperLU_DIST's binary file: native 32-bit n, entries, column starts and rows from 0, then the values.
#include <cmath>
#include <cstring>

#include "io/compressed.h"
#include "io/formats.h"
#include "io/text.h"

namespace arborlu::detail::io {
namespace {

constexpr Count word_bytes = sizeof(Index);

// The items begin .. end - 1 of an array of Item at the start of the bytes.
template <class Item, class Wider = Item>
Array<Wider> items_of(std::string_view bytes, Count begin, Count end) {
  Array<Wider> items(end - begin);
  for (Count k = begin; k < end; ++k) {
    Item item;
    std::memcpy(&item, bytes.data() + k * sizeof item, sizeof item);
    items[k - begin] = item;
  }
  return items;
}

void check_entries(const Entries& e, Count first) {
  for (Count k = 0; k < std::ssize(e.row); ++k) {
    if (e.row[k] < 0 || e.row[k] >= e.rows)
      refuse(0, "the row index of entry {} is {}, out of the range 0 to {}", first + k, e.row[k], e.rows - 1);
    if (!std::isfinite(e.values[k * e.width]) || !std::isfinite(e.values[(k + 1) * e.width - 1]))
      refuse(0, "entry {}, at ({}, {}) counted from 0, is NaN or infinite", first + k, e.row[k], e.column[k]);
  }
}

}  // namespace

bool has_binary_layout(std::string_view bytes) {
  const auto file_bytes = static_cast<Count>(bytes.size());
  if (file_bytes < 2 * word_bytes) return false;
  const Array<Index> header = items_of<Index>(bytes, 0, 2);
  const Count order = header[0], count = header[1];
  const Count value_bytes = file_bytes - (order + count + 3) * word_bytes;
  return order >= 0 && count >= 0 &&
         (value_bytes == 4 * count || value_bytes == 8 * count || value_bytes == 16 * count);
}

void parse_binary(const Contents& file, const Take& take) {
  const std::string_view bytes = file.view();
  if (std::ssize(bytes) < 2 * word_bytes) refuse(0, "the file ends inside its header");
  const Array<Index> sizes = items_of<Index>(bytes, 0, 2);
  Entries header;
  header.rows = header.columns = narrow(sizes[0], "the order");
  const Count n = header.rows, count = header.total = narrow(sizes[1], "the number of entries");
  if (!has_binary_layout(bytes))
    refuse(0,
           "{} bytes do not match the header's order {} and {} entries; the file may be truncated, or have "
           "64-bit indices or another byte order",
           bytes.size(), n, count);

  const Array<Count> starts = items_of<Index, Count>(bytes, 2, n + 3);
  check_starts(starts, 0, count, header.line_of);
  const std::string_view rows = bytes.substr((n + 3) * word_bytes), values = rows.substr(count * word_bytes);
  // The file does not name its scalar type, so that is found from its length.
  const auto holds = [&](Count scalar_bytes) { return std::ssize(values) == count * scalar_bytes; };
  header.width = holds(sizeof(float)) || holds(sizeof(double)) ? 1 : 2;
  file.in_pieces(count, [&](Count begin, Count end) {
    Entries e = header;
    e.row = items_of<Index>(rows, begin, end);
    e.values = holds(sizeof(float)) ? items_of<float, double>(values, begin, end)
                                    : items_of<double>(values, begin * e.width, end * e.width);
    expand_starts(starts, begin, e);
    check_entries(e, begin);
    take(e);
  });
}

}  // namespace arborlu::detail::io
