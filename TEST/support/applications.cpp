#include "support/applications.h"

#include <cmath>

namespace arborlu::test {
namespace {

using Term = std::vector<std::pair<int, double>>;

// Adds weight u u^T.
void add_square(System& a, const Term& u, double weight = 1) {
  for (const auto& [i, left] : u)
    for (const auto& [j, right] : u) a.add(i, j, weight * (left * right));
}

// Adds an unknown whose row and column are the term.
void add_constraint(System& a, const Term& term) {
  for (const auto& [i, value] : term) a.add_pair(a.n, i, value);
  ++a.n;
}

}  // namespace

System times(System a, Value factor) {
  for (Entry& entry : a.entries) entry.value *= factor;
  return a;
}

System side_by_side(System first, const System& second) {
  for (const auto& [i, j, value] : second.entries) first.add(first.n + i, first.n + j, value);
  first.n += second.n;
  return first;
}

System free_truss(int x, int y, int seed) {
  Random random(seed);
  Values joints;
  for (int j = 0; j < y; ++j)
    for (int i = 0; i < x; ++i) joints.push_back(Value(i, j) + 0.2 * random.value());
  System a{2 * x * y, {}, ARBORLU_SYMMETRIC};
  for (int p = 0; p < x * y; ++p)
    for (const auto& [right, up] : {std::pair(1, 0), {0, 1}, {1, 1}, {-1, 1}}) {
      if (p % x + right < 0 || p % x + right >= x || p / x + up >= y) continue;
      const int q = p + right + up * x;
      const Value along = (joints[q] - joints[p]) / std::abs(joints[q] - joints[p]);
      add_square(a, {{2 * p, along.real()},
                     {2 * p + 1, along.imag()},
                     {2 * q, -along.real()},
                     {2 * q + 1, -along.imag()}});
    }
  return a;
}

Loaded cavity(int cells, arborlu_symmetry symmetry) {
  const int faces = cells * (cells - 1);
  // The velocity along an axis, on the k-th inner face of a line of cells.
  const auto face = [&](int axis, int line, int k) { return axis * faces + line * (cells - 1) + k; };
  System a{2 * faces, {}, symmetry};
  for (int axis = 0; axis < 2; ++axis)
    for (int line = 0; line < cells; ++line)
      for (int k = 0; k < cells - 1; ++k) {
        const int own = face(axis, line, k);
        a.add(own, own, line == 0 || line == cells - 1 ? 5 : 4);
        if (k > 0) a.add_pair(own, own - 1, -1);
        if (line > 0) a.add_pair(own, face(axis, line - 1, k), -1);
      }
  for (int cell = 0; cell < cells * cells; ++cell) {
    Term divergence;
    for (const auto& [axis, line, k] :
         {std::array{0, cell / cells, cell % cells}, {1, cell % cells, cell / cells}}) {
      if (k > 0) divergence.emplace_back(face(axis, line, k - 1), 1.0 / cells);
      if (k < cells - 1) divergence.emplace_back(face(axis, line, k), -1.0 / cells);
    }
    add_constraint(a, divergence);
  }
  Values b(a.n);
  std::fill_n(b.begin() + face(0, cells - 1, 0), cells - 1, 2);
  return {a, b};
}

System reservoir(int cells, double contrast, int seed, arborlu_symmetry symmetry, double storage) {
  Random random(seed);
  std::vector<double> resistance(static_cast<std::size_t>(cells) * cells, contrast);
  for (int lens = 0; lens < 4; ++lens) {
    const int centre = random.below(cells * cells);
    for (int cell = 0; cell < cells * cells; ++cell)
      if (std::hypot(cell % cells - centre % cells, cell / cells - centre / cells) < cells / 6.0)
        resistance[cell] = 1;
  }
  System a{0, {}, symmetry};
  std::vector<Term> outflow(resistance.size());
  for (int cell = 0; cell < cells * cells; ++cell)
    for (const int next : {cell % cells < cells - 1 ? cell + 1 : cells * cells, cell + cells}) {
      if (next >= cells * cells) continue;
      a.add(a.n, a.n, (resistance[cell] + resistance[next]) * random.uniform(0.5, 2));
      outflow[cell].emplace_back(a.n, 1);
      outflow[next].emplace_back(a.n++, -1);
    }
  for (const Term& term : outflow) {
    a.add(a.n, a.n, -storage);
    add_constraint(a, term);
  }
  return a;
}

System repeated_constraints(int side) {
  System a = laplacian(side, side, 1, 0.1, ARBORLU_SYMMETRIC);
  for (int copy = 0; copy < 2; ++copy)
    for (int i = 0; i + 1 < side * side; i += 2) add_constraint(a, {{i, 1}, {i + 1, -1}});
  return a;
}

Loaded curl_curl(int cells, double contrast, int seed) {
  const int side = cells + 1;
  const std::array step{1, side, side * side};
  const auto is_inside = [&](int node, int axis) { return node / step[axis] % side < cells; };
  Loaded result{{0, {}, ARBORLU_HERMITIAN}, {}};
  std::vector<std::array<int, 3>> edges(step[2] * static_cast<std::size_t>(side));
  for (int axis = 0; axis < 3; ++axis)
    for (int node = 0; node < step[2] * side; ++node)
      if (is_inside(node, axis)) edges[node][axis] = result.a.n++;
  Random random(seed);
  for (int node = 0; node < step[2] * side; ++node)
    for (int p = 0, q = 1; p < 3; ++p, q = (q + 1) % 3) {
      if (!is_inside(node, p) || !is_inside(node, q)) continue;
      const Term curl{{edges[node][p], 1},
                      {edges[node + step[p]][q], 1},
                      {edges[node + step[q]][p], -1},
                      {edges[node][q], -1}};
      add_square(result.a, curl, random.below(3) == 0 ? 0.7 * contrast : 0.7);
      if (node != step[2] + side + 1) continue;
      result.b.assign(result.a.n, 0);
      for (const auto& [edge, sign] : curl) result.b[edge] = sign;
    }
  return result;
}

System periodic_shooting(int intervals) {
  System a = identity(2 * intervals);
  for (int i = 0; i < 2; ++i) {
    a.add(i, a.n - 2 + i, 1);
    for (int k = 2; k < a.n; k += 2)
      for (int j = 0; j < 2; ++j) a.add(k + i, k - 2 + j, i == j ? -1.25 : -1);
  }
  return a;
}

System assignment_kkt(int side) {
  System a = declared(identity(side * side), ARBORLU_SYMMETRIC);
  for (int line = 0; line < 2 * side; ++line) {
    Term sum;
    for (int k = 0; k < side; ++k)
      sum.emplace_back(line < side ? line * side + k : k * side + line - side, 1);
    add_constraint(a, sum);
  }
  return a;
}

SwitchedCircuit::SwitchedCircuit(int side, int seed) : random_(seed) {
  System& a = loaded_.a = {side * side};
  for (int p = 0; p < side * side; ++p) {
    a.add(p, p, random_.decades(-6, -3));
    for (const int q : {p % side > 0 ? p - 1 : -1, p - side}) {
      if (q < 0) continue;
      if (random_.below(3) > 0) {
        add_square(a, {{p, 1}, {q, -1}}, random_.decades(-3, 0));
        continue;
      }
      switches_.push_back(a.entries.size());
      a.add(a.n, a.n, random_.below(2) == 0 ? -1e-3 : -1e9);
      add_constraint(a, {{p, 1}, {q, -1}});
    }
  }
  add_constraint(a, {{0, 1}});
  loaded_.b.resize(a.n);
  loaded_.b.back() = 5;
}

const Loaded& SwitchedCircuit::step() {
  for (const std::size_t e : switches_) {
    Value& resistance = loaded_.a.entries[e].value;
    if (random_.below(20) == 0) resistance = resistance == -1e9 ? -1e-3 : -1e9;
  }
  return loaded_;
}

}  // namespace arborlu::test
