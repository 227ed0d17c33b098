#include "server/mcp/http_endpoint.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <curl/curl.h>

#include "browserd/v1/command.pb.h"
#include "engine/base/random.h"
#include "policy/text.h"

namespace browserd::mcp {
namespace {

constexpr size_t kSessionIdBytes = 16;

HttpResponse JsonResponse(int status, const Json& body) {
  return {.status = status, .headers = {{"content-type", "application/json"}}, .body = DumpJson(body)};
}

HttpResponse Refusal(int status, std::string_view message, const Json& request = {}) {
  return JsonResponse(status, Failure(request, Fault::kRefused, message));
}

HttpResponse Refusal(const absl::Status& failure) {
  int status = 503;
  if (absl::IsInvalidArgument(failure)) status = 400;
  if (absl::IsUnauthenticated(failure)) status = 401;
  if (absl::IsPermissionDenied(failure)) status = 403;
  if (absl::IsResourceExhausted(failure)) status = 429;
  HttpResponse response = Refusal(status, absl::StrCat(CodeOf(failure), ": ", failure.message()));
  if (status == 401) response.headers["www-authenticate"] = "Bearer";
  if (const auto delay = RetryAfterMsOf(failure))
    response.headers["retry-after"] = absl::StrCat((*delay + 999L) / 1000);
  return response;
}

std::string Unescape(const std::string& text) {
  int size = 0;
  const std::unique_ptr<char, void (*)(void*)> plain(curl_easy_unescape(nullptr, text.c_str(), 0, &size), curl_free);
  return plain ? std::string(plain.get(), size) : "";
}

absl::StatusOr<Options> OptionsOf(std::string_view url) {
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(url, absl::MaxSplits('?', 1));
  Options options;
  for (const std::string_view item : absl::StrSplit(parts.second, '&', absl::SkipEmpty())) {
    const auto [name, escaped] = std::pair<std::string, std::string>(absl::StrSplit(item, absl::MaxSplits('=', 1)));
    const std::string value = Unescape(absl::StrReplaceAll(escaped, {{"+", " "}}));
    if (DumpJson(value).contains("\uFFFD")) return Invalid("the URL's query must be UTF-8");
    if (name == "user") {
      options.user = value;
    } else if (name == "browser") {
      options.browser = value;
    } else if (name == "sessionKey") {
      options.session_key = value;
    } else if (name == "tools" && (value == "all" || value == "core")) {
      options.all_tools = value == "all";
    } else {
      return Invalid(absl::StrCat("the URL may have user, browser, sessionKey and tools=all, but not ", Quote(name),
                                  name == "tools" ? " with that value" : ""));
    }
  }
  return options;
}

absl::StatusOr<Metadata> MetadataOf(const HttpCall& http) {
  Metadata metadata;
  for (const char* name : {"authorization", "traceparent"}) {
    std::string value = http.Header(name);
    if (!FitsInMetadata(value)) return Invalid(absl::StrCat("the ", name, " header must be short, printable ASCII"));
    if (!value.empty()) metadata[name] = std::move(value);
  }
  return metadata;
}

// A stream with no commands does nothing, but is refused as any call would be.
Task<> Authenticate(const Call& call, const RpcClient& client) {
  const std::unique_ptr<ClientStream> stream = client.Open(call, "Browser/Command");
  stream->FinishWriting();
  v1::CommandResponse none;
  co_return (co_await stream->Read(none)).status();
}

// An MCP session is no more than the key of its browser session.
std::string KeyOfSession(std::string_view id) { return absl::StrCat("mcp-", id); }

std::optional<HttpResponse> CheckSessionId(const std::string& id, const Json& message) {
  if (id.empty()) return Refusal(400, "give the Mcp-Session-Id that initialize returned", message);
  const bool is_ours =
      id.size() == 2 * kSessionIdBytes && std::ranges::all_of(id, [](char c) { return absl::ascii_isxdigit(c); });
  return is_ours ? std::nullopt : std::optional(Refusal(404, "there is no such session; initialize again", message));
}

// Proxies route by these headers, so they must say what the body does.
std::optional<Json> CheckStatelessRequest(const HttpCall& http, const Json& request) {
  std::optional<Json> failure = CheckEnvelope(request);
  if (failure && FailedWith(*failure, Fault::kInvalidParams)) return failure;
  const std::string& method = StringAt(request, "method");
  const std::string& name = StringAt(request, "params", "name");
  const bool names_tool = method != "tools/call" || http.Header("mcp-name") == name ||
                          http.Header("mcp-name") == absl::StrCat("=?base64?", absl::Base64Escape(name), "?=");
  if (http.Header("mcp-protocol-version") == VersionOf(request) && http.Header("mcp-method") == method && names_tool)
    return failure;
  return Failure(request, Fault::kHeaderMismatch, "MCP-Protocol-Version, Mcp-Method and Mcp-Name must match the body");
}

// One JSON body, or a stream of events once there is something to send before the response.
class Reply final : public Peer {
 public:
  explicit Reply(HttpCall& http) : http_(http) {}

  Task<> Notify(Json notification) override {
    if (!accepts_events()) co_return absl::OkStatus();
    co_return co_await Stream(Event(DumpJson(notification)));
  }

