// From a file or a model's name to stored arrays: unpacking, the choice of a parser, and names in messages.
#include <algorithm>

#include "io/formats.h"
#include "io/io.h"
#include "io/models.h"
#include "io/text.h"
#include "io/unpack.h"

namespace arborlu::detail::io {
namespace {

struct Source {
  std::string name;
  std::string member;  // The path inside the archive, if `name` is one.

  const std::string& path() const { return member.empty() ? name : member; }
  std::string label() const { return member.empty() ? name : fmt::format("{}({})", name, printable(member)); }
};

// Runs work(source), and puts the name and the line in front of its error.
template <class Work>
auto naming(const std::string& name, Work work) {
  Source source{name, {}};
  try {
    return work(source);
  } catch (const BadText& error) {
    fail(error.status(), "{}{}: {}", source.label(),
         error.line() > 0 ? fmt::format(", line {}", error.line()) : "", error.what());
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", source.label(), error.what());
  }
}

bool is_text(std::string_view bytes) {
  return !bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff") &&
         bytes.substr(0, 2).find('\0') == std::string_view::npos;
}

// Says how to convert the files of MATLAB and NumPy, which are not read.
void check_not_foreign(const Source& source, std::string_view bytes) {
  const auto refuse_with = [](std::string_view what, std::string_view load) {
    refuse(0,
           "{}, which is not read; convert it with SciPy: python -c \"import numpy, scipy.io, scipy.sparse; "
           "scipy.io.mmwrite('A.mtx', {})\", or solve it with python -m arborlu",
           what, load);
  };
  constexpr std::string_view load_mat = "scipy.io.loadmat('A.mat')['A']";
  if (bytes.starts_with("MATLAB 7.3 MAT-file"))
    refuse_with("this is a MATLAB file (save it with -v7 first, since SciPy does not read -v7.3)", load_mat);
  // Version 4 has no magic, but starts with a small binary integer.
  if (bytes.starts_with("MATLAB 5.0 MAT-file") || (suffix_of(source.path()) == ".mat" && !is_text(bytes) &&
                                                   !has_petsc_header(bytes) && !has_binary_layout(bytes)))
    refuse_with("this is a MATLAB file", load_mat);
  if (bytes.starts_with("\x93NUMPY"))
    refuse_with("this is a NumPy file",
                source.member.empty() ? "numpy.c_[numpy.load('A.npy')]" : "scipy.sparse.load_npz('A.npz')");
}

Contents load(std::FILE* stream, Source& source, Role role, Portion portion) {
  Contents file = unpack({stream != nullptr ? stream : open_for_reading(source.name).get(), portion}, role,
                         source.member);
  if (file.view().empty()) refuse(0, "the file is empty");
  check_not_foreign(source, file.view());
  return file;
}

Contents with_line_feeds(const Contents& file) {
  std::string_view rest = file.view();
  const auto read = [&](char* to, std::size_t room) {
    const std::string_view part = rest.substr(0, room);
    std::replace_copy(part.begin(), part.end(), to, '\r', '\n');
    rest.remove_prefix(part.size());
    file.release();
    return part.size();
  };
  return {read, rest.size(), file.portion()};
}

// Leaves only the text, with a line feed between its lines.
void prepare_text(Contents& file) {
  std::string_view text = file.view();
  if (!is_text(text)) refuse(0, "this is UTF-16 or binary data; save the text as UTF-8 or ASCII");
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.ends_with('\x1a')) text.remove_suffix(1);  // The end-of-file mark of DOS.
  file.keep(text);
  if (text.find('\n') == std::string_view::npos) file = with_line_feeds(file);
}

// MATLAB's manual gives triplets with no header the suffix .dat, which SuperLU_DIST uses for those with one.
arborlu_file_format find_text_format(const Contents& file, arborlu_file_format named) {
  if (has_matrix_market_banner(file.view())) return ARBORLU_FILE_MATRIX_MARKET;
  if (has_boeing_header(file.view())) return ARBORLU_FILE_BOEING;
  if ((named == ARBORLU_FILE_AUTO || named == ARBORLU_FILE_TRIPLETS) && starts_with_triplet(file))
    return ARBORLU_FILE_BARE_TRIPLETS;
  return named;
}

// Each of the next two returns a parser that refers to the file.

Parse matrix_parser(const Source& source, Contents& file, arborlu_file_format asked, arborlu_scalar scalar) {
  const bool automatic = asked == ARBORLU_FILE_AUTO;
  const arborlu_file_format named = automatic ? format_by_suffix(source.path()) : asked;
  if (named == ARBORLU_FILE_PETSC || (automatic && has_petsc_header(file.view())))
    return std::bind_front(parse_petsc_matrix, std::cref(file), scalar);
  if (named == ARBORLU_FILE_BINARY) return std::bind_front(parse_binary, std::cref(file));
  prepare_text(file);
  switch (automatic ? find_text_format(file, named) : asked) {
    case ARBORLU_FILE_MATRIX_MARKET: return std::bind_front(parse_matrix_market, std::cref(file));
    case ARBORLU_FILE_BOEING: return std::bind_front(parse_boeing, std::cref(file));
    case ARBORLU_FILE_TRIPLETS: return std::bind_front(parse_triplets, std::cref(file));
    case ARBORLU_FILE_BARE_TRIPLETS: return std::bind_front(parse_bare_triplets, std::cref(file));
    default:
      refuse(0,
             "unknown format: no Matrix Market, Harwell-Boeing or PETSc header, and it starts with {}; name "
             "triplets .dat if their first line has the sizes, and otherwise .datnh",
             excerpt(trimmed(Cursor(file.view()).next_record().value_or(Line{}).text)));
  }
}

Parse columns_parser(Contents& file, arborlu_scalar scalar) {
  if (has_petsc_header(file.view())) return std::bind_front(parse_petsc_columns, std::cref(file), scalar);
  prepare_text(file);
  if (has_matrix_market_banner(file.view())) return std::bind_front(parse_matrix_market, std::cref(file));
  if (!has_boeing_header(file.view())) return std::bind_front(parse_column, std::cref(file), scalar);
  // The collection keeps a sparse NAME_b in this format. A square file is a system's matrix.
  return [&file](const Take& take) {
    parse_boeing(file, [&](Entries& b) {
      if (b.rows == b.columns)
        refuse(0,
               "this is a square Harwell-Boeing matrix, and right-hand sides that follow one are not read");
      take(b);
    });
  };
}

Parse only_square(Parse parse) {
  return [parse = std::move(parse)](const Take& take) {
    parse([&](Entries& a) {
      if (a.rows != a.columns) refuse(0, "the matrix is {} x {}, not square", a.rows, a.columns);
      take(a);
    });
  };
}

TakeStored into(Stored& whole) {
  return [&whole](Stored piece) { whole = std::move(piece); };
}

}  // namespace

