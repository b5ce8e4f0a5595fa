// PETSc's binary files: big-endian objects one after another, each starting with the integer of its class.
//
//   sparse matrix   1211216, rows, columns, entries, the length of each row, column indices from 0, values
//   dense matrix    1211216, rows, columns, -1, values by rows
//   vector          1211214, rows, values
//   index set       1211218, length, indices
//
// The file names neither the width of its integers nor its scalar type. The first class shows the one, and
// the other is the type with which the objects fill the file exactly.
#include <algorithm>
#include <bit>
#include <cmath>

#include "io/formats.h"
#include "io/text.h"

namespace arborlu::detail::io {
namespace {

constexpr Count first_class = 1211211, last_class = 1211225;
constexpr Count real_class = 1211213, vector_class = 1211214, matrix_class = 1211216, set_class = 1211218;
constexpr Count dense_mark = -1;

template <class Unsigned>
Unsigned big_endian(const char* bytes) {
  Unsigned word = 0;
  for (std::size_t k = 0; k < sizeof word; ++k) word = word << 8 | static_cast<unsigned char>(bytes[k]);
  return word;
}

struct Object {
  Count kind = 0, rows = 0, columns = 1;
  bool sparse = false;
  Count integers = 0, values = 0;  // Their numbers, after the header.
  Count start = 0;                 // The offset of the first byte after the header.
};

struct PetscFile {
  std::string_view bytes;
  Count integer_bytes = 0, scalar_bytes = 0;
  std::vector<Object> objects;

  Count size() const { return static_cast<Count>(bytes.size()); }

  Count integer(Count offset, Count k = 0) const {
    const char* at = bytes.data() + offset + k * integer_bytes;
    return integer_bytes == 4 ? static_cast<std::int32_t>(big_endian<std::uint32_t>(at))
                              : static_cast<Count>(big_endian<std::uint64_t>(at));
  }

  // Number k of an object's values, where a complex value counts as two.
  double real(const Object& object, Count k) const {
    const char* values = bytes.data() + object.start + object.integers * integer_bytes;
    return scalar_bytes == 4 ? std::bit_cast<float>(big_endian<std::uint32_t>(values + 4 * k))
                             : std::bit_cast<double>(big_endian<std::uint64_t>(values + 8 * k));
  }

  bool has_class_at(Count offset) const {
    return size() - offset >= integer_bytes && integer(offset) >= first_class &&
           integer(offset) <= last_class;
  }
};

// 0 if the bytes do not start with a class.
Count find_integer_bytes(std::string_view bytes) {
  for (const Count width : {4, 8})
    if (PetscFile{bytes, width, 0, {}}.has_class_at(0)) return width;
  return 0;
}

// Empty if the file ends inside the header.
std::optional<Object> read_header(const PetscFile& file, Count offset) {
  Object object;
  object.kind = file.integer(offset);
  const Count words = object.kind == matrix_class ? 4 : object.kind == real_class ? 1 : 2;
  object.start = offset + words * file.integer_bytes;
  if (object.start > file.size()) return std::nullopt;
  object.rows = object.kind == real_class ? 1 : narrow(file.integer(offset, 1), "the number of rows");
  if (object.kind == matrix_class) {
    object.columns = narrow(file.integer(offset, 2), "the number of columns");
    object.sparse = file.integer(offset, 3) != dense_mark;
  }
  if (object.sparse) {
    object.values = narrow_entries(file.integer(offset, 3), "the number of entries");
    object.integers = object.rows + object.values;
  } else {
    (object.kind == set_class ? object.integers : object.values) = object.rows * object.columns;
  }
  return object;
}

// Lists the objects, and returns whether they fit the file. The list ends at a class of unknown length.
bool list_objects(PetscFile& file) {
  file.objects.clear();
  for (Count offset = 0; offset < file.size();) {
    if (!file.has_class_at(offset)) return false;
    const Count kind = file.integer(offset);
    if (kind != matrix_class && kind != vector_class && kind != set_class && kind != real_class) break;
    const auto object = read_header(file, offset);
    if (!object || object->values > file.size()) return false;
    offset = object->start + object->integers * file.integer_bytes + object->values * file.scalar_bytes;
    if (offset > file.size()) return false;
    if (kind == matrix_class || kind == vector_class) file.objects.push_back(*object);
  }
  return true;
}

PetscFile open_petsc(std::string_view bytes, arborlu_scalar wanted) {
  PetscFile file{bytes, find_integer_bytes(bytes), 0, {}};
  if (file.integer_bytes == 0) refuse(0, "the file does not start as PETSc's binary matrices and vectors do");
  // The smallest type comes first, because a larger one could swallow the next object whole.
  for (const Count scalar_bytes : {4, 8, 16}) {
    file.scalar_bytes = scalar_bytes;
    if (!list_objects(file)) continue;
    if (scalar_bytes == 8 && wanted == ARBORLU_COMPLEX_FLOAT)
      refuse(0,
             "PETSc's values of 8 bytes could be double or complex float; read doubles with pddrive or "
             "pzdrive, and save complex floats as Matrix Market");
    return file;
  }
  refuse(0, "{} bytes do not match the sizes in the PETSc file's headers; it may be truncated", file.size());
}

void check_row_lengths(const Contents& contents, const PetscFile& file, const Object& matrix) {
  Count entries = 0;
  contents.in_pieces(matrix.rows, [&](Count begin, Count end) {
    for (Count i = begin; i < end; ++i) {
      const Count count = file.integer(matrix.start, i);
      if (count < 0 || count > matrix.values - entries)
        refuse(0, "row {}, counted from 0, has the length {}, which does not fit the header's {} entries", i,
               count, matrix.values);
      entries += count;
    }
  });
  if (entries != matrix.values)
    refuse(0, "the rows hold {} entries, but the header promises {}", entries, matrix.values);
}

// Reads the indices of a sparse matrix, one piece after another.
class IndexReader {
 public:
  IndexReader(const PetscFile& file, const Object& matrix) : file_(file), matrix_(matrix) {}

