#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <filesystem>
#include <fstream>

#include "engine/commands/file_chunks.h"
#include "policy/error.h"
#include "policy/proto_json.h"
#include "server/cli/client.h"
#include "server/cli/output.h"
#include "server/config.h"
#include "server/rpc/status.h"

namespace browserd::cli {
namespace {

absl::StatusOr<v1::ExecuteRequest> RequestOf(const Invocation& invocation) {
  Json json = invocation.request;
  if (!invocation.schema_path.empty()) {
    ASSIGN_OR_RETURN(json["schema"], ReadJsonFile(invocation.schema_path));
  }
  for (const std::string& variable : invocation.variables) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(variable, absl::MaxSplits('=', 1));
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
    const char* const value = variable.contains('=') ? parts.second.c_str() : std::getenv(variable.c_str());
    if (value == nullptr) return Invalid("--var takes NAME=VALUE, or the NAME of an environment variable that is set");
    json["variables"][parts.first] = value;
  }
  for (const std::string& host : invocation.variable_hosts) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(host, absl::MaxSplits('=', 1));
    json["variableHosts"][parts.first]["hosts"].push_back(parts.second);
  }
  v1::ExecuteRequest request;
  RETURN_IF_ERROR(FromJson(std::move(json), request));
  return request;
}

// Large files wait in the run's session, which is then closed unless it has another reason to stay.
void FetchLargeFiles(Client& client, const v1::ExecuteRequest& request, v1::ExecuteResponse& result) {
  if (!result.has_session_key() || std::ranges::all_of(result.files(), &v1::RunFile::has_data)) return;
  grpc::ClientContext context;
  client.Introduce(context);
  const auto stream = client.stub().Command(&context);
  v1::CommandRequest command;
  command.set_session_key(result.session_key());
  command.set_user(request.user());
  const auto ask = [&](std::string& file) {
    v1::CommandResponse reply;
    stream->Write(command);
    while (stream->Read(&reply) && TakeFileData(reply, file) && reply.more()) continue;
    return reply.has_download();
  };
  command.mutable_download();
  for (v1::RunFile& file : *result.mutable_files()) {
    if (!file.has_data() && !ask(*file.mutable_data())) file.clear_data();
  }
  if (std::string none;
      result.status() == v1::RUN_STATUS_COMPLETED && request.session_key().empty() && !request.keep_open()) {
    command.mutable_close();
    ask(none);
    result.clear_session_key();
    result.clear_expires_at();
  }
  stream->WritesDone();
  std::ignore = stream->Finish();
}

// A site chooses the name, so it can neither be hidden nor replace a file.
void Save(const v1::RunFile& file) {
  const std::string name = std::filesystem::path(file.name()).filename();
  std::string path = name.empty() || name.starts_with('.') ? "download" + name : name;
  std::ofstream out(path, std::ios::binary | std::ios::noreplace);
  for (int copy = 2; !out && errno == EEXIST; ++copy)
    out.open(path = absl::StrCat(copy, "-", name), std::ios::binary | std::ios::noreplace);
  out << file.data();
  out.close();
  Remark(out && file.has_data() ? "saved " + path : "could not save " + path);
}

void PrintEvent(const v1::ExecuteEvent& event) {
  if (event.has_live_url()) Remark("watch at " + event.live_url());
  if (!event.has_step()) return;
  const v1::Step& step = event.step();
  Remark(absl::StrCat(step.step(), ". ", step.action(), step.replayed() ? " (replayed)" : "", step.ok() ? "" : ": ",
                      step.error()),
         step.ok() ? Tone::kPlain : Tone::kWarning);
}

void PrintEnding(const v1::ExecuteResponse& result) {
  const std::string why = result.has_code() ? result.code() : Spelling(result.stop_reason());
  std::string words = why;
  if (result.steps() > 0 || result.cost_usd() > 0) {
    absl::StrAppendFormat(&words, " after %d step%s and $%.4f", result.steps(), result.steps() == 1 ? "" : "s",
                          result.cost_usd());
  }
  if (result.has_error()) absl::StrAppend(&words, ": ", result.error());
  const Tone unfinished = result.status() == v1::RUN_STATUS_STOPPED ? Tone::kWarning : Tone::kBad;
  Remark(words, result.status() == v1::RUN_STATUS_COMPLETED ? Tone::kGood : unfinished);
  Advise(why);
}

void PrintInWords(const v1::ExecuteRequest& request, const v1::ExecuteResponse& result, bool session_lasts) {
  if (result.status() == v1::RUN_STATUS_COMPLETED)
    PrintText(request.has_schema() ? ToJson(result.output()).dump(2) : result.answer());
  for (const v1::RunFile& file : result.files()) Save(file);
  PrintEnding(result);
  if (!result.has_session_key()) return;
  if (!session_lasts)
    return Remark("the session ends with this command; use `browserd serve` and --server to carry a run on");
  if (result.has_live_url()) Remark("the session is at " + result.live_url());
  if (result.has_pending_action()) {
    Json confirm = {{"sessionKey", result.session_key()},
                    {"confirm", {{"id", result.pending_action().confirmation_id()}}}};
    if (!request.user().empty()) confirm["user"] = request.user();
    Remark(absl::StrCat("to ", result.pending_action().action(),
                        ", give `browserd command` this line: ", DumpJson(confirm)));
  }
  Remark("carry on with --session-key " + result.session_key());
}

}  // namespace

int RunTask(const Invocation& invocation) {
  const absl::StatusOr<v1::ExecuteRequest> request = RequestOf(invocation);
  if (!request.ok()) return Fail(request.status(), invocation.json);
  const auto client = Client::Connect(invocation);
  if (!client.ok()) return Fail(client.status(), invocation.json);
  const Progress progress("working");
  const auto stream = (*client)->stub().StreamExecute((*client)->context(), *request);
  v1::ExecuteResponse result;
  for (v1::ExecuteEvent event; stream->Read(&event);) {
    PrintEvent(event);
    if (event.has_result()) result.Swap(event.mutable_result());
  }
  if (const grpc::Status status = stream->Finish(); !status.ok()) return Fail(FromRpcStatus(status), invocation.json);
  FetchLargeFiles(**client, *request, result);
  invocation.json ? PrintJson(ToJson(result)) : PrintInWords(*request, result, !invocation.server.empty());
  if (result.code() == code::kInvalid.name || result.code() == code::kInvalidTask.name) return kWrongCall;
  return result.status() == v1::RUN_STATUS_COMPLETED ? kSuccess : kFailedWork;
}

}  // namespace browserd::cli
