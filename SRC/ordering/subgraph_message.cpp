#include "ordering/subgraph_message.h"

#include <cstring>

namespace arborlu::detail {
namespace {

template <class Item>
constexpr std::size_t words_of = sizeof(Item) / sizeof(Index);

class Writer {
 public:
  explicit Writer(Message& message) : message_(message) {}

  template <class Item>
  void operator()(const Item& item) {
    write(&item, 1);
  }
  template <class Item>
  void operator()(const Array<Item>& items) {
    (*this)(length(items));
    if (!items.empty()) write(items.data(), items.size());
  }

 private:
  template <class Item>
  void write(const Item* items, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<Item> && sizeof(Item) % sizeof(Index) == 0);
    const std::size_t end = message_.size();
    message_.resize(end + count * words_of<Item>);
    std::memcpy(&message_[end], items, count * sizeof(Item));
  }

  Message& message_;
};

class Reader {
 public:
  explicit Reader(std::span<const Index>& message) : message_(message) {}

  template <class Item>
  void operator()(Item& item) {
    read(&item, 1);
  }
  template <class Item>
  void operator()(Array<Item>& items) {
    Index count = 0;
    (*this)(count);
    items.resize(count);
    if (count > 0) read(items.data(), count);
  }

 private:
  template <class Item>
  void read(Item* items, std::size_t count) {
    std::memcpy(static_cast<void*>(items), message_.data(), count * sizeof(Item));
    message_ = message_.subspan(count * words_of<Item>);
  }

  std::span<const Index>& message_;
};

template <class Visit, class... Fields>
void visit_each(Visit visit, Fields&... fields) {
  (visit(fields), ...);
}

// The structured bindings stop compiling when a field is added and not sent.
template <class Visit, class Part>
void visit_subgraph(Visit visit, Part& part) {
  auto& [terms, whole, patches] = part;
  visit_each(visit, terms, patches.coarse_of);
  for (auto* graph : {&whole, &patches.graph}) {
    auto& [rows, index, weight, edge_weight, total_weight] = *graph;
    visit_each(visit, rows, index, weight, edge_weight, total_weight);
  }
}

}  // namespace

void append(Message& message, const Subgraph& part) { visit_subgraph(Writer(message), part); }

void append(Message& message, const SubgraphOrder& order) {
  visit_each(Writer(message), order.vertices, order.separators);
}

Subgraph read_subgraph(std::span<const Index>& message) {
  Subgraph part{};
  visit_subgraph(Reader(message), part);
  return part;
}

SubgraphOrder read_order(std::span<const Index>& message) {
  SubgraphOrder order;
  visit_each(Reader(message), order.vertices, order.separators);
  return order;
}

}  // namespace arborlu::detail
