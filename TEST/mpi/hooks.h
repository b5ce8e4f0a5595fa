// What this program sees of the library's allocations and MPI calls, by standing in for them.
#pragma once

#include <atomic>

namespace arborlu::test {

extern std::atomic<long> countdown;  // The allocation that takes this from 0 fails.
extern long sent_bytes;              // By MPI_Isend.
extern long communicators;           // Made and not yet freed.

}  // namespace arborlu::test
