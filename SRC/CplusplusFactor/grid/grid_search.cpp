#include "CplusplusFactor/grid/grid_search.h"

#include <map>

#include "CplusplusFactor/grid/courier.h"
#include "CplusplusFactor/grid/front_entries.h"
#include "CplusplusFactor/grid/tree_transfer.h"
#include "CplusplusFactor/grid/trial_panel.h"

namespace arborlu::detail {
namespace {

constexpr double uneven_growth = 2;  // Delays are seldom spread evenly over the ranks.

// The outcome of the search so far. Each rank has the records of the fronts for which it answers, and the
// delays of its top fronts.
class DividedOutcome {
 public:
  DividedOutcome(const TreeShare& share, double growth)
      : ranks_(share.halo->ranks()),
        share_(share),
        limit_(growth * (share.totals.cost.entries + growth_slack)),
        delays_(share.top.size()) {
    for (Index t = 0; t < length(share.top); ++t) top_by_id_[share.top[t].head.id] = t;
  }

  const std::vector<Delays>& delays() const { return delays_; }

  // The front had this many pivots and updates before the search.
  void record(Index id, Index pivots, Index updates, Index eliminated, const Array<Label>& labels) {
    const FrontRecord& record = records_.emplace_back(FrontRecord{id, length(labels), eliminated});
    labels_.insert(labels_.end(), labels.begin(), labels.end());
    growth_ += change(pivots, updates, eliminated, record.candidates);
    if (!top_by_id_.contains(id)) return;
    news_.push_back(record);
    delayed_.insert(delayed_.end(), labels.begin() + eliminated, labels.end());
  }

  // Collective: passes on the delays of the top fronts that were recorded since the last call.
  void spread_delays() {
    const Array<Label> labels = ranks_.concatenate(std::exchange(delayed_, {}));
    auto next = labels.begin();
    for (const auto& [id, candidates, eliminated] : ranks_.concatenate(std::exchange(news_, {}))) {
      const auto begin = std::exchange(next, next + candidates - eliminated);
      if (const auto own = top_by_id_.find(id); own != top_by_id_.end())
        delays_[own->second] = {eliminated, {begin, next}};
    }
  }

  // Collective: whether the factors would stay within the limit if the ranks' next fronts eliminated all
  // their candidates. A rank may have none.
  bool within_growth(Index t) const {
    double growth = growth_;
    if (t != none && share_.top[t].head.group.first == ranks_.rank()) {
      const TopFront::Head& head = share_.top[t].head;
      Index candidates = head.pivots;
      for (const Index child : share_.top[t].children) candidates += length(delays_[child].labels);
      growth += change(head.pivots, head.updates, candidates, candidates);
    }
    return share_.totals.cost.entries + ranks_.sum(growth) <= limit_;
  }

  // Collective: rank 0 gets that of the whole tree.
  SearchOutcome gather() && {
    SearchOutcome whole;
    whole.fronts.resize(ranks_.rank() == 0 ? share_.totals.fronts : 0);
    Count next = 0;
    for (const auto& [id, candidates, eliminated] : send_to_first(ranks_, std::move(records_)).items)
      whole.fronts[id] = {std::exchange(next, next + candidates), candidates, eliminated};
    whole.labels = send_to_first(ranks_, std::move(labels_)).items;
    return whole;
  }

 private:
  struct FrontRecord {
    Index id, candidates, eliminated;
  };

  static double change(Index pivots, Index updates, Index eliminated, Index candidates) {
    return front_entries(eliminated, updates + candidates - eliminated) - front_entries(pivots, updates);
  }

  const Communicator& ranks_;
  const TreeShare& share_;
  double limit_, growth_ = 0;
  std::map<Index, Index> top_by_id_;
  std::vector<Delays> delays_;
  Array<FrontRecord> records_, news_;
  Array<Label> labels_, delayed_;
};

// Searches one shared front, a panel in each round. Nothing throws after the constructor.
template <class T>
class Rounds {
 public:
  Rounds(Backend<T>& backend, const Communicator& ranks, SearchedFront& front, T* matrix,
         const SearchRequest& request, FirstException& failure)
      : backend_(backend),
        device_(backend.device()),
        ranks_(ranks),
        front_(front),
        matrix_(matrix),
        failure_(failure),
        panel_(front, request.thresholds, is_symmetric(request.symmetry)),
        multipliers_(device_, Count{front.size} * search_panel),
        moved_(device_, Count{front.held} * Panel::most_moves),
        moves_(device_, 2 * Panel::most_moves) {
    requests_.reserve(Count{Panel::most_columns} * front.group.size() *
                      Requests::pieces(front.size * Count{sizeof(T)}));
    backend.prepare_dense();
  }

  void run() {
    while (panel_.begin_round()) {
      const Index primary = length(panel_.trial());
      broadcast_columns(0);
      panel_.add_partners();
      broadcast_columns(primary);
      const Index pivots = panel_.search();
      for (Index k = 0; k < pivots; ++k) retire(front_.eliminated + k);
      if (pivots > 0 && front_.spent < front_.held) failure_.guard([&] { apply(pivots); });
      front_.eliminated += pivots;
    }
  }

