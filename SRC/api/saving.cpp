// Saving and loading. A load is an analysis of the saved matrix that takes its results from the file.
#include "api/factor_calls.h"

#include "factors/whole_matrix.h"
#include "saved/system.h"

namespace arborlu::detail {
namespace {

// Collective: gives each rank the entries of rank 0's single system that lie in its block, in their order.
void deal_entries(saved::Image& image, const RowBlocks& blocks, Count scalar_bytes) {
  const Communicator& ranks = blocks.ranks();
  const Index order = image.matrices.front().order;
  auto& entries = image.matrices.front().entries;
  for (const Index row : entries.rows)
    saved::require(row >= 0 && row < order, "an entry is outside the matrix");
  const Mail<Count> places = write_mail<Count>(ranks, [&](auto post) {
    for (Count k = 0; k < std::ssize(entries.rows); ++k) post(blocks.owner(entries.rows[k]), k);
  });
  const Legs own = announce(ranks, places.legs);
  const auto deal = [&]<class Item>(Array<Item>& items, Count width) {
    Array<Item> sorted(items.size());
    for (Count k = 0; k < std::ssize(places.items); ++k)
      std::copy_n(items.begin() + places.items[k] * width, width, sorted.begin() + k * width);
    items = Array<Item>(total_of(own) * width);
    exchange(ranks, sorted.data(), places.legs, items.data(), own, width * sizeof(Item));
  };
  deal(entries.rows, 1);
  deal(entries.columns, 1);
  if (image.has_values) deal(image.values, scalar_bytes);
}

// Collective: gives the other ranks what they need to know of rank 0's image of a single system.
void share_head(saved::Image& image, const Communicator& ranks) {
  ranks.broadcast(image.kind);
  if (image.kind != Input::system) fail(ARBORLU_INVALID_INPUT, "a saved batch cannot be loaded on a grid");
  if (ranks.rank() != 0) image.matrices.emplace_back();
  [&](auto&... fields) { (ranks.broadcast(fields), ...); }(image.symmetry, image.base, image.ordering,
                                                           image.has_values, image.has_factors,
                                                           image.compression, image.matrices.front().order);
}

// Makes the indices count from the base.
arborlu_matrix describe(Count order, Triplets& entries, const void* values, int base,
                        arborlu_symmetry symmetry) {
  for (Array<Index>* indices : {&entries.rows, &entries.columns})
    for (Index& i : *indices) i += i < order ? base : 0;
  return {order,    std::ssize(entries.rows), entries.rows.data(), entries.columns.data(),
          values,   ARBORLU_TRIPLETS,         ARBORLU_INT32,       base,
          symmetry, ARBORLU_HOST_MEMORY};
}

}  // namespace

Count FactorCalls::save(arborlu_contents contents, const std::function<saved::Writer::Sink(Count)>& open) {
  ranks_.broadcast(contents);
  if (contents != ARBORLU_SAVE_ANALYSIS && contents != ARBORLU_SAVE_FACTORS)
    fail(ARBORLU_INVALID_INPUT, "{} is no arborlu_contents", static_cast<int>(contents));
  Count size = 0;
  run({}, [&](auto& problem, auto&) {
    const bool with_values = contents == ARBORLU_SAVE_FACTORS;
    auto& system = with_values ? problem.factored() : problem.system();
    const saved::Image image = saved::image_of(system, solver_.kind_, solver_.agreed_, with_values);
    const auto write = [&](saved::Writer::Sink sink) {
      saved::Writer writer(image.version(), solver_.scalar(), size, std::move(sink));
      if (is_first()) saved::write_image(writer, image);
      if (image.has_factors) saved::write_factors(writer, system);
      return writer.size();
    };
    size = write(nullptr);
    ranks_.broadcast(size);
    saved::Writer::Sink sink = is_first() ? open(size) : nullptr;
    if (ranks_.any(sink != nullptr)) write(std::move(sink));
  });
  return size;
}

void FactorCalls::load(Count size, const saved::Reader::Source& source) {
  const Count scalar_bytes = solver_.scalar_bytes_;
  std::optional<saved::Reader> reader;
  saved::Image image;
  if (is_first()) {
    image = saved::read_image(reader.emplace(solver_.scalar(), size, source), scalar_bytes);
    if (!image.has_factors) reader->finish();
  }
  if (solver_.is_distributed_) share_head(image, ranks_);
  if (ranks_.any(solver_.local_rows_.has_value())) {
    arborlu_matrix empty{};
    empty.n = image.matrices.front().order;
    deal_entries(image, agree_on_blocks(ranks_, empty, solver_.local_rows_).blocks, scalar_bytes);
  }
  std::vector<arborlu_matrix> matrices;
  Count first = 0;
  for (auto& [order, entries] : image.matrices) {
    matrices.push_back(describe(order, entries, image.has_values ? image.values.data() + first : nullptr,
                                image.base, image.symmetry));
    first += std::ssize(entries.rows) * scalar_bytes;
  }

  Options options = solver_.options;
  options.analysis.ordering = image.ordering;
  options.analysis.matching = image.matching;
  options.analysis.factorizations = image.factorizations;
  options.analysis.mixed = image.mixed;
  if (image.asks_for_compression) {
    options.analysis.compress = ARBORLU_ALWAYS;
    options.analysis.compression_tolerance = image.compression;
  } else if (image.has_factors && options.analysis.compress == ARBORLU_ALWAYS) {
    options.analysis.compress = ARBORLU_AUTO;  // The saved factors are taken as they are.
  }
  options.user_order = image.user_order;
  options.schur_unknowns = image.schur_unknowns;
  const bool suits = !ranks_.any(!saved::suits(image, ranks_.size()));
  const std::function<void(Analysed&)> adopt = [&](Analysed& analysed) {
    saved::adopt_image(image, analysed);
  };
  solver_.analyse({.kind = image.kind,
                   .matrices = matrices.data(),
                   .count = image.kind == Input::system ? 1 : std::ssize(image.members),
                   .adopt = suits ? &adopt : nullptr},
                  options);
  if (!image.has_values) return;
  image.matrices.clear();
  image.values = {};
  try {
    run({ARBORLU_STAT_SECONDS_FACTOR}, [&](auto& problem, auto&) {
      saved::restore_factors(image, suits && image.has_factors, reader ? &*reader : nullptr,
                             problem.system());
    });
    ranks_.check_in(Collective::call);
    solver_.wants_factors_ = true;
  } catch (...) {
    solver_.forget_analysis();
    throw;
  }
}

void FactorCalls::report_matrix(arborlu_matrix& a, Triplets& triplets, Bytes& values) {
  run({}, [&](auto& problem, auto&) {
    auto& system = problem.system();
    const Halo& halo = system.whole().halo();
    triplets = own_triplets(system.whole());
    values = saved::values_of(system);
    if (halo.is_divided()) {
      triplets = gather_triplets(triplets, halo);
      values = halo.gather(values);
      ranks_.broadcast(triplets.rows);
      ranks_.broadcast(triplets.columns);
      ranks_.broadcast(values);
    }
    a = describe(order(), triplets, values.empty() ? nullptr : values.data(), system.analysed().base,
                 saved::declared_symmetry(system));
  });
}

}  // namespace arborlu::detail
