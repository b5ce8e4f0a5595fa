// The maxima that a functor found on each rank's rows, merged over the ranks.
#pragma once

#include "CplusplusFactor/functors/columns.h"
#include "comm/communicator.h"
#include "device/device.h"

namespace arborlu::detail {

// Collective.
template <class Functor>
void agree_on_maxima(const Communicator& ranks, std::span<Maxima> cells) {
  if (ranks.size() == 1) return;
  Array<double> maxima;
  Array<Count> counts;
  for (const Maxima& cell : cells) {
    maxima.insert(maxima.end(), cell.value, cell.value + Functor::maxima);
    if (is_count<Functor>(0)) counts.push_back(static_cast<Count>(cell.value[0]));
  }
  ranks.find_maxima(maxima);
  if (is_count<Functor>(0)) ranks.add_up(counts);
  for (std::size_t k = 0; k < cells.size(); ++k) {
    std::copy_n(&maxima[k * Functor::maxima], Functor::maxima, cells[k].value);
    if (is_count<Functor>(0)) cells[k].value[0] = static_cast<double>(counts[k]);
  }
}

// The same in a device's memory.
template <class Functor>
void agree_on_maxima(const Communicator& ranks, Device& device, Maxima* cells, Count count) {
  if (ranks.size() == 1) return;
  Array<Maxima> host(count);
  device.download(host.data(), cells, count);
  agree_on_maxima<Functor>(ranks, host);
  device.download(cells, host.data(), count);
}

}  // namespace arborlu::detail
