#include "server/cli/arguments.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "browserd/v1/command.pb.h"
#include "browserd/v1/execute.pb.h"
#include "browserd/v1/logins.pb.h"
#include "browserd/v1/management.pb.h"
#include "browserd/v1/read.pb.h"
#include "policy/api_docs.h"
#include "policy/error.h"
#include "policy/proto_json.h"
#include "policy/text.h"
#include "policy/version.h"
#include "server/cli/help.h"
#include "server/cli/invocation.h"
#include "server/cli/output.h"

namespace browserd::cli {
namespace {

using google::protobuf::FieldDescriptor;

void AddServerFlags(CLI::App& app, Invocation& invocation) {
  v1::Config& config = invocation.config_flags;
  const auto help = [](std::string_view field) { return CommentOn(*v1::Config::descriptor()->FindFieldByName(field)); };
  const auto add = [&](const std::string& field, const std::string& type) {
    const FieldDescriptor* described = v1::Config::descriptor()->FindFieldByName(field);
    const auto set = [&config, described](const std::string& value) {
      v1::Config::GetReflection()->SetString(&config, described, value);
    };
    app.add_option_function<std::string>("--" + absl::StrReplaceAll(field, {{"_", "-"}}), set, help(field))
        ->type_name(type)
        ->group("Server");
  };
  app.add_option("--config", invocation.config_path, "The configuration file. Flags win over it.")
      ->type_name("FILE")
      ->group("Server");
  add("listen", "ADDR");
  add("http_listen", "ADDR");
  add("advertise", "ADDR");
  add("data_dir", "DIR");
  add("chromium", "PATH");
  app.add_option_function<std::vector<std::string>>(
         "--allow-private-host",
         [&config](const std::vector<std::string>& hosts) {
           config.mutable_allow_private_hosts()->Add(hosts.begin(), hosts.end());
         },
         help("allow_private_hosts") + " Repeatable.")
      ->allow_extra_args(false)
      ->type_name("HOST_OR_CIDR")
      ->group("Server");
  app.add_flag_callback(
         "--no-sandbox", [&config] { config.set_no_sandbox(true); }, help("no_sandbox"))
      ->group("Server");
}

void AddTlsFlags(CLI::App& app, Invocation& invocation) {
  app.add_flag("--tls", invocation.tls, "Call the server over TLS, as https:// before its address also does.")
      ->group("TLS");
  app.add_option("--tls-ca", invocation.tls_ca, "The authorities to trust, in place of the system's.")
      ->envname("BROWSERD_TLS_CA")
      ->type_name("FILE")
      ->group("TLS");
  app.add_option("--tls-cert", invocation.tls_cert, "This client's certificate, for mutual TLS.")
      ->envname("BROWSERD_TLS_CERT")
      ->type_name("FILE")
      ->group("TLS");
  app.add_option("--tls-key", invocation.tls_key, "Its private key.")
      ->envname("BROWSERD_TLS_KEY")
      ->type_name("FILE")
      ->group("TLS");
}

void AddClientFlags(CLI::App& app, Invocation& invocation) {
  app.add_option("--server", invocation.server, "The server to call. Without one, a server runs inside this process.")
      ->envname("BROWSERD_SERVER")
      ->type_name("ADDR");
  AddTlsFlags(app, invocation);
  app.add_flag("--json", invocation.json, "Print the whole reply, or the failure, as one JSON object.");
  AddServerFlags(app, invocation);
}

void AddConnectFlags(CLI::App& app, Invocation& invocation) {
  DesktopFlags& flags = invocation.desktop;
  app.add_option("--server", invocation.server, "The server to lend it to.")
      ->envname("BROWSERD_SERVER")
      ->type_name("ADDR")
      ->required();
  AddTlsFlags(app, invocation);
  CLI::Option* attach = app.add_option("--attach", flags.attach,
                                       "Use a running Chrome at this debugging URL, in place of starting one. Private "
                                       "hosts are less well guarded there.")
                            ->type_name("URL");
  app.add_option("--profile", flags.profile,
                 "Where Chrome keeps your logins. Defaults to ~/.local/share/browserd/desktop.")
      ->type_name("DIR")
      ->excludes(attach);
  app.add_option("--chromium", flags.chromium, "The Chrome to start. Defaults to the one on PATH.")
      ->type_name("PATH")
      ->excludes(attach);
  app.add_flag("--headless", flags.headless, "Show no window.")->excludes(attach);
  app.add_flag("--no-sandbox", flags.no_sandbox, "Start Chrome without its sandbox, where that cannot work.")
      ->excludes(attach);
  app.add_option("--allow-private-host", flags.allow_private_hosts,
                 "A host on your own network that pages may reach. Repeatable.")
      ->allow_extra_args(false)
      ->type_name("HOST_OR_CIDR");
  app.add_flag("--json", invocation.json, "Print each event as a line of JSON.");
}

template <typename Value>
CLI::Option* AddValue(CLI::App& app, const std::string& name, const FieldDescriptor& field, Json& request) {
  const auto set = [&request, &field](const Value& value) { request[field.json_name()] = value; };
  return app.add_option_function<Value>(name, set, CommentOn(field));
}

// A flag for each plain field of a request. Without `all_flags`, the first field is the positional argument.
void AddRequestFlags(CLI::App& app, const google::protobuf::Descriptor& type, Json& request, bool all_flags = false) {
  if (!all_flags) AddValue<std::string>(app, std::string(type.field(0)->name()), *type.field(0), request)->required();
  for (int i = all_flags ? 0 : 1; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const std::string flag = "--" + absl::StrReplaceAll(field.name(), {{"_", "-"}});
    if (field.message_type() != nullptr || field.type() == FieldDescriptor::TYPE_BYTES) continue;
    if (field.is_repeated()) {
      AddValue<std::vector<std::string>>(app, flag, field, request)->allow_extra_args(false)->delimiter(',');
    } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
      app.add_flag_callback(flag, [&request, &field] { request[field.json_name()] = true; }, CommentOn(field));
    } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
      AddValue<double>(app, flag, field, request);
    } else if (field.cpp_type() == FieldDescriptor::CPPTYPE_INT32) {
      AddValue<int>(app, flag, field, request);
    } else if (field.enum_type() != nullptr) {
      AddValue<std::string>(app, flag, field, request)->type_name(absl::StrJoin(Spellings(*field.enum_type()), "|"));
    } else {
      AddValue<std::string>(app, flag, field, request);
    }
  }
}

