// The solve of one column on a GPU. It has no barriers between levels: the sweep is one list of tasks, with
// producers before consumers, and each task waits only for the values that it needs (see column_mail.cuh).
//
// The list is cut into launches where it changes between the two kernels. A launch starts once all blocks of
// the one before it have started, and blocks start in the order of their numbers, which CUB's single-pass
// scan relies on too. So a task only ever waits for one that is running.
#pragma once

#include "CplusplusFactor/cuda/strips.h"

namespace arborlu::detail::cuda {

// One warp solves the pivots of an unfused front with at most this many, and other warps its panel in pieces.
// A front with more is cut into strips, whose inverted diagonal tiles are quicker than a long substitution.
constexpr Index warp_pivots = 32;
constexpr Index piece_rows = 64;

enum class Job : std::uint8_t {
  up_to_8,   // Four fronts of at most 8 rows.
  up_to_16,  // Two fronts of at most 16 rows.
  whole,     // One fused front.
  triangle,  // The pivots of an unfused front.
  piece      // piece_rows rows of the panel of such a front.
};

// The work of one warp.
struct WarpTask {
  Job job;

  // The fronts, with none for those that are missing. A triangle or a piece has instead its front, the start
  // of that front's partial sums, and the number of the piece.
  Index items[4];
};

// Where values are left for other tasks, apart from the inboxes.
template <class T>
struct Mail {
  T* solution;  // By position.
  T* sums;      // Going backward, what each piece contributes to each pivot of its front.
  Index eliminated;
  const Index* parents;  // Of the tree's fronts. Null if no root has an update.
};

// Empties the mail's solution and some other boxes, and divides by the sweep's divisors.
template <class T>
void clear_mail(Queue queue, const Sweep<T>& sweep, const Mail<T>& mail, std::span<T> boxes);

// Empties the solution and the inboxes of only these fronts, and some other boxes.
template <class T>
void clear_mail_of(Queue queue, const Sweep<T>& sweep, const Mail<T>& mail, Range fronts, std::span<T> boxes);

// Going backward the tasks are taken from last to first. A launch that `waits` overlaps no earlier one.
template <class T>
void run_warp_tasks(Queue queue, bool waits, const Sweep<T>& sweep, const Mail<T>& mail,
                    std::span<const WarpTask> tasks, bool forward);

template <class T>
void run_column_strips(Queue queue, bool waits, const Sweep<T>& sweep, const Mail<T>& mail,
                       std::span<const Strip> strips, bool forward);

template <class T>
std::unique_ptr<Sweeper<T>> make_column_sweeper(CudaDevice& device, const Plan& plan);

}  // namespace arborlu::detail::cuda
