#include "engine/base/environment.h"
#include "engine/base/log.h"
#include "engine/store/data_folder.h"
#include "server/cli/client.h"
#include "server/cli/invocation.h"
#include "server/cli/output.h"
#include "server/desktop/connector.h"

namespace browserd::cli {
namespace {

absl::StatusOr<ChromeOptions> OptionsOf(const DesktopFlags& flags) {
  ChromeOptions options{.attach = flags.attach,
                        .program = flags.chromium,
                        .profile = flags.profile,
                        .headless = flags.headless,
                        .sandbox = !flags.no_sandbox};
  ASSIGN_OR_RETURN(options.private_hosts, PrivateHosts::Parse(flags.allow_private_hosts));
  if (options.attach.empty() && options.profile.empty()) {
    const absl::StatusOr<std::filesystem::path> data = DataFolder("");
    if (!data.ok()) return Invalid("HOME is not set, so name a folder for Chrome's profile with --profile");
    options.profile = *data / "desktop";
  }
  return options;
}

Job Keep(Task<> task, absl::Status& outcome) { outcome = co_await std::move(task); }

absl::Status Offer(const Invocation& invocation) {
  if (ProcessEnvironment("BROWSERD_API_KEY").empty()) {
    return Invalid("put a desktop token in BROWSERD_API_KEY; the agent makes one with `browserd token USER --desktop`");
  }
  ASSIGN_OR_RETURN(ChromeOptions options, OptionsOf(invocation.desktop));
  v1::DesktopOffer offer;
  offer.mutable_allow_private_hosts()->Assign(invocation.desktop.allow_private_hosts.begin(),
                                              invocation.desktop.allow_private_hosts.end());
  StartLogging(spdlog::level::err);

  Loop loop;
  const Call call(loop);
  const auto stop = [&] { loop.Post([&] { call.Cancel(Error(code::kCallCancelled, "stopped", "stopped")); }); };
  ASSIGN_OR_RETURN(const std::unique_ptr<Client> client, Client::Connect(invocation, stop));
  Connector connector(loop, RpcClient(client->channel(), client->metadata()), [&](std::string_view event, Json fields) {
    fields["event"] = event;
    invocation.json ? PrintJson(fields) : Remark(StringAt(fields, "message"));
  });
  absl::Status ending;
  loop.Spawn(Keep(connector.Run(call, std::move(options), std::move(offer)), ending));
  loop.io().run();
  return ReasonOf(ending) == "stopped" ? absl::OkStatus() : ending;
}

}  // namespace

int Connect(const Invocation& invocation) {
  const absl::Status ending = Offer(invocation);
  return ending.ok() ? kSuccess : Fail(ending, invocation.json);
}

}  // namespace browserd::cli
