// Lets Clang 14 parse CUDA 13 for clang-tidy. Clang includes a header of this name, which CUDA no longer has,
// and lacks the loads and stores with cache hints, and the reductions over a warp.
#pragma once

// clang-format off
template <class T> __attribute__((device)) T __ldca(const T*);
template <class T> __attribute__((device)) T __ldcg(const T*);
template <class T> __attribute__((device)) T __ldcs(const T*);
template <class T> __attribute__((device)) T __ldcv(const T*);
template <class T> __attribute__((device)) void __stcg(T*, T);
template <class T> __attribute__((device)) void __stcs(T*, T);
__attribute__((device)) int __reduce_max_sync(unsigned, int);
template <class T> __attribute__((device)) T __reduce_add_sync(unsigned, T);
// clang-format on
