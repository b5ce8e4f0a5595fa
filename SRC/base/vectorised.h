// The attribute of the CPU's inner loops.
#pragma once

// Compiles a function for each generation of vector units, and picks one when the program starts.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define ARBORLU_VECTORISED \
  __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define ARBORLU_VECTORISED
#endif
