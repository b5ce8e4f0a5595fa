#include "io/entries.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/file.h"
#include "io/text.h"

namespace arborlu::detail::io {
namespace {

// Sizes up to these take little memory, so a header may claim them however few entries follow.
constexpr Count harmless_order = Count{1} << 20;
constexpr Count harmless_columns = 1024;

void check_values(const Entries& e, arborlu_scalar scalar) {
  if (e.width > width_of(scalar))
    refuse(0, "the values are complex, but real ones were asked for; use a complex type (pzdrive, pcdrive)");
  if (!is_single_precision(scalar)) return;
  const auto large = std::find_if(e.values.begin(), e.values.end(),
                                  [](double value) { return std::isinf(static_cast<float>(value)); });
  if (large != e.values.end())
    refuse(e.line_of((large - e.values.begin()) / e.width), "the value {} overflows single precision",
           *large);
}

void resize(Entries& e, Count size) {
  e.row.resize(size);
  e.column.resize(size);
  e.values.resize(size * e.width);
}

void copy_entry(Entries& e, Count from, Count to) {
  e.row[to] = e.row[from];
  e.column[to] = e.column[from];
  for (int part = 0; part < e.width; ++part) e.values[to * e.width + part] = e.values[from * e.width + part];
}

bool is_zero(const Entries& e, Count k) {
  return e.values[k * e.width] == 0 && e.values[(k + 1) * e.width - 1] == 0;
}

template <class Unwanted>
void drop_entries(Entries& e, Unwanted is_unwanted) {
  Count kept = 0;
  for (Count k = 0, size = e.size(); k < size; ++k)
    if (!is_unwanted(k)) copy_entry(e, k, kept++);
  resize(e, kept);
}

// Turns entry k into its image across the diagonal.
void mirror(Entries& e, Count k) {
  std::swap(e.row[k], e.column[k]);
  double* value = &e.values[k * e.width];
  if (e.symmetry == Symmetry::skew) value[0] = -value[0];
  if (e.symmetry != Symmetry::symmetric && e.width == 2) value[1] = -value[1];
}

void check_diagonal(const Entries& e) {
  for (Count k = 0, size = e.size(); k < size; ++k) {
    if (e.row[k] != e.column[k]) continue;
    if (e.symmetry == Symmetry::skew && !is_zero(e, k))
      refuse(e.line_of(k), "diagonal entry {} is not zero, but the header says skew-symmetric", e.row[k] + 1);
    if (e.symmetry == Symmetry::hermitian && e.width == 2 && e.values[2 * k + 1] != 0)
      refuse(e.line_of(k), "diagonal entry {} is not real, but the header says Hermitian", e.row[k] + 1);
  }
}

// A file that has both (i, j) and (j, i) could mean their sum, or one value that it stores twice.
void check_no_entry_has_its_image(const Parse& parse) {
  Array<std::pair<Index, Index>> images;
  parse([&](const Entries& e) {
    for (Count k = 0; k < std::ssize(e.row); ++k)
      if (e.row[k] < e.column[k]) images.emplace_back(e.column[k], e.row[k]);
  });
  std::sort(images.begin(), images.end());
  parse([&](const Entries& e) {
    for (Count k = 0; k < std::ssize(e.row); ++k)
      if (std::binary_search(images.begin(), images.end(), std::pair(e.row[k], e.column[k])))
        refuse(
            e.line_of(k),
            "both triangles are stored, as in ({0}, {1}) and ({1}, {0}), but the header says that only one "
            "is; declare the matrix general, or remove one triangle",
            e.row[k] + 1, e.column[k] + 1);
  });
}

// Gives the pieces of one file their indices, and moves the entries of a symmetric one to the lower triangle.
class Indexer {
 public:
  explicit Indexer(const Parse& parse) : parse_(parse) {}

  void take(Entries& e) {
    if (e.symmetry != Symmetry::general && e.rows != e.columns)
      refuse(0, "the header claims a symmetry, but {} x {} is not square", e.rows, e.columns);
    if (e.full) index_full_matrix(e);
    if (e.symmetry != Symmetry::general) keep_lower_triangle(e);
  }

 private:
  void index_full_matrix(Entries& e) {
    const auto top = [&](Index j) {
      return e.symmetry == Symmetry::general ? 0 : j + (e.symmetry == Symmetry::skew ? 1 : 0);
    };
    e.row.resize(narrow_entries(e.size(), "the number of entries"));
    e.column.resize(e.row.size());
    for (Count k = 0; k < std::ssize(e.row); ++k) {
      if (top(column_) + done_ == e.rows) {
        ++column_;
        done_ = 0;
      }
      e.row[k] = top(column_) + done_++;
      e.column[k] = column_;
    }
  }

