#include "factors/whole_matrix.h"

#include "factors/given_entries.h"

namespace arborlu::detail {

template <class T>
WholeMatrix<T>::WholeMatrix(System<T>& system) : values(system.matrix().download_values()) {
  const Halo& halo = system.halo();
  const std::shared_ptr<const Scaling> own = join_scalings(system.members());
  scaling.rows = halo.gather(own->rows);
  scaling.columns = halo.gather(own->columns);
  if (!halo.is_divided()) {
    matrix = {std::shared_ptr<void>(), &system.matrix().host()};
    return;
  }
  WholeRows rows = gather_rows(system.matrix().host().pattern, halo);
  values = rows.gather(values, halo);
  matrix =
      std::make_shared<const Canonical>(Canonical{std::move(rows.pattern), {entry_count(values), {}, {}}});
}

template <class T>
Triplets own_triplets(const DeviceMatrix<T>& a) {
  Triplets own = given_triplets(a.host());
  for (Array<Index>* lines : {&own.rows, &own.columns})
    for (Index& i : *lines) i = a.halo().whole_column(i);
  return own;
}

Triplets gather_triplets(const Triplets& own, const Halo& halo) {
  return {halo.gather(own.rows), halo.gather(own.columns)};
}

#define INSTANTIATE(T) template struct WholeMatrix<T>;
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)
ARBORLU_INSTANTIATE(own_triplets);

}  // namespace arborlu::detail
