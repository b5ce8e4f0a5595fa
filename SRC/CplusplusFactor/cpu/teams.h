// The teams of a search, each of which is one thread.
#pragma once

#include "CplusplusFactor/backend.h"

namespace arborlu::detail::cpu {

template <class T>
void run_teams(Index tasks, Index rows, const TeamFunctor<T>& functor);

}  // namespace arborlu::detail::cpu
