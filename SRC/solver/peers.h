// What the ranks of a grid must settle together, so that each can run the same System in step with the
// others. A null grid is a single process.
#pragma once

#include "CplusplusFactor/factorization.h"
#include "analysis/analysis.h"

namespace arborlu::detail {

struct Grid;

// Rank 0 computes these, on the cores of the ranks of its node, and all get its result.
Analysis analyse_once(const Grid* grid, const Pattern& a, Magnitudes magnitudes,
                      const AnalysisRequest& request);
Weighing weigh_once(const Grid* grid, const Pattern& a, Magnitudes magnitudes, bool symmetric,
                    ScalingMethod method);

Index least_of_ranks(const Grid* grid, Index value);
int count_ranks(const Grid* grid);
Index place_on_node(const Grid* grid);  // none for a single process

// The back end and the grid must outlive it. See shrunk() for the tile.
template <class T>
std::unique_ptr<Engine<T>> make_engine(Backend<T>& backend, Grid* grid, Index tile);

}  // namespace arborlu::detail
