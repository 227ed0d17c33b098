#include "engine/browser/hosted_service.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include "engine/base/log.h"
#include "engine/net/retry.h"
#include "policy/redaction.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr int kMaxRetries = 3;
constexpr Duration kAttemptLimit = 30s;
// A server that is shutting down waits this long for a service to take a browser back.
constexpr Duration kEndLimit = 10s;

// Browser-Use has `detail`, a string or a list, and Browserbase has `message`.
std::string ComplaintIn(const std::string& body) {
  const Json json = ParseShallowJson(body).value_or(Json());
  const Json& detail = At(json, "detail");
  if (detail.is_array() && !detail.empty())
    return absl::StrCat(StringAt(detail[0], "msg"), " at ", DumpJson(At(detail[0], "loc")));
  return detail.is_string() ? AsString(detail) : StringAt(json, "message");
}

}  // namespace

struct HostedService::Order {
  ServiceRequest request;
  std::function<ServiceRequest(const std::string&)> ending;
  std::optional<absl::StatusOr<Rental>> outcome;
  Signal<> filled;
};

bool IsServiceId(std::string_view id) {
  static constexpr LazyRE2 kId = {R"([\w-]{1,200})"};
  return RE2::FullMatch(id, *kId);
}

std::string HostedService::Scrub(std::string_view text) const {
  static constexpr LazyRE2 kSocketUrl = {R"((?i)wss?://\S+|https?://\S*cdp\S*)"};
  std::string safe = absl::StrReplaceAll(text, {{account_.key, kRedacted}});
  RE2::GlobalReplace(&safe, *kSocketUrl, kRedacted);
  return Shorten(RedactText(Shorten(safe, 2000)), 500);
}

absl::Status HostedService::Explain(const HttpResponse& response) const {
  const std::string complaint = Scrub(ComplaintIn(response.body));
  const std::string message =
      absl::StrCat(account_.service, " answered HTTP ", response.status, complaint.empty() ? "" : ": ", complaint);
  if (response.status == 429) {
    return RetryAfter(Error(code::kSessionCap, message, "rate_limited"),
                      Millis(RequestedWait(response).value_or(5s)) * 1ms);
  }
  if (response.status >= 500) return Error(code::kUnreachable, message, "service_error");
  return Error(code::kEngineUnavailable, message,
               response.status == 401   ? "bad_key"
               : response.status == 402 ? "no_credit"
                                        : "refused");
}

Task<Json> HostedService::Send(const Call& sending, const Call& wanted, const ServiceRequest& request,
                               bool repeatable) const {
  constexpr Duration kLongestWait = 10s;
  HttpRequest wire{.method = request.method,
                   .url = account_.base_url + request.path,
                   .headers = {{account_.key_header, account_.key}}};
  if (!request.body.is_null()) {
    wire.headers.emplace_back("Content-Type", "application/json");
    wire.body = DumpJson(request.body);
  }
  for (int retries = 0;; ++retries) {
    CO_RETURN_IF_ERROR(wanted.Check());
    const absl::StatusOr<HttpResponse> response = co_await http_.Send(sending.Within(kAttemptLimit), wire);
    if (response.ok() && response->status / 100 == 2) co_return ParseShallowJson(response->body).value_or(Json());
    CO_RETURN_IF_ERROR(sending.Check());
    const absl::Status failure =
        response.ok()
            ? Explain(*response)
            : Error(code::kUnreachable,
                    absl::StrCat(account_.service, " cannot be reached: ", Scrub(response.status().message())),
                    ReasonOf(response.status()));
    // Neither service takes an idempotency key, so what may have been made is not asked for again.
    const bool may_retry = response.ok() ? response->status == 429 || (repeatable && IsWorthRetrying(*response))
                                         : repeatable || !WasDelivered(response.status());
    const Duration wait = (response.ok() ? RequestedWait(*response) : std::nullopt).value_or(Backoff(retries));
    if (!may_retry || retries == kMaxRetries || wait > std::min(kLongestWait, wanted.remaining())) co_return failure;
    CO_RETURN_IF_ERROR(co_await wanted.Sleep(wait));
  }
}

Task<Json> HostedService::Ask(const Call& call, ServiceRequest request) const {
  co_return co_await Send(call, call, request, true);
}

Task<HostedService::Rental> HostedService::Rent(const Call& call, ServiceRequest request,
                                                std::function<ServiceRequest(const std::string&)> ending) const {
  const auto order = std::make_shared<Order>(std::move(request), std::move(ending));
  loop_.Spawn(Fill(call, order));
  const absl::Status waited = co_await call.Until(order->filled, [&] { return order->outcome.has_value(); });
  if (Is(waited, code::kTimeout))
    co_return Error(code::kUnreachable, account_.service + " did not answer in time", "silent");
  CO_RETURN_IF_ERROR(waited);
  co_return std::move(order->outcome).value_or(Rental());
}

Job HostedService::Fill(Call wanted, std::shared_ptr<Order> order) const {
  const absl::StatusOr<Json> made = co_await Send(Call(loop_), wanted, order->request, false);
  if (!made.ok()) {
    order->outcome = made.status();
  } else if (const std::string& id = StringAt(*made, "id"); IsServiceId(id)) {
    order->outcome = Rental{*made, std::make_shared<Claim>(*this, order->ending(id))};
  } else {
    order->outcome = Error(code::kUnreachable, account_.service + " answered with no id", "service_error");
  }
  order->filled.Emit();
}

HostedService::Claim::~Claim() {
  if (ending_) service_.loop_.Spawn(service_.End(*std::move(ending_)));
}

Job HostedService::End(ServiceRequest request) const {
  const absl::StatusOr<Json> ended = co_await Ask(Call(loop_, kEndLimit), request);
  if (ended.ok()) co_return;
  Log(spdlog::level::warn, "browser.not_released",
      {{"service", account_.service}, {"path", request.path}, {"error", ended.status().message()}});
}

}  // namespace browserd
