// Between a System and what is saved of it. On a grid these are collective.
#pragma once

#include "saved/image.h"
#include "system/system.h"

namespace arborlu::detail::saved {

template <class T>
arborlu_symmetry declared_symmetry(const System<T>& system);

// In the order of this rank's entries, or empty if there are none.
template <class T>
Bytes values_of(System<T>& system);

// With values, the system must have factors. On a grid only rank 0's image is whole.
template <class T>
Image image_of(System<T>& system, Input::Kind kind, const Options& options, bool with_values);

// For an image that has factors.
template <class T>
void write_factors(Writer& writer, System<T>& system);

// Gives the factors to a system that was made from the image, and has its values. They are read, or else
// computed. On a grid only rank 0 has the reader, and the members of the image.
template <class T>
void restore_factors(const Image& image, bool reads, Reader* reader, System<T>& system);

}  // namespace arborlu::detail::saved
