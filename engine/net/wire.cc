#include "engine/net/wire.h"

#include <boost/asio/post.hpp>

namespace browserd {

void Wire::ReadSome(asio::mutable_buffer into, Done done) {
  if (stream_->tls) {
    stream_->tls->async_read_some(into, std::move(done));
  } else {
    stream_->socket.async_read_some(into, std::move(done));
  }
}

void Wire::WriteSome(const Pieces& pieces, Done done) {
  if (stream_->tls) {
    stream_->tls->async_write_some(pieces, std::move(done));
  } else {
    stream_->socket.async_write_some(pieces, std::move(done));
  }
}

void Wire::HangUp(Done done) {
  stream_->Close();
  asio::post(get_executor(), [done = std::move(done)] mutable { done({}, 0); });
}

}  // namespace browserd
