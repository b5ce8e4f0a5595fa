#include "saved/system.h"

#include "CplusplusFactor/results/records.h"
#include "comm/grid.h"
#include "factors/given_entries.h"
#include "factors/readings.h"
#include "saved/tiles.h"
#include "system/divided_member.h"

namespace arborlu::detail::saved {
namespace {

Member image_of_member(const Member& member, bool with_values) {
  Member image = member.halo ? gather_member(member, true) : member;
  image.matrix = nullptr;
  if (!with_values) image.history = {};
  if (!member.halo) {
    image.scaling.rows.resize(member.order(), 1);
    image.scaling.columns.resize(member.order(), 1);
  }
  Array<Index> columns = transversal_columns(member);
  if (member.halo) columns = member.halo->gather(columns);
  image.scaling.transversal.assign(columns.begin(), columns.end());
  return image;
}

// Calls work(the stored factors), whose scalars are narrower under mixed precision.
template <class T, class Work>
void with_stored(System<T>& system, Work work) {
  AnyStoredFactors<T> stored = system.store().factors().stored();
  stored.full ? work(std::move(*stored.full)) : work(std::move(*stored.single));
}

template <class T>
StoredFactors<Narrow<T>> compressed_factors(System<T>& system) {
  AnyStoredFactors<T> stored = system.store().factors().stored();
  if constexpr (is_single<T>)
    return std::move(*stored.full);
  else
    return std::move(*stored.single);
}

template <class T>
void read_records(Reader* reader, System<T>& system) {
  const Communicator& ranks = system.ranks();
  const Tree& tree = whole_tree(system);
  const Symmetry symmetry = system.factored_symmetry();
  const double scalar_bytes = system.store().is_mixed() ? sizeof(Narrow<T>) : sizeof(T);
  require(reader == nullptr || system.store().cost().entries / (is_symmetric(symmetry) ? 2 : 1) <=
                                   static_cast<double>(reader->remaining()) / scalar_bytes,
          "it is too short for its factors");
  with_stored(system, [&]<class Stored>(StoredFactors<Stored> stored) {
    Records<Stored> records(std::move(stored), tree, system.grid().ranks);
    for (Index begin = 0; begin < tree.eliminated();) {
      Index end = 0;
      Array<Stored> numbers;
      if (reader != nullptr) {
        reader->begin("FACT");
        reader->number(begin, begin);
        end = static_cast<Index>(reader->number(begin + 1, tree.eliminated()));
        numbers = reader->array<Stored>();
      }
      ranks.broadcast(end);
      ranks.broadcast(numbers);
      const RecordRun run = run_of_records(tree, symmetry, {begin, end});
      require(std::ssize(numbers) == run.scalars, "the factors do not fit their tree");
      records.write(run, numbers);
      begin = run.positions.end;
      advance_by(static_cast<double>(run.scalars) * system.store().cost().flops /
                 system.store().cost().entries / system.grid().ranks.size());
    }
  });
}

template <class T>
void read_factors(Reader* reader, System<T>& system) {
  system.store().compression().is_on() ? read_tiles(*reader, compressed_factors(system))
                                       : read_records(reader, system);
  if (reader != nullptr) reader->finish();
}

}  // namespace

template <class T>
arborlu_symmetry declared_symmetry(const System<T>& system) {
  const Symmetry symmetry = system.analysed().symmetry;
  if (symmetry == Symmetry::definite) return ARBORLU_POSITIVE_DEFINITE;
  if (symmetry == Symmetry::hermitian && is_complex<T>) return ARBORLU_HERMITIAN;
  return is_symmetric(symmetry) ? ARBORLU_SYMMETRIC : ARBORLU_GENERAL;
}

template <class T>
Bytes values_of(System<T>& system) {
  if (!system.whole().has_values()) return {};
  const Array<T> values = given_values(system.whole().host(), system.whole().download_values());
  Bytes bytes(bytes_of(values));
  std::ranges::copy(std::as_bytes(std::span(values)), bytes.begin());
  return bytes;
}

template <class T>
Image image_of(System<T>& system, Input::Kind kind, const Options& options, bool with_values) {
  // The factors of a system with Schur unknowns include an update, which is made again from the values.
  bool has_factors = with_values && system.border() == nullptr && !system.sound_members().empty();
  if (has_factors) system.factored();
  // A grid compresses only its subtrees, which another grid would not have. So those are made again too.
  const Compression& compression = system.store().compression();
  has_factors = has_factors && !(compression.is_on() && system.grid().ranks.size() > 1);
  const bool is_compressed = compression.is_on() && (has_factors || !compression.is_unasked());
  const Analysed& analysed = system.analysed();
  Image image{
      .kind = kind,
      .symmetry = declared_symmetry(system),
      .base = analysed.base,
      .ordering = options.analysis.ordering,
      .matching = options.analysis.matching,
      .factorizations = options.analysis.factorizations,
      .mixed = compression.is_on() ? options.analysis.mixed : system.store().is_mixed(),
      .as_definite = system.factored_symmetry() == Symmetry::definite,
      .may_have_singletons = analysed.request.singletons,
      .may_have_blocks = analysed.request.blocks,
      .has_values = with_values,
      .has_factors = has_factors,
      .user_order = options.analysis.ordering == ARBORLU_ORDERING_USER ? options.user_order : Array<Index>(),
      .schur_unknowns = options.schur_unknowns,
      .compression = is_compressed ? compression.tolerance() : 0,
      .asks_for_compression = is_compressed && !compression.is_unasked()};
  const Halo& halo = system.whole().halo();
  for (const Member& member : system.members()) {
    if (kind == Input::system)
      image.matrices.push_back({halo.order(), gather_triplets(own_triplets(system.whole()), halo)});
    else if (kind == Input::batch || image.matrices.empty())
      image.matrices.push_back({member.order(), given_triplets(*member.matrix)});
    image.members.push_back(image_of_member(member, with_values));
  }
  if (with_values) image.values = halo.is_divided() ? halo.gather(values_of(system)) : values_of(system);
  return image;
}

template <class T>
void write_factors(Writer& writer, System<T>& system) {
  if (system.store().compression().is_on()) return write_tiles(writer, compressed_factors(system));
  const Tree& tree = whole_tree(system);
  const Communicator& ranks = system.grid().ranks;
  const bool is_read = ranks.any(!writer.only_counts());
  with_stored(system, [&]<class Stored>(StoredFactors<Stored> stored) {
    Records<Stored> records(std::move(stored), tree, ranks);
    for (const RecordRun& run : cut_records(tree, system.factored_symmetry())) {
      writer.begin("FACT");
      writer.number(run.positions.begin);
      writer.number(run.positions.end);
      writer.array(is_read ? records.read(run).data() : nullptr, run.scalars);
      writer.end();
    }
  });
}

template <class T>
void restore_factors(const Image& image, bool reads, Reader* reader, System<T>& system) {
  reads = reads && (image.compression == 0 || system.ranks().size() == 1);
  if (reads && image.compression != system.store().compression().tolerance())
    system.store().compress(image.compression);
  system.store().fill_next(reads ? std::function<void()>([&] { read_factors(reader, system); }) : nullptr);
  system.factor();
  system.store().fill_next(nullptr);
  std::vector<MemberRepair> repairs;
  for (const Index k : system.sound_members())
    if (system.ranks().any(!image.members.empty() && image.members[k].history.augmented))
      repairs.push_back({k, {Repair::augment}, false});
  system.repair(std::move(repairs));
}

ARBORLU_INSTANTIATE(declared_symmetry);
ARBORLU_INSTANTIATE(values_of);
ARBORLU_INSTANTIATE(image_of);
ARBORLU_INSTANTIATE(write_factors);
ARBORLU_INSTANTIATE(restore_factors);

}  // namespace arborlu::detail::saved
