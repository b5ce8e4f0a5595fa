#include "CplusplusFactor/cuda/survey.h"

#include "CplusplusFactor/cuda/survey_kernels.h"
#include "base/scalar.h"
#include "device/cuda/cuda_device.h"
#include "sparse/selection.h"
#include "sparse/touched.h"

namespace arborlu::detail::cuda {
namespace {

constexpr int rounds_at_once = 8;  // Between two looks at the auction.
// After so many, most bids are for the same columns. The host's rows take turns, which settles that sooner.
constexpr int most_rounds = 512;

// Points the arrays into one block, since each allocation takes as long as a pass. Returns its bytes.
Count lay_out(SurveyArrays& s, std::byte* block) {
  constexpr Count alignment = 256;
  Count used = 0;
  const auto place = [&]<class... Items>(Count count, Items*&... arrays) {
    ((arrays = block == nullptr ? nullptr : reinterpret_cast<Items*>(block + used),
      used += round_up(count * Count{sizeof(Items)}, alignment)),
     ...);
  };
  place(1, s.found);
  place(s.entries, s.rows, s.columns, s.exponents);
  place(Count{s.n} + 1, s.start, s.diagonal, s.hash, s.leaders, s.row_shifts, s.column_shifts, s.largest,
        s.lots, s.offers, s.bids, s.bidders[0], s.bidders[1]);
  return used;
}

template <class Item>
Array<Item> fetch(Device& device, const Item* items, Count count) {
  Array<Item> copy = touched<Item>(count);
  device.download(copy.data(), items, count);
  return copy;
}

Findings findings(Device& device, const SurveyArrays& s) { return fetch(device, s.found, 1)[0]; }

// All rows bid at once in every round. The host goes on from wherever this stops.
AuctionStart begin_auction(CudaDevice& device, const SurveyArrays& s) {
  open_auction(device.queue(), s);
  Findings found = findings(device, s);
  const auto passes = [&] { return static_cast<double>(found.bids) / s.n; };
  const auto goes_on = [&] {
    const Index bidders = found.bidders[0];
    return bidders > s.n / spared_share && passes() < (bidders > s.n / war_share ? war_passes : brief_passes);
  };
  for (int round = 0; round < most_rounds && goes_on(); found = findings(device, s))
    for (const int end = round + rounds_at_once; round < end; round += 2)
      bid_twice(device.queue(), s, found.bidders[0]);
  return {fetch(device, s.lots, s.n), passes()};
}

}  // namespace

template <class T>
std::optional<SurveyedMatrix> survey_matrix(Device& device, const arborlu_matrix& a, bool always_matched) {
  auto& gpu = static_cast<CudaDevice&>(device);
  SurveyArrays s{};
  s.n = static_cast<Index>(a.n);
  s.entries = a.entries;
  const Buffer<std::byte> block(device, lay_out(s, nullptr));
  lay_out(s, block.data());
  device.zero(s.found, sizeof(Findings));
  read_matrix<T>(gpu.queue(), s, a);
  Findings found = findings(device, s);
  const bool symmetric = a.symmetry != ARBORLU_GENERAL,
             mirrored = found.lopsided == decltype(found.lopsided){};
  if (found.faulty != 0 || (symmetric && !mirrored)) return std::nullopt;

  if (mirrored) find_leaders(gpu.queue(), s);
  equilibrate(gpu.queue(), s, symmetric);
  SurveyedMatrix result{};
  result.matrix = {{fetch(device, s.start, Count{s.n} + 1), fetch(device, s.columns, s.entries)},
                   {static_cast<EntryIndex>(s.entries), {}, {}}};
  found = findings(device, s);
  result.positive_diagonal = found.positive == s.n;
  result.survey.symmetric_pattern = mirrored;
  if (mirrored && found.false_twins == 0) result.survey.leaders = fetch(device, s.leaders, s.n);
  ScalingStart& scaling = result.survey.scaling;
  scaling.shifts.rows = fetch(device, s.row_shifts, s.n);
  scaling.shifts.columns = symmetric ? copy_of(scaling.shifts.rows) : fetch(device, s.column_shifts, s.n);
  scaling.diagonal = {fetch(device, s.diagonal, s.n), found.zero, found.weak};
  if (always_matched || found.zero > 0 || scaling.diagonal.is_weak())
    result.exponents = fetch(device, s.exponents, s.entries);
  if (scaling.diagonal.is_weak()) scaling.auction = begin_auction(gpu, s);
  return result;
}

ARBORLU_INSTANTIATE(survey_matrix);

}  // namespace arborlu::detail::cuda