void read_matrix_in_pieces(std::FILE* stream, const std::string& name, arborlu_scalar scalar,
                           const arborlu_io_options& options, Portion portion, const TakeStored& take) {
  naming(name, [&](Source& source) {
    Contents file = load(stream, source, Role::matrix, portion);
    store_triplets(only_square(matrix_parser(source, file, options.format, scalar)), scalar,
                   options.general != 0, take);
  });
}

Stored read_matrix(std::FILE* stream, const std::string& name, arborlu_scalar scalar,
                   const arborlu_io_options& options) {
  Stored a;
  read_matrix_in_pieces(stream, name, scalar, options, whole_file, into(a));
  return a;
}

Stored read_rectangular(const std::string& name, arborlu_scalar scalar, const arborlu_io_options& options) {
  Stored a;
  naming(name, [&](Source& source) {
    Contents file = load(nullptr, source, Role::matrix, whole_file);
    store_triplets(matrix_parser(source, file, options.format, scalar), scalar, true, into(a));
  });
  return a;
}

void read_dense_in_pieces(std::FILE* stream, const std::string& name, arborlu_scalar scalar, Count rows,
                          Portion portion, const TakeStored& take) {
  naming(name, [&](Source& source) {
    Contents file = load(stream, source, Role::right_hand_sides, portion);
    store_columns(columns_parser(file, scalar), scalar, rows, false, take);
  });
}

Stored read_dense(std::FILE* stream, const std::string& name, arborlu_scalar scalar, Count rows) {
  Stored b;
  naming(name, [&](Source& source) {
    Contents file = load(stream, source, Role::right_hand_sides, whole_file);
    store_columns(columns_parser(file, scalar), scalar, rows, true, into(b));
  });
  return b;
}

Stored generate_matrix(const std::string& name, arborlu_scalar scalar, bool general,
                       arborlu_row_block block) {
  if (block.index < 0 || block.index >= block.count || block.on_machine < 1 || block.on_machine > block.count)
    fail(ARBORLU_INVALID_INPUT, "there is no block {} of {}, with {} on this machine", block.index,
         block.count, block.on_machine);
  return naming(name, [&](Source& /*source*/) {
    Entries entries = build_model(name, block);
    const Range rows = rows_of(block, entries.rows);
    return store_rows(std::move(entries), scalar, general, rows);
  });
}

}  // namespace arborlu::detail::io
