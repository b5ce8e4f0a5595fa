#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "base/host_memory.h"
#include "io/text.h"

namespace arborlu::detail::io {
namespace {

constexpr std::size_t first_buffer = std::size_t{64} << 10;
constexpr std::size_t largest_zlib_call = std::size_t{1} << 30;  // Its sizes are 32 bits wide.

std::string last_error() { return std::generic_category().message(errno); }

bool is_gzip(const char* bytes, std::size_t size) {
  return size >= 2 && std::memcmp(bytes, "\x1f\x8b", 2) == 0;
}

std::optional<Count> descriptor_named(std::string_view path) {
  constexpr std::string_view numbered = "/dev/fd/";
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  return path.starts_with(numbered) ? to_integer(path.substr(numbered.size())) : std::nullopt;
}

// Doubles a buffer, or takes it to `size`. The text and what is parsed from it must both fit in memory.
void grow(Array<char>& buffer, std::size_t size = 0) {
  size = std::max({size, 2 * buffer.size(), first_buffer});
  require_memory(2.0 * static_cast<double>(size), "reading the file");
  Array<char> larger(size);
  std::copy(buffer.begin(), buffer.end(), larger.begin());
  buffer = std::move(larger);
}

Array<char> decompress(Array<char> packed) {
  constexpr int gzip_window = MAX_WBITS + 16;
  constexpr std::size_t usual_ratio = 5;
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  Array<char> plain;
  std::size_t read = 0, written = 0;
  for (;;) {
    if (written == plain.size()) grow(plain, usual_ratio * packed.size());
    stream.next_in = reinterpret_cast<Bytef*>(packed.data() + read);
    stream.next_out = reinterpret_cast<Bytef*>(plain.data() + written);
    const uInt in = stream.avail_in = std::min(packed.size() - read, largest_zlib_call);
    const uInt out = stream.avail_out = std::min(plain.size() - written, largest_zlib_call);
    const int status = inflate(&stream, Z_NO_FLUSH);
    read += in - stream.avail_in;
    written += out - stream.avail_out;
    if (status == Z_OK) continue;
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_BUF_ERROR) refuse(0, "the gzip data is truncated");
    if (status != Z_STREAM_END)
      refuse(0, "the gzip data is damaged: {}", stream.msg ? stream.msg : "no cause");
    if (!is_gzip(packed.data() + read, packed.size() - read)) break;
    inflateReset(&stream);  // A gzip file may be several, one after another.
  }
  plain.resize(written);
  return plain;
}

}  // namespace

void require_memory(double bytes, std::string_view what) {
  constexpr double gigabyte = 1e9;
  const double memory = static_cast<double>(host_memory());
  if (bytes > memory)
    fail(ARBORLU_OUT_OF_MEMORY, "{} would need {:.1f} GB, and this machine has {:.1f} GB", what,
         bytes / gigabyte, memory / gigabyte);
}

File open_for_reading(const std::string& path) {
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file) refuse(0, "cannot open: {}", last_error());
  return file;
}

Array<char> read_all(std::FILE* stream) {
  struct stat status {};
  const bool sized = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
  Array<char> bytes;
  std::size_t size = 0;
  while (size == bytes.size()) {
    grow(bytes, sized ? status.st_size + 1 : 0);
    size += std::fread(bytes.data() + size, 1, bytes.size() - size, stream);
  }
  if (std::ferror(stream) != 0) refuse(0, "cannot read: {}", last_error());
  bytes.resize(size);
  return is_gzip(bytes.data(), size) ? decompress(std::move(bytes)) : std::move(bytes);
}

Replacement::Draft::~Draft() {
  if (!path.empty()) unlink(path.c_str());
}

void Replacement::CloseCompressor::operator()(gzFile_s* compressor) const { gzclose(compressor); }

Replacement::Replacement(const std::string& path) : name_(path), target_(path) {
  struct stat earlier {};
  const bool exists = stat(path.c_str(), &earlier) == 0;
  if (const auto inherited = descriptor_named(path)) {
    attach(static_cast<int>(*inherited));  // Shares its offset, so that other output is not overwritten.
    return;
  }
  if (exists && !S_ISREG(earlier.st_mode)) {
    file_.reset(std::fopen(path.c_str(), "abe"));
    check(file_ != nullptr);
  } else if (exists) {
    // The file that a link points to is replaced, and keeps its permissions.
    std::string real(PATH_MAX, '\0');
    check(access(path.c_str(), W_OK) == 0 && realpath(path.c_str(), real.data()) != nullptr);
    target_ = real.substr(0, real.find('\0'));
    open_draft();
    fchmod(fileno(file_.get()), earlier.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
  } else {
    open_draft();
  }
  attach(fileno(file_.get()));
}

void Replacement::attach(int original) {
  const int descriptor = fcntl(original, F_DUPFD_CLOEXEC, 0);
  check(descriptor >= 0);
  compressor_.reset(gzdopen(descriptor, lower_case(name_).ends_with(".gz") ? "wb1" : "wbT"));
  if (!compressor_) {
    close(descriptor);
    throw std::bad_alloc();
  }
}

void Replacement::open_draft() {
  const std::string folder = target_.substr(0, target_.rfind('/') + 1);
  for (int attempt = 0; !file_; ++attempt) {
    std::string path = fmt::format("{}.arborlu-{}-{}.part", folder, getpid(), attempt);
    file_.reset(std::fopen(path.c_str(), "wbxe"));
    check(file_ || errno == EEXIST);
    if (file_) draft_.path = std::move(path);
  }
}

void Replacement::check(bool succeeded) const {
  if (!succeeded) fail(ARBORLU_IO_FAILURE, "{}: cannot write: {}", name_, last_error());
}

void Replacement::write(std::string_view bytes) {
  check(gzfwrite(bytes.data(), 1, bytes.size(), compressor_.get()) == bytes.size());
}

void Replacement::commit() {
  check(gzclose(compressor_.release()) == Z_OK);
  if (draft_.path.empty()) return;
  check(fsync(fileno(file_.get())) == 0);  // Or a crash could leave the new name on no data.
  check(std::rename(draft_.path.c_str(), target_.c_str()) == 0);
  draft_.path.clear();
}

}  // namespace arborlu::detail::io
