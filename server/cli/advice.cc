#include "server/cli/advice.h"

#include <map>

#include "policy/error.h"

namespace browserd::cli {

std::string_view AdviceFor(std::string_view code) {
  static const std::map<std::string_view, std::string_view> kAdvice = {
      {code::kBlockedDomain.name, "allow that host with --allowed-domains, or in the browser's allowedDomains"},
      {code::kBotWall.name, "browserd solves no captchas; try the user's own Chrome, with `browserd connect`"},
      {code::kBrowserDisabled.name, "give the agent a \"browser\" in the server's configuration"},
      {code::kBrowserNotFound.name, "`browserd browsers` lists them"},
      {code::kCostCap.name, "raise --max-cost-usd"},
      {code::kDomainNotAllowed.name, "choose another browser with --browser; `browserd browsers` lists them"},
      {code::kRateLimited.name, "wait, and try again"},
      {code::kSchemaMismatch.name, "loosen the schema, or say in the task what each field means"},
      {code::kSessionCap.name, "wait, or close a session; `browserd sessions` lists them"},
      {code::kShuttingDown.name, "try again in a moment"},
      {code::kSpendCap.name, "wait, or have the operator raise the agent's limit"},
      {code::kTimeout.name, "raise --timeout-ms"},
      {code::kTooManyRuns.name, "wait for a run to end, or close its session; `browserd sessions` lists them"},
      {code::kUnknownCaller.name, "check BROWSERD_API_KEY"},
      {code::kUnreachable.name, "check --server and BROWSERD_SERVER; with neither, no server is needed"},
      {"max_steps", "raise --max-steps, or split the task"},
      {"repeated_action", "say more exactly what to do, or try another --model"},
      {"invalid_action", "try another --model"}};
  const auto found = kAdvice.find(code);
  return found == kAdvice.end() ? "" : found->second;
}

}  // namespace browserd::cli
