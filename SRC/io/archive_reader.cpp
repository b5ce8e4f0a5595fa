#include "io/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>

#include "base/shared_library.h"
#include "io/text.h"

namespace arborlu::detail::io {
namespace {

static_assert(ARCHIVE_VERSION_NUMBER / 1000000 == 3, "only libarchive 3 has the file name below");
constexpr const char* library_file = "libarchive.so.13";

// Linked in the usual way, libarchive would bring its libxml2 into a process that preloads ArborLU, where it
// would take the calls meant for another version, such as those of conda's hwloc. So it is loaded privately,
// and only for a file that needs it. A copy that the process already has comes first, since two would mix.
void* load_library() {
  constexpr int privately = RTLD_LAZY | RTLD_LOCAL;
  if (void* present = dlopen(library_file, privately | RTLD_NOLOAD)) return present;
  try {
    return open_library(fmt::format("{}/{}", ARBORLU_ARCHIVE_FOLDER, library_file),
                        [](const char* name) { return dlopen(name, privately); });
  } catch (const Error& error) {
    refuse(0, "this file needs libarchive, but {}; install it, or unpack the file", error.what());
  }
}

void* archive_function(const char* name) {
  static void* const library = load_library();
  void* const function = find_function<void>(library, name);
  if (function == nullptr) fail(ARBORLU_INTERNAL_ERROR, "{} has no {}", library_file, name);
  return function;
}

#define LIBARCHIVE(function) reinterpret_cast<decltype(&function)>(archive_function(#function))

// Enables only the decoder that the first bytes called for. A libarchive that was built without it returns a
// warning, and would start another program to do the work.
bool enable(archive* reader, Packing packing) {
  if (packing == Packing::tar) return LIBARCHIVE(archive_read_support_format_tar)(reader) == ARCHIVE_OK;
  if (packing == Packing::zip)
    return LIBARCHIVE(archive_read_support_format_zip_seekable)(reader) == ARCHIVE_OK;
  // Left to detect the filter, libarchive would also undo inner layers, whose growth nobody could check.
  const int filter = packing == Packing::xz ? ARCHIVE_FILTER_XZ : ARCHIVE_FILTER_BZIP2;
  return LIBARCHIVE(archive_read_append_filter)(reader, filter) == ARCHIVE_OK &&
         LIBARCHIVE(archive_read_support_format_raw)(reader) == ARCHIVE_OK &&
         LIBARCHIVE(archive_read_support_format_empty)(reader) == ARCHIVE_OK;
}

const char* name_of(Packing packing) {
  return std::array{"gzip", "bzip2", "xz", "tar", "zip"}.at(static_cast<std::size_t>(packing));
}

}  // namespace

ArchiveReader::Utf8Scope::Utf8Scope()
    : ours_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), callers_(uselocale(ours_)) {}

ArchiveReader::Utf8Scope::~Utf8Scope() {
  uselocale(callers_);
  if (ours_ != nullptr) freelocale(ours_);
}

ArchiveReader::ArchiveReader(std::string_view packed, Packing packing)
    : archive_(LIBARCHIVE(archive_read_new)(), LIBARCHIVE(archive_read_free)),
      packing_(packing),
      size_(packed.size()) {
  if (!archive_) throw std::bad_alloc();
  if (!enable(archive_.get(), packing))
    refuse(0, "this machine's libarchive cannot read {} data; unpack the file", name_of(packing));
  check(LIBARCHIVE(archive_read_open_memory)(archive_.get(), packed.data(), packed.size()) == ARCHIVE_OK);
}

void ArchiveReader::check(bool succeeded) const {
  if (succeeded) return;
  const char* cause = LIBARCHIVE(archive_error_string)(archive_.get());
  refuse(0, "the {} data is damaged, truncated or of a kind that cannot be read: {}", name_of(packing_),
         cause != nullptr ? printable(cause) : "no cause");
}

std::optional<std::string> ArchiveReader::next_file() {
  for (archive_entry* entry = nullptr;;) {
    const int status = LIBARCHIVE(archive_read_next_header)(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    check(status == ARCHIVE_OK || status == ARCHIVE_WARN);  // Warnings are about names and attributes.
    if (LIBARCHIVE(archive_entry_filetype)(entry) != AE_IFREG) continue;
    const char* path = LIBARCHIVE(archive_entry_pathname)(entry);
    return path != nullptr ? path : "?";
  }
}

std::size_t ArchiveReader::read(char* to, std::size_t size) {
  const la_ssize_t count = LIBARCHIVE(archive_read_data)(archive_.get(), to, size);
  check(count >= 0);
  return count;
}

double ArchiveReader::share_read() const {
  constexpr int outermost = -1;
  const la_int64_t position = LIBARCHIVE(archive_filter_bytes)(archive_.get(), outermost);
  return std::min(static_cast<double>(position) / size_, 1.0);
}

}  // namespace arborlu::detail::io
