// What other programs send: Chromium, a model's API, an MCP client, and a server to the desktop connector.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <grpcpp/generic/callback_generic_service.h>
#include <grpcpp/grpcpp.h>
#include <sys/socket.h>

#include <map>

#include "engine/agent/model_actions.h"
#include "engine/cdp/connection.h"
#include "engine/cdp/pipe_transport.h"
#include "engine/egress/proxy_request.h"
#include "engine/model/api.h"
#include "engine/model/json_in.h"
#include "engine/model/strict_schema.h"
#include "policy/proto_json.h"
#include "policy/relay/relay_rules.h"
#include "server/mcp/http_endpoint.h"
#include "server/mcp/line_endpoint.h"
#include "tests/fuzz/targets.h"

namespace browserd::fuzz {
namespace {

// Made once, since it starts threads.
Loop& SharedLoop() {
  static Loop& loop = *new Loop;
  loop.io().restart();
  return loop;
}

bool CheckProxyRequest(std::string_view input) {
  constexpr std::string_view kEnd = "\r\n\r\n";
  if (!input.contains(kEnd)) return false;
  const absl::StatusOr<ProxyRequest> request = ProxyRequest::Parse(input.substr(0, input.find(kEnd) + kEnd.size()));
  if (!Taken(request, input)) return false;
  CHECK_EQ(CanonicalHost(request->server.host).value(), request->server.host);
  std::string head = request->forwarded_head;
  CHECK_EQ(head.empty(), request->is_tunnel);
  if (request->is_tunnel) return true;

  // The server gets one request, with the body that the proxy counts on and without the proxy's password.
  CHECK_EQ(head.find(kEnd), head.size() - kEnd.size());
  for (const std::string_view line : absl::StrSplit(head, "\r\n")) {
    CHECK_EQ(line.find_first_of(std::string_view("\r\n\0", 3)), line.npos);
    CHECK(!absl::StartsWithIgnoreCase(line, "Proxy-Authorization:"));
  }
  const ProxyRequest again =
      ProxyRequest::Parse(head.insert(head.find(' ') + 1, "http://" + request->server.ToString())).value();
  CHECK(again.server == request->server && again.body_size == request->body_size);
  CHECK_EQ(again.forwarded_head, request->forwarded_head);
  return true;
}

// The events and replies that come of a browser that writes `bytes`, so many at a time, and then ends.
Json HeardFrom(std::string_view bytes, size_t at_a_time) {
  std::array<int, 2> ends{};
  CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  Loop& loop = SharedLoop();
  const auto connection = cdp::Connection::Open(loop, cdp::MakePipeTransport(loop, ends[0]));
  const auto page = connection->Attach("P");
  Json heard = Json::array();
  const Subscription to_events = page->events().Subscribe(
      [&](std::string_view method, const Json& params) { heard.push_back(Json::array({method, params})); });
  const std::vector replies = {page->Start("A"), page->Start("B"), connection->browser()->Start("C")};
  for (size_t at = 0; at < bytes.size(); at += at_a_time) {
    const std::string_view piece = bytes.substr(at, at_a_time);
    CHECK_EQ(write(ends[1], piece.data(), piece.size()), std::ssize(piece));
    loop.io().poll();
  }
  shutdown(ends[1], SHUT_WR);
  loop.io().run();
  close(ends[1]);
  for (const cdp::Reply& reply : replies) {
    CHECK(reply.arrived());
    heard.push_back(reply.Peek());
  }
  return heard;
}

// A message a line.
bool CheckCdp(std::string_view input) {
  std::string bytes(input);
  std::ranges::replace(bytes, '\n', '\0');
  const Json heard = HeardFrom(bytes, bytes.size());
  if (IsDeeperThan(heard, 100)) return false;
  CHECK_EQ(HeardFrom(bytes, 1 + bytes.size() / 7), heard);
  return !std::ranges::all_of(heard, &Json::is_null);
}

bool CheckApiResponse(std::string_view input) {
  const absl::StatusOr<Json> body = ParseShallowJson(std::string(input));
  if (!body.ok()) return false;
  bool answered = false;
  for (const ModelApi& api : {kOpenAiChat, kAnthropicMessages}) {
    const ApiReply reply = api.read(*body);
    const Usage& usage = reply.usage;
    // A negative count would give a run's budget back.
    CHECK_GE(std::min({usage.fresh_input, usage.cache_read, usage.cache_write, usage.output}), 0);
    CHECK_GE(reply.reported_usd.value_or(0), 0);
    CHECK(reply.answer.ending != ModelAnswer::kRefused || !reply.answer.refusal.empty());
    CHECK(reply.answer.ending == ModelAnswer::kCutOff || !reply.hit_output_limit);
    answered = answered || reply.error.empty();
  }
  return answered;
}

bool CheckModelReply(std::string_view input) {
  const absl::StatusOr<Json> json = JsonIn(input);
  if (!Taken(json, input) || !json->is_object()) return false;
  CHECK_EQ(JsonIn(absl::StrCat("Here {it} is:\n```json\n", DumpInRequiredOrder(*json), "\n``` {}")).value(), *json);
  const absl::StatusOr<Decision> decision = ParseDecision(input);
  if (!Taken(decision, input)) return false;
  CHECK(!decision->actions.empty() && decision->actions.size() <= 10);
  for (v1::ModelAction action : decision->actions) {
    CHECK(NameOf(action) != "evaluate" && !ToJson(ArgumentsOf(action)).contains("fn"));
    const std::vector<std::string> others(SelectorsOf(action).size(), "@e1");
    SetSelectors(action, others);
    CHECK(SelectorsOf(action) == others);
  }
  return true;
}

// Ends every call at once, with no answer.
class SilentService final : public grpc::CallbackGenericService {
  struct Reactor final : grpc::ServerGenericBidiReactor {
    Reactor() { Finish(grpc::Status::OK); }
    void OnDone() override { delete this; }
  };
  grpc::ServerGenericBidiReactor* CreateReactor(grpc::GenericCallbackServerContext*) override { return new Reactor; }
};

std::shared_ptr<grpc::Channel> SilentChannel() {
  static auto& service = *new SilentService;
  static auto& server = *grpc::ServerBuilder().RegisterCallbackGenericService(&service).BuildAndStart().release();
  static const auto& channel = *new std::shared_ptr(server.InProcessChannel({}));
  return channel;
}

// An exception inside a tool's call would show as its result.
void CheckResponse(const Json& response, std::string_view input) {
  CHECK(StringAt(response, "jsonrpc") == "2.0" && response.contains("result") != response.contains("error"))
      << response;
  CHECK(!DumpJson(At(response, "result")).contains("[json.exception") || input.contains("exception")) << response;
}

// A message a line.
bool CheckMcp(std::string_view input) {
  Loop& loop = SharedLoop();
  mcp::Connection connection(SilentChannel(), {}, {.all_tools = true, .session_key = "s"});
  // The ids that are owed a response, each with whether the client has cancelled it.
  std::multimap<Json, bool> owed;
  bool succeeded = false;
  mcp::LineEndpoint endpoint(Call(loop), connection, [&](const Json& sent) {
    CheckResponse(sent, input);
    CHECK(owed.contains(At(sent, "id"))) << sent;
    owed.erase(std::prev(owed.upper_bound(At(sent, "id"))));
    succeeded = succeeded || sent.contains("result");
  });
  for (const std::string_view line : absl::StrSplit(input, '\n', absl::SkipWhitespace())) {
    const std::expected<Json, Json> message = mcp::ParseMessage(std::string(line));
    if (!message || mcp::IsRequest(*message)) {
      owed.emplace(At(message ? *message : message.error(), "id"), false);
    } else if (StringAt(*message, "method") == "notifications/cancelled") {
      for (auto& [id, cancelled] : owed) cancelled = cancelled || id == At(*message, "params", "requestId");
    }
    endpoint.Receive(std::string(line));
  }
  loop.Spawn(endpoint.Finish());
  loop.io().run();
  for (const auto& [id, cancelled] : owed) CHECK(cancelled) << "no response to " << id;
  return succeeded;
}

class RecordedCall final : public HttpCall {
 public:
  RecordedCall(Loop& loop, const Json& head, std::string body)
      : call_(loop),
        head_(head),
        request_{.method = StringAt(head, "method"), .url = StringAt(head, "url"), .body = std::move(body)} {}

