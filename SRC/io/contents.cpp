#include "io/contents.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "io/text.h"

namespace arborlu::detail::io {
namespace {

// Doubles a buffer, or takes it to `size` if that is more, but never beyond `most`.
void grow(Array<char>& buffer, std::size_t size, std::size_t most) {
  constexpr std::size_t first_size = std::size_t{64} << 10;
  size = std::min(std::max({size, 2 * buffer.size(), first_size}), most);
  // The text and the arrays that are parsed from it must both fit in memory.
  require_memory(2.0 * static_cast<double>(size), "reading the file");
  Array<char> larger(size);
  std::copy(buffer.begin(), buffer.end(), larger.begin());
  buffer = std::move(larger);
}

// Takes over the descriptor. Null if that is negative.
File file_of(int descriptor) {
  File file(descriptor < 0 ? nullptr : fdopen(descriptor, "rb"));
  if (!file && descriptor >= 0) close(descriptor);
  return file;
}

char* map_at(char* address, std::size_t size, std::FILE* file) {
  void* const mapped =
      mmap(address, size, PROT_READ, MAP_PRIVATE | (address != nullptr ? MAP_FIXED : 0), fileno(file), 0);
  if (mapped == MAP_FAILED && errno == ENOMEM) throw std::bad_alloc();
  if (mapped == MAP_FAILED) refuse(0, "cannot read: {}", last_error());
  return static_cast<char*>(mapped);
}

}  // namespace

void Contents::Unmap::operator()(char* address) const { munmap(address, size); }

Contents::Contents(std::FILE* stream, Portion portion) : portion_(portion) {
  struct stat status {};
  const std::size_t size =
      fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  if (size > portion.bytes && std::ftell(stream) == 0) {
    file_ = file_of(fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0));
    if (!file_) refuse(0, "cannot read: {}", last_error());
    map(size);
    return;
  }
  const auto read = [stream](char* to, std::size_t room) {
    const std::size_t added = std::fread(to, 1, room, stream);
    if (std::ferror(stream) != 0) refuse(0, "cannot read: {}", last_error());
    return added;
  };
  collect(read, size);
}

Contents::Contents(const Read& read, std::size_t expected_bytes, Portion portion) : portion_(portion) {
  collect(read, expected_bytes);
}

void Contents::collect(const Read& read, std::size_t expected_bytes) {
  for (std::size_t size = 0; size < portion_.bytes;) {
    if (size == held_.size()) grow(held_, expected_bytes + 1, portion_.bytes);
    const std::size_t added = read(held_.data() + size, held_.size() - size);
    size += added;
    if (added > 0) continue;
    view_ = {held_.data(), size};
    return;
  }
  spool(read);
}

// The full buffer goes first. Half of the folder's free space is left to others, as a stream may never end.
void Contents::spool(const Read& read) {
  const char* const chosen = std::getenv("TMPDIR");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  const auto check = [&](bool succeeded) {
    if (!succeeded)
      fail(ARBORLU_IO_FAILURE, "cannot write its temporary copy in {}, which TMPDIR chooses: {}", folder,
           last_error());
  };
  std::string path = folder + "/arborlu-XXXXXX";
  file_ = file_of(mkostemp(path.data(), O_CLOEXEC));
  check(file_ != nullptr && unlink(path.c_str()) == 0);
  const std::size_t room = std::filesystem::space(folder).available / 2;
  std::size_t size = 0;
  for (std::size_t added = held_.size(); added > 0; added = read(held_.data(), held_.size())) {
    size += added;
    errno = ENOSPC;
    check(size <= room);
    for (std::string_view rest(held_.data(), added); !rest.empty();) {
      const ssize_t written = write(fileno(file_.get()), rest.data(), rest.size());
      check(written > 0);
      rest.remove_prefix(written);
    }
  }
  held_ = Array<char>();
  map(size);
}

void Contents::map(std::size_t size) {
  mapped_ = {map_at(nullptr, size, file_.get()), Unmap{size}};
  view_ = {mapped_.get(), size};
}

// A fresh mapping also frees the tables of pages, which every later madvise would have to walk.
void Contents::release() const {
  if (mapped_) map_at(mapped_.get(), mapped_.get_deleter().size, file_.get());
}

}  // namespace arborlu::detail::io
