// Each section is described once, for an archive that either writes its fields or reads them.
#include "saved/image.h"

#include <bit>
#include <map>

#include "saved/validation.h"

namespace arborlu::detail::saved {
namespace {

constexpr Count most_indices = std::numeric_limits<Index>::max();

// The numbers that stand for these in the format, whatever becomes of the enumerations.
constexpr std::array input_codes{Input::system, Input::batch, Input::uniform_batch};
constexpr std::array scaling_codes{ScalingMethod::automatic, ScalingMethod::equilibration,
                                   ScalingMethod::matching, ScalingMethod::near_matching,
                                   ScalingMethod::for_permuting};
static_assert(PivotKind{0} == PivotKind::single && PivotKind{1} == PivotKind::null &&
              PivotKind{2} == PivotKind::pair_first && PivotKind{3} == PivotKind::pair_second);

class Output {
 public:
  explicit Output(Writer& writer) : writer_(writer) {}

  template <class Fields>
  void section(std::string_view tag, Fields fields) {
    writer_.begin(tag);
    fields();
    writer_.end();
    exponents_.clear();
  }
  template <class Number>
  void number(const Number& value, Count /*least*/, Count /*most*/) {
    writer_.number(static_cast<Count>(value));
  }
  void flag(bool value) { writer_.number(value); }
  void fraction(double value) { writer_.number(std::bit_cast<Count>(value)); }
  template <class Enumeration, std::size_t count>
  void code(Enumeration value, const std::array<Enumeration, count>& codes) {
    writer_.number((std::ranges::find(codes, value) - codes.begin()) % count);
  }
  template <class Item>
  void array(const Array<Item>& items) {
    writer_.array(items);
  }
  void powers_of_two(const Array<double>& powers) {
    Array<std::int16_t>& exponents = exponents_.emplace_back(powers.size());
    std::ranges::transform(powers, exponents.begin(),
                           [](double x) { return static_cast<std::int16_t>(std::ilogb(x)); });
    writer_.array(exponents);
  }

 private:
  Writer& writer_;
  std::vector<Array<std::int16_t>> exponents_;
};

class Intake {
 public:
  explicit Intake(Reader& reader) : reader_(reader) {}

  template <class Fields>
  void section(std::string_view tag, Fields fields) {
    reader_.begin(tag);
    fields();
  }
  template <class Number>
  void number(Number& value, Count least, Count most) {
    value = static_cast<Number>(reader_.number(least, most));
  }
  void flag(bool& value) { value = reader_.flag(); }
  void fraction(double& value) {
    value = std::bit_cast<double>(reader_.number(0, std::bit_cast<Count>(1.0)));
  }
  template <class Enumeration, std::size_t count>
  void code(Enumeration& value, const std::array<Enumeration, count>& codes) {
    value = codes[reader_.number(0, count - 1)];
  }
  template <class Item>
  void array(Array<Item>& items) {
    items = reader_.array<Item>();
  }
  void powers_of_two(Array<double>& powers) {
    for (const int exponent : reader_.array<std::int16_t>()) {
      require(std::abs(exponent) < std::numeric_limits<double>::max_exponent - 1,
              "a scale factor is out of range");
      powers.push_back(std::ldexp(1.0, exponent));
    }
  }

