// A test's system in the form that an Engine takes, for tests that link the factorization's layers.
#pragma once

#include "CplusplusFactor/factorization.h"
#include "analysis/analysis.h"
#include "sparse/canonical.h"
#include "support/system.h"

namespace arborlu::test {

// The real parts of the system, with no scaling.
struct EngineInput {
  explicit EngineInput(const System& system)
      : pattern(detail::canonicalise(Input(system, ARBORLU_DOUBLE).view()).pattern),
        rows(detail::expand(pattern.start)),
        values(pattern.entries()),
        ones(system.n, 1) {
    for (const Entry& entry : system.entries)
      values[pattern.find(entry.row, entry.column)] += entry.value.real();
  }

  detail::ScaledMatrix<double> matrix() const {
    return {values.data(), rows.data(), pattern.index.data(), detail::entry_count(rows),
            ones.data(),   ones.data()};
  }
  detail::Tree tree() const {
    return detail::analyse(pattern, {},
                           {true, ARBORLU_NEVER, {ARBORLU_ORDERING_AMD, {}, detail::cpu_costs(1)}})
        .tree;
  }

  detail::Pattern pattern;
  detail::Array<detail::Index> rows;
  std::vector<double> values, ones;
};

}  // namespace arborlu::test
