#include "comm/route.h"

namespace arborlu::detail {
namespace {

// Moves a rank's leg to the front or to the back, with its items. Returns their number.
template <class I>
Count move_leg(Mail<I>& mail, int rank, bool to_front) {
  Legs& legs = mail.legs;
  const auto leg = std::ranges::find(legs, rank, &Leg::rank);
  if (leg == legs.end()) return 0;
  const Count count = leg->count;
  const auto begin = mail.items.begin() + leg->first, end = begin + count;
  if (to_front) {
    std::rotate(mail.items.begin(), begin, end);
    std::rotate(legs.begin(), leg, leg + 1);
  } else {
    std::rotate(begin, end, mail.items.end());
    std::rotate(leg, leg + 1, legs.end());
  }
  for (Count total = 0; Leg & own : legs) own.first = std::exchange(total, total + own.count);
  return count;
}

}  // namespace

template <class I>
Route<I>::Route(const Communicator& communicator, const Array<Source>& wanted) : ranks(communicator) {
  Mail<I> asked = send_mail<I>(ranks, [&](auto post) {
    for (const Source& source : wanted) post(source.rank, source.item);
  });
  Mail<I> places = write_mail<I>(ranks, [&](auto post) {
    for (std::size_t k = 0; k < wanted.size(); ++k) post(wanted[k].rank, static_cast<I>(k));
  });
  move_leg(asked, ranks.rank(), false);
  const Count kept = move_leg(places, ranks.rank(), true);
  legs = {std::move(asked.legs), std::move(places.legs), std::ssize(asked.items), std::ssize(wanted), kept};
  sent = std::move(asked.items);
  placed = std::move(places.items);
}

template struct Route<Index>;
template struct Route<EntryIndex>;

Route<Index> route_rows(const RowBlocks& blocks, std::span<const Index> wanted) {
  Array<Route<Index>::Source> sources(wanted.size());
  std::ranges::transform(wanted, sources.begin(), [&](Index row) {
    const int owner = blocks.owner(row);
    return Route<Index>::Source{owner, row - blocks.of(owner).begin};
  });
  return {blocks.ranks(), sources};
}

}  // namespace arborlu::detail
