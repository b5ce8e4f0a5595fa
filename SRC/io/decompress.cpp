#include "io/decompress.h"

#include <zlib.h>

#include <algorithm>

#include "io/text.h"

namespace arborlu::detail::io {
namespace {

constexpr std::size_t step_bytes = std::size_t{1} << 20;  // The growth is checked this often.

// The indices of a sparse matrix keep its ratio far below this one. A constant column may pass it, but is
// rarely this long.
constexpr std::size_t harmless_bytes = std::size_t{256} << 20;
constexpr double largest_ratio = 250;

class Gzip final : public Decompressor {
 public:
  explicit Gzip(std::string_view packed) : rest_(packed), size_(packed.size()) {
    constexpr int gzip_window = MAX_WBITS + 16;
    if (inflateInit2(&stream_, gzip_window) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;

  std::size_t read(char* to, std::size_t size) override {
    stream_.next_out = reinterpret_cast<Bytef*>(to);
    stream_.avail_out = size;
    while (stream_.avail_out > 0 && !ended_) step();
    return size - stream_.avail_out;
  }

  double share_read() const override { return 1 - static_cast<double>(rest_.size()) / size_; }

 private:
  void step() {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(rest_.data()));
    const uInt offered = stream_.avail_in = std::min(rest_.size(), step_bytes);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    rest_.remove_prefix(offered - stream_.avail_in);
    if (status == Z_OK) return;
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_BUF_ERROR) refuse(0, "the gzip data is truncated");
    if (status != Z_STREAM_END)
      refuse(0, "the gzip data is damaged: {}", stream_.msg ? stream_.msg : "no cause");
    ended_ = !rest_.starts_with("\x1f\x8b");  // A gzip file may be several, one after another.
    inflateReset(&stream_);
  }

  z_stream stream_{};
  std::string_view rest_;
  std::size_t size_;
  bool ended_ = false;
};

}  // namespace

Contents drain(Decompressor& from, const Contents& packed, std::size_t file_bytes) {
  constexpr std::size_t usual_ratio = 5;
  std::size_t size = 0;
  const auto read = [&](char* to, std::size_t room) {
    const std::size_t added = from.read(to, std::min(room, step_bytes));
    packed.release();
    size += added;
    if (size >= harmless_bytes && size > largest_ratio * from.share_read() * file_bytes)
      refuse(0,
             "this looks like a decompression bomb: it unpacks to {} MiB or more, at over {} times its size; "
             "if it is sound, unpack it first",
             harmless_bytes >> 20, largest_ratio);
    return added;
  };
  return {read, usual_ratio * file_bytes, packed.portion()};
}

Contents gunzip(const Contents& packed, std::size_t file_bytes) {
  Gzip gzip(packed.view());
  return drain(gzip, packed, file_bytes);
}

}  // namespace arborlu::detail::io
