#include "engine/cdp/pipe_transport.h"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

namespace browserd::cdp {
namespace {

class PipeTransport final : public Transport, public std::enable_shared_from_this<PipeTransport> {
 public:
  PipeTransport(Loop& loop, int descriptor) : socket_(loop.io(), asio::local::stream_protocol(), descriptor) {}

  Task<std::string> Receive() override {
    std::string message;
    while (true) {
      const size_t end = unread_.find('\0');
      message.append(unread_.substr(0, end));
      if (end != std::string_view::npos) {
        unread_.remove_prefix(end + 1);
        co_return message;
      }
      if (message.size() > kMaxMessageBytes) co_return absl::ResourceExhaustedError("it sent too long a message");
      const auto [error, size] =
          co_await socket_.async_read_some(asio::buffer(buffer_), asio::as_tuple(asio::use_awaitable));
      if (error) co_return absl::UnavailableError("its process ended");
      unread_ = {buffer_.data(), size};
    }
  }

  void Send(std::string message) override {
    queued_.append(message).push_back('\0');
    if (writing_.empty()) Flush();
  }

  void Close() override {
    boost::system::error_code ignored;
    std::ignore = socket_.close(ignored);
  }

 private:
  void Flush() {
    writing_ = std::exchange(queued_, {});
    if (writing_.empty()) return;
    asio::async_write(socket_, asio::buffer(writing_),
                      [self = shared_from_this()](boost::system::error_code error, size_t) {
                        if (error) self->Close();
                        self->Flush();
                      });
  }

  asio::local::stream_protocol::socket socket_;
  std::array<char, size_t{64} * 1024> buffer_{};
  std::string_view unread_;
  std::string queued_;
  std::string writing_;
};

}  // namespace

std::shared_ptr<Transport> MakePipeTransport(Loop& loop, int descriptor) {
  return std::make_shared<PipeTransport>(loop, descriptor);
}

}  // namespace browserd::cdp