  const HttpRequest& request() const override { return request_; }
  std::string Header(std::string_view name) const override { return StringAt(head_, name); }
  const Call& call() const override { return call_; }
  bool has_client_certificate() const override { return false; }
  Task<> Respond(HttpResponse response) override {
    responses.push_back(std::move(response));
    co_return absl::OkStatus();
  }
  // The silent server gives no progress to stream.
  Task<> BeginStream(HttpResponse) override { std::abort(); }
  Task<> Write(std::string) override { std::abort(); }
  Task<std::shared_ptr<WebSocket>> Upgrade(size_t) override { std::abort(); }

  std::vector<HttpResponse> responses;

 private:
  Call call_;
  Json head_;
  HttpRequest request_;
};

Job Serve(HttpCall& http) { CHECK_OK(co_await mcp::HttpEndpoint(SilentChannel()).Serve(http)); }

// The method, URL and headers as one JSON object, then the body.
bool CheckMcpOverHttp(std::string_view input) {
  const auto [head, body] = TwoParts(input);
  Loop& loop = SharedLoop();
  RecordedCall http(loop, ParseShallowJson(head).value_or(Json()), body);
  loop.Spawn(Serve(http));
  loop.io().run();
  CHECK_EQ(std::ssize(http.responses), 1);
  const HttpResponse& response = http.responses[0];
  if (response.status == 202) return true;
  const Json answer = ParseJson(response.body).value();
  CheckResponse(answer, input);
  if (response.status == 200) CHECK_EQ(At(answer, "id"), At(ParseJson(body).value(), "id"));
  CHECK(response.status == 200 || answer.contains("error")) << answer;
  return response.status == 200;
}

bool CheckRelay(std::string_view input) {
  const absl::StatusOr<Json> message = ParseShallowJson(std::string(input));
  if (!message.ok()) return false;
  const RelayScope scope = {.tabs = {"T"}, .hosts = {"shop.example"}};
  const std::string& method = StringAt(*message, "method");
  Json event = At(*message, "params");
  bool relayed = VetEvent(method, event);
  if (relayed && (method.starts_with("Network.") || method.starts_with("Fetch."))) {
    CHECK(!At(event, "request", "headers").contains("Cookie") &&
          !At(event, "response", "headers").contains("Set-Cookie"));
  }
  for (const Addressee to : {Addressee::kBrowser, Addressee::kPage}) {
    const absl::StatusOr<Json> params = VetCommand(scope, to, method, At(*message, "params"));
    if (!params.ok()) continue;
    relayed = true;
    // What goes on to Chrome would itself have passed, and unchanged.
    CHECK_EQ(VetCommand(scope, to, method, *params).value(), *params);
    if (method == "Page.navigate") CHECK(MayDrive(StringAt(*params, "url")));
    if (method == "Target.closeTarget") CHECK_EQ(StringAt(*params, "targetId"), "T");
  }
  return relayed;
}

}  // namespace

std::vector<Target> ProtocolTargets() {
  return {
      {"proxy",
       CheckProxyRequest,
       {"CONNECT shop.example:443 HTTP/1.1\r\nProxy-Authorization: Basic dTpw\r\n\r\n",
        "CONNECT [2001:db8::1]:443 HTTP/1.1\r\n\r\n",
        "POST http://shop.example:81/a?b HTTP/1.1\r\nHost: shop.example:81\r\nProxy-Connection: keep-alive\r\n"
        "Proxy-Authorization: Basic dTpw\r\nContent-Length: 3\r\n\r\n",
        "GET http://0x7f.1/ HTTP/1.0\r\nAccept: a,\r\n b\r\nTransfer-Encoding: gzip\r\n\r\n"}},
      {"cdp",
       CheckCdp,
       {R"({"id":2,"error":{"code":-32601,"message":"é"},"sessionId":"P"})"
        "\n"
        R"({"id":1,"result":{"a":"\ud83d"}})"
        "\n",
        R"({"method":"Page.loadEventFired","params":{"timestamp":1.5},"sessionId":"P"})"
        "\n"
        R"({"method":"Target.detachedFromTarget","params":{"sessionId":"P"}})"
        "\n",
        R"({"method":"Inspector.targetCrashed","sessionId":"P"})"
        "\n"}},
      {"model-api",
       CheckApiResponse,
       {R"({"choices":[{"finish_reason":"length","message":{"content":"{}","refusal":null}}],"usage":{"cost":0.1,)"
        R"("prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4,"cache_write_tokens":1}}})",
        R"({"content":[{"type":"text","text":"{}"}],"stop_reason":"refusal","stop_details":{"explanation":"no"},)"
        R"("usage":{"input_tokens":9,"cache_read_input_tokens":4,"cache_creation_input_tokens":1,"output_tokens":2}})"}},
      {"model-reply",
       CheckModelReply,
       {R"({"intent":"buy","notes":null,"actions":[{"click":{"selector":"@e7"}},{"back":{}},)"
        R"({"fill":{"selector":"@e2","text":"é"}},{"scroll":{"direction":"down"}},{"press":{"key":"Enter"}}]})",
        R"({"actions":[{"finish":{"answer":"a \"}\" b","output":{"properties":{"a":1,"b":2},"required":["b"]}}}]})",
        "<think>{\"a\":1}</think>Sure:\n```json\n{\"actions\":[{\"navigate\":{\"url\":\"https://a.example\"}}]}\n```"}},
      {"mcp",
       CheckMcp,
       {R"({"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}})"
        "\n"
        R"({"jsonrpc":"2.0","id":"a","method":"ping"})"
        "\n"
        R"({"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a"}})"
        "\n"
        R"({"jsonrpc":"2.0","id":"browserd-1","result":{}})",
        R"({"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"browser_click",)"
        R"("arguments":{"selector":"@e7","sessionKey":"k"},"_meta":{"progressToken":1,"traceparent":"00-1-2-01"}}})",
        R"({"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"browser_execute",)"
        R"("arguments":{"task":"t","schema":{"type":"object"},"variables":{"a":"b"}}}})",
        R"({"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"browser_read","arguments":{"format":"text"},)"
        R"("requestState":"{\"id\":\"h\"}","inputResponses":{"approval":{"action":"accept","content":{"approve":true}}},)"
        R"("_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
        R"("io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}})"}},
      {"mcp-http",
       CheckMcpOverHttp,
       {R"({"method":"POST","url":"/mcp?user=a%C3%A9+b&tools=all","content-type":"application/json","traceparent":"0",)"
        R"("mcp-session-id":"0123456789abcdef0123456789abcdef","mcp-protocol-version":"2025-06-18"})"
        "\n"
        R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"browser_back","arguments":{}}})",
        R"({"method":"POST","url":"/mcp?sessionKey=k&browser=b","content-type":"application/json","authorization":"B",)"
        R"("mcp-protocol-version":"2026-07-28","mcp-method":"server/discover","mcp-name":"=?base64?YQ==?="})"
        "\n"
        R"({"jsonrpc":"2.0","id":"a","method":"server/discover","params":{"_meta":{)"
        R"("io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}})"}},
      {"relay",
       CheckRelay,
       {R"({"method":"Page.navigate","params":{"url":"https://shop.example/","frameId":"F"}})",
        R"({"method":"Storage.setCookies","params":{"cookies":[{"domain":".shop.example","url":"http://shop.example"}]}})",
        R"({"method":"Target.setAutoAttach","params":{"filter":[{"type":"iframe"},{"type":"worker","exclude":true}]}})",
        R"({"method":"Target.closeTarget","params":{"targetId":"T"}})",
        R"({"method":"Input.dispatchKeyEvent","params":{"modifiers":2,"windowsVirtualKeyCode":65,"commands":["paste"]}})",
        R"({"method":"Input.dispatchDragEvent","params":{"data":{"items":[{"mimeType":"text/uri-list","data":"a:"}]}}})",
        R"({"method":"Fetch.requestPaused","params":{"request":{"headers":{"Cookie":"a"}},)"
        R"("response":{"headers":{"Set-Cookie":"a"}},"responseHeaders":[{"name":"set-cookie"}]}})"}},
  };
}

}  // namespace browserd::fuzz
