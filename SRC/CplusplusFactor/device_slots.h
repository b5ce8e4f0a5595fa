// The slots of A's entries, for a device that finds them itself.
#pragma once

#include "device/device.h"
#include "plan/assembly.h"

namespace arborlu::detail {

// A's pattern in a device's memory.
struct EntryLines {
  const Index *rows, *columns;  // Of each entry.
};

// These take the place of the Assembly's arrays of the same names.
struct DeviceSlots {
  Buffer<EntryIndex> slots;
  Buffer<Place> places;

  // These if they have been found, and otherwise the assembly's.
  const EntryIndex* slots_or(const Assembly& assembly, Mirrors& mirror) const {
    return assembly.slots.empty() ? slots.data() : mirror(assembly.slots);
  }
  const Place* places_or(const Assembly& assembly, Mirrors& mirror) const {
    return assembly.slots.empty() ? places.data() : mirror(assembly.places);
  }
};

// Fills `slots`, and returns Assembly::slot_start.
using FindSlots = Array<EntryIndex> (*)(Device& device, const Tree& tree, const Pattern& a, EntryLines lines,
                                        bool symmetric, DeviceSlots& slots);

}  // namespace arborlu::detail
