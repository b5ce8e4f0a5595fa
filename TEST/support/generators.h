// Seeded model problems. Where the values are complex, their real parts are a problem of the same kind.
#pragma once

#include <cstdint>
#include <vector>

#include "support/system.h"

namespace arborlu::test {

// The same numbers with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}
  double uniform(double low, double high);
  int below(int count) { return static_cast<int>(uniform(0, count)); }
  double decades(double low, double high);  // 10 to a uniform power.
  Value value();                            // Each part is between 0.25 and 1 in size.
  std::vector<int> permutation(int n);

 private:
  std::uint64_t state_;
};

Values random_values(std::size_t count, int seed);

System identity(int n);
System permuted(System a, const std::vector<int>& rows, const std::vector<int>& columns);
System shuffled(System a, int seed);  // The same matrix, with its entries in another order.
// Each row and each column is multiplied by a random power of ten, up to the given one either way.
System scaled(System a, double row_decades, double column_decades, int seed);
System block_diagonal(const System& block, int copies);

// Convection and diffusion on a grid: diagonally dominant, with a symmetric pattern.
System convection(int x, int y = 1, int z = 1);
// The graph Laplacian of a grid plus shift times I: singular for 0, and indefinite or complex as the shift
// is.
System laplacian(int x, int y, int z, Value shift, arborlu_symmetry symmetry = ARBORLU_GENERAL);
// Hermitian, with complex entries on a grid.
System positive_definite(int x, int y, int z, int seed);

// Diagonally dominant by rows, with up to per_row other entries in each.
System random_dominant(int n, int per_row, int seed);
// A random_dominant whose rows are moved off the diagonal, where `diagonal` is then added unless it is 0.
System random_weak(int n, int per_row, double diagonal, int seed);
System random_dense(int n, int seed);
// Well conditioned, with rows and columns permuted independently.
System permuted_triangular(int n, int per_row, int seed);
// A dominant diagonal, and full last rows and columns.
System arrow(int n, int hubs);

// [I B^H; B 0] with B of full rank m x n, or with B^T if ARBORLU_SYMMETRIC. The zero block is not stored, and
// the first n entries are those of I.
System saddle_point(int n, int m, int seed, arborlu_symmetry symmetry = ARBORLU_GENERAL);
// [D B^T; B 0] for flow on a random tree with a few more arcs. B's entries are 1 and -1, and D's spread over
// the given decades either way. The first `hubs` nodes each have an arc to a tenth of the others.
System network_kkt(int nodes, int hubs, double decades, int seed);

}  // namespace arborlu::test
