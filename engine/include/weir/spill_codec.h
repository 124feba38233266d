// How a message becomes bytes on disk, and a message again.
//
// A codec runs under its queue's lock, so it must not call that queue. If it throws, the exception
// reaches the caller and no message is lost. A message may be decoded more than once.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>

namespace weir {

// Takes the bytes of one message, in as many pieces as suits the encoder.
class SpillWriter {
 public:
  virtual void write(const void* data, std::size_t size) = 0;
  void write(std::string_view bytes) { write(bytes.data(), bytes.size()); }

 protected:
  ~SpillWriter() = default;
};

// decode() gets exactly what encode() wrote, at any alignment. If it answers std::nullopt, the
// message counts as corrupt.
template <class Codec, class T>
concept SpillCodec = requires(Codec& codec, const T& message, SpillWriter& out,
                              std::string_view bytes) {
  codec.encode(message, out);
  { codec.decode(bytes) } -> std::convertible_to<std::optional<T>>;
};

// The codec for std::string, std::vector<std::byte> and other containers of bytes.
template <class T>
struct ByteCodec {
  using Byte = typename T::value_type;
  static_assert(sizeof(Byte) == 1 && std::is_trivially_copyable_v<Byte> &&
                    !std::is_trivially_destructible_v<T>,
                "SpillQueue<T> needs a codec unless T is a container that owns its bytes");

  static void encode(const T& message, SpillWriter& out) {
    out.write(message.data(), message.size());
  }

  static std::optional<T> decode(std::string_view bytes) {
    const auto* first = reinterpret_cast<const Byte*>(bytes.data());
    return T(first, first + bytes.size());
  }
};

}  // namespace weir
