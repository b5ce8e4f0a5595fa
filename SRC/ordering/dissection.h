// Threaded nested dissection, whose lower levels may be divided among processes.
#pragma once

#include <vector>

#include "ordering/subgraph_message.h"

namespace arborlu::detail {

// Orders the subgraphs in a message, and returns the reply.
Message order_subgraphs(Message subgraphs);

class OrderingTeam {
 public:
  virtual ~OrderingTeam() = default;
  virtual int processes() const = 0;
  // Has each process call order_subgraphs with its own message, and returns their replies. It is called on
  // the thread that called dissection_order.
  virtual std::vector<Message> order(std::vector<Message> subgraphs) = 0;
};

// The vertex to eliminate at each step; the same for any number of threads and of processes.
Array<Index> dissection_order(const Graph& graph, OrderingTeam* team = nullptr,
                              Thoroughness thoroughness = {});

}  // namespace arborlu::detail
