#pragma once

#include <boost/beast/core/role.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "engine/net/service_dialer.h"

namespace browserd {

// A connection as one Asio stream, with or without TLS, so that Beast's templates are instantiated once. Handlers run
// on the loop's thread, and only closing the connection cancels an operation.
class Wire {
 public:
  using executor_type = asio::any_io_executor;  // NOLINT(readability-identifier-naming): Asio's name.

  explicit Wire(ServiceStream& stream) : stream_(&stream) {}

  // NOLINTBEGIN(readability-identifier-naming): Asio and Beast call these.
  executor_type get_executor() const { return stream_->socket.get_executor(); }

  template <typename Buffers, typename Token>
  auto async_read_some(const Buffers& buffers, Token&& token) {
    const auto start = [this](auto handler, asio::mutable_buffer into) { ReadSome(into, std::move(handler)); };
    return asio::async_initiate<Token, Signature>(start, token, FirstOf(buffers));
  }

  template <typename Buffers, typename Token>
  auto async_write_some(const Buffers& buffers, Token&& token) {
    const auto start = [this](auto handler, const Pieces& pieces) { WriteSome(pieces, std::move(handler)); };
    return asio::async_initiate<Token, Signature>(
        start, token, Pieces(asio::buffer_sequence_begin(buffers), asio::buffer_sequence_end(buffers)));
  }

  friend void beast_close_socket(Wire& wire) { wire.stream_->Close(); }

  template <typename Handler>
  friend void async_teardown(boost::beast::role_type /*role*/, Wire& wire, Handler&& handler) {
    wire.HangUp([handler = std::forward<Handler>(handler)](auto error, size_t) mutable { handler(error); });
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  using Signature = void(boost::system::error_code, size_t);
  using Done = std::move_only_function<Signature>;
  using Pieces = std::vector<asio::const_buffer>;

  template <typename Buffers>
  static asio::mutable_buffer FirstOf(const Buffers& buffers) {
    for (auto piece = asio::buffer_sequence_begin(buffers); piece != asio::buffer_sequence_end(buffers); ++piece) {
      if (const asio::mutable_buffer buffer = *piece; buffer.size() > 0) return buffer;
    }
    return {};
  }

  void ReadSome(asio::mutable_buffer into, Done done);
  void WriteSome(const Pieces& pieces, Done done);
  void HangUp(Done done);

  ServiceStream* stream_;
};

}  // namespace browserd
