// The kernels of a survey. Each function only queues its work.
#pragma once

#include <array>

#include "analysis/survey.h"
#include "arborlu.h"
#include "device/cuda/queue.h"

namespace arborlu::detail::cuda {

// All of it starts as zero.
struct Findings {
  int faulty;                        // An index or a value is bad, or a row does not ascend.
  std::array<unsigned, 2> lopsided;  // Checksums of the lower triangle, less those of the upper one.
  Index positive, zero, weak;        // Diagonal entries.
  int false_twins;                   // Rows with one hash were found to differ.
  std::array<int, most_equilibration_sweeps> moved;
  int largest_cost;
  std::array<Index, 2> bidders;  // Of this round and the next, in turn.
  unsigned long long bids;
};

// Arrays in the GPU's memory.
struct SurveyArrays {
  Index n;
  Count entries;
  Findings* found;
  // For each entry. An auction turns the exponents into costs.
  Index *rows, *columns;
  std::int16_t* exponents;
  // For each row. Only the starts have one more.
  Count* start;
  EntryIndex* diagonal;
  std::uint32_t* hash;
  Index* leaders;
  int *row_shifts, *column_shifts, *largest;
  Lot* lots;
  Count* offers;
  Bid* bids;
  std::array<Index*, 2> bidders;
};

// The others may run only if this one finds no fault.
template <class T>
void read_matrix(Queue queue, const SurveyArrays& s, const arborlu_matrix& a);
void find_leaders(Queue queue, const SurveyArrays& s);
void equilibrate(Queue queue, const SurveyArrays& s, bool symmetric);  // It also inspects the diagonal.

void open_auction(Queue queue, const SurveyArrays& s);
void bid_twice(Queue queue, const SurveyArrays& s, Index most_bidders);

}  // namespace arborlu::detail::cuda
