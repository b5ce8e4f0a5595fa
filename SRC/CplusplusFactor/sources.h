// On the host, a factorization's slots hold no values, but say where in A those are.
#pragma once

#include "CplusplusFactor/functors/engine.h"
#include "base/parallel.h"

namespace arborlu::detail {

struct Source {
  EntryIndex entry;
  Index row, column;
};

template <class T>
Source* sources_in(const FillSlots<T>& fill) {
  return reinterpret_cast<Source*>(fill.scaled);
}

template <class T>
void list_sources(EntryIndex count, const FillSlots<T>& fill) {
  parallel_for(count, light_grain, [&](EntryIndex e) {
    if (fill.slots[e] != no_entry) sources_in(fill)[fill.slots[e]] = {e, fill.rows[e], fill.columns[e]};
  });
}

}  // namespace arborlu::detail
