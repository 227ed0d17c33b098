// Mocking, listing and recording requests.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "engine/commands/handlers.h"
#include "engine/page/har.h"
#include "engine/session/logins.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr size_t kMaxMocks = 100;
constexpr size_t kMaxListBytes = 3'500'000;

std::set<std::string> KindsIn(std::string_view list) {
  return absl::StrSplit(absl::AsciiStrToLower(list), absl::ByAnyChar(", "), absl::SkipEmpty());
}

absl::StatusOr<std::pair<int, int>> StatusRange(const std::string& text) {
  int least = 0;
  int most = 0;
  if (text.empty()) return std::pair(0, 999);
  if (RE2::FullMatch(text, R"((\d\d\d))", &least)) return std::pair(least, least);
  if (RE2::FullMatch(text, R"((?i)(\d)xx)", &least)) return std::pair(least * 100, least * 100 + 99);
  if (RE2::FullMatch(text, R"((\d\d\d)-(\d\d\d))", &least, &most)) return std::pair(least, most);
  return Invalid("status must be like 200, 2xx or 400-499");
}

absl::Status AddMock(std::vector<Interceptor::Mock>& mocks, const v1::Network& args) {
  if (args.url().empty()) return Invalid("url is required to route");
  if (mocks.size() == kMaxMocks) return Invalid(absl::StrCat("a session may have at most ", kMaxMocks, " routes"));
  ASSIGN_OR_RETURN(const auto status, StatusRange(args.status().empty() ? "200" : args.status()));
  if (status.first != status.second || status.first < 200 || status.first > 599)
    return Invalid("a route's status must be one from 200 to 599");
  RETURN_IF_ERROR(CheckHeader("contentType", args.content_type()));
  const std::string guessed_type = Json::accept(args.body()) ? "application/json" : "text/html; charset=utf-8";
  mocks.push_back({.pattern = args.url(),
                   .resource_types = KindsIn(args.resource_type()),
                   .abort = args.abort(),
                   .body = args.has_body() || !args.status().empty() ? std::optional(args.body()) : std::nullopt,
                   .status = status.first,
                   .content_type = args.content_type().empty() ? guessed_type : args.content_type()});
  return absl::OkStatus();
}

absl::StatusOr<v1::NetworkResult> ListRequests(NetworkLog& log, const v1::Network& args) {
  ASSIGN_OR_RETURN(const auto statuses, StatusRange(args.status()));
  const std::set<std::string> kinds = KindsIn(args.type());
  v1::NetworkResult result;
  size_t bytes = 0;
  for (const auto& exchange : log.latest() | std::views::reverse) {
    const v1::NetworkResult::Request& request = exchange->request;
    if (!request.url().contains(args.filter()) || (!kinds.empty() && !kinds.contains(request.resource_type())) ||
        (!args.method().empty() && !absl::EqualsIgnoreCase(args.method(), request.method())) ||
        request.status() < statuses.first || request.status() > statuses.second) {
      continue;
    }
    bytes += request.ByteSizeLong();
    if (bytes > kMaxListBytes) {
      result.set_truncated(true);
      break;
    }
    *result.add_requests() = request;
  }
  std::ranges::reverse(*result.mutable_requests());
  if (args.clear()) log.Clear();
  return result;
}

Task<v1::NetworkResult> OneRequest(Scope& scope, const std::string& id) {
  const Exchanges& latest = scope.workspace().network.latest();
  const auto found = std::ranges::find(latest.rbegin(), latest.rend(), id,
                                       [](const auto& known) { return known->request.request_id(); });
  if (found == latest.rend())
    co_return Error(code::kEngineError, absl::StrCat("there is no request ", Quote(id)), "not_found");
  v1::NetworkResult result;
  *result.add_requests() = (*found)->request;
  const auto channel = (*found)->channel.lock();
  const auto body = channel ? co_await channel->Send(scope.call, "Network.getResponseBody", {{"requestId", id}})
                            : absl::NotFoundError("");
  CO_RETURN_IF_ERROR(scope.call.Check());
  if (!body.ok())
    co_return Error(code::kEngineError, "that response has no body, or the page has since let go of it", "no_body");
  result.set_data(cdp::BytesAt(*body, "body"));
  co_return result;
}

Task<v1::NetworkResult> Record(Scope& scope, const v1::Network& args) {
  NetworkLog& log = scope.workspace().network;
  v1::NetworkResult result;
  if (args.har() == v1::Network::RECORDING_UNSPECIFIED) co_return Invalid("har must be start or stop");
  if (args.har() == v1::Network::RECORDING_START) {
    log.StartRecording(args.content());
    result.set_started(true);
    co_return result;
  }
  const std::optional<Exchanges> recorded = log.StopRecording();
  if (!recorded) co_return Error(code::kEngineError, "no recording was started", "not_recording");
  result.set_request_count(static_cast<int>(recorded->size()));
  CO_ASSIGN_OR_RETURN(*result.mutable_data(), co_await WriteHar(scope.call, *recorded));
  co_return result;
}

Task<v1::NetworkResult> Network(Scope& scope, const v1::Network& args) {
  Workspace& workspace = scope.workspace();
  Logins& logins = scope.session().logins();
  const bool lasts = args.action() == v1::Network::ACTION_ROUTE || args.har() == v1::Network::RECORDING_START;
  CO_RETURN_IF_ERROR(lasts ? logins.AllowExposing("a route or recording") : logins.CheckNoPassword("the network log"));
  if (args.action() == v1::Network::ACTION_REQUESTS) co_return ListRequests(workspace.network, args);
  if (args.action() == v1::Network::ACTION_REQUEST) co_return co_await OneRequest(scope, args.request_id());
  if (args.action() == v1::Network::ACTION_HAR) co_return co_await Record(scope, args);
  std::vector<Interceptor::Mock>& mocks = workspace.interceptor.mocks;
  v1::NetworkResult result;
  if (args.action() == v1::Network::ACTION_ROUTE) {
    CO_RETURN_IF_ERROR(AddMock(mocks, args));
    result.set_routed(true);
  } else {
    const size_t removed =
        std::erase_if(mocks, [&](const auto& mock) { return args.url().empty() || mock.pattern == args.url(); });
    if (removed == 0 && !args.url().empty())
      co_return Error(code::kEngineError, "no route has that pattern", "not_found");
    result.set_unrouted(true);
  }
  CO_RETURN_IF_ERROR(co_await workspace.Configure(scope.call, workspace.interceptor.Setup()));
  co_return result;
}

}  // namespace

void AddNetworkCommands(Handlers& handlers) { handlers.Add(Network); }

}  // namespace browserd
