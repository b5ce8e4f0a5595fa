// A distributed solver, to which each rank gives its block of a system that all of them know.
#pragma once

#include "arborlu_mpi.h"
#include "support/checked_solver.h"
#include "support/generators.h"

namespace arborlu::test {

constexpr int small_tile = 3;  // Fronts of a few dozen rows then have several tiles on each rank.

int own_rank(MPI_Comm ranks = MPI_COMM_WORLD);
int rank_count(MPI_Comm ranks = MPI_COMM_WORLD);
bool on_last_rank();

// All layers, one layer, and where the ranks allow it both.
std::vector<arborlu_grid> shapes();

enum class Split { even, backwards_with_gaps, all_on_first };

struct GridSetup {
  arborlu_scalar scalar = ARBORLU_DOUBLE;
  arborlu_grid shape{};
  int tile = small_tile;
  Split split = Split::even;
  Layout layout{};
  MPI_Comm ranks = MPI_COMM_WORLD;
};

// One rank's rows of a system. A rank with none has null pointers.
struct Block {
  Block(const System& a, const GridSetup& setup);
  arborlu_matrix view() const;
  Bytes rows_of(const Values& whole, int columns) const;

  GridSetup setup;
  int n, first, count;
  Input input;
};

class GridSolver : private CheckedSolver {
 public:
  GridSolver(const GridSetup& setup, arborlu_device device);

  using CheckedSolver::gave;
  using CheckedSolver::handle;
  using CheckedSolver::message;
  using CheckedSolver::set;
  using CheckedSolver::statistic;

  arborlu_status analyse(const System& a);
  arborlu_status load(const System& a);
  arborlu_status refactor(const System& a);

  // Every rank gets the whole solution. With `bare` the factors are only applied.
  Solution solve(const Values& b, arborlu_operation operation = ARBORLU_NO_TRANSPOSE,
                 bool bare = false) const;
  Values right_hand_side(int columns = 1, arborlu_operation operation = ARBORLU_NO_TRANSPOSE) const;

  testing::AssertionResult solves(int columns = 1, arborlu_operation operation = ARBORLU_NO_TRANSPOSE) const;
  testing::AssertionResult loads_and_solves(const System& a);
  // The factors alone get half the digits, so no repair can be hiding a fault in them.
  testing::AssertionResult inverts(int columns, arborlu_operation operation) const;

  std::vector<arborlu_share> shares() const;

 private:
  GridSetup setup_;
  System a_;
};

}  // namespace arborlu::test