void AddMcpFlags(CLI::App& app, Invocation& invocation) {
  Json& request = invocation.request;
  app.add_flag_callback(
      "--all-tools", [&request] { request["allTools"] = true; },
      "Offer every command and argument, scripts and cookies too, in place of the core set.");
  const google::protobuf::Descriptor& command = *v1::CommandRequest::descriptor();
  AddValue<std::string>(app, "--user", *command.FindFieldByName("user"), request);
  AddValue<std::string>(app, "--browser", *command.FindFieldByName("browser"), request);
  AddValue<std::string>(app, "--session-key", *command.FindFieldByName("session_key"), request)
      ->description("The session of calls that name none, which then stays open afterwards.");
  AddClientFlags(app, invocation);
}

// Says what was not understood, what may have been meant, and where the help is.
std::string Explain(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App* inner = &app;
  std::string command = app.get_name();
  while (!inner->get_subcommands().empty()) {
    inner = inner->get_subcommands().front();
    absl::StrAppend(&command, " ", inner->get_name());
  }
  const std::string help = absl::StrCat("see `", command, " --help`");
  const std::vector<std::string> extras = app.remaining(true);
  if (extras.empty()) return absl::StrCat(error.what(), "; ", help);

  // What follows "=" may be a secret.
  const std::string typed = extras.front().substr(0, extras.front().find('='));
  std::vector<std::string> known;
  for (const CLI::App* subcommand : inner->get_subcommands(nullptr)) known.push_back(subcommand->get_name());
  for (const CLI::Option* option : inner->get_options()) {
    if (option->nonpositional()) known.push_back(option->get_name());
  }
  const std::string suggestion = Suggestion(typed, known);
  const bool takes_words = inner->get_name() == "run" && !typed.starts_with('-');
  return absl::StrCat(command, " does not take ", Quote(typed),
                      takes_words          ? "; put the whole task in quotes"
                      : suggestion.empty() ? "; " + help
                                           : suggestion);
}

