// The back end for a device, and the engines for a grid.
#pragma once

#include "CplusplusFactor/factorization.h"

namespace arborlu::detail {

struct Grid;

// See shrunk() for the tile.
template <class T>
std::unique_ptr<Backend<T>> make_backend(Device& device, Index tile);

// The back end and the grid must outlive the engine. A search that a GPU cannot hold runs on the host. With a
// positive tolerance, which needs T to be single, the factors are compressed to that.
template <class T>
std::unique_ptr<Engine<T>> make_engine(Backend<T>& backend, Grid& grid, Index tile, double compression = 0);

// Single precision has few digits to lose to growth.
constexpr double least_single_threshold = 0.01;

// An engine that factors, searches and solves in single precision on the back end's device. Null where T is
// single already and nothing is compressed. The back end and the grid must outlive it, and it must outlive
// its factorizations.
template <class T>
std::unique_ptr<Engine<T>> make_mixed_engine(Backend<T>& backend, Grid& grid, Index tile, double compression);

}  // namespace arborlu::detail
