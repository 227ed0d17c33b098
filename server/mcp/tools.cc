#include "server/mcp/tools.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <map>

#include "browserd/v1/command.pb.h"
#include "browserd/v1/execute.pb.h"
#include "browserd/v1/read.pb.h"
#include "engine/agent/argument_schema.h"
#include "policy/api_docs.h"
#include "policy/error.h"
#include "policy/text.h"

namespace browserd::mcp {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

constexpr auto kCoreCommands =
    std::to_array<std::string_view>({"navigate", "back",   "close", "snapshot", "content",    "click",    "fill",
                                     "type",     "press",  "hover", "select",   "check",      "uncheck",  "scroll",
                                     "drag",     "dialog", "wait",  "tab",      "screenshot", "download", "auth"});

// A model never answers its own hold, and a call has one result rather than a stream of frames.
constexpr auto kNeverCommands = std::to_array<std::string_view>({"confirm", "deny", "screencast"});

// Who the user is and which rules apply is for the host to say, not for a model that a page may have misled.
constexpr auto kNeverFields = std::to_array<std::string_view>(
    {"ReadRequest.user", "ReadRequest.browser", "ReadRequest.session_key", "ExecuteRequest.user",
     "ExecuteRequest.browser", "Snapshot.tree", "Download.max_bytes"});

constexpr auto kRareFields = std::to_array<std::string_view>(
    {"ExecuteRequest.model", "ExecuteRequest.variables", "ExecuteRequest.variable_hosts", "ExecuteRequest.request_id",
     "ExecuteRequest.no_replay", "Navigate.headers", "Navigate.wait_until", "Snapshot.compact", "Snapshot.depth",
     "Type.delay", "Wait.fn", "TabCommand.label", "Screenshot.quality"});

template <typename Declaration>
std::string_view ShortName(const Declaration& declaration) {
  return absl::StripPrefix(declaration.full_name(), "browserd.v1.");
}

// A proto's comment, unless that says what does not hold over MCP.
template <typename Declaration>
std::string Describe(const Declaration& declaration) {
  static const std::map<std::string_view, std::string_view> kOwnWords = {
      {"Close", "Discards the session, with its tabs and cookies."},
      {"CommandRequest.session_key", "Only if a result gave one, or for a second session."},
      {"ExecuteRequest.session_key",
       "Runs in this session, which stays open. By default a task with a startUrl gets a session of its own, and one "
       "without goes on from the open page."},
      {"Download.offset", "Continues a large file from its nextOffset."},
      {"GetContent.max_chars", "Defaults to 50,000."}};
  if (const auto found = kOwnWords.find(ShortName(declaration)); found != kOwnWords.end())
    return std::string(found->second);
  const std::string comment = CommentOn(declaration);
  return comment == "The element." ? "A ref such as @e7, or CSS, text=… or xpath=…"
                                   : comment.substr(0, comment.find(" In the CLI"));
}

SchemaStyle StyleFor(bool all) {
  const auto offers = [all](const FieldDescriptor& field) {
    const std::string_view name = ShortName(field);
    return !std::ranges::contains(kNeverFields, name) && (all || !std::ranges::contains(kRareFields, name));
  };
  return {.offers = offers, .describe = Describe<FieldDescriptor>};
}

Tool ToolFor(std::string_view verb, const Descriptor& type, bool read_only, bool all) {
  Tool tool{.name = absl::StrCat("browser_", verb), .type = &type};
  tool.listing = {{"name", tool.name}, {"description", Describe(type)}, {"inputSchema", SchemaOf(type, StyleFor(all))}};
  if (read_only) tool.listing["annotations"] = {{"readOnlyHint", true}};
  return tool;
}

Tool ToolFor(const FieldDescriptor& command, bool all) {
  const Descriptor& type = *command.message_type();
  // A wait may run a script.
  const bool may_script = all && command.name() == "wait";
  Tool tool = ToolFor(command.name(), type, type.options().GetExtension(v1::command).read_only() && !may_script, all);
  tool.command = &command;
  const auto add = [&](std::string_view name) {
    const FieldDescriptor& field = *v1::CommandRequest::descriptor()->FindFieldByName(name);
    tool.listing["inputSchema"]["properties"][field.json_name()] = SchemaOf(field, StyleFor(all));
  };
  add("session_key");
  if (all || command.name() == "wait") add("timeout_ms");
  return tool;
}

std::vector<Tool> MakeTools(bool all) {
  std::vector<Tool> tools = {ToolFor("read", *v1::ReadRequest::descriptor(), true, all),
                             ToolFor("execute", *v1::ExecuteRequest::descriptor(), false, all)};
  const google::protobuf::OneofDescriptor& commands = *v1::CommandRequest::descriptor()->FindOneofByName("command");
  for (int i = 0; i < commands.field_count(); ++i) {
    const FieldDescriptor& command = *commands.field(i);
    if (all ? !std::ranges::contains(kNeverCommands, command.name())
            : std::ranges::contains(kCoreCommands, command.name())) {
      tools.push_back(ToolFor(command, all));
    }
  }
  return tools;
}

}  // namespace

const std::vector<Tool>& Tools(bool all) {
  static const std::vector<Tool> kCore = MakeTools(false);
  static const std::vector<Tool> kAll = MakeTools(true);
  return all ? kAll : kCore;
}

const Tool* FindTool(std::string_view name, bool all) {
  const auto found = std::ranges::find(Tools(all), name, &Tool::name);
  return found == Tools(all).end() ? nullptr : &*found;
}

absl::StatusOr<Json> RequestJson(const Tool& tool, Json arguments) {
  if (arguments.is_null()) arguments = Json::object();
  if (!arguments.is_object()) return Invalid("arguments must be an object");
  const Json& offered = At(tool.listing, "inputSchema", "properties");
  for (const auto& argument : arguments.items()) {
    if (offered.contains(argument.key())) continue;
    std::vector<std::string> known;
    for (const auto& property : offered.items()) known.push_back(property.key());
    return Invalid(
        absl::StrCat(tool.name, " has no argument ", Quote(argument.key()), "; it takes ", absl::StrJoin(known, ", ")));
  }
  if (tool.command == nullptr) return arguments;
  Json request = Pick(arguments, {"sessionKey", "timeoutMs"});
  for (const auto& moved : request.items()) arguments.erase(moved.key());
  request[tool.command->json_name()] = std::move(arguments);
  return request;
}

}  // namespace browserd::mcp
