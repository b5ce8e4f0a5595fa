#include "bench/problem.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <filesystem>
#include <fstream>
#include <memory>
#include <numeric>
#include <random>

#include "arborlu_io.h"

namespace arborlu::bench {
namespace {

template <class Value>
void read_into(std::ifstream& in, std::vector<Value>& values, std::int64_t count) {
  values.resize(count);
  in.read(reinterpret_cast<char*>(values.data()), count * static_cast<std::int64_t>(sizeof(Value)));
}

void read_csr(const std::string& path, Problem& a) {
  std::ifstream in(path, std::ios::binary);
  std::vector<std::int64_t> head;
  read_into(in, head, 3);
  a.n = static_cast<int>(head[0]);
  a.complex = head[2] != 0;
  read_into(in, a.start, a.n + 1);
  read_into(in, a.column, head[1]);
  read_into(in, a.values, head[1] * a.doubles());
  if (!in) throw std::runtime_error("cannot read " + path);
}

// Sorts the model's triplets into rows, and sums its duplicates.
void generate(const std::string& name, Problem& a) {
  a.complex = name.starts_with("helm");
  arborlu_io_options options{};
  options.general = 1;
  arborlu_matrix m{};
  arborlu_storage* storage = nullptr;
  if (arborlu_generate_matrix(name.c_str(), a.complex ? ARBORLU_COMPLEX_DOUBLE : ARBORLU_DOUBLE, &options, &m,
                              &storage) != ARBORLU_SUCCESS)
    throw std::runtime_error(arborlu_io_message());
  const std::unique_ptr<arborlu_storage, decltype(&arborlu_free_storage)> owner(storage,
                                                                                arborlu_free_storage);
  const auto *rows = static_cast<const int*>(m.rows), *columns = static_cast<const int*>(m.columns);
  a.n = static_cast<int>(m.n);
  std::vector<int> start(a.n + 1), order(m.entries);
  for (int e = 0; e < m.entries; ++e) ++start[rows[e]];
  std::partial_sum(start.begin(), start.end(), start.begin());
  for (int e = 0; e < m.entries; ++e) order[--start[rows[e]]] = e;
  a.start = {0};
  for (int i = 0; i < a.n; ++i) {
    std::sort(order.begin() + start[i], order.begin() + start[i + 1],
              [&](int x, int y) { return columns[x] < columns[y]; });
    for (int p = start[i]; p < start[i + 1]; ++p) {
      if (p == start[i] || columns[order[p]] != a.column.back()) {
        a.column.push_back(columns[order[p]]);
        a.values.insert(a.values.end(), a.doubles(), 0.0);
      }
      for (int part = 0; part < a.doubles(); ++part)
        a.values[a.values.size() - a.doubles() + part] +=
            static_cast<const double*>(m.values)[std::int64_t{order[p]} * a.doubles() + part];
    }
    a.start.push_back(static_cast<int>(a.column.size()));
  }
}

std::complex<double> at(const Problem& a, const std::vector<double>& values, std::int64_t k) {
  return a.complex ? std::complex(values[2 * k], values[2 * k + 1]) : values[k];
}

// Row i of A x, and of |A| |x|, for the column of x that starts at `first`.
std::pair<std::complex<double>, double> multiply(const Problem& a, int i, const std::vector<double>& x,
                                                 std::int64_t first) {
  std::complex<double> sum = 0;
  double size = 0;
  for (int p = a.start[i]; p < a.start[i + 1]; ++p) {
    const std::complex<double> term = at(a, a.values, p) * at(a, x, first + a.column[p]);
    sum += term;
    size += std::sqrt(std::norm(term));
  }
  return {sum, size};
}

}  // namespace

Problem load(const std::string& description) {
  const std::size_t colon = description.find(':');
  const std::string source = description.substr(0, colon),
                    kind = colon == std::string::npos ? "" : description.substr(colon);
  if (!kind.empty() && kind != ":symmetric" && kind != ":spd")
    throw std::runtime_error("unknown kind of matrix " + kind);
  Problem a;
  a.name = std::filesystem::path(source).stem().string() + kind;
  a.symmetry = kind.empty()     ? ARBORLU_GENERAL
               : kind == ":spd" ? ARBORLU_POSITIVE_DEFINITE
                                : ARBORLU_SYMMETRIC;
  source.ends_with(".csr") ? read_csr(source, a) : generate(source, a);
  return a;
}

std::vector<double> right_hand_sides(const Problem& a, int columns) {
  const std::int64_t height = std::int64_t{a.n} * a.doubles();
  std::vector<double> x(height + std::int64_t{columns} * a.doubles()), b(height * columns);
  std::minstd_rand random(7);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (double& value : x) value = uniform(random);
#pragma omp parallel for collapse(2)
  for (int c = 0; c < columns; ++c)
    for (int i = 0; i < a.n; ++i) {
      const std::complex<double> sum =
          multiply(a, i, x, c).first;  // Each column of x is the last, moved up by one.
      b[c * height + std::int64_t{i} * a.doubles()] = sum.real();
      if (a.complex) b[c * height + 2 * std::int64_t{i} + 1] = sum.imag();
    }
  return b;
}

double backward_error(const Problem& a, const std::vector<double>& x, const std::vector<double>& b,
                      int columns) {
  double worst = 0;
#pragma omp parallel for collapse(2) reduction(max : worst)
  for (int c = 0; c < columns; ++c)
    for (int i = 0; i < a.n; ++i) {
      const auto [sum, size] = multiply(a, i, x, std::int64_t{c} * a.n);
      const std::complex<double> given = at(a, b, std::int64_t{c} * a.n + i);
      const double residual = std::sqrt(std::norm(given - sum));
      if (residual != 0)
        worst = std::max(
            worst, std::isfinite(residual) ? residual / (size + std::sqrt(std::norm(given))) : INFINITY);
    }
  return worst;
}

}  // namespace arborlu::bench