 private:
  Reader& reader_;
};

struct Counts {
  Count members, analyses, trees;
};

// Which analysis a member has, and which searched tree if any.
struct Sharing {
  Count analysis, tree;
};

void describe_head(auto& archive, auto& image, auto& counts) {
  archive.section("HEAD", [&] {
    archive.code(image.kind, input_codes);
    archive.number(counts.members, 0, most_indices);
    archive.number(counts.analyses, 0, counts.members);
    archive.number(counts.trees, 0, counts.members);
    archive.number(image.symmetry, 0, ARBORLU_POSITIVE_DEFINITE);
    archive.number(image.base, 0, 1);
    archive.number(image.ordering, 0, ARBORLU_ORDERING_USER);
    archive.number(image.matching, 0, ARBORLU_ALWAYS);
    archive.number(image.factorizations, 0, INT64_MAX);
    for (auto* flag : {&image.mixed, &image.as_definite, &image.may_have_singletons, &image.may_have_blocks,
                       &image.has_values, &image.has_factors})
      archive.flag(*flag);
    archive.array(image.user_order);
    archive.array(image.schur_unknowns);
  });
}

void describe_compression(auto& archive, auto& image) {
  archive.section("COMP", [&] {
    archive.fraction(image.compression);
    archive.flag(image.asks_for_compression);
  });
}

void describe_matrix(auto& archive, auto& matrix) {
  archive.section("PATT", [&] {
    archive.number(matrix.order, 0, most_indices);
    archive.array(matrix.entries.rows);
    archive.array(matrix.entries.columns);
  });
}

void describe_tree(auto& archive, auto& tree) {
  archive.section("TREE", [&] {
    for (auto* array : {&tree.row_order, &tree.column_order, &tree.parent, &tree.first})
      archive.array(*array);
    archive.array(tree.start);
    for (auto* array : {&tree.row_list, &tree.column_list, &tree.stages}) archive.array(*array);
    archive.array(tree.kinds);
  });
}

void describe_analysis(auto& archive, auto& analysis) {
  archive.section("ANLS", [&] {
    archive.number(analysis.ordering, 0, ARBORLU_ORDERING_USER);
    archive.flag(analysis.matched);
    archive.flag(analysis.scaling.weak_diagonal);
    for (auto* list : {&analysis.singletons.leading, &analysis.singletons.trailing})
      for (auto* array : {&list->rows, &list->columns, &list->wave_start}) archive.array(*array);
  });
  describe_tree(archive, analysis.tree);
}

void describe_member(auto& archive, auto& member, auto& sharing, const Counts& counts) {
  archive.section("MEMB", [&] {
    archive.number(sharing.analysis, 0, counts.analyses - 1);
    archive.number(sharing.tree, none, counts.trees - 1);
    auto& scaling = member.scaling;
    archive.flag(member.ever_scaled);
    archive.code(scaling.method, scaling_codes);
    archive.flag(scaling.weak_diagonal);
    archive.number(scaling.unmatched_row, none, most_indices);
    archive.number(scaling.unmatched_column, none, most_indices);
    archive.powers_of_two(scaling.rows);
    archive.powers_of_two(scaling.columns);
    archive.array(scaling.transversal);
    auto& history = member.history;
    for (auto* flag : {&history.scaled, &history.keeps_small_pivots, &history.augmented}) archive.flag(*flag);
    archive.number(history.searches, 0, searches_on_ladder);
    archive.number(history.repairs, 0, most_indices / 2);
    archive.fraction(history.threshold);
  });
}

// Numbers the distinct objects in the order of their first use.
template <class Object>
class Numbering {
 public:
  Count operator()(const Object* object) {
    const auto [place, is_new] = numbers_.emplace(object, std::ssize(objects));
    if (is_new) objects.push_back(object);
    return place->second;
  }
  std::vector<const Object*> objects;

