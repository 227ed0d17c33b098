#pragma once

#include <memory>
#include <string>

#include "engine/base/call.h"
#include "engine/net/http_message.h"

namespace browserd {

class ServiceDialer;
struct ServiceStream;

// One end of a WebSocket. Use only on the loop's thread. Letting go of it closes it.
class WebSocket {
 public:
  // To a ws or wss URL that the operator named, with the request's headers; `max_response_bytes` bounds a message.
  // Fails with `unreachable`, and never quotes the URL, which may hold a key. If the server answered with another
  // HTTP status than 101, the reason is `refused` and the detail `status` has it.
  static Task<std::shared_ptr<WebSocket>> Connect(Call call, std::shared_ptr<ServiceDialer> dialer,
                                                  HttpRequest request);

  // Answers a request that asks for a WebSocket. `call` and the socket end together.
  static Task<std::shared_ptr<WebSocket>> Accept(Call call, std::shared_ptr<ServiceStream> stream,
                                                 const HttpRequest& request, size_t max_message_bytes);

  virtual ~WebSocket() = default;

  // The next message. Fails once the other side has gone or stopped answering pings, or Close() was called.
  virtual Task<std::string> Receive() = 0;
  // Queues a message. A failure shows in Receive().
  virtual void Send(std::string message, bool binary = false) = 0;
  // Waits until everything that was queued has been written.
  virtual Task<> Flush(const Call& call) = 0;
  // What was queued has a second more to be written.
  virtual void Close() = 0;
};

}  // namespace browserd
