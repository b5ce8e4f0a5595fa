#include "support/generators.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace arborlu::test {
namespace {

std::vector<std::pair<int, int>> grid_edges(int x, int y, int z) {
  std::vector<std::pair<int, int>> edges;
  for (int v = 0; v < x * y * z; ++v)
    for (const auto& [stride, side] : {std::pair{1, x}, {x, y}, {x * y, z}})
      if (v / stride % side > 0) edges.emplace_back(v, v - stride);
  return edges;
}

// Up to `count` different numbers below `limit`.
std::vector<int> distinct(Random& random, int count, int limit) {
  std::vector<int> chosen;
  for (int k = 0; k < count && limit > 0; ++k) {
    const int number = random.below(limit);
    if (std::find(chosen.begin(), chosen.end(), number) == chosen.end()) chosen.push_back(number);
  }
  return chosen;
}

// Adds a real diagonal that outweighs the rest of each row by the margin.
System made_dominant(System a, double margin) {
  std::vector<double> sums(a.n, margin);
  for (const Entry& entry : a.entries) sums[entry.row] += std::abs(entry.value);
  for (int i = 0; i < a.n; ++i) a.add(i, i, sums[i]);
  return a;
}

std::vector<int> rotation(int n, int step) {
  std::vector<int> order(n);
  for (int i = 0; i < n; ++i) order[i] = (i + step) % n;
  return order;
}

}  // namespace

// Steele, Lea and Flood's SplitMix generator.
double Random::uniform(double low, double high) {
  std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return low + (high - low) * 0x1p-53 * static_cast<double>((z ^ z >> 31) >> 11);
}

double Random::decades(double low, double high) { return std::pow(10.0, uniform(low, high)); }

Value Random::value() {
  const auto part = [&] {
    const double offset = uniform(-0.75, 0.75);
    return offset + std::copysign(0.25, offset);
  };
  return {part(), part()};
}

std::vector<int> Random::permutation(int n) {
  std::vector<int> order = rotation(n, 0);
  for (int k = n - 1; k > 0; --k) std::swap(order[k], order[below(k + 1)]);
  return order;
}

Values random_values(std::size_t count, int seed) {
  Random random(seed);
  Values values(count);
  for (Value& value : values) value = random.value();
  return values;
}

System identity(int n) { return made_dominant({n}, 1); }

System permuted(System a, const std::vector<int>& rows, const std::vector<int>& columns) {
  for (Entry& entry : a.entries) entry = {rows[entry.row], columns[entry.column], entry.value};
  return a;
}

System shuffled(System a, int seed) {
  const std::vector<Entry> entries = std::exchange(a.entries, {});
  for (const int k : Random(seed).permutation(static_cast<int>(entries.size())))
    a.entries.push_back(entries[k]);
  return a;
}

System scaled(System a, double row_decades, double column_decades, int seed) {
  Random random(seed);
  std::vector<double> rows(a.n), columns(a.n);
  for (double& factor : rows) factor = random.decades(-row_decades, row_decades);
  for (double& factor : columns) factor = random.decades(-column_decades, column_decades);
  if (a.symmetry != ARBORLU_GENERAL) columns = rows;
  for (Entry& entry : a.entries) entry.value *= rows[entry.row] * columns[entry.column];
  return a;
}

System block_diagonal(const System& block, int copies) {
  System a{block.n * copies, {}, block.symmetry};
  for (int offset = 0; offset < a.n; offset += block.n)
    for (const auto& [i, j, value] : block.entries) a.add(offset + i, offset + j, value);
  return a;
}

System convection(int x, int y, int z) {
  Random random(1);
  System a{x * y * z};
  for (const auto& [u, v] : grid_edges(x, y, z)) {
    const Value wind = 0.4 * random.value();
    a.add(u, v, -1.0 - wind);
    a.add(v, u, -1.0 + wind);
  }
  return made_dominant(std::move(a), 0.1);
}

System laplacian(int x, int y, int z, Value shift, arborlu_symmetry symmetry) {
  System a{x * y * z, {}, symmetry};
  for (const auto& [u, v] : grid_edges(x, y, z)) a.add_pair(u, v, -1);
  a = made_dominant(std::move(a), 0);
  for (Entry& entry : a.entries)
    if (entry.row == entry.column) entry.value += shift;
  return a;
}

System positive_definite(int x, int y, int z, int seed) {
  Random random(seed);
  System a{x * y * z, {}, ARBORLU_POSITIVE_DEFINITE};
  for (const auto& [u, v] : grid_edges(x, y, z)) a.add_pair(u, v, random.value());
  return made_dominant(std::move(a), 0.1);
}

System random_dominant(int n, int per_row, int seed) {
  Random random(seed);
  System a{n};
  for (int i = 0; i < n; ++i)
    for (const int j : distinct(random, per_row, n))
      if (j != i) a.add(i, j, random.value());
  return made_dominant(std::move(a), 0.5);
}

System random_weak(int n, int per_row, double diagonal, int seed) {
  System a = permuted(random_dominant(n, per_row, seed), rotation(n, 1), rotation(n, 0));
  std::erase_if(a.entries, [](const Entry& entry) { return entry.row == entry.column; });
  for (int i = 0; i < n && diagonal != 0; ++i) a.add(i, i, diagonal);
  return a;
}

System random_dense(int n, int seed) {
  Random random(seed);
  System a{n};
  for (int k = 0; k < n * n; ++k) a.add(k / n, k % n, random.value());
  return a;
}

System permuted_triangular(int n, int per_row, int seed) {
  Random random(seed);
  System a{n};
  for (int i = 0; i < n; ++i)
    for (const int j : distinct(random, per_row, i)) a.add(i, j, random.value());
  const std::vector<int> rows = random.permutation(n);
  return permuted(made_dominant(std::move(a), 0.5), rows, random.permutation(n));
}

System arrow(int n, int hubs) {
  Random random(1);
  System a{n};
  for (int hub = n - hubs; hub < n; ++hub)
    for (int i = 0; i < hub; ++i) {
      a.add(hub, i, random.value());
      a.add(i, hub, random.value());
    }
  return made_dominant(std::move(a), 1);
}

System saddle_point(int n, int m, int seed, arborlu_symmetry symmetry) {
  constexpr int per_row = 3;
  Random random(seed);
  System a = declared(identity(n), symmetry);
  a.n += m;
  // Each row of B has a dominant entry in a column of its own.
  const std::vector<int> own = random.permutation(n);
  for (int i = 0; i < m; ++i) {
    a.add_pair(n + i, own[i], 2 * per_row);
    for (const int j : distinct(random, per_row, n))
      if (j != own[i]) a.add_pair(n + i, j, random.value());
  }
  return a;
}

System network_kkt(int nodes, int hubs, double decades, int seed) {
  constexpr int reach = 5, sparsity = 10;
  Random random(seed);
  System a{nodes, {}, ARBORLU_SYMMETRIC};
  const auto add_arc = [&](int tail, int head) {
    const int arc = a.n++;
    a.add(arc, arc, random.decades(-decades, decades));
    a.add_pair(arc, tail, 1);
    if (head >= 0) a.add_pair(arc, head, -1);  // An arc from outside makes B's rank full.
  };
  for (int v = 0; v < nodes; ++v) {
    add_arc(v, v - 1 - random.below(reach));
    if (random.below(sparsity) == 0) add_arc(v, v - reach - 1 - random.below(reach));
    for (int hub = 0; hub < std::min(hubs, v); ++hub)
      if (random.below(sparsity) == 0) add_arc(v, hub);
  }
  return a;
}

}  // namespace arborlu::test
