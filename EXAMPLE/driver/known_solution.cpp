#include "known_solution.h"

#include <algorithm>

namespace arborlu::driver {
namespace {

// The values lie between 1 and 2 and are exact in every precision. They vary, so that a misplaced entry
// shows.
double known_x(std::int64_t row, std::int64_t column) {
  return 1 + static_cast<double>((5 * row + 3 * column) % 17) / 16;
}

Entry image_of(const Entry& entry, arborlu_symmetry symmetry) {
  return {entry.column, entry.row, symmetry == ARBORLU_SYMMETRIC ? entry.value : conj(entry.value)};
}

bool has(Rows rows, std::int64_t i) { return i >= rows.first && i < rows.first + rows.count; }

// The entries of this rank's rows that are mirror images of other ranks' entries.
std::vector<Entry> foreign_images(const World& world, const arborlu_matrix& a, arborlu_scalar scalar) {
  const std::int64_t step = std::min(1 << 20, INT32_MAX / world.size());
  const Rows own = world.own_rows(a.n);
  std::vector<Entry> received;
  for (std::int64_t begin = 0; world.any(begin < a.entries); begin += step) {
    std::vector<Entry> images;
    world.together([&] {
      for_each_entry(a, scalar, begin, std::min(begin + step, a.entries), [&](const Entry& entry) {
        if (!has(own, entry.column)) images.push_back(image_of(entry, a.symmetry));
      });
    });
    images = world.send_to_owners(images, a.n);
    world.together([&] { received.insert(received.end(), images.begin(), images.end()); });
  }
  return received;
}

}  // namespace

bool stands_for_two_triangles(const World& world, const arborlu_matrix& a, arborlu_scalar scalar) {
  if (a.symmetry == ARBORLU_GENERAL) return false;
  bool upper = false, lower = false;
  for_each_entry(a, scalar, [&](const Entry& entry) {
    upper |= entry.row < entry.column;
    lower |= entry.row > entry.column;
  });
  return !(world.any(upper) && world.any(lower));
}

void multiply_known_x(const World& world, const arborlu_matrix& a, std::int64_t rows, arborlu_scalar scalar,
                      const arborlu_dense& b) {
  const bool mirror = stands_for_two_triangles(world, a, scalar);
  const std::vector<Entry> images = mirror ? foreign_images(world, a, scalar) : std::vector<Entry>();
  const Rows own = world.own_rows(rows);
  std::vector<Wide> sums;
  world.together([&] { sums.resize(own.count); });
  for (std::int64_t column = 0; column < b.columns; ++column) {
    const auto add = [&](const Entry& entry) {
      sums[entry.row - own.first] += entry.value * known_x(entry.column, column);
    };
    for_each_entry(a, scalar, [&](const Entry& entry) {
      add(entry);
      if (mirror && entry.row != entry.column && has(own, entry.column)) add(image_of(entry, a.symmetry));
    });
    std::ranges::for_each(images, add);
    with_type(scalar, [&]<class T>(T /*type*/) {
      std::ranges::transform(sums, static_cast<T*>(b.values) + column * b.leading_dimension, narrowed<T>);
    });
    std::ranges::fill(sums, 0);
  }
}

double error_from_known_x(const World& world, const arborlu_dense& x, std::int64_t n, int copies,
                          arborlu_scalar scalar) {
  const Rows own = world.own_rows(n);
  const std::int64_t columns = x.columns * copies;
  std::vector<double> errors, sizes;
  world.together([&] { sizes = errors = std::vector<double>(columns); });
  with_type(scalar, [&]<class T>(T /*type*/) {
    const auto* next = static_cast<const T*>(x.values);
    for (std::int64_t column = 0; column < columns; ++column)
      for (std::int64_t row = own.first; row < own.first + own.count; ++row) {
        const std::conditional_t<std::is_floating_point_v<T>, double, Wide> value = *next++;
        errors[column] = std::max(errors[column], std::abs(value - known_x(row, column / copies)));
        sizes[column] = std::max(sizes[column], std::abs(value));
      }
  });
  world.take_largest(errors);
  world.take_largest(sizes);
  double worst = 0;
  for (std::int64_t column = 0; column < columns; ++column)
    if (errors[column] > 0) worst = std::max(worst, errors[column] / sizes[column]);
  return worst;
}

}  // namespace arborlu::driver
