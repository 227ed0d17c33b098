#include "engine/cdp/pipe_transport.h"

#include <absl/strings/str_cat.h>

#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

#include "engine/cdp/overlong.h"

namespace browserd::cdp {
namespace {

// How much of each end of an overlong message is kept, to tell whom it was for.
constexpr size_t kEndBytes = 100;

// A page can make a message of any length, and that must cost no other page its browser.
std::string StandInFor(std::string_view ends) {
  if (!ends.starts_with(R"({"id":)")) return "{}";
  const size_t session = ends.find(R"(,"sessionId":")", kEndBytes);
  return absl::StrCat(ends.substr(0, ends.find(',')), R"(,"error":{"message":"the page's answer is too large"})",
                      session == std::string_view::npos ? "}" : ends.substr(session));
}

class PipeTransport final : public Transport, public std::enable_shared_from_this<PipeTransport> {
 public:
  PipeTransport(Loop& loop, int descriptor) : socket_(loop.io(), asio::local::stream_protocol(), descriptor) {}

  Task<std::string> Receive() override {
    std::string message;
    for (bool overlong = false;;) {
      const size_t end = unread_.find('\0');
      message.append(unread_.substr(0, end));
      overlong = overlong || IsOverlong(message);
      if (overlong) message = message.substr(0, kEndBytes) + message.substr(message.size() - kEndBytes);
      if (end != std::string_view::npos) {
        unread_.remove_prefix(end + 1);
        if (overlong) co_return StandInFor(message);
        co_return message;
      }
      const auto [error, size] = co_await socket_.async_read_some(asio::buffer(buffer_), kNoThrow);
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
