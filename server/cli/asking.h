#pragma once

#include <functional>
#include <string>
#include <vector>

#include "policy/proto_json.h"
#include "server/cli/client.h"
#include "server/cli/output.h"

namespace browserd::cli {

// Calls a method such as "Management/ListLogs" with the invocation's request, and prints each response as JSON or with
// `show`.
template <typename Request, typename Response>
int Ask(const Invocation& invocation, const std::string& method, const std::function<void(const Response&)>& show) {
  Request request;
  if (const absl::Status parsed = FromJson(invocation.request, request); !parsed.ok())
    return Fail(parsed, invocation.json);
  const auto client = Client::Connect(invocation);
  if (!client.ok()) return Fail(client.status(), invocation.json);
  Response response;
  const absl::Status asked = (*client)->Ask(method, request, response,
                                            [&] { invocation.json ? PrintJson(ToJson(response)) : show(response); });
  // Ctrl-C is the usual way to stop following.
  return asked.ok() || (FlagAt(invocation.request, "follow") && Is(asked, code::kCallCancelled))
             ? kSuccess
             : Fail(asked, invocation.json);
}

// Text for one cell of a table or line.
std::string Cell(const std::string& text);

// The first row is the heading.
void PrintTable(std::vector<std::vector<std::string>> rows);

}  // namespace browserd::cli
