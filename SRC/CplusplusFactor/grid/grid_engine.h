// Factorizations that are divided among the ranks of a grid.
#pragma once

#include "CplusplusFactor/factorization.h"
#include "comm/grid.h"

namespace arborlu::detail {

// Its calls are collective, and so are those of its factorizations that exchange data. They take each rank's
// own tree, and its own rows of A, B and X. The back end and the grid must outlive it.
template <class T>
std::unique_ptr<Engine<T>> make_grid_engine(Backend<T>& backend, Grid& grid, Index tile,
                                            Compressor<T> compressor = {});

}  // namespace arborlu::detail
