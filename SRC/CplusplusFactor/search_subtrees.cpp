#include "CplusplusFactor/search_subtrees.h"

#include "base/progress.h"

namespace arborlu::detail {

// The fronts that wait for their parents lie on two stacks, one for even depths and one for odd. So a front
// never lies above its children.
template <class T>
class SubtreeSearch<T>::Worker {
 public:
  explicit Worker(SubtreeSearch& search) : s_(search), assemble_(search.assemble_) {}

  struct Root {
    SearchFront<T> front;
    Array<T> rest;
  };
  std::vector<Root> roots;

  bool search(Range fronts) {
    taken_.push_back(fronts);
    for (Index f = fronts.begin; f < fronts.end; ++f) {
      SearchFront<T> front = unsearched_front<T>(s_.tree_, f, s_.levels_.candidates_of(f), true);
      const Count added = Count{front.size} * front.size - Count{s_.tree_.size(f)} * s_.tree_.size(f);
      if (added > 0 && static_cast<double>(s_.added_area_ += added) > s_.levels_.spare_area()) return false;
      eliminate(front);
      s_.levels_.outcome.fronts[f] = {front.labels, front.candidates, front.eliminated};
      for (Index c = assemble_.child_start[f]; c < assemble_.child_start[f + 1]; ++c) pop();
      assemble_.place_in_level[f] = length(open_);
      open_.push_back(front);
      if (s_.levels_.is_light(s_.tree_.parent[f])) continue;
      if (s_.tree_.parent[f] != none) keep_rest(front);
      pop();
    }
    return true;
  }

  Count labels() const { return std::ssize(labels_); }
  Count bytes() const { return bytes_of(stacks_[0].values) + bytes_of(stacks_[1].values); }

  // Moves the labels to the outcome's, from `first` on.
  void hand_in(Count first) {
    SearchOutcome& outcome = s_.levels_.outcome;
    std::ranges::copy(labels_, outcome.labels.begin() + first);
    for (const Range fronts : taken_)
      for (Index f = fronts.begin; f < fronts.end; ++f) outcome.fronts[f].labels += first;
    for (Root& root : roots) root.front.labels += first;
  }

 private:
  struct Stack {
    Array<T> values;
    Count top = 0;
  };

  Stack& stack_of(const SearchFront<T>& front) { return stacks_[s_.levels_.storage_of(front.id)]; }

  void push(SearchFront<T>& front) {
    Stack& stack = stack_of(front);
    const Count top = stack.top + Count{front.size} * (front.size + 1);
    if (top > std::ssize(stack.values)) {
      Array<T> larger(2 * top);
      std::copy_n(stack.values.begin(), stack.top, larger.begin());
      for (SearchFront<T>& open : open_)
        if (&stack_of(open) == &stack) open.a = larger.data() + (open.a - stack.values.data());
      stack.values = std::move(larger);
    }
    front.a = stack.values.data() + std::exchange(stack.top, top);
  }
  void pop() {
    Stack& stack = stack_of(open_.back());
    stack.top = open_.back().a - stack.values.data();
    open_.pop_back();
  }

  void eliminate(SearchFront<T>& front) {
    push(front);
    front.labels = labels();
    labels_.resize(labels() + front.candidates);
    assemble_.level = {&front, labels_.data()};
    assemble_.below = {open_.data(), labels_.data()};
    s_.backend_.for_teams(1, front.size, assemble_);
    Index eliminated = 0;
    s_.backend_.for_teams(
        1, front.size,
        SearchPanels<T>{assemble_.level, 0, s_.thresholds_, is_symmetric(assemble_.symmetry), &eliminated,
                        nullptr, nullptr, nullptr});
  }

  void keep_rest(const SearchFront<T>& front) {
    const Index done = front.eliminated, size = front.size - done;
    Root& root = roots.emplace_back(Root{front, Array<T>(Count{size} * size)});
    root.front.a = root.rest.data();
    root.front.labels += done;
    root.front.size = size;
    root.front.candidates -= done;
    root.front.eliminated = 0;
    for (Index j = 0; j < size; ++j) std::copy_n(&front(done, done + j), size, &root.front(0, j));
  }

  SubtreeSearch& s_;
  AssembleForSearch<T> assemble_;
  std::array<Stack, 2> stacks_;
  Array<SearchFront<T>> open_;
  Array<Label> labels_;
  std::vector<Range> taken_;
};

// The added area only rises, so whether it passes its limit does not depend on the threads' timing.
template <class T>
bool SubtreeSearch<T>::run() {
  const std::vector<Range>& subtrees = levels_.subtrees();
  std::vector<std::optional<Worker>> workers(std::min(omp_get_max_threads(), length(subtrees)));
  std::atomic<Index> next = 0;
  std::atomic<bool> too_large = false;
  parallel_for(length(workers), 1, [&](Index w) {
    Worker worker(*this);
    for (Index k = next++; k < length(subtrees) && !too_large; k = next++) {
      advance_by(0);
      if (!worker.search(subtrees[k])) too_large = true;
    }
    workers[w].emplace(std::move(worker));
  });
  if (too_large) return false;

  std::vector<Count> first_label{0};
  for (const auto& worker : workers) first_label.push_back(first_label.back() + worker->labels());
  levels_.outcome.labels.resize(first_label.back());
  parallel_for(length(workers), 1, [&](Index w) { workers[w]->hand_in(first_label[w]); });
  Count stacks = 0, rests = 0;
  for (auto& worker : workers) {
    stacks += worker->bytes();
    for (auto& [front, rest] : worker->roots) {
      assemble_.place_in_level[front.id] = length(waiting_);
      waiting_.push_back(front);
      rests += bytes_of(rests_.emplace_back(std::move(rest)));
    }
  }
  Device& device = backend_.device();
  device.require(stacks + rests);
  device.account(stacks + (bytes_ = rests));
  device.account(-stacks);
  levels_.record_subtrees();
  return levels_.within_growth();
}

template <class T>
void SubtreeSearch<T>::pass_level(std::span<const SearchFront<T>> level) {
  waiting_.resize(rests_.size());
  Count freed = 0;
  for (SearchFront<T> front : level) {
    for (Index c = assemble_.child_start[front.id]; c < assemble_.child_start[front.id + 1]; ++c)
      if (const Index child = assemble_.children[c]; levels_.is_light(child))
        freed += bytes_of(std::exchange(rests_[assemble_.place_in_level[child]], {}));
    front.labels = levels_.outcome.fronts[front.id].labels;
    front.eliminated = levels_.outcome.fronts[front.id].eliminated;
    assemble_.place_in_level[front.id] = length(waiting_);
    waiting_.push_back(front);
  }
  bytes_ -= freed;
  backend_.device().account(-freed);
}

ARBORLU_INSTANTIATE_CLASS(SubtreeSearch);

}  // namespace arborlu::detail
