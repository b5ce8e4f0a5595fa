// The entry points of arborlu_io.h and arborlu_pieces.h.
#include "io/io.h"

#include <memory>

#include "base/parallel.h"
#include "capi/guard.h"

struct arborlu_storage {
  arborlu::detail::io::Stored stored;
};

namespace arborlu::detail::io {
namespace {

thread_local Message io_message;

void check_scalar(int scalar) {
  if (scalar < ARBORLU_FLOAT || scalar > ARBORLU_COMPLEX_DOUBLE)
    fail(ARBORLU_INVALID_INPUT, "{} is not an arborlu_scalar", scalar);
}

void describe(Stored& stored, int base, arborlu_matrix& a) {
  if (base != 0)
    parallel_for(std::ssize(stored.row), light_grain, [&](Count k) {
      stored.row[k] += base;
      stored.column[k] += base;
    });
  a = {stored.columns,  std::ssize(stored.row), stored.row.data(), stored.column.data(),
       stored.values(), ARBORLU_TRIPLETS,       ARBORLU_INT32,     base,
       stored.symmetry, ARBORLU_HOST_MEMORY};
}

void describe(Stored& stored, int /*base*/, arborlu_dense& b) {
  b = {stored.values(), stored.columns, stored.rows, ARBORLU_HOST_MEMORY};
}

arborlu_io_options checked_options(const char* name, arborlu_scalar scalar,
                                   const arborlu_io_options* options) {
  require(name, "the name");
  check_scalar(scalar);
  const arborlu_io_options chosen = options != nullptr ? *options : arborlu_io_options{};
  if (chosen.base != 0 && chosen.base != 1)
    fail(ARBORLU_INVALID_INPUT, "the base is {}, not 0 or 1", chosen.base);
  return chosen;
}

// Hands the caller what make(options) returns, and a view of it.
template <class View, class Make>
arborlu_status produce(const char* name, arborlu_scalar scalar, const arborlu_io_options* options, View* view,
                       arborlu_storage** storage, Make make) {
  return guard(io_message, [&] {
    require(storage, "the place for the storage");
    *storage = nullptr;
    const arborlu_io_options chosen = checked_options(name, scalar, options);
    require(view, "the place for the result");
    const ThreadScope threads(chosen.threads);
    auto owner = std::make_unique<arborlu_storage>(arborlu_storage{make(chosen)});
    describe(owner->stored, chosen.base, *view);
    *storage = owner.release();
  });
}

void check_callback(arborlu_status status) {
  if (status != ARBORLU_SUCCESS) fail(status, "the program's function for the pieces failed");
}

// Hands the caller each piece that read(options, take) gives.
template <class Read>
arborlu_status produce_pieces(const char* path, arborlu_scalar scalar, const arborlu_io_options* options,
                              arborlu_take_piece take, void* context, Read read) {
  return guard(io_message, [&] {
    const arborlu_io_options chosen = checked_options(path, scalar, options);
    if (take == nullptr) fail(ARBORLU_INVALID_INPUT, "the function for the pieces is null");
    const ThreadScope threads(chosen.threads);
    read(chosen, [&](Stored stored) {
      arborlu_matrix piece{};
      describe(stored, chosen.base, piece);
      check_callback(take(context, &piece));
    });
  });
}

}  // namespace
}  // namespace arborlu::detail::io

using namespace arborlu::detail;
using namespace arborlu::detail::io;

void arborlu_free_storage(arborlu_storage* storage) { delete storage; }

const char* arborlu_io_message() { return io_message.data(); }

arborlu_status arborlu_read_matrix(const char* path, arborlu_scalar scalar, const arborlu_io_options* options,
                                   arborlu_matrix* a, arborlu_storage** storage) {
  return produce(path, scalar, options, a, storage, [&](const arborlu_io_options& chosen) {
    return read_matrix(nullptr, path, scalar, chosen);
  });
}

