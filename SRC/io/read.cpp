// From a file or a model's name to stored arrays.
#include <algorithm>

#include "io/file.h"
#include "io/formats.h"
#include "io/io.h"
#include "io/models.h"
#include "io/text.h"

namespace arborlu::detail::io {
namespace {

using namespace std::string_view_literals;

// Runs `work`, and puts the name and the line in front of its error.
template <class Work>
Stored naming(const std::string& name, Work work) {
  try {
    return work();
  } catch (const BadText& error) {
    fail(error.status(), "{}{}: {}", name, error.line() > 0 ? fmt::format(", line {}", error.line()) : "",
         error.what());
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", name, error.what());
  }
}

Array<char> load(std::FILE* stream, const std::string& name) {
  Array<char> bytes = read_all(stream != nullptr ? stream : open_for_reading(name).get());
  if (bytes.empty()) refuse(0, "the file is empty");
  return bytes;
}

std::string_view text_of(Array<char>& bytes) {
  constexpr std::size_t tar_magic = 257;
  std::string_view text(bytes.data(), bytes.size());
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      text.substr(0, 2).find('\0') != std::string_view::npos)
    refuse(0, "this is UTF-16 or binary data; save the text as UTF-8 or ASCII");
  if (text.starts_with("PK\x03\x04") || text.substr(std::min(tar_magic, text.size())).starts_with("ustar"))
    refuse(0, "this is an archive; unpack it, and give the matrix file inside");
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.ends_with('\x1a')) text.remove_suffix(1);  // The end-of-file mark of DOS.
  if (text.find('\n') == std::string_view::npos) std::replace(bytes.begin(), bytes.end(), '\r', '\n');
  return text;
}

arborlu_file_format format_by_suffix(std::string_view name) {
  std::string path = lower_case(name);
  if (path.ends_with(".gz")) path.resize(path.size() - 3);
  const std::string suffix = path.substr(std::min(path.rfind('.'), path.size()));
  if (suffix == ".mtx" || suffix == ".mm") return ARBORLU_FILE_MATRIX_MARKET;
  if (suffix == ".dat") return ARBORLU_FILE_TRIPLETS;
  if (suffix == ".datnh") return ARBORLU_FILE_BARE_TRIPLETS;
  if (suffix == ".bin") return ARBORLU_FILE_BINARY;
  for (const auto boeing : {".rb"sv, ".hb"sv, ".rua"sv, ".rsa"sv, ".rza"sv, ".cua"sv, ".csa"sv, ".cha"sv})
    if (suffix == boeing) return ARBORLU_FILE_BOEING;
  return ARBORLU_FILE_AUTO;
}

Entries parse(Array<char>& bytes, std::string_view name, arborlu_file_format asked) {
  arborlu_file_format format = asked == ARBORLU_FILE_AUTO ? format_by_suffix(name) : asked;
  if (format == ARBORLU_FILE_BINARY) return parse_binary({bytes.data(), bytes.size()});
  const std::string_view text = text_of(bytes);
  if (asked == ARBORLU_FILE_AUTO && has_matrix_market_banner(text))
    format = ARBORLU_FILE_MATRIX_MARKET;
  else if (asked == ARBORLU_FILE_AUTO && has_boeing_header(text))
    format = ARBORLU_FILE_BOEING;
  switch (format) {
    case ARBORLU_FILE_MATRIX_MARKET: return parse_matrix_market(text);
    case ARBORLU_FILE_BOEING: return parse_boeing(text);
    case ARBORLU_FILE_TRIPLETS: return parse_triplets(text);
    case ARBORLU_FILE_BARE_TRIPLETS: return parse_bare_triplets(text);
    default:
      refuse(0,
             "unknown format: no Matrix Market or Harwell-Boeing header, and no suffix .dat, .datnh or .bin");
  }
}

}  // namespace

Stored read_matrix(std::FILE* stream, const std::string& name, arborlu_scalar scalar,
                   const arborlu_io_options& options) {
  return naming(name, [&] {
    Array<char> bytes = load(stream, name);
    return store_matrix(parse(bytes, name, options.format), scalar, options.general != 0);
  });
}

Stored read_dense(std::FILE* stream, const std::string& name, arborlu_scalar scalar, Count rows) {
  return naming(name, [&] {
    Array<char> bytes = load(stream, name);
    return store_dense(parse_matrix_market(text_of(bytes)), scalar, rows);
  });
}

Stored generate_matrix(const std::string& name, arborlu_scalar scalar, bool general) {
  return naming(name, [&] { return store_matrix(build_model(name), scalar, general); });
}

}  // namespace arborlu::detail::io
