#include "engine/commands/dispatcher.h"

#include "engine/base/log.h"
#include "engine/commands/read.h"
#include "policy/limits.h"

namespace browserd {

absl::StatusOr<SessionSpec> Dispatcher::Resolve(const Caller& caller, const std::string& user,
                                                const std::string& browser) const {
  RETURN_IF_ERROR(CheckSize(user, kMaxLabelBytes, "user"));
  ASSIGN_OR_RETURN(auto profile, agents_.at(caller.agent).FindBrowser(browser));
  return SessionSpec{.owner = {caller.agent, user}, .profile = std::move(profile)};
}

Task<v1::ReadResponse> Dispatcher::Read(Call call, Caller caller, v1::ReadRequest request) {
  CO_RETURN_IF_ERROR(ValidateRead(request));
  if (request.format() == v1::FORMAT_UNSPECIFIED) request.set_format(v1::FORMAT_TEXT);
  CO_ASSIGN_OR_RETURN(SessionSpec spec, Resolve(caller, request.user(), request.browser()));
  spec.key = request.session_key();
  spec.purpose = Purpose::kRead;
  const absl::StatusOr<Url> url = spec.profile->egress.CheckCallerUrl(request.url());
  if (absl::IsPermissionDenied(url.status()))
    NoteFor(spec, "blocked", {{"url", request.url()}, {"code", CodeOf(url.status())}});
  CO_RETURN_IF_ERROR(url);
  call = call.Within(ReadBudget(request));
  absl::StatusOr<v1::ReadResponse> response = co_await ReadOnce(call, spec, *url, request);
  if (ReasonOf(response.status()) == cdp::kCrashed) response = co_await ReadOnce(call, spec, *url, request);
  co_return response;
}

Task<v1::ReadResponse> Dispatcher::ReadOnce(const Call& call, const SessionSpec& spec, const Url& url,
                                            const v1::ReadRequest& request) {
  const Instant began = call.now();
  CO_ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, co_await sessions_.Open(call, spec));
  const Session::Use use = session->MarkInUse();
  const Call work = call.Branch();
  const Subscription to_session = work.CancelWith(session->life());
  absl::StatusOr<v1::ReadResponse> response = co_await Guard(ReadPage(work, *session, url, request));
  Json row = {{"command", "read"}, {"url", url.text}, {"ms", Millis(call.now() - began)}};
  if (!response.ok()) row.update({{"code", CodeOf(response.status())}, {"error", response.status().message()}});
  session->Note("command", std::move(row));
  session->Close("done", Error(code::kSessionLost, "the read is over"));
  co_return response;
}

}  // namespace browserd