arborlu_status arborlu_read_matrix_stream(FILE* stream, const char* name, arborlu_scalar scalar,
                                          const arborlu_io_options* options, arborlu_matrix* a,
                                          arborlu_storage** storage) {
  return produce(name, scalar, options, a, storage, [&](const arborlu_io_options& chosen) {
    require(stream, "the stream");
    return read_matrix(stream, name, scalar, chosen);
  });
}

arborlu_status arborlu_read_rectangular(const char* path, arborlu_scalar scalar,
                                        const arborlu_io_options* options, int64_t* rows, arborlu_matrix* a,
                                        arborlu_storage** storage) {
  return produce(path, scalar, options, a, storage, [&](const arborlu_io_options& chosen) {
    require(rows, "the place for the number of rows");
    Stored stored = read_rectangular(path, scalar, chosen);
    *rows = stored.rows;
    return stored;
  });
}

arborlu_status arborlu_generate_matrix(const char* name, arborlu_scalar scalar,
                                       const arborlu_io_options* options, arborlu_matrix* a,
                                       arborlu_storage** storage) {
  return produce(name, scalar, options, a, storage, [&](const arborlu_io_options& chosen) {
    return generate_matrix(name, scalar, chosen.general != 0);
  });
}

arborlu_status arborlu_read_dense(const char* path, arborlu_scalar scalar, int64_t rows,
                                  const arborlu_io_options* options, arborlu_dense* b,
                                  arborlu_storage** storage) {
  return produce(path, scalar, options, b, storage, [&](const arborlu_io_options& /*chosen*/) {
    return read_dense(nullptr, path, scalar, rows);
  });
}

arborlu_status arborlu_write_dense(const char* path, arborlu_scalar scalar, int64_t rows,
                                   const arborlu_io_options* options, const arborlu_dense* x) {
  return guard(io_message, [&] {
    require(path, "the path");
    require(x, "x");
    check_scalar(scalar);
    const ThreadScope threads(options != nullptr ? options->threads : 0);
    write_dense(path, scalar, rows, *x);
  });
}

arborlu_status arborlu_read_matrix_in_pieces(const char* path, arborlu_scalar scalar,
                                             const arborlu_io_options* options, arborlu_take_piece take,
                                             void* context) {
  return produce_pieces(path, scalar, options, take, context,
                        [&](const arborlu_io_options& chosen, const TakeStored& pass_on) {
                          read_matrix_in_pieces(nullptr, path, scalar, chosen, usual_piece, pass_on);
                        });
}

arborlu_status arborlu_read_dense_in_pieces(const char* path, arborlu_scalar scalar, int64_t rows,
                                            const arborlu_io_options* options, arborlu_take_piece take,
                                            void* context) {
  return produce_pieces(path, scalar, options, take, context,
                        [&](const arborlu_io_options& /*chosen*/, const TakeStored& pass_on) {
                          read_dense_in_pieces(nullptr, path, scalar, rows, usual_piece, pass_on);
                        });
}

arborlu_status arborlu_generate_rows(const char* name, arborlu_scalar scalar,
                                     const arborlu_io_options* options, const arborlu_row_block* block,
                                     arborlu_matrix* a, arborlu_storage** storage) {
  return produce(name, scalar, options, a, storage, [&](const arborlu_io_options& chosen) {
    return generate_matrix(name, scalar, chosen.general != 0, given(block, "the block"));
  });
}

arborlu_status arborlu_write_dense_in_pieces(const char* path, arborlu_scalar scalar, int64_t rows,
                                             int64_t columns, const arborlu_io_options* options,
                                             arborlu_give_piece give, void* context) {
  return guard(io_message, [&] {
    const ThreadScope threads(checked_options(path, scalar, options).threads);
    if (give == nullptr) fail(ARBORLU_INVALID_INPUT, "the function for the pieces is null");
    write_dense_in_pieces(path, scalar, rows, columns, [&](Count first, Count count, void* values) {
      check_callback(give(context, first, count, values));
    });
  });
}

arborlu_status arborlu_write_text(const char* path, const char* text) {
  return guard(io_message, [&] {
    require(path, "the path");
    require(text, "the text");
    write_text(path, text);
  });
}
