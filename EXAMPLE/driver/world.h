// The processes that a launcher started, or this one alone. Only rank 0 reads, writes and prints.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "arborlu_grid.h"
#include "scalars.h"

namespace arborlu::driver {

// The rows first .. first + count - 1.
struct Rows {
  std::int64_t first, count;
};

class World {
 public:
  World() = default;  // This process alone.

  // Starting MPI takes longer than most solves, so it is done only under a launcher.
  World(int& argc, char**& argv);
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }
  int size_on_machine() const { return size_on_machine_; }
  bool is_first() const { return rank_ == 0; }

  // This rank's block of n rows, as arborlu_row_block defines it.
  Rows own_rows(std::int64_t n) const;

  // The rest are collective.
  template <class Value>
  Value from_first(Value value) const {
    broadcast(&value, sizeof value, 0);
    return value;
  }
  void take_largest(std::span<double> values) const;  // Each by itself.
  double largest(double value) const;
  bool any(bool holds) const { return largest(holds ? 1 : 0) > 0; }

  // Runs `work`, which makes no collective call. If it throws on some ranks, all throw the first one's error.
  void together(const std::function<void()>& work) const;
  void on_first(const std::function<void()>& work) const;  // The same for work of rank 0 alone.

  // Sends each entry to the owner of its row, of n rows, or else all to rank 0. Returns those that came, by
  // sender and in each sender's order. There must be fewer than 2^31 in all.
  std::vector<Entry> send_to_owners(const std::vector<Entry>& entries, std::int64_t n) const;
  std::vector<Entry> send_to_first(const std::vector<Entry>& entries) const;

  // Throws for a grid that does not fit.
  arborlu_solver* create_solver(arborlu_scalar scalar, const arborlu_grid& grid) const;

 private:
  void broadcast(void* data, int bytes, int root) const;
  template <class Receiver>
  std::vector<Entry> send(const std::vector<Entry>& entries, Receiver receiver) const;

  bool launched_ = false;
  int rank_ = 0, size_ = 1, size_on_machine_ = 1;
};

// The status and the message that the driver gives for an exception.
std::pair<arborlu_status, const char*> describe(const std::exception& error);

}  // namespace arborlu::driver
