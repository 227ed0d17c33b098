#include "server/mcp/tool_call.h"

#include <absl/strings/str_cat.h>

#include "engine/base/random.h"
#include "engine/commands/file_chunks.h"
#include "engine/commands/handlers.h"
#include "policy/proto_json.h"

namespace browserd::mcp {
namespace {

using Request = v1::CommandRequest;

bool OpensPage(const Request& request) {
  return request.has_navigate() || request.has_back() || request.has_forward() || request.has_reload() ||
         request.has_window_new() || !request.session_open().url().empty() ||
         request.auth().action() == v1::Auth::ACTION_LOGIN;
}

bool MayChangePage(const Request& request) {
  return TraitsOf(request).acts() || request.has_scroll() || request.has_scrollintoview() || request.has_wait() ||
         request.has_confirm() || request.tab().action() > v1::TabCommand::ACTION_LIST;
}

// A model acts on what it saw last, so each reply brings that up to date.
void AskForLook(Request& request) {
  if (!OpensPage(request) && !MayChangePage(request)) return;
  v1::Include& include = *request.mutable_include();
  include.set_settle(true);
  OpensPage(request) ? include.set_snapshot(true) : include.set_diff(true);
}

// A diff that takes most of the page away says less than the page itself, and at greater length.
bool ShowsAnotherPage(const v1::CommandResponse& reply) {
  const v1::SnapshotDiffResult& diff = reply.included().diff();
  return reply.included().has_diff() &&
         (reply.effects().navigation().has_status() || diff.truncated() || diff.removals() > diff.unchanged() + 2);
}

template <typename Message>
void Address(Message& request, const Options& options) {
  request.set_user(options.user);
  request.set_browser(options.browser);
}

ToolResult OrFailure(absl::StatusOr<ToolResult> result) {
  return result.ok() ? *std::move(result) : ToolResult(result.status());
}

}  // namespace

ToolCall::ToolCall(Call call, Connection& connection, std::string_view traceparent, Progress progress)
    : call_(std::move(call)),
      connection_(connection),
      client_(connection.ForModel(traceparent)),
      progress_(std::move(progress)) {}

asio::awaitable<ToolResult> ToolCall::Run(const Tool& tool, Json arguments) {
  co_return OrFailure(co_await Guard(TryRun(tool, std::move(arguments))));
}

asio::awaitable<ToolResult> ToolCall::Answer(std::string session_key, std::string confirmation_id, bool approved) {
  Request request;
  request.set_session_key(std::move(session_key));
  approved ? request.mutable_confirm()->set_id(confirmation_id) : request.mutable_deny()->set_id(confirmation_id);
  ToolResult result = OrFailure(co_await Guard(Command(connection_.ForPerson(), std::move(request))));
  if (approved && !result.failed()) result.Say("The user approved the action.");
  if (!approved) result.Fail("The user denied the action, so it was not done. Do not try it another way.");
  co_return result;
}

Task<ToolResult> ToolCall::TryRun(const Tool& tool, Json arguments) {
  CO_ASSIGN_OR_RETURN(Json json, RequestJson(tool, std::move(arguments)));
  if (tool.type == v1::ReadRequest::descriptor()) co_return co_await Read(std::move(json));
  if (tool.type == v1::ExecuteRequest::descriptor()) co_return co_await Execute(std::move(json));
  Request request;
  CO_RETURN_IF_ERROR(FromJson(std::move(json), request));
  // The API's own default would fill a model's context.
  if (request.has_content() && !request.content().has_max_chars()) request.mutable_content()->set_max_chars(50'000);
  if (request.has_download()) request.mutable_download()->set_max_bytes(kMaxAttachmentBytes);
  co_return co_await Command(client_, std::move(request));
}

Task<ToolResult> ToolCall::Read(Json json) {
  v1::ReadRequest request;
  CO_RETURN_IF_ERROR(FromJson(std::move(json), request));
  Address(request, connection_.options());
  v1::ReadResponse page;
  CO_RETURN_IF_ERROR(co_await client_.Ask(call_, "Browser/Read", request, page));
  co_return ToolResult(page);
}

Task<ToolResult> ToolCall::Execute(Json json) {
  v1::ExecuteRequest request;
  CO_RETURN_IF_ERROR(FromJson(std::move(json), request));
  Address(request, connection_.options());
  if (request.session_key().empty() && request.start_url().empty())
    request.set_session_key(connection_.options().session_key);
  Subscription turn;
  if (!request.session_key().empty()) {
    CO_ASSIGN_OR_RETURN(turn, co_await connection_.TakeTurn(call_, request.session_key()));
  }

  CO_ASSIGN_OR_RETURN(const auto stream, co_await client_.Send(call_, "Browser/StreamExecute", request));
  v1::ExecuteResponse run;
  while (true) {
    v1::ExecuteEvent event;
    CO_ASSIGN_OR_RETURN(const bool arrived, co_await stream->Read(event));
    if (!arrived) break;
    if (event.has_live_url()) progress_("Watch at " + event.live_url());
    if (event.has_step()) progress_(absl::StrCat(event.step().step(), ". ", event.step().action()));
    if (event.has_result()) run.Swap(event.mutable_result());
  }
  session_key_ = run.session_key();
  co_return ToolResult(std::move(run));
}

Task<ToolResult> ToolCall::Command(const RpcClient& client, Request request) {
  session_key_ = request.session_key().empty() ? connection_.options().session_key : request.session_key();
  const bool makes_key = request.session_open().generate_key() ? request.session_key().empty() : session_key_.empty();
  if (makes_key && (TraitsOf(request).needs() == v1::CommandTraits::NEEDS_UNSPECIFIED || request.has_close())) {
    co_return Error(code::kNoPage, "give the sessionKey that browser_navigate returned, or call that first");
  }
  if (makes_key) session_key_ = "s_" + RandomToken(8);
  CO_ASSIGN_OR_RETURN(const Subscription turn, co_await connection_.TakeTurn(call_, session_key_));

  AskForLook(request);
  CO_ASSIGN_OR_RETURN(Reply reply, co_await Send(client, request));
  if (ShowsAnotherPage(reply.last)) {
    Request look;
    look.mutable_snapshot();
    absl::StatusOr<Reply> whole = co_await Send(client, std::move(look));
    if (whole.ok() && whole->last.has_snapshot()) {
      reply.last.mutable_included()->mutable_snapshot()->Swap(whole->last.mutable_snapshot());
      reply.last.mutable_effects()->MergeFrom(whole->last.effects());
    }
  }
  const bool tells_key = makes_key && reply.last.engine() != v1::ENGINE_NONE && !request.has_health();
  ToolResult result(std::move(reply.last), reply.file);
  if (tells_key) result.Say(absl::StrCat("Give \"sessionKey\":\"", session_key_, "\" to go on with this page."));
  co_return result;
}

Task<ToolCall::Reply> ToolCall::Send(const RpcClient& client, Request request) {
  Address(request, connection_.options());
  request.set_session_key(session_key_);
  CO_ASSIGN_OR_RETURN(const auto stream, co_await client.Send(call_, "Browser/Command", request));
  Reply reply;
  bool answered = false;
  while (true) {
    v1::CommandResponse message;
    CO_ASSIGN_OR_RETURN(const bool arrived, co_await stream->Read(message));
    if (!arrived) break;
    if (std::string part; TakeFileData(message, part)) {
      std::string& file = reply.file ? *reply.file : reply.file.emplace();
      if (file.size() <= kMaxAttachmentBytes) file += part;
    }
    answered = !message.more();
    reply.last = std::move(message);
  }
  if (!answered) co_return Error(code::kUnreachable, "the server gave no answer");
  co_return reply;
}

}  // namespace browserd::mcp
