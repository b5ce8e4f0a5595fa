// Small real systems as programs assemble them, whose right verdicts are known by construction.
#pragma once

#include "support/generators.h"

namespace arborlu::test {

struct Loaded {
  System a;
  Values b;
};

System times(System a, Value factor);
System side_by_side(System first, const System& second);

// The stiffness of a braced plane truss with no supports. It has three rigid motions.
System free_truss(int x, int y, int seed);

// Stokes flow on a staggered grid under a moving lid. The pressure is free, and there is a solution.
Loaded cavity(int cells, arborlu_symmetry symmetry);

// Darcy flow in mixed form, in a closed square of rock with a few lenses that are more permeable by the
// contrast. The fluxes come first and the cells' pressures last. Without storage the pressure is free.
System reservoir(int cells, double contrast, int seed, arborlu_symmetry symmetry, double storage = 0);

// A Laplacian on a square with pairs of unknowns tied together, and each tie stated twice. Its nullity is
// side * side / 2.
System repeated_constraints(int side);

// C^T W C for the curl C on a cube of cells, with some weights raised by the contrast. The load is a row of
// C, so there is a solution.
Loaded curl_curl(int cells, double contrast, int seed);

// Multiple shooting for a periodic problem with a growing mode. It is well conditioned, but elimination grows
// along the cycle.
System periodic_shooting(int intervals);

// [I B^T; B 0] for the row and column sums of a square table. Its inertia is (side^2, 2 side - 1, 1).
System assignment_kkt(int side);

// Modified nodal analysis of a resistor grid in which some branches are switches, each with its resistance on
// the diagonal.
class SwitchedCircuit {
 public:
  SwitchedCircuit(int side, int seed);
  const Loaded& step();  // Throws a twentieth of the switches.

 private:
  Random random_;
  Loaded loaded_;
  std::vector<std::size_t> switches_;  // Their entries.
};

}  // namespace arborlu::test
