#include <absl/strings/str_cat.h>

#include "policy/proto_json.h"
#include "server/cli/client.h"
#include "server/cli/output.h"
#include "server/rpc/status.h"

namespace browserd::cli {

int Read(const Invocation& invocation) {
  v1::ReadRequest request;
  if (const absl::Status parsed = FromJson(invocation.request, request); !parsed.ok())
    return Fail(parsed, invocation.json);
  const auto client = Client::Connect(invocation);
  if (!client.ok()) return Fail(client.status(), invocation.json);
  const Progress progress("reading");
  v1::ReadResponse page;
  const grpc::Status status = (*client)->stub().Read((*client)->context(), request, &page);
  if (!status.ok()) return Fail(FromRpcStatus(status), invocation.json);
  if (invocation.json) {
    PrintJson(ToJson(page));
    return kSuccess;
  }
  PrintText(page.content());
  if (page.status() >= 400) Remark(absl::StrCat("the page answered HTTP ", page.status()), Tone::kWarning);
  if (page.blocked()) Remark(absl::StrCat(Spelling(page.blocker()), ": ", page.blocker_guidance()), Tone::kWarning);
  if (page.truncated()) Remark("this is only part of the content; narrow it with --selector", Tone::kWarning);
  return kSuccess;
}

}  // namespace browserd::cli
