#include "saved/sections.h"

#include <zlib.h>

#include <algorithm>
#include <array>

namespace arborlu::detail::saved {
namespace {

constexpr std::string_view signature =
    "\x89"
    "ArborLU";

struct Header {
  std::array<char, 8> signature;
  std::uint32_t version, scalar;
  Count total;
};

constexpr Count checksum_bytes = 4, tag_bytes = 4;

std::uint32_t add_to_checksum(std::uint32_t checksum, std::span<const char> bytes) {
  return bytes.empty() ? checksum
                       : crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <class Plain>
std::string_view bytes_in(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// The bytes end in the checksum of what is before it.
bool is_intact(std::uint32_t checksum, std::span<const char> bytes) {
  checksum = add_to_checksum(checksum, bytes.first(bytes.size() - checksum_bytes));
  return std::ranges::equal(bytes_in(checksum), bytes.last(checksum_bytes));
}

const char* name_of(std::uint32_t scalar) {
  constexpr std::array names{"float", "double", "complex float", "complex double"};
  return scalar < names.size() ? names[scalar] : "of an unknown type";
}

}  // namespace

void refuse_as_damaged(std::string_view cause) {
  fail(ARBORLU_INVALID_INPUT, "the saved solver is damaged: {}", cause);
}

Writer::Writer(Version version, arborlu_scalar scalar, Count total, Sink sink) : sink_(std::move(sink)) {
  Header header{{}, static_cast<std::uint32_t>(version), scalar, total};
  std::ranges::copy(signature, header.signature.begin());
  put(bytes_in(header));
  put_checksum();
}

void Writer::put(std::string_view bytes) {
  size_ += std::ssize(bytes);
  if (only_counts() || bytes.empty()) return;
  checksum_ = add_to_checksum(checksum_, bytes);
  sink_(bytes);
}

void Writer::put_checksum() {
  const std::uint32_t checksum = checksum_;
  put(bytes_in(checksum));
  checksum_ = 0;
}

void Writer::begin(std::string_view tag) {
  tag_ = tag;
  fields_.clear();
}

void Writer::number(Count value) { fields_.push_back({value, {}, true}); }

void Writer::end() {
  const auto bytes = [](const Field& field) {
    return field.is_number ? bytes_in(field.number) : field.bytes;
  };
  Count length = 0;
  for (const Field& field : fields_) length += std::ssize(bytes(field));
  put(tag_);
  put(bytes_in(length));
  for (const Field& field : fields_) put(bytes(field));
  put_checksum();
}

Reader::Reader(arborlu_scalar scalar, Count size, Source source)
    : source_(std::move(source)), remaining_(size) {
  Header header{};
  constexpr Count header_bytes = sizeof header + checksum_bytes;
  fetch(section_, std::min(size, header_bytes));
  if (size == 0 || !signature.starts_with({section_.data(), std::min(section_.size(), signature.size())}))
    fail(ARBORLU_INVALID_INPUT, "this is no saved solver: it does not begin with ArborLU's signature");
  if (size < header_bytes) fail(ARBORLU_INVALID_INPUT, "the saved solver is truncated within its header");
  require(is_intact(0, section_), "the checksum of its header is wrong");
  std::memcpy(&header, section_.data(), sizeof header);
  if (constexpr auto newest = static_cast<std::uint32_t>(Version::newest); header.version > newest)
    fail(ARBORLU_INVALID_INPUT,
         "the saved solver has the newer format {}, and this release reads formats up to {}", header.version,
         newest);
  require(header.version > 0, "its format is 0");
  version_ = static_cast<Version>(header.version);
  if (size < header.total)
    fail(ARBORLU_INVALID_INPUT, "the saved solver is truncated: it has {} of its {} bytes", size,
         header.total);
  require(size == header.total, "more bytes follow its end");
  if (header.scalar != scalar)
    fail(ARBORLU_INVALID_INPUT, "the saved solver's scalars are {}, but this solver's are {}",
         name_of(header.scalar), name_of(scalar));
}

void Reader::fetch(Array<char>& bytes, Count count) {
  require(count <= remaining_, "a section reaches past its end");
  bytes.clear();
  bytes.resize(count);
  if (count > 0) source_(bytes);
  remaining_ -= count;
}

// A tag that begins with a small letter is that of a section which a reader need not know.
bool Reader::next_section() {
  while (remaining_ > 0) {
    Count length = 0;
    fetch(section_, tag_bytes + sizeof length);
    tag_.assign(section_.data(), tag_bytes);
    std::memcpy(&length, section_.data() + tag_bytes, sizeof length);
    const std::uint32_t checksum = add_to_checksum(0, section_);
    require(length >= 0 && length <= remaining_, "a section reaches past its end");
    fetch(section_, length + checksum_bytes);
    require(is_intact(checksum, section_), "the checksum of a section is wrong");
    rest_ = std::span(section_).first(length);
    if (tag_[0] < 'a' || tag_[0] > 'z') return true;
  }
  return false;
}

void Reader::begin(std::string_view tag) {
  if (!next_section() || tag_ != tag) refuse_as_damaged(fmt::format("a section {} is missing", tag));
}

void Reader::finish() { require(!next_section(), "it has a section too many"); }

void Reader::take(void* to, Count bytes) {
  require(bytes <= std::ssize(rest_), "a section ends too soon");
  if (bytes > 0) std::memcpy(to, rest_.data(), bytes);
  rest_ = rest_.subspan(bytes);
}

Count Reader::number(Count least, Count most) {
  Count value = 0;
  take(&value, sizeof value);
  if (value < least || value > most)
    refuse_as_damaged(
        fmt::format("a number in section {} is {}, outside {} to {}", tag_, value, least, most));
  return value;
}

}  // namespace arborlu::detail::saved