 private:
  using Panel = TrialPanel<T>;

  T* column(Index place) const { return matrix_ + front_.eliminated + Count{place} * front_.size; }

  void broadcast_columns(Index first) {
    const Count bytes = panel_.rows() * Count{sizeof(T)};
    const int tag = static_cast<int>(Tag::column), self = ranks_.rank();
    for (Index k = first; k < length(panel_.trial()); ++k) {
      const SearchedFront::Slot& slot = front_.slots[front_.eliminated + panel_.trial()[k]];
      if (front_.owner(slot) != self) {
        requests_.receive(ranks_, panel_.column(k), bytes, front_.owner(slot), tag);
        continue;
      }
      failure_.guard([&] { device_.download(panel_.column(k), column(slot.place), panel_.rows()); });
      for (int peer = front_.group.first; front_.group.has(peer); ++peer)
        if (peer != self) requests_.send(ranks_, panel_.column(k), bytes, peer, tag);
    }
    requests_.wait();
  }

  // A pivot's column is no longer needed. It is overwritten by the first column that still is, so that the
  // remaining columns stay contiguous.
  void retire(Index pivot) {
    const Index place = front_.slots[pivot].place;
    if (place == none) return;
    const Index first = front_.spent++;
    if (place == first) return;
    failure_.guard([&] { device_.copy(column(place), column(first), panel_.rows()); });
    std::find_if(front_.slots.begin() + pivot, front_.slots.end(), [&](const SearchedFront::Slot& slot) {
      return slot.place == first;
    })->place = place;
  }

  void apply(Index pivots) {
    const Index rows = panel_.rows(), columns = front_.held - front_.spent, ld = front_.size;
    T *rest = column(front_.spent), *l = multipliers_.data();
    device_.copy(l, panel_.multipliers(), Count{rows} * pivots);
    device_.copy(moves_.data(), panel_.moves().data(), moves_.size());
    device_.synchronize();
    if (const Index count = panel_.move_count(); count > 0) {
      const Index *from = moves_.data(), *to = from + Panel::most_moves;
      backend_.for_each(count, columns,
                        MoveEntries<T>{{rest, 1, ld, from}, {moved_.data(), 1, count}, false});
      backend_.for_each(count, columns, MoveEntries<T>{{moved_.data(), 1, count}, {rest, 1, ld, to}, false});
    }
    const FrontView<T> no_fronts{};
    backend_.solve_panel(no_fronts, {.x = rest,
                                     .block = l,
                                     .w = nullptr,
                                     .rows = columns,
                                     .n = pivots,
                                     .x_ld = ld,
                                     .block_ld = rows,
                                     .position = 0,
                                     .triangle = Triangle::lower,
                                     .x_transposed = true});
    if (rows == pivots) return;
    backend_.update(no_fronts, GemmOp<T>{.c = rest + pivots,
                                         .a = l + pivots,
                                         .b = rest,
                                         .m = rows - pivots,
                                         .n = columns,
                                         .k = pivots,
                                         .c_ld = ld,
                                         .a_ld = rows,
                                         .b_ld = ld,
                                         .b_transposed = true,
                                         .lower = false,
                                         .gather = {}});
  }

  Backend<T>& backend_;
  Device& device_;
  const Communicator& ranks_;
  SearchedFront& front_;
  T* matrix_;
  FirstException& failure_;
  Panel panel_;
  Buffer<T> multipliers_, moved_;
  Buffer<Index> moves_;
  Requests requests_;
};

template <class T>
class GridSearch {
 public:
  GridSearch(Backend<T>& backend, const Tree& tree, const Pattern& pattern, const SearchRequest& request,
             Index tile)
      : backend_(backend),
        tree_(tree),
        share_(*tree.share),
        ranks_(share_.halo->ranks()),
        request_(request),
        tile_(tile),
        placed_(place_entries(tree, pattern, is_symmetric(request.symmetry), SharedClaims::both_triangles,
                              [&](Index front, Index /*row*/, Index column) {
                                return column_owner(share_.top[front].head.group, share_.positions[column]);
                              })),
        entries_(backend, placed_.pattern),
        outcome_(share_, request.growth),
        channel_(backend.device(), ranks_.rank(), sizeof(T)) {}

  std::optional<SearchOutcome> run(const ScaledMatrix<T>& a) {
    fetch_values(a);
    if (ranks_.any(!search_subtrees())) return std::nullopt;
    outcome_.spread_delays();
    auto next = share_.shared.begin();
    for (Index wave = 0; wave < share_.waves; ++wave) {
      const Index own = next != share_.shared.end() && share_.top[*next].head.wave == wave ? *next++ : none;
      if (!outcome_.within_growth(own)) return std::nullopt;
      if (own != none)
        search_shared(own);
      else
        ranks_.check_in(Collective::search);
      outcome_.spread_delays();
    }
    if (!outcome_.within_growth(none)) return std::nullopt;
    return std::move(outcome_).gather();
  }

 private:
  struct Part {
    SearchedFront front;
    Buffer<T> matrix;
  };

