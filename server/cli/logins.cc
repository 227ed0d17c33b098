// The subcommands of the Logins service.

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include "browserd/v1/logins.pb.h"
#include "policy/login_state.h"
#include "server/cli/asking.h"
#include "server/cli/password_input.h"
#include "server/cli/save_file.h"
#include "server/config.h"

namespace browserd::cli {
namespace {

void PrintCredentials(const v1::ListCredentialsResponse& list) {
  if (list.credentials().empty()) return Remark("this user has no credentials");
  std::vector<std::vector<std::string>> rows = {{"NAME", "USERNAME", "URL"}};
  for (const v1::Credential& known : list.credentials()) rows.push_back({known.name(), known.username(), known.url()});
  PrintTable(std::move(rows));
}

void PrintStates(const v1::ListStatesResponse& list) {
  if (list.names().empty() && list.browsers().empty()) return Remark("this user has no saved state");
  for (const std::string& name : list.names()) PrintText(name);
  for (const std::string& browser : list.browsers())
    PrintText(absl::StrCat("--browser ", DumpJson(browser), " (persist)"));
}

void PrintDeleted(const v1::Deleted& result) { Remark(result.deleted() ? "deleted" : "there was none of that name"); }

// As the `state` command has it.
Invocation WithDefaultName(Invocation invocation) {
  if (!invocation.request.contains("browser")) invocation.request.emplace("name", "default");
  return invocation;
}

}  // namespace

int ListCredentials(const Invocation& invocation) {
  return Ask<v1::ListCredentialsRequest, v1::ListCredentialsResponse>(invocation, "Logins/ListCredentials",
                                                                      PrintCredentials);
}

int PutCredential(const Invocation& invocation) {
  if (!invocation.request.contains("url")) return Fail(Invalid("--url is required"), invocation.json);
  const absl::StatusOr<std::string> password = ReadPassword();
  if (!password.ok()) return Fail(password.status(), invocation.json);
  Invocation whole = invocation;
  whole.request = Pick(invocation.request, {"user", "agent"});
  whole.request["password"] = *password;
  Json& credential = whole.request["credential"] = invocation.request;
  for (const char* owner : {"user", "agent"}) credential.erase(owner);
  return Ask<v1::PutCredentialRequest, v1::Credential>(whole, "Logins/PutCredential", [](const v1::Credential& stored) {
    Remark(absl::StrCat("stored; a browser can use it if its `credentials` lists \"", stored.name(), "\""));
  });
}

int DeleteCredential(const Invocation& invocation) {
  return Ask<v1::DeleteCredentialRequest, v1::Deleted>(invocation, "Logins/DeleteCredential", PrintDeleted);
}

int ListStates(const Invocation& invocation) {
  return Ask<v1::ListStatesRequest, v1::ListStatesResponse>(invocation, "Logins/ListStates", PrintStates);
}

int ImportState(const Invocation& invocation) {
  const absl::StatusOr<std::string> file = ReadFile(invocation.path, kMaxStateBytes);
  if (!file.ok()) return Fail(file.status(), invocation.json);
  Invocation whole = WithDefaultName(invocation);
  whole.request["data"] = absl::Base64Escape(*file);
  return Ask<v1::ImportStateRequest, v1::ImportStateResponse>(
      whole, "Logins/ImportState", [](const v1::ImportStateResponse& took) {
        Remark(absl::StrCat("imported; cookies: ", took.cookies(), ", origins: ", took.origins()));
      });
}

int ExportState(const Invocation& invocation) {
  v1::ExportStateRequest request;
  v1::ExportStateResponse part;
  std::string file;
  absl::Status done = FromJson(WithDefaultName(invocation).request, request);
  const auto client = done.ok() ? Client::Connect(invocation) : done;
  done =
      client.ok() ? (*client)->Ask("Logins/ExportState", request, part, [&] { file += part.data(); }) : client.status();
  if (done.ok()) done = SaveFile(invocation.path, file, true);
  if (!done.ok()) return Fail(done, invocation.json);
  if (invocation.json) {
    PrintJson({{"path", invocation.path}, {"size", file.size()}});
  } else {
    Remark(absl::StrCat("saved ", invocation.path, "; whoever has it has its logins"));
  }
  return kSuccess;
}

int DeleteState(const Invocation& invocation) {
  return Ask<v1::DeleteStateRequest, v1::Deleted>(invocation, "Logins/DeleteState", PrintDeleted);
}

}  // namespace browserd::cli
