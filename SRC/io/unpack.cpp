#include "io/unpack.h"

#include <algorithm>

#include "io/archive_reader.h"
#include "io/formats.h"
#include "io/text.h"

namespace arborlu::detail::io {
namespace {

using namespace std::string_view_literals;

constexpr int most_layers = 3;  // Enough for A.mtx.gz inside a .tar.gz.
constexpr std::size_t most_members = 100000;

std::optional<Packing> packing_of(std::string_view bytes) {
  const auto has = [&](std::size_t offset, std::string_view magic) {
    return bytes.substr(std::min(offset, bytes.size())).starts_with(magic);
  };
  constexpr std::size_t tar_magic = 257;
  if (has_binary_layout(bytes))
    return std::nullopt;  // It starts with its order, which may look like a magic.
  if (has(0, "\x1f\x8b")) return Packing::gzip;
  if (has(0, "BZh") && (has(4, "1AY&SY") || has(4, "\x17rE8P\x90"))) return Packing::bzip2;
  if (has(0, "\3757zXZ\0"sv)) return Packing::xz;
  if (has(0, "PK\3\4") || has(0, "PK\5\6")) return Packing::zip;
  if (has(tar_magic, "ustar\0"sv) || has(tar_magic, "ustar  \0"sv)) return Packing::tar;
  return std::nullopt;
}

std::vector<std::string> list_files(std::string_view packed, Packing packing) {
  std::vector<std::string> paths;
  ArchiveReader reader(packed, packing);
  while (auto path = reader.next_file()) {
    if (paths.size() == most_members) refuse(0, "the archive has more than {} files", most_members);
    paths.push_back(std::move(*path));
  }
  return paths;
}

Contents extract(const Contents& packed, Packing packing, std::size_t position, std::size_t file_bytes) {
  ArchiveReader reader(packed.view(), packing);
  for (std::size_t k = 0; k <= position; ++k)
    if (!reader.next_file()) refuse(0, "the file is empty");
  return drain(reader, packed, file_bytes);
}

}  // namespace

Contents unpack(Contents bytes, Role role, std::string& member) {
  const std::size_t file_bytes = bytes.view().size();
  for (int layer = 0; const auto packing = packing_of(bytes.view()); ++layer) {
    if (layer == most_layers) refuse(0, "the file is packed more than {} times over", most_layers);
    std::size_t position = 0;
    if (packing == Packing::tar || packing == Packing::zip) {
      const std::vector<std::string> paths = list_files(bytes.view(), *packing);
      position = choose_member(paths, role);
      member = paths[position];
    }
    bytes =
        packing == Packing::gzip ? gunzip(bytes, file_bytes) : extract(bytes, *packing, position, file_bytes);
  }
  return bytes;
}

}  // namespace arborlu::detail::io