using Subcommand = int (*)(const Invocation&);

void AddManagement(CLI::App& app, Invocation& invocation, Subcommand& chosen) {
  const auto add = [&](CLI::App& parent, const std::string& name, const std::string& summary,
                       const std::string& example, const google::protobuf::Descriptor* request, bool all_flags,
                       Subcommand run) -> CLI::App& {
    CLI::App& command = *parent.add_subcommand(name, summary)->footer(Examples(example));
    // An inner subcommand is called before its parent.
    command.require_subcommand(0, 1)->callback([&chosen, run] {
      if (chosen == nullptr) chosen = run;
    });
    AddRequestFlags(command, *request, invocation.request, all_flags);
    AddClientFlags(command, invocation);
    return command;
  };
  CLI::App& browsers = add(app, "browsers", "List, put and delete named browsers.", "browsers",
                           v1::ListBrowsersRequest::descriptor(), true, ListBrowsers);
  add(browsers, "list", "List them, as `browsers` alone does.", "browsers list", v1::ListBrowsersRequest::descriptor(),
      true, ListBrowsers);
  add(browsers, "put", "Add or replace one.", "browsers put supplier.json", v1::PutBrowserRequest::descriptor(), true,
      PutBrowser)
      .add_option("file", invocation.path, "Its settings as JSON, with a name.")
      ->required();
  add(browsers, "delete", "Delete one that was put.", "browsers delete supplier",
      v1::DeleteBrowserRequest::descriptor(), false, DeleteBrowser);
  CLI::App& sessions = add(app, "sessions", "List and close open sessions.", "sessions --server localhost:7300",
                           v1::ListSessionsRequest::descriptor(), true, ListSessions);
  add(sessions, "list", "List them, as `sessions` alone does.", "sessions list", v1::ListSessionsRequest::descriptor(),
      true, ListSessions);
  add(sessions, "close", "Close one.", "sessions close 5f0c2a9e41d7b368", v1::CloseSessionRequest::descriptor(), false,
      CloseSession);
  CLI::App& logs = add(app, "logs", "Show log rows.", "logs --kinds blocked,wall --follow",
                       v1::ListLogsRequest::descriptor(), true, ListLogs);
  add(logs, "screenshot", "Save a row's screenshot.", "logs screenshot ID page.jpg",
      v1::GetScreenshotRequest::descriptor(), false, SaveScreenshot)
      .add_option("file", invocation.path, "Where to save it. Defaults to ID.jpg.");
  add(app, "token", "Mint a short-lived token for one user.", "token user-17 --ttl-seconds 600",
      v1::CreateTokenRequest::descriptor(), false, CreateToken);
  add(app, "erase", "Erase all that is held for a user.", "erase user-17", v1::EraseUserRequest::descriptor(), false,
      EraseUser);

  const auto* const owner = v1::ListCredentialsRequest::descriptor();
  CLI::App& credentials = add(app, "credentials", "List, put and delete what `auth` logs in with.",
                              "credentials --user ann", owner, true, ListCredentials);
  add(credentials, "list", "List them, as `credentials` alone does.", "credentials list --user ann", owner, true,
      ListCredentials);
  AddRequestFlags(add(credentials, "put", "Add or replace one. The password is asked for, or read from standard input.",
                      "credentials put shop --url https://shop.example/login --username ann --user ann", owner, true,
                      PutCredential),
                  *v1::Credential::descriptor(), invocation.request);
  add(credentials, "delete", "Delete one.", "credentials delete shop --user ann",
      v1::DeleteCredentialRequest::descriptor(), false, DeleteCredential);

  CLI::App& states = add(app, "states", "List, import, export and delete saved logins.", "states --user ann",
                         v1::ListStatesRequest::descriptor(), true, ListStates);
  add(states, "list", "List them, as `states` alone does.", "states list --user ann",
      v1::ListStatesRequest::descriptor(), true, ListStates);
  add(states, "import", "Store a file of Playwright's storage-state JSON.",
      "states import auth.json --name shop --user ann", v1::ImportStateRequest::descriptor(), true, ImportState)
      .add_option("file", invocation.path, "The file to read.")
      ->required();
  add(states, "export", "Write one as such a file.", "states export auth.json --name shop --user ann",
      v1::ExportStateRequest::descriptor(), true, ExportState)
      .add_option("file", invocation.path, "The file to write.")
      ->required();
  add(states, "delete", "Delete one.",
      "states delete --name shop --user ann\nstates delete --browser supplier --user ann",
      v1::DeleteStateRequest::descriptor(), true, DeleteState);
}

}  // namespace