  void read(Count begin, Count end, Entries& e) {
    e.row.resize(end - begin);
    e.column.resize(end - begin);
    for (Count k = begin; k < end; ++k) {
      while (row_end_ <= k) row_end_ += file_.integer(matrix_.start, ++row_);
      const Count column = file_.integer(matrix_.start, matrix_.rows + k);
      if (column < 0 || column >= e.columns)
        refuse(0, "the column index of entry {} is {}, out of the range 0 to {}", k, column, e.columns - 1);
      e.row[k - begin] = row_;
      e.column[k - begin] = static_cast<Index>(column);
    }
  }

 private:
  const PetscFile& file_;
  const Object& matrix_;
  Index row_ = none;
  Count row_end_ = 0;
};

void read_object(const Contents& contents, const PetscFile& file, const Object& object, const Take& take) {
  if (object.sparse) check_row_lengths(contents, file, object);
  IndexReader indices(file, object);
  contents.in_pieces(object.values, [&](Count begin, Count end) {
    Entries e;
    e.rows = static_cast<Index>(object.rows);
    e.columns = static_cast<Index>(object.columns);
    e.total = object.values;
    e.width = file.scalar_bytes == 16 ? 2 : 1;
    e.full = !object.sparse;
    if (object.sparse) indices.read(begin, end, e);
    e.values.resize((end - begin) * e.width);
    for (Count k = begin; k < end; ++k) {
      const Count i = e.full ? k % e.rows : e.row[k - begin], j = e.full ? k / e.rows : e.column[k - begin];
      const Count place = e.full ? i * e.columns + j : k;
      for (int part = 0; part < e.width; ++part) {
        const double value = file.real(object, place * e.width + part);
        if (!std::isfinite(value))
          refuse(0, "the value at ({}, {}), counted from 0, is NaN or infinite", i, j);
        e.values[(k - begin) * e.width + part] = value;
      }
    }
    take(e);
  });
}

template <class Predicate>
const Object* find_first(const PetscFile& file, Predicate predicate) {
  const auto found = std::find_if(file.objects.begin(), file.objects.end(), predicate);
  return found == file.objects.end() ? nullptr : &*found;
}

}  // namespace

bool has_petsc_header(std::string_view bytes) { return find_integer_bytes(bytes) != 0; }

void parse_petsc_matrix(const Contents& contents, arborlu_scalar wanted, const Take& take) {
  const PetscFile file = open_petsc(contents.view(), wanted);
  const Object* matrix = find_first(file, [](const Object& o) { return o.kind == matrix_class; });
  if (matrix == nullptr) refuse(0, "the PETSc file has no matrix");
  read_object(contents, file, *matrix, take);
}

void parse_petsc_columns(const Contents& contents, arborlu_scalar wanted, const Take& take) {
  const PetscFile file = open_petsc(contents.view(), wanted);
  // A square matrix is taken to be A, which is often saved in the same file.
  const Object* b =
      find_first(file, [](const Object& o) { return o.kind == vector_class || o.rows != o.columns; });
  if (b == nullptr) refuse(0, "the PETSc file has no vector");
  read_object(contents, file, *b, take);
}

}  // namespace arborlu::detail::io
