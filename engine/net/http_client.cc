#include "engine/net/http_client.h"

#include <poll.h>

#include "engine/net/http_exchange.h"

namespace browserd {
namespace {

constexpr size_t kMaxKept = 32;
// Below the minute after which load balancers commonly forget a connection without a word.
constexpr auto kMaxIdle = 50s;
constexpr std::string_view kDelivered = "delivered";

struct Outcome {
  bool done = false;
  absl::StatusOr<HttpResponse> response;
  Signal<> finished;
};

// Between requests a server has nothing to say but goodbye.
bool IsQuiet(ServiceStream& stream) {
  pollfd watched{.fd = stream.socket.native_handle(), .events = POLLIN};
  return poll(&watched, 1, 0) == 0;
}

Task<HttpResponse> DialAndRun(ServiceDialer& dialer, ServiceStream& stream, HttpExchange& exchange) {
  if (!stream.socket.is_open()) {
    CO_RETURN_IF_ERROR(co_await dialer.Dial(stream, exchange.url.server, exchange.url.scheme == "https"));
  }
  co_return co_await exchange.RunOn(stream);
}

// Runs apart from the caller, who can then leave at once even during a name lookup.
Job Work(std::shared_ptr<ServiceDialer> dialer, std::shared_ptr<ServiceStream> stream,
         std::shared_ptr<HttpExchange> exchange, std::shared_ptr<Outcome> outcome) {
  outcome->response = co_await Guard(DialAndRun(*dialer, *stream, *exchange));
  outcome->done = true;
  outcome->finished.Emit();
}

}  // namespace

HttpClient::HttpClient(Loop& loop) : loop_(loop), running_(loop), dialer_(std::make_shared<ServiceDialer>(loop)) {}

Task<HttpResponse> HttpClient::Send(const Call& call, HttpRequest request) {
  const Call sending = call.Branch();
  const Subscription until_stopped = sending.CancelWith(running_);
  CO_RETURN_IF_ERROR(sending.Check());
  CO_ASSIGN_OR_RETURN(HttpExchange prepared, HttpExchange::Prepare(std::move(request)));
  const auto exchange = std::make_shared<HttpExchange>(std::move(prepared));
  if (std::shared_ptr<ServiceStream> kept = TakeKept(exchange->url.Origin())) {
    absl::StatusOr<HttpResponse> response = co_await SendOn(sending, std::move(kept), exchange);
    const bool harmless_to_repeat = !exchange->delivered || exchange->request.method == "GET";
    if (ReasonOf(response.status()) != "broken" || !harmless_to_repeat) co_return response;
  }
  co_return co_await SendOn(sending, std::make_shared<ServiceStream>(loop_), exchange);
}

Task<HttpResponse> HttpClient::SendOn(const Call& call, std::shared_ptr<ServiceStream> stream,
                                      std::shared_ptr<HttpExchange> exchange) {
  const auto outcome = std::make_shared<Outcome>();
  const Subscription closing = call.OnCancel([&stream] { stream->Close(); });
  loop_.Spawn(Work(dialer_, stream, exchange, outcome));
  absl::Status status = co_await call.Until(outcome->finished, [&] { return outcome->done; });
  status.Update(outcome->response.status());
  if (!status.ok()) {
    stream->Close();
    co_return exchange->delivered ? WithDetail(status, kDelivered, "true") : status;
  }
  if (exchange->keep_alive) {
    if (kept_.size() == kMaxKept) kept_.pop_front();
    kept_.push_back({exchange->url.Origin(), loop_.Now(), stream});
  }
  co_return std::move(outcome->response);
}

std::shared_ptr<ServiceStream> HttpClient::TakeKept(const std::string& origin) {
  std::erase_if(kept_, [&](const Kept& kept) { return loop_.Now() - kept.since > kMaxIdle || !IsQuiet(*kept.stream); });
  const auto newest = std::ranges::find_last(kept_, origin, &Kept::origin).begin();
  if (newest == kept_.end()) return nullptr;
  std::shared_ptr<ServiceStream> stream = std::move(newest->stream);
  kept_.erase(newest);
  return stream;
}

void HttpClient::Stop() {
  running_.Cancel(Error(code::kShuttingDown, "the server is shutting down"));
  kept_.clear();
  dialer_->Stop();
}

bool WasDelivered(const absl::Status& failure) { return !DetailOf(failure, kDelivered).empty(); }

}  // namespace browserd
