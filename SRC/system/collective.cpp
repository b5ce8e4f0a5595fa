#include "system/collective.h"

#include "base/parallel.h"
#include "comm/mail.h"
#include "ordering/dissection.h"

namespace arborlu::detail {
namespace {

// While rank 0 computes, the other ranks sleep, and it wakes them whenever it has subgraphs for them.
class RankTeam final : public OrderingTeam {
 public:
  explicit RankTeam(const Grid& grid) : grid_(grid), ranks_(grid.ranks) { rest(); }

  // On rank 0.
  template <class Work>
  void lead(Work work) {
    FirstException failure;
    const ThreadScope borrowed(pooled_threads(grid_.node_ranks));
    failure.guard(work);
    if (resting_) wake();  // Otherwise order() has thrown, and the others are about to check in.
    failure.rethrow();
    ranks_.any(false);
  }

  // On the others, until rank 0 has no more for them.
  void follow() {
    for (wake(); ranks_.any(false); wake()) take_part({});
  }

  int processes() const override { return ranks_.size(); }

  std::vector<Message> order(std::vector<Message> subgraphs) override {
    wake();
    ranks_.any(true);
    return take_part(std::move(subgraphs));
  }

 private:
  void rest() {
    ranks_.check_in(Collective::wait);
    resting_ = true;
  }

  void wake() {
    resting_ = false;
    ranks_.wait_idly();
  }

  // Rank 0 has a message for each rank, and gets their replies. The others have none and get none.
  std::vector<Message> take_part(std::vector<Message> messages) {
    const bool leads = ranks_.rank() == 0;
    Array<Count> lengths;
    for (const Message& message : messages) lengths.push_back(std::ssize(message));
    ranks_.broadcast(lengths);
    if (!leads) messages.emplace_back(lengths[ranks_.rank()]);
    pass(messages, leads);
    messages.resize(1);
    const ThreadScope unborrowed(threads_);
    messages[0] = order_subgraphs(std::move(messages[0]));
    lengths = ranks_.allgather(Count{std::ssize(messages[0])});
    for (int r = 1; leads && r < ranks_.size(); ++r) messages.emplace_back(lengths[r]);
    pass(messages, !leads);
    rest();
    return messages;
  }

  // Moves message r of rank 0 to or from the only message of rank r.
  void pass(std::vector<Message>& messages, bool sending) const {
    Sends sends;
    Receives receives;
    for (int r = ranks_.rank() == 0 ? 1 : 0; r < length(messages); ++r) {
      const std::span bytes = std::as_writable_bytes(std::span(messages[r]));
      sending ? sends.push_back({r, bytes}) : receives.push_back({r, bytes});
    }
    exchange(ranks_, sends, receives);
  }

  const Grid& grid_;
  const Communicator& ranks_;
  int threads_ = omp_get_max_threads();  // This rank's own.
  bool resting_ = false;
};

}  // namespace

void on_first_rank(const Grid& grid, const std::function<void(OrderingTeam*)>& work) {
  RankTeam team(grid);
  if (grid.ranks.rank() == 0)
    team.lead([&] { work(&team); });
  else
    team.follow();
}

}  // namespace arborlu::detail