int Run(int argc, char** argv) {
  Invocation invocation;
  Subcommand chosen = nullptr;
  CLI::App app("A browser for agents: a gRPC service and its client.", "browserd");
  app.require_subcommand(1);
  // An example must stay on one line to be copied.
  app.footer(std::string(kOverview))->get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", absl::StrCat("browserd ", kVersion));
  const auto add = [&](const std::string& name, const std::string& summary, const std::string& example,
                       int (*run)(const Invocation&)) -> CLI::App& {
    return *app.add_subcommand(name, summary)->footer(Examples(example))->callback([&chosen, run] { chosen = run; });
  };

  AddServerFlags(add("serve", "Run the service.", "serve\nserve --config browserd.json --listen 0.0.0.0:7300", Serve),
                 invocation);

  CLI::App& read = add("read", "Read one page.",
                       "read https://example.com --format markdown\n"
                       "read https://example.com --selector h1 --json\n"
                       "read http://localhost:3000 --allow-private-host localhost",
                       Read);
  AddRequestFlags(read, *v1::ReadRequest::descriptor(), invocation.request);
  AddClientFlags(read, invocation);

  CLI::App& run = add("run", "Carry out a task in plain words. Files that it downloads are saved here.",
                      R"(run "Find the price of the Pro plan" --start-url https://example.com
run "List the plans" --start-url https://example.com --schema plans.json
run "Log in as ada with %PASSWORD%" --start-url https://example.com --var PASSWORD)",
                      RunTask);
  AddRequestFlags(run, *v1::ExecuteRequest::descriptor(), invocation.request);
  run.add_option("--schema", invocation.schema_path, "A JSON Schema that the output must fit.")->type_name("FILE");
  run.add_option("--var", invocation.variables,
                 "A secret that the task calls %NAME%. Without a value, the environment's is taken. Repeatable.")
      ->allow_extra_args(false)
      ->type_name("NAME[=VALUE]");
  run.add_option("--var-host", invocation.variable_hosts,
                 "A host that a variable may be put in, in place of the start page's domain. Repeatable.")
      ->allow_extra_args(false)
      ->type_name("NAME=HOST");
  AddClientFlags(run, invocation);

  AddClientFlags(
      add("command",
          "Drive pages step by step: one JSON request on each input line, one JSON reply on each output line.",
          R"(command <<< '{"navigate":{"url":"https://example.com"},"include":{"snapshot":true}}')", Command),
      invocation);

  AddMcpFlags(
      add("mcp", R"(Serve MCP on stdin and stdout. In a host's settings: {"command": "browserd", "args": ["mcp"]})",
          "mcp\nmcp --server localhost:7300 --user ada --all-tools", Mcp),
      invocation);

  AddConnectFlags(
      add("connect",
          "Lend a Chrome on this machine, with your logins, to the agent whose desktop token is in BROWSERD_API_KEY.",
          "connect --server https://browserd.example:7300", Connect),
      invocation);
  AddManagement(app, invocation, chosen);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    if (argc == 1) {
      std::cerr << app.help();
      return kWrongCall;
    }
    const bool json = std::any_of(argv, argv + argc, [](std::string_view argument) { return argument == "--json"; });
    return Fail(Invalid(Explain(app, error)), json);
  }
  if (chosen == Read || chosen == RunTask) invocation.channel = "dev";
  return chosen(invocation);
}

}  // namespace browserd::cli
