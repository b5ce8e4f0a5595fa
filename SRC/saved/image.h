// All that is saved of a solver apart from its factors, on the host. docs/saved-format.md describes the
// bytes.
#pragma once

#include "matrix/host_matrix.h"
#include "saved/sections.h"
#include "system/member_analysis.h"

namespace arborlu::detail::saved {

struct Image {
  struct Matrix {
    Index order;
    Triplets entries;  // As the caller gave them.
  };

  Input::Kind kind = Input::system;
  arborlu_symmetry symmetry = ARBORLU_GENERAL;
  int base = 0;
  arborlu_ordering ordering = ARBORLU_ORDERING_AUTO;
  arborlu_choice matching = ARBORLU_AUTO;
  Count factorizations = 0;
  bool mixed = false;
  bool as_definite = false;  // The factors are Cholesky's, whatever was declared.
  bool may_have_singletons = true, may_have_blocks = true;  // In a later analysis, which a repair may make.
  bool has_values = false, has_factors = false;
  Array<Index> user_order{}, schur_unknowns{};

  double compression = 0;  // The tolerance of compressed factors, and otherwise 0.
  bool asks_for_compression = false;

  std::vector<Matrix> matrices{};  // One for each member, or for a uniform batch one in all.
  Bytes values{};

  // The members have no matrices. Where the solver has places of entries, in a transversal or a list of
  // singletons, they have the entries' columns or nothing.
  Members members{};

  Version version() const { return compression > 0 ? Version::compressed : Version::first; }
};

void write_image(Writer& writer, const Image& image);

// Checks what needs no matrix.
Image read_image(Reader& reader, Count scalar_bytes);

// Checks the rest, and gives the members to an analysis that has its matrices and its request.
void adopt_image(const Image& image, Analysed& analysed);

// Whether the image has an elimination of each member that this many ranks can follow.
bool suits(const Image& image, int ranks);

}  // namespace arborlu::detail::saved
