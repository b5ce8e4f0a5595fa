// Dense columns as Matrix Market text.
#include <array>
#include <charconv>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"
#include "io/io.h"
#include "io/replacement.h"

namespace arborlu::detail::io {
namespace {

constexpr Count piece_values = 8192;  // One thread formats this many at a time.
constexpr Count batch_pieces = 64;    // Bounds the text in memory to tens of megabytes.

template <class R>
void append(std::string& text, R number, char separator) {
  std::array<char, 32> digits{};  // The longest is 24 characters.
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
  text += separator;
}

template <class R>
void write_values(Replacement& file, int width, Count total, const Give& give) {
  constexpr Count batch_values = batch_pieces * piece_values;
  Array<R> values(std::min(total, batch_values) * width);
  for (Count first = 0; first < total; first += batch_values) {
    const Count count = std::min(total - first, batch_values);
    give(first, count, values.data());
    std::vector<std::string> pieces(batch_pieces);
    parallel_ranges(count, piece_values, [&](Count begin, Count end) {
      std::string text;
      for (Count k = begin * width; k < end * width; ++k)
        append(text, values[k], width == 2 && k % 2 == 0 ? ' ' : '\n');
      pieces[begin / piece_values] = std::move(text);
    });
    for (const std::string& piece : pieces) file.write(piece);
  }
}

void check_shape(Count rows, Count columns) {
  narrow(rows, "the number of rows");
  narrow(columns, "the number of columns");
}

}  // namespace

void write_dense_in_pieces(const std::string& path, arborlu_scalar scalar, Count rows, Count columns,
                           const Give& give) {
  check_shape(rows, columns);
  Replacement file(path);
  const int width = width_of(scalar);
  file.write(fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n", width == 2 ? "complex" : "real",
                         rows, columns));
  if (is_single_precision(scalar))
    write_values<float>(file, width, rows * columns, give);
  else
    write_values<double>(file, width, rows * columns, give);
  file.commit();
}

void write_dense(const std::string& path, arborlu_scalar scalar, Count rows, const arborlu_dense& x) {
  check_shape(rows, x.columns);
  if (x.leading_dimension != 0 && x.leading_dimension < rows)
    fail(ARBORLU_INVALID_INPUT, "the leading dimension {} is less than the {} rows", x.leading_dimension,
         rows);
  if (x.memory != ARBORLU_HOST_MEMORY || (x.values == nullptr && rows * x.columns > 0))
    fail(ARBORLU_INVALID_INPUT, "the values to write must be in host memory");
  const Count stride = x.leading_dimension == 0 ? rows : x.leading_dimension;
  const Count bytes = width_of(scalar) * Count{is_single_precision(scalar) ? 4 : 8};
  write_dense_in_pieces(path, scalar, rows, x.columns, [&](Count first, Count count, void* values) {
    auto* out = static_cast<std::byte*>(values);
    for (Count k = first, run = 0; k < first + count; k += run) {
      run = std::min(rows - k % rows, first + count - k);
      out = std::copy_n(static_cast<const std::byte*>(x.values) + (k / rows * stride + k % rows) * bytes,
                        run * bytes, out);
    }
  });
}

void write_text(const std::string& path, std::string_view text) {
  Replacement file(path);
  file.write(text);
  file.commit();
}

}  // namespace arborlu::detail::io