  Task<> KeepAlive() override {
    if (!accepts_events()) co_return absl::OkStatus();
    co_return co_await Stream(":\n\n");
  }

  Task<> End(HttpResponse response) {
    if (!streaming_) co_return co_await http_.Respond(std::move(response));
    co_return co_await Stream(Event(response.body));
  }

  // A cancelled request gets no response.
  Task<> EndEmpty() { return Stream(":\n\n"); }

 private:
  static std::string Event(std::string_view json) { return absl::StrCat("event: message\ndata: ", json, "\n\n"); }

  bool accepts_events() const { return http_.Header("accept").contains("text/event-stream"); }

  Task<> Stream(std::string text) {
    if (!std::exchange(streaming_, true)) {
      // The last header keeps nginx from holding events back.
      const HttpResponse head = {
          .status = 200,
          .headers = {
              {"content-type", "text/event-stream"}, {"cache-control", "no-store"}, {"x-accel-buffering", "no"}}};
      CO_RETURN_IF_ERROR(co_await http_.BeginStream(head));
    }
    co_return co_await http_.Write(std::move(text));
  }

  HttpCall& http_;
  bool streaming_ = false;
};

Task<> Delete(HttpCall& http, std::shared_ptr<grpc::Channel> channel, const Metadata& metadata, Options options) {
  const std::string id = http.Header("mcp-session-id");
  if (std::optional<HttpResponse> refusal = CheckSessionId(id, {}))
    co_return co_await http.Respond(*std::move(refusal));
  options.session_key = KeyOfSession(id);
  const absl::Status closed =
      co_await CloseSession(http.call(), Connection(std::move(channel), metadata, std::move(options)));
  co_return co_await http.Respond(closed.ok() ? HttpResponse{.status = 204} : Refusal(closed));
}

}  // namespace

Task<> HttpEndpoint::Serve(HttpCall& http) {
  const absl::StatusOr<Metadata> metadata = MetadataOf(http);
  const absl::StatusOr<Options> options = OptionsOf(http.request().url);
  if (!metadata.ok()) co_return co_await http.Respond(Refusal(metadata.status()));
  if (!options.ok()) co_return co_await http.Respond(Refusal(options.status()));
  const absl::Status known = co_await Authenticate(http.call(), Connection(channel_, *metadata, {}).ForModel());
  if (!known.ok()) co_return co_await http.Respond(Refusal(known));

  if (http.request().method == "POST") co_return co_await Post(http, *metadata, *options);
  if (http.request().method == "DELETE") co_return co_await Delete(http, channel_, *metadata, *options);
  HttpResponse refusal = Refusal(405, "this is an MCP endpoint; POST one JSON-RPC message");
  refusal.headers["allow"] = "POST, DELETE";
  co_return co_await http.Respond(std::move(refusal));
}

Task<> HttpEndpoint::Post(HttpCall& http, const Metadata& metadata, Options options) {
  if (!absl::StartsWithIgnoreCase(http.Header("content-type"), "application/json")) {
    co_return co_await http.Respond(Refusal(415, "Content-Type must be application/json"));
  }
  const std::expected<Json, Json> message = ParseMessage(http.request().body);
  if (!message) co_return co_await http.Respond(JsonResponse(400, message.error()));
  const std::string version = http.Header("mcp-protocol-version");
  const std::string session_id = http.Header("mcp-session-id");
  const bool stateless = IsStateless(*message) || IsStatelessVersion(version);
  const bool initializes = !stateless && StringAt(*message, "method") == "initialize";
  const auto call_key = [&](const Json& id) { return Json::array({http.Header("authorization"), session_id, id}); };

  if (!stateless && !initializes) {
    if (!version.empty() && !IsHandshakeVersion(version)) {
      co_return co_await http.Respond(JsonResponse(400, UnknownVersion(*message, version)));
    }
    if (auto refusal = CheckSessionId(session_id, *message)) co_return co_await http.Respond(*std::move(refusal));
    if (options.session_key.empty()) options.session_key = KeyOfSession(session_id);
  }
  if (!IsRequest(*message)) {
    if (!stateless && StringAt(*message, "method") == "notifications/cancelled") {
      const auto found = calls_.find(call_key(At(*message, "params", "requestId")));
      if (found != calls_.end()) found->second.Cancel(Cancellation());
    }
    co_return co_await http.Respond({.status = 202});
  }
  if (const std::optional<Json> failure = stateless ? CheckStatelessRequest(http, *message) : std::nullopt) {
    co_return co_await http.Respond(JsonResponse(400, *failure));
  }

  const Call call = http.call().Branch();
  const absl::Cleanup forget = [this, entry = calls_.emplace(call_key(At(*message, "id")), call)] {
    calls_.erase(entry);
  };
  Connection connection(channel_, metadata, std::move(options));
  Reply reply(http);
  const Json answer = co_await Respond(call, connection, reply, *message);
  if (!call.Check().ok()) co_return co_await reply.EndEmpty();
  HttpResponse response = JsonResponse(stateless && FailedWith(answer, Fault::kUnknownMethod) ? 404 : 200, answer);
  if (initializes) response.headers["mcp-session-id"] = RandomToken(kSessionIdBytes);
  co_return co_await reply.End(std::move(response));
}

}  // namespace browserd::mcp