 private:
  std::map<const Object*, Count> numbers_;
};

// A file cannot claim a large matrix in a few bytes, because each row has a scale factor.
void check_sizes(const Image& image, Count scalar_bytes) {
  require(image.kind != Input::system || image.members.size() == 1, "a single system has several members");
  require(image.has_values || !image.has_factors, "it has factors, but no values");
  require(image.schur_unknowns.empty() || (image.kind == Input::system && !image.has_factors),
          "its Schur unknowns do not fit the rest");
  Count entries = 0;
  for (Index k = 0; k < length(image.members); ++k) {
    const Image::Matrix& a = image.matrices[image.kind == Input::uniform_batch ? 0 : k];
    const Scaling& scaling = image.members[k].scaling;
    require(a.entries.rows.size() == a.entries.columns.size(),
            "a matrix has more rows than columns of entries");
    require(std::ssize(scaling.rows) == a.order - std::ssize(image.schur_unknowns) &&
                scaling.columns.size() == scaling.rows.size(),
            "a scaling does not fit its matrix");
    entries += std::ssize(a.entries.rows);
  }
  require(std::ssize(image.values) == (image.has_values ? entries * scalar_bytes : 0),
          "the values do not fit the pattern");
  if (image.matrices.empty()) return;
  check_distinct(image.schur_unknowns, image.matrices.front().order);
  check_distinct(image.user_order, length(image.user_order));
}

std::shared_ptr<const Analysis> checked_analysis(Analysis analysis, const Pattern& a, Symmetry symmetry) {
  for (Singletons::List* list : {&analysis.singletons.leading, &analysis.singletons.trailing}) {
    require(list->rows.size() == list->columns.size() && !list->wave_start.empty(),
            "the lists of singletons differ in length");
    list->entries = find_entries(a, list->rows, list->columns);
  }
  check_elimination(analysis.tree, analysis.singletons, a, symmetry);
  require(analysis.tree.column_list.empty() && analysis.tree.kinds.empty(),
          "an analysis has the tree of a search");
  return std::make_shared<const Analysis>(std::move(analysis));
}

void check_scaling(Member& member, Symmetry symmetry) {
  Scaling& scaling = member.scaling;
  const Index n = member.order();
  require(!is_symmetric(symmetry) || scaling.rows == scaling.columns,
          "the scaling of a symmetric matrix is not symmetric");
  require(scaling.unmatched_row < n && scaling.unmatched_column < n &&
              (scaling.unmatched_row == none) == (scaling.unmatched_column == none) &&
              (scaling.transversal.empty() || length(scaling.transversal) == n),
          "a matching does not fit its matrix");
  const Array<Index> columns(scaling.transversal.begin(), scaling.transversal.end());
  scaling.transversal = find_entries(member.matrix->pattern, {}, columns);
}

}  // namespace

void write_image(Writer& writer, const Image& image) {
  Output archive(writer);
  Numbering<Analysis> analyses;
  Numbering<Tree> trees;
  std::vector<Sharing> sharing;
  for (const Member& member : image.members)
    sharing.push_back({analyses(member.analysis.get()),
                       member.tree == member.analysed_tree() ? none : trees(member.tree.get())});
  const Counts counts{std::ssize(image.members), std::ssize(analyses.objects), std::ssize(trees.objects)};
  describe_head(archive, image, counts);
  if (image.version() >= Version::compressed) describe_compression(archive, image);
  for (const Image::Matrix& matrix : image.matrices) describe_matrix(archive, matrix);
  archive.section("VALS", [&] { archive.array(image.values); });
  for (const Analysis* analysis : analyses.objects) describe_analysis(archive, *analysis);
  for (const Tree* tree : trees.objects) describe_tree(archive, *tree);
  for (Index k = 0; k < counts.members; ++k) describe_member(archive, image.members[k], sharing[k], counts);
}

// The lists grow only as their sections arrive, so a false count takes no memory.
Image read_image(Reader& reader, Count scalar_bytes) {
  Intake archive(reader);
  Image image;
  Counts counts{};
  describe_head(archive, image, counts);
  if (reader.version() >= Version::compressed) describe_compression(archive, image);
  while (length(image.matrices) <
         (image.kind == Input::uniform_batch ? std::min<Count>(counts.members, 1) : counts.members))
    describe_matrix(archive, image.matrices.emplace_back());
  archive.section("VALS", [&] { archive.array(image.values); });
  std::vector<std::shared_ptr<Analysis>> analyses;
  while (length(analyses) < counts.analyses)
    describe_analysis(archive, *analyses.emplace_back(std::make_shared<Analysis>()));
  std::vector<std::shared_ptr<Tree>> trees;
  while (length(trees) < counts.trees) describe_tree(archive, *trees.emplace_back(std::make_shared<Tree>()));
  while (length(image.members) < counts.members) {
    Member& member = image.members.emplace_back();
    Sharing sharing{};
    describe_member(archive, member, sharing, counts);
    member.adopt(analyses[sharing.analysis]);
    if (sharing.tree != none) member.tree = trees[sharing.tree];
  }
  check_sizes(image, scalar_bytes);
  return image;
}

// A pattern that is singular for any values may have been left without an ordering.
bool suits(const Image& image, int ranks) {
  return std::ranges::all_of(image.members, [&](const Member& member) {
    const Singletons& singletons = member.analysis->singletons;
    const bool is_ordered = member.scaling.rows.empty() || !member.tree->row_order.empty() ||
                            !singletons.leading.rows.empty() || !singletons.trailing.rows.empty();
    return is_ordered && (ranks == 1 || member.analysis->tree.stages.empty());
  });
}

void adopt_image(const Image& image, Analysed& analysed) {
  require(!image.as_definite || is_hermitian(analysed.symmetry),
          "a matrix that is not Hermitian has a Cholesky factor");
  analysed.may_be_definite = image.as_definite && analysed.symmetry != Symmetry::definite;
  analysed.request.singletons = analysed.request.singletons && image.may_have_singletons;
  analysed.request.blocks = analysed.request.blocks && image.may_have_blocks;
  const Symmetry symmetry = image.as_definite ? Symmetry::definite : analysed.symmetry;
  std::map<std::pair<const void*, const void*>, std::shared_ptr<const Analysis>>
      checked;  // By analysis and matrix.
  Members members = image.members;
  for (Index k = 0; k < length(members); ++k) {
    Member& member = members[k];
    member.matrix = analysed.members[image.kind == Input::uniform_batch ? 0 : k].matrix;
    const Pattern& a = member.matrix->pattern;
    const std::shared_ptr<const Tree> searched =
        member.tree != member.analysed_tree() ? member.tree : nullptr;
    std::shared_ptr<const Analysis>& analysis = checked[{member.analysis.get(), member.matrix.get()}];
    if (!analysis) analysis = checked_analysis(*member.analysis, a, symmetry);
    member.adopt(analysis);
    require(!analysed.partition || is_one_block(member), "a matrix with Schur unknowns is in parts");
    if (searched) {
      check_elimination(*searched, analysis->singletons, a, symmetry);
      require(searched->stages.empty() == analysis->tree.stages.empty(), "a search has changed the blocks");
      member.tree = searched;
    }
    check_scaling(member, symmetry);
    member.history.was_augmented = std::exchange(member.history.augmented, false);
  }
  analysed.members = std::move(members);
}

}  // namespace arborlu::detail::saved
