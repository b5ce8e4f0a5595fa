// The sections that hold compressed factors. docs/saved-format.md describes them.
#pragma once

#include "CplusplusFactor/stored.h"
#include "saved/sections.h"

namespace arborlu::detail::saved {

// The factors are those of one process, and compressed. T has single precision.
template <class T>
void write_tiles(Writer& writer, const StoredFactors<T>& stored);
template <class T>
void read_tiles(Reader& reader, const StoredFactors<T>& stored);

}  // namespace arborlu::detail::saved