  void keep_lower_triangle(Entries& e) {
    check_diagonal(e);
    const bool was_checked = has_upper_ && has_lower_;
    for (Count k = 0; k < std::ssize(e.row); ++k) {
      has_upper_ |= e.row[k] < e.column[k];
      has_lower_ |= e.row[k] > e.column[k];
    }
    const Parse only_piece = [&](const Take& visit) { visit(e); };
    if (has_upper_ && has_lower_ && !was_checked)
      check_no_entry_has_its_image(e.size() == e.total ? only_piece : parse_);
    for (Count k = 0; k < std::ssize(e.row); ++k)
      if (e.row[k] < e.column[k]) mirror(e, k);
  }

  const Parse& parse_;
  Index column_ = 0,
        done_ = 0;  // Where a full matrix goes on: its column, and the entries that this has had.
  bool has_upper_ = false, has_lower_ = false;
};

void add_upper_triangle(Entries& e) {
  if (e.symmetry == Symmetry::general) return;
  const Count given = e.size();
  Count total = given;
  for (Count k = 0; k < given; ++k) total += e.row[k] != e.column[k] ? 1 : 0;
  resize(e, narrow_entries(total, "the number of entries in both triangles"));
  for (Count k = 0, next = given; k < given; ++k) {
    if (e.row[k] == e.column[k]) continue;
    copy_entry(e, k, next);
    mirror(e, next++);
  }
  e.symmetry = Symmetry::general;
}

void scatter_to_full(Entries& e) {
  require_memory(static_cast<double>(e.rows) * e.columns * e.width * sizeof(double), "the dense columns");
  Array<double> full(Count{e.rows} * e.columns * e.width, 0.0);
  for (Count k = 0; k < std::ssize(e.row); ++k)
    for (int part = 0; part < e.width; ++part)
      full[(Count{e.column[k]} * e.rows + e.row[k]) * e.width + part] += e.values[k * e.width + part];
  e.values = std::move(full);
  e.row = e.column = {};
}

template <class R>
Array<R> converted(const Entries& e, int width) {
  Array<R> values(e.size() * width, R{0});
  const Count stride = width / e.width;
  for (std::size_t k = 0; k < e.values.size(); ++k) values[k * stride] = static_cast<R>(e.values[k]);
  return values;
}

Stored store(Entries e, arborlu_scalar scalar) {
  Stored stored{e.rows, e.columns, ARBORLU_GENERAL, std::move(e.row), std::move(e.column), {}, {}};
  if (e.symmetry != Symmetry::general)
    stored.symmetry =
        e.symmetry == Symmetry::hermitian && e.width == 2 ? ARBORLU_HERMITIAN : ARBORLU_SYMMETRIC;
  if (is_single_precision(scalar))
    stored.singles = converted<float>(e, width_of(scalar));
  else
    stored.doubles = e.width == width_of(scalar) ? std::move(e.values) : converted<double>(e, 2);
  return stored;
}

}  // namespace

void store_triplets(const Parse& parse, arborlu_scalar scalar, bool general, const TakeStored& take) {
  Indexer indexer(parse);
  parse([&](Entries& e) {
    if (const Index order = std::max(e.rows, e.columns); order > std::max(harmless_order, 2 * e.total))
      refuse(0, "the order is {}, but {} entries cannot fill that many rows", order, e.total);
    check_values(e, scalar);
    indexer.take(e);
    if (e.full) drop_entries(e, [&](Count k) { return is_zero(e, k); });
    if (general || e.symmetry == Symmetry::skew) add_upper_triangle(e);
    take(store(std::move(e), scalar));
  });
}

Stored store_rows(Entries entries, arborlu_scalar scalar, bool general, Range rows) {
  check_values(entries, scalar);
  if (general) add_upper_triangle(entries);
  if (rows.size() < entries.rows)
    drop_entries(entries, [&](Count k) { return entries.row[k] < rows.begin || entries.row[k] >= rows.end; });
  return store(std::move(entries), scalar);
}

void store_columns(const Parse& parse, arborlu_scalar scalar, Count rows, bool dense,
                   const TakeStored& take) {
  Indexer indexer(parse);
  parse([&](Entries& e) {
    if (e.rows != rows) refuse(0, "there are {} rows, but the matrix has {}", e.rows, rows);
    if (e.columns > std::max(harmless_columns, 2 * e.total))
      refuse(0, "there are {} columns, but only {} entries", e.columns, e.total);
    check_values(e, scalar);
    if (!dense || !e.full || e.symmetry != Symmetry::general) {
      indexer.take(e);
      add_upper_triangle(e);
      if (dense) scatter_to_full(e);
    }
    take(store(std::move(e), scalar));
  });
}

}  // namespace arborlu::detail::io
