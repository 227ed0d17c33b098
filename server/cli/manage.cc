// The subcommands of the Management service.

#include <absl/strings/str_join.h>

#include "browserd/v1/management.pb.h"
#include "policy/proto_json.h"
#include "server/cli/asking.h"
#include "server/cli/output.h"
#include "server/cli/save_file.h"
#include "server/config.h"

namespace browserd::cli {

namespace {

void PrintBrowsers(const v1::ListBrowsersResponse& list) {
  std::vector<std::vector<std::string>> rows = {{"NAME", "FROM", "ENGINE", "DOMAINS", "NOTE"}};
  for (const v1::NamedBrowser& browser : list.browsers()) {
    const v1::BrowserSettings& settings = browser.settings();
    rows.push_back({absl::StrCat(settings.name(), !browser.is_default() ? ""
                                                  : settings.has_name() ? " (default)"
                                                                        : "(default)"),
                    browser.configured() ? "configuration" : "put", Spelling(settings.engine()),
                    settings.allowed_domains().empty() ? "any public" : absl::StrJoin(settings.allowed_domains(), ","),
                    browser.has_error() ? browser.error() : settings.description()});
  }
  PrintTable(std::move(rows));
}

void PrintSessions(const v1::SessionList& list) {
  if (list.sessions().empty()) return Remark("no session is open");
  std::vector<std::vector<std::string>> rows = {{"ID", "AGENT", "USER", "KEY", "ENGINE", "OPENED", "WAITING", "URL"}};
  for (const v1::SessionInfo& session : list.sessions()) {
    rows.push_back({session.id(), session.agent(), session.user(), session.session_key(), Spelling(session.engine()),
                    session.opened_at(), session.awaits_person() ? "person" : "", session.url()});
  }
  PrintTable(std::move(rows));
}

void PrintRow(const v1::LogRow& row) {
  Json details = ToJson(row.details());
  if (row.has_screenshot()) details["screenshot"] = row.screenshot();
  PrintText(absl::StrJoin(
      {row.time(), row.agent(), Cell(row.user()), Cell(row.session()), row.channel(), row.event(), DumpJson(details)},
      " "));
}

}  // namespace

int ListBrowsers(const Invocation& invocation) {
  return Ask<v1::ListBrowsersRequest, v1::ListBrowsersResponse>(invocation, "Management/ListBrowsers", PrintBrowsers);
}

int PutBrowser(const Invocation& invocation) {
  absl::StatusOr<Json> settings = ReadJsonFile(invocation.path);
  if (!settings.ok()) return Fail(settings.status(), invocation.json);
  Invocation with_settings = invocation;
  with_settings.request["settings"] = *std::move(settings);
  return Ask<v1::PutBrowserRequest, v1::NamedBrowser>(
      with_settings, "Management/PutBrowser",
      [](const v1::NamedBrowser& browser) { Remark("use it with --browser " + browser.settings().name()); });
}

int DeleteBrowser(const Invocation& invocation) {
  return Ask<v1::DeleteBrowserRequest, v1::Deleted>(
      invocation, "Management/DeleteBrowser",
      [](const v1::Deleted& result) { Remark(result.deleted() ? "deleted" : "there was no such browser"); });
}

int ListSessions(const Invocation& invocation) {
  if (invocation.server.empty()) Remark("to see a running server's sessions, name it with --server or BROWSERD_SERVER");
  return Ask<v1::ListSessionsRequest, v1::SessionList>(invocation, "Management/ListSessions", PrintSessions);
}

int CloseSession(const Invocation& invocation) {
  return Ask<v1::CloseSessionRequest, v1::SessionList>(invocation, "Management/CloseSession",
                                                       [](const v1::SessionList&) { Remark("closed"); });
}

int ListLogs(const Invocation& invocation) {
  return Ask<v1::ListLogsRequest, v1::LogRow>(invocation, "Management/ListLogs", PrintRow);
}

int SaveScreenshot(const Invocation& invocation) {
  absl::Status saved;
  const int status = Ask<v1::GetScreenshotRequest, v1::GetScreenshotResponse>(
      invocation, "Management/GetScreenshot", [&](const v1::GetScreenshotResponse& picture) {
        const std::string path =
            invocation.path.empty() ? StringAt(invocation.request, "id") + ".jpg" : invocation.path;
        saved = SaveFile(path, picture.data(), false);
        if (saved.ok()) Remark("saved " + path);
      });
  return saved.ok() ? status : Fail(saved, false);
}

int CreateToken(const Invocation& invocation) {
  return Ask<v1::CreateTokenRequest, v1::CreateTokenResponse>(invocation, "Management/CreateToken",
                                                              [](const v1::CreateTokenResponse& minted) {
                                                                PrintText(minted.token());
                                                                Remark("it works until " + minted.expires_at());
                                                              });
}

int EraseUser(const Invocation& invocation) {
  return Ask<v1::EraseUserRequest, v1::EraseUserResponse>(
      invocation, "Management/EraseUser", [](const v1::EraseUserResponse& result) {
        Remark(absl::StrCat("erased; sessions closed: ", result.sessions_closed()));
      });
}

}  // namespace browserd::cli
