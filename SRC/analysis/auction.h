// A quick, nearly optimal start for the matching.
#pragma once

#include "sparse/pattern.h"

namespace arborlu::detail {

struct Lot {
  int price;
  Index owner;  // The row that holds this column, or none.
};

// Every price is 0, and each row whose diagonal entry costs nothing holds it.
Array<Lot> cheap_diagonal(const Pattern& a, const Array<int>& costs);

// Bertsekas's auction of the columns among the rows, stopped after work in proportion to the entries. Each
// owner's cost plus price is within 1 of the least in its row. The costs are those that match() takes.
Array<Lot> auction(const Pattern& a, const Array<int>& costs);

}  // namespace arborlu::detail
