#include "io/models.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "io/file.h"
#include "io/meshes.h"
#include "io/text.h"

namespace arborlu::detail::io {
namespace {

// A square matrix that keeps the entries of some rows, as build_model describes.
class Rows {
 public:
  Rows(Index n, Range kept, Count usual_length, Symmetry symmetry = Symmetry::general, int width = 1)
      : kept_(kept) {
    e_.rows = e_.columns = n;
    e_.symmetry = symmetry;
    e_.width = width;
    e_.row.reserve(usual_length * kept.size());
    e_.column.reserve(e_.row.capacity());
    e_.values.reserve(e_.row.capacity() * width);
  }

  Range kept() const { return kept_; }
  bool keeps(Index i) const { return i >= kept_.begin && i < kept_.end; }

  void add(Index i, Index j, double real, double imaginary = 0) {
    if (e_.symmetry == Symmetry::general ? !keeps(i) : i < j || (!keeps(i) && !keeps(j))) return;
    e_.row.push_back(i);
    e_.column.push_back(j);
    e_.values.push_back(real);
    if (e_.width == 2) e_.values.push_back(imaginary);
  }

  Entries take() { return std::move(e_); }

 private:
  Range kept_;
  Entries e_;
};

// Adds the negatives of the two weights that weigh() gives each edge. Returns, for each kept row, the
// diagonal entry that makes it sum to zero.
template <class Weigh>
Array<double> add_edges(Rows& a, const Graph& graph, Weigh weigh) {
  Array<double> diagonal(a.kept().size(), 0.0);
  const auto add = [&](Index i, Index j, double weight) {
    a.add(i, j, -weight);
    if (a.keeps(i)) diagonal[i - a.kept().begin] += weight;
  };
  graph.walk([&](Edge edge) {
    const auto [forward, backward] = weigh();
    add(edge.tail, edge.head, forward);
    add(edge.head, edge.tail, backward);
  });
  return diagonal;
}

// Only the rows that are nodes get an entry.
void add_diagonal(Rows& a, Index nodes, const Array<double>& diagonal, double shift) {
  const auto [begin, end] = a.kept();
  for (Index i = begin; i < std::min(end, nodes); ++i) a.add(i, i, diagonal[i - begin] + shift);
}

// Rough conductivities between 0.5 and 2, and a drift of up to `wind` along each edge.
Entries diffusion(const Graph& graph, Range rows, Count degree, double wind, double shift, Random& random) {
  Rows a(graph.nodes, rows, degree + 1, wind == 0 ? Symmetry::symmetric : Symmetry::general);
  const auto weigh = [&] {
    const double conductivity = random.uniform(0.5, 2), drift = random.uniform(0, wind);
    return std::pair(conductivity * (1 + drift), conductivity * (1 - drift));
  };
  random.skip(2 * graph.skipped);
  add_diagonal(a, graph.nodes, add_edges(a, graph, weigh), shift);
  return a.take();
}

Entries cd2d(Index side, arborlu_row_block block, Random& random) {
  const Range rows = rows_of(block, side * side);
  return diffusion(grid(side, 2, rows), rows, 4, 0.4, 1e-3, random);
}

Entries cd3d(Index side, arborlu_row_block block, Random& random) {
  const Range rows = rows_of(block, side * side * side);
  return diffusion(grid(side, 3, rows), rows, 6, 0.4, 1e-3, random);
}

Entries spd3d(Index side, arborlu_row_block block, Random& random) {
  const Range rows = rows_of(block, side * side * side);
  return diffusion(grid(side, 3, rows), rows, 3, 0, 1e-3, random);
}

// Each entry of a scalar problem becomes a 3 x 3 block.
Entries tet(Index nodes, arborlu_row_block block, Random& random) {
  const Range rows = rows_of(block, 3 * nodes), own_nodes{rows.begin / 3, divide_up(rows.end, 3)};
  const Entries scalar = diffusion(simplex_mesh(nodes, 3, random), own_nodes, 14, 0.15, 1e-2, random);
  Rows a(3 * nodes, rows, divide_up<Count>(9 * scalar.size(), std::max(rows.size(), 1)));
  for (Count k = 0; k < std::ssize(scalar.row); ++k)
    for (Index i = 0; i < 3; ++i)
      for (Index j = 0; j < 3; ++j)
        a.add(3 * scalar.row[k] + i, 3 * scalar.column[k] + j,
              scalar.values[k] * (i == j ? 2 : 0.25 + 0.05 * i + 0.15 * j));
  return a.take();
}

// There are ten points to a wavelength, give or take a tenth. Points on the boundary absorb waves.
Entries helm3d(Index side, arborlu_row_block block, Random& random) {
  const Range rows = rows_of(block, side * side * side);
  const Graph graph = grid(side, 3, rows);
  Rows a(graph.nodes, rows, 7, Symmetry::general, 2);
  const Array<double> degrees = add_edges(a, graph, [] { return std::pair(1.0, 1.0); });
  random.skip(rows.begin);
  for (Index i = rows.begin; i < rows.end; ++i) {
    const double wave = std::numbers::pi / 5 * random.uniform(0.9, 1.1), degree = degrees[i - rows.begin];
    a.add(i, i, degree - wave * wave, -wave * (6 - degree));
  }
  return a.take();
}

// Adds the equations of the velocities along `axis`, which lie on the faces between cells and are numbered
// from `first`. Cell c has the pressure `pressures + c`, but cell 0 has none, which fixes the constant.
void add_velocities(Rows& a, Index side, int axis, Index first, Index pressures, Random& random) {
  std::array<Index, 3> size{side, side, side};
  --size[axis];
  const std::array<Index, 3> stride{1, size[0], size[0] * size[1]}, cell_stride{1, side, side * side};
  const std::array<double, 3> wind{random.uniform(0, 0.3), random.uniform(0, 0.3), random.uniform(0, 0.3)};
  for (Index face = 0; face < size[0] * size[1] * size[2]; ++face) {
    const Index u = first + face;
    Index cell = 0;
    a.add(u, u, 6);
    for (int d = 0; d < 3; ++d) {
      const Index place = face / stride[d] % size[d];
      cell += place * cell_stride[d];
      if (place > 0) a.add(u, u - stride[d], -1 - wind[d]);
      if (place + 1 < size[d]) a.add(u, u + stride[d], -1 + wind[d]);
    }
    for (const auto& [neighbour, sign] : {std::pair(cell, -1.0), std::pair(cell + cell_stride[axis], 1.0)}) {
      if (neighbour == 0) continue;
      a.add(u, pressures + neighbour, sign);
      a.add(pressures + neighbour, u, sign);
    }
  }
}

Entries stokes3d(Index side, arborlu_row_block block, Random& random) {
  const Index faces = side * side * (side - 1), pressures = 3 * faces - 1, n = pressures + side * side * side;
  Rows a(n, rows_of(block, n), 9);
  for (int axis = 0; axis < 3; ++axis) add_velocities(a, side, axis, axis * faces, pressures, random);
  return a.take();
}

// A node before `node`, at a geometric distance with the given mean.
Index nearby(Index node, double mean, Random& random) {
  const double distance = 1 + std::log(1 - random.uniform()) / std::log(1 - 1 / mean);
  return std::max(node - static_cast<Index>(distance), 0);
}

constexpr Index rails = 8;

// Each node has a short wire; a third have one of heavy-tailed length, and a tenth one to a supply rail.
void walk_wires(Index nodes, Random& random, const VisitEdge& visit) {
  for (Index node = rails; node < nodes; ++node) {
    visit({node, nearby(node, 4, random)});
    if (random.below(3) == 0) {
      const double reach = 4 * std::pow(1 - random.uniform(), -1 / 1.1) - 3;
      visit({node, node - static_cast<Index>(std::min<double>(reach, node))});
    }
    if (random.below(10) == 0) visit({node, random.below(rails)});
  }
}

// Each walk repeats the same random numbers, and `random` goes on after them.
Graph wiring(Index nodes, Random& random) {
  const auto walk = [nodes, start = random](const VisitEdge& visit) {
    Random again = start;
    walk_wires(nodes, again, visit);
  };
  walk_wires(nodes, random, [](Edge /*edge*/) {});
  return {nodes, walk};
}

// Modified nodal analysis: conductances over six decades, one-way gains, and a source on one node in 100.
Entries circuit(Index nodes, arborlu_row_block block, Random& random) {
  const Graph graph = wiring(nodes, random);
  const Index sources = nodes / 100;
  Rows a(nodes + sources, rows_of(block, nodes + sources), 5);
  const Array<double> diagonal = add_edges(a, graph, [&] {
    const double conductance = std::pow(10, random.uniform(-4, 2));
    return std::pair(conductance, conductance);
  });
  add_diagonal(a, nodes, diagonal, 1e-6);
  for (Index drain = rails; drain < nodes; ++drain) {
    if (random.below(4) != 0) continue;
    const Index gate = nearby(drain, 10, random);
    const double gain = random.uniform(-1.5, 1.5);
    if (a.keeps(drain)) a.add(drain, gate, diagonal[drain - a.kept().begin] * gain);
  }
  for (Index source = 0; source < sources; ++source) {
    const Index held = 100 * source + random.below(100);
    a.add(held, nodes + source, 1);
    a.add(nodes + source, held, 1);
  }
  return a.take();
}

// [D B^T; B 0]: barrier terms over twelve decades on the arcs, and a balance of lossy flows at each bus.
Entries kkt(Index buses, arborlu_row_block block, Random& random) {
  const Graph graph = simplex_mesh(buses, 2, random);
  const auto arcs = static_cast<Index>(graph.edges());
  Rows a(arcs + buses, rows_of(block, arcs + buses), 3, Symmetry::symmetric);
  Index arc = 0;
  graph.walk([&](Edge edge) {
    a.add(arc, arc, std::pow(10, random.uniform(-6, 6)));
    a.add(arcs + edge.tail, arc, 1);
    a.add(arcs + edge.head, arc++, -random.uniform(0.9, 1));
  });
  return a.take();
}

struct Family {
  std::string_view name;
  Entries (*build)(Index, arborlu_row_block, Random&);
  Index smallest;
  int dimensions;  // Both triangles hold at most density * size^dimensions entries.
  double density;
};

constexpr std::array<Family, 8> families{{{"cd2d", cd2d, 1, 2, 5},
                                          {"cd3d", cd3d, 1, 3, 7},
                                          {"spd3d", spd3d, 1, 3, 7},
                                          {"helm3d", helm3d, 1, 3, 7},
                                          {"stokes3d", stokes3d, 2, 3, 33},
                                          {"tet", tet, 1, 1, 135},
                                          {"circuit", circuit, 1, 1, 9},
                                          {"kkt", kkt, 4, 1, 15}}};

}  // namespace

Range rows_of(arborlu_row_block block, Index order) {
  const auto start = [&](Count index) { return static_cast<Index>(order * index / block.count); };
  return {start(block.index), start(block.index + 1)};
}

Entries build_model(std::string_view name, arborlu_row_block block) {
  constexpr double bytes_per_entry = 32;  // Indices, a complex value, and a copy in another precision.
  const auto dash = std::min(name.find('-'), name.size());
  const auto* family = std::find_if(families.begin(), families.end(), [&](const Family& f) {
    return f.name == lower_case(name.substr(0, dash));
  });
  if (family == families.end() || dash == name.size()) {
    std::string known;
    for (const Family& f : families) known += fmt::format(" {}", f.name);
    refuse(0, "a model problem is FAMILY-SIZE, such as cd3d-40; the families are{}", known);
  }
  const Index size = to_size({}, name.substr(dash + 1), "the size");
  if (size < family->smallest) refuse(0, "the smallest size is {}", family->smallest);
  const double entries = family->density * std::pow(size, family->dimensions);
  if (entries > most_entries)
    refuse(0, "about {:.1e} entries are above the limit of {}", entries, most_entries);
  require_memory(entries * bytes_per_entry * block.on_machine / block.count, "the matrix");
  Random random;
  return family->build(size, block, random);
}

}  // namespace arborlu::detail::io