  void fetch_values(const ScaledMatrix<T>& a) {
    const EntryRoute route({ranks_, std::exchange(placed_.sources, {})}, backend_.device(), a.entries);
    Courier<T> courier(backend_, ranks_);
    courier.fetch_scaled(route, a, entries_.values());
    backend_.device().synchronize();
  }

  bool search_subtrees() {
    SearchRequest request = request_;
    const double fair = uneven_growth * share_.totals.cost.entries / ranks_.size();
    request.growth *= std::max(1.0, fair / (cost_of(tree_).entries + growth_slack));
    subtrees_.emplace(backend_, tree_, placed_.pattern, request);
    if (!subtrees_->run(entries_.view(), false)) return false;
    const SearchOutcome& found = subtrees_->outcome();
    Array<Label> labels;
    for (Index f = 0; f < tree_.fronts(); ++f) {
      const SearchOutcome::Record& record = found.fronts[f];
      labels.clear();
      for (const Label& label : std::span(found.labels).subspan(record.labels, record.candidates))
        labels.push_back({share_.positions[label.row], share_.positions[label.column], label.kind});
      outcome_.record(share_.fronts[f], tree_.pivots(f), tree_.updates(f), record.eliminated, labels);
    }
    std::map<Index, T*> roots;
    for (const SearchFront<T>& root : subtrees_->roots()) roots[root.id] = root.a;
    for (Index t = 0; t < length(share_.top); ++t)
      if (const Index root = share_.top[t].head.root; root != none) updates_[t] = roots.at(root);
    return true;
  }

  void search_shared(Index t) {
    const TopFront& shared = share_.top[t];
    const auto below = [this](Index child) -> const SearchedFront& { return parts_.at(child).front; };
    parts_.emplace(t, Part{{share_, t, placed_, ranks_.rank(), outcome_.delays(), below, tile_}, {}});
    Part& part = parts_.at(t);
    SearchedFront& front = part.front;
    T* matrix = part.matrix.reserve(backend_.device(), Count{front.size} * front.held);
    updates_[t] = matrix;
    const Buffer<T> slices(backend_.device(), front.children.buffer_size(front.size));
    Mirrors mirror(backend_.device());
    FirstException failure;
    DeviceKernels<T> kernels(backend_, entries_.view(), {},
                             {mirror(front.lists.indices), mirror(front.lists.offsets)}, failure);
    Rounds<T> rounds(backend_, ranks_, front, matrix, request_, failure);
    const std::function<Address(Index)> source = [this](Index child) { return Address{updates_.at(child)}; };
    DryRunKernels dry_run(request_.symmetry);
    channel_.begin_dry_run();
    front.children.run(dry_run, channel_, source, {}, {});

    channel_.begin(ranks_, Collective::search, failure);
    kernels.zero({matrix}, part.matrix.size());
    kernels.place(front.entries, {matrix});
    front.children.run(kernels, channel_, source, {matrix}, {slices.data()});
    failure.guard([&] { backend_.device().synchronize(); });
    release_children(shared);
    rounds.run();
    failure.rethrow();
    backend_.device().synchronize();

    if (ranks_.rank() != shared.head.group.first) return;
    Array<Label> labels;
    for (Index i = 0; i < front.candidates; ++i) labels.push_back(front.slots[i].label);
    outcome_.record(shared.head.id, shared.head.pivots, shared.head.updates, front.eliminated, labels);
  }

  void release_children(const TopFront& shared) {
    for (const Index child : shared.children) {
      parts_.erase(child);
      updates_.erase(child);
    }
    if (updates_.size() == parts_.size()) subtrees_.reset();
  }

  Backend<T>& backend_;
  const Tree& tree_;
  const TreeShare& share_;
  const Communicator& ranks_;
  const SearchRequest& request_;
  Index tile_;
  PlacedEntries placed_;
  FrontEntries<T> entries_;
  DividedOutcome outcome_;
  Channel channel_;
  std::optional<PivotSearch<T>> subtrees_;
  std::map<Index, Part> parts_;  // This rank's parts of the shared fronts whose parents are still to come.
  std::map<Index, T*> updates_;  // The updates of those fronts and of the subtrees' roots.
};

}  // namespace

// Delays change the sizes of the fronts, so rank 0 orders the pivots anew and maps the tree again.
template <class T>
std::optional<SearchResult> search_on_grid(Backend<T>& backend, const Tree& tree, const Pattern& pattern,
                                           const ScaledMatrix<T>& a, const SearchRequest& request,
                                           const MappingRequest& mapping) {
  std::optional<SearchOutcome> outcome = GridSearch<T>(backend, tree, pattern, request, mapping.tile).run(a);
  if (!outcome) return std::nullopt;
  const Communicator& ranks = tree.share->halo->ranks();
  SearchResult result{gather_tree(tree), 0};
  if (ranks.rank() == 0) result = reorder(result.tree, *std::exchange(outcome, std::nullopt));
  ranks.broadcast(result.delayed);
  result.tree = scatter_tree(result.tree, mapping, tree.share->halo, pattern);
  return result;
}

ARBORLU_INSTANTIATE(search_on_grid);

}  // namespace arborlu::detail
