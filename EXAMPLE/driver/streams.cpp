#include "streams.h"

#include <algorithm>
#include <exception>
#include <optional>

#include "arborlu.hpp"

namespace arborlu::driver {
namespace {

// Rank 0 makes a call of the library, whose callback starts each round with a Message. All ranks take part in
// the round, which must fail on all or on none.
template <class Message>
class Rounds {
 public:
  Rounds(const World& world, std::function<void(const Message&)> round)
      : world_(world), round_(std::move(round)) {}

  template <class Call>
  void run(Call call) {
    const arborlu_status status = world_.is_first() ? call() : ARBORLU_SUCCESS;
    while (const auto message = world_.from_first(std::optional<Message>())) join(*message);
    if (failure_) std::rethrow_exception(failure_);
    world_.together([&] { check_io(status); });
  }

  arborlu_status start(const Message& message) {
    world_.from_first(std::optional(message));
    join(message);
    return failure_ ? ARBORLU_INTERNAL_ERROR : ARBORLU_SUCCESS;
  }

 private:
  void join(const Message& message) {
    try {
      round_(message);
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  const World& world_;
  std::function<void(const Message&)> round_;
  std::exception_ptr failure_;
};

// The signature of a callback, for a function object that is its context.
template <class Function, class... Arguments>
arborlu_status call_back(void* function, Arguments... arguments) {
  return (*static_cast<Function*>(function))(arguments...);
}

// read(take, context) reads the file. Without `rows` it is square.
template <class Read>
void read_to_owners(const World& world, arborlu_scalar scalar, std::optional<std::int64_t> rows,
                    const Keep& keep, Read read) {
  arborlu_matrix piece{};
  Rounds<Shape> rounds(world, [&](const Shape& shape) {
    std::vector<Entry> entries;
    world.together([&] {
      entries.reserve(piece.entries);
      for_each_entry(piece, scalar, [&](const Entry& entry) { entries.push_back(entry); });
    });
    entries = world.send_to_owners(entries, shape.rows);
    world.together([&] { keep(shape, entries); });
  });
  auto take = [&](const arborlu_matrix* given) {
    piece = *given;
    return rounds.start({rows.value_or(piece.n), piece.n, piece.symmetry});
  };
  rounds.run([&] { return read(call_back<decltype(take), const arborlu_matrix*>, &take); });
}

// Values of a dense matrix, which are numbered down one column after another.
struct Stretch {
  std::int64_t first, count;
};

std::vector<Entry> own_part(Stretch wanted, std::int64_t rows, Rows own, arborlu_scalar scalar,
                            const arborlu_dense& x) {
  std::vector<Entry> entries;
  const std::int64_t end = wanted.first + wanted.count;
  with_type(scalar, [&]<class T>(T /*type*/) {
    for (std::int64_t j = wanted.first / rows; j * rows < end; ++j) {
      const T* column = static_cast<const T*>(x.values) + j * x.leading_dimension;
      for (std::int64_t i = std::max(own.first, wanted.first - j * rows);
           i < std::min(own.first + own.count, end - j * rows); ++i)
        entries.push_back(
            {static_cast<std::int32_t>(i), static_cast<std::int32_t>(j), column[i - own.first]});
    }
  });
  return entries;
}

}  // namespace

void check_io(arborlu_status status) {
  if (status != ARBORLU_SUCCESS) throw Exception(status, arborlu_io_message());
}

void read_matrix_to_owners(const World& world, const std::string& path, arborlu_scalar scalar,
                           const arborlu_io_options& io, const Keep& keep) {
  read_to_owners(world, scalar, std::nullopt, keep, [&](arborlu_take_piece take, void* context) {
    return arborlu_read_matrix_in_pieces(path.c_str(), scalar, &io, take, context);
  });
}

void read_dense_to_owners(const World& world, const std::string& path, arborlu_scalar scalar,
                          std::int64_t rows, const arborlu_io_options& io, const Keep& keep) {
  read_to_owners(world, scalar, rows, keep, [&](arborlu_take_piece take, void* context) {
    return arborlu_read_dense_in_pieces(path.c_str(), scalar, rows, &io, take, context);
  });
}

void write_from_owners(const World& world, const std::string& path, arborlu_scalar scalar, std::int64_t rows,
                       const arborlu_io_options& io, const arborlu_dense& own) {
  if (world.size() == 1) return check_io(arborlu_write_dense(path.c_str(), scalar, rows, &io, &own));
  void* values = nullptr;
  Rounds<Stretch> rounds(world, [&](Stretch wanted) {
    std::vector<Entry> entries;
    world.together([&] { entries = own_part(wanted, rows, world.own_rows(rows), scalar, own); });
    with_type(scalar, [&]<class T>(T /*type*/) {
      for (const auto& [i, j, value] : world.send_to_first(entries))
        static_cast<T*>(values)[i + j * rows - wanted.first] = narrowed<T>(value);
    });
  });
  auto give = [&](std::int64_t first, std::int64_t count, void* place) {
    values = place;
    return rounds.start({first, count});
  };
  rounds.run([&] {
    return arborlu_write_dense_in_pieces(path.c_str(), scalar, rows, own.columns, &io,
                                         call_back<decltype(give), std::int64_t, std::int64_t, void*>, &give);
  });
}

}  // namespace arborlu::driver
