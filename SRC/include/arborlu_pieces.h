/* The files and model problems of arborlu_io.h, for programs in which no process may hold the whole of A, B
   or X. These calls need no MPI. docs/formats.md is the manual for this header. */
#ifndef ARBORLU_PIECES_H
#define ARBORLU_PIECES_H

#include "arborlu_io.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gets some of a file's entries as triplets (32-bit, on the host), which live until it returns. The order and
   the symmetry are those of the whole. Any status but success ends the call, which then returns that status.
 */
typedef arborlu_status (*arborlu_take_piece)(void* context, const arborlu_matrix* piece);

/* Calls `take` at least once, and with each entry that arborlu_read_matrix would give. A fault in the file
   may be found after some pieces have been given. */
ARBORLU_API arborlu_status arborlu_read_matrix_in_pieces(const char* path, arborlu_scalar scalar,
                                                         const arborlu_io_options* options,
                                                         arborlu_take_piece take, void* context);

/* The same for the right-hand sides of arborlu_read_dense. A piece's n is their number of columns. Each value
   is the sum of the triplets in its place, or zero if there are none. */
ARBORLU_API arborlu_status arborlu_read_dense_in_pieces(const char* path, arborlu_scalar scalar, int64_t rows,
                                                        const arborlu_io_options* options,
                                                        arborlu_take_piece take, void* context);

/* Block `index` of `count` has the rows from n * index / count to just before n * (index + 1) / count,
   counted from 0 and rounded down. */
typedef struct arborlu_row_block {
  int index, count;
  int on_machine; /* how many of the blocks must fit this machine's memory together */
} arborlu_row_block;

/* As arborlu_generate_matrix, but with only the entries of one block of rows. */
ARBORLU_API arborlu_status arborlu_generate_rows(const char* name, arborlu_scalar scalar,
                                                 const arborlu_io_options* options,
                                                 const arborlu_row_block* block, arborlu_matrix* a,
                                                 arborlu_storage** storage);

/* Fills `values` with the scalars first .. first + count - 1 of a dense matrix, in which row i of column j
   has the number i + j * rows. Its status acts as that of arborlu_take_piece. */
typedef arborlu_status (*arborlu_give_piece)(void* context, int64_t first, int64_t count, void* values);

/* As arborlu_write_dense, but asks `give` for the values, in their order and up to 2^19 at a time. */
ARBORLU_API arborlu_status arborlu_write_dense_in_pieces(const char* path, arborlu_scalar scalar,
                                                         int64_t rows, int64_t columns,
                                                         const arborlu_io_options* options,
                                                         arborlu_give_piece give, void* context);

#ifdef __cplusplus
}
#endif

#endif
