// The X that the driver makes B from when it is given none. Each rank has its own rows of A, B and X, and
// all calls are collective.
#pragma once

#include "world.h"

namespace arborlu::driver {

// Whether the triplets are one triangle of a matrix that has both.
bool stands_for_two_triangles(const World& world, const arborlu_matrix& a, arborlu_scalar scalar);

// B := A X, where A has so many rows.
void multiply_known_x(const World& world, const arborlu_matrix& a, std::int64_t rows, arborlu_scalar scalar,
                      const arborlu_dense& b);

// ||X - Xtrue|| / ||X|| in the max-norm, for the worst column. Each column has so many copies of n rows.
double error_from_known_x(const World& world, const arborlu_dense& x, std::int64_t n, int copies,
                          arborlu_scalar scalar);

}  // namespace arborlu::driver
