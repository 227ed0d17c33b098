// The Live service.
#include "engine/logs/log_query.h"
#include "server/fleet.h"
#include "server/live/viewer.h"
#include "server/live_links.h"

namespace browserd {
namespace {

constexpr int kMaxViewers = 16;
constexpr Duration kUsualLinkLife = 15min;
constexpr Duration kEarlierRowsLimit = 2s;

Task<v1::CreateLiveUrlResponse> CreateLiveUrl(Rpc& rpc, v1::CreateLiveUrlRequest request) {
  if (request.session().empty() == request.session_key().empty())
    co_return Invalid("give either session or sessionKey");
  std::shared_ptr<Session> session = rpc.engine.sessions().Find(request.session());
  if (request.session().empty()) {
    CO_ASSIGN_OR_RETURN(const Owner owner, rpc.caller.OwnerOf(request.user()));
    session = rpc.engine.sessions().LaneFor(owner, request.session_key(), rpc.call.now())->session();
  }
  if (session && rpc.caller.Sees(session->spec().owner)) {
    co_return MakeLiveLink(rpc, *session, request.control(),
                           request.has_ttl_seconds() ? request.ttl_seconds() * 1s : kUsualLinkLife);
  }
  v1::CreateLiveUrlResponse link;
  CO_RETURN_IF_ERROR(co_await rpc.fleet.AskOthers(rpc, request, link));
  if (link.token().empty()) co_return Error(code::kNoSuchThing, "no such session is open");
  co_return link;
}

Task<std::vector<v1::LogRow>> EarlierRows(Rpc& rpc, Instant opened_at) {
  v1::ListLogsRequest request;
  request.set_session(rpc.caller.link_session);
  request.set_since(rpc.call.loop().Timestamp(opened_at - 1s));
  CO_ASSIGN_OR_RETURN(LogQuery query, LogQuery::From(rpc.engine.journal(), {rpc.caller.agent}, request));
  CO_ASSIGN_OR_RETURN(const std::vector<Json> rows, co_await query.Latest(rpc.call.Within(kEarlierRowsLimit)));
  co_return std::vector<v1::LogRow>(std::from_range, rows | std::views::transform(ToLogRow));
}

Task<> Watch(Rpc& rpc) {
  v1::WatchRequest first;
  CO_RETURN_IF_ERROR(co_await ReadRequest(rpc, first));
  CO_RETURN_IF_ERROR(CheckFields(first));
  if (!first.has_start()) co_return Invalid("the first request must be start");
  const std::string& id = rpc.caller.link_session;
  if (!first.start().session().empty() && first.start().session() != id) {
    co_return Error(code::kForbidden, "this link is for another session");
  }
  std::shared_ptr<Session> session = rpc.engine.sessions().Find(id);
  if (!session) co_return Error(code::kSessionLost, "the session has ended", "closed");
  if (session->workspace().attendance.viewers >= kMaxViewers) {
    co_return Error(code::kRateLimited, absl::StrCat("this session has ", kMaxViewers, " viewers already"));
  }
  live::Viewer viewer(rpc.call, rpc.caller, rpc.stream, rpc.engine.dispatcher(), session, first.start().paced());
  const Subscription to_rows = rpc.engine.journal().written().Subscribe([&](const Json& row) {
    if (StringAt(row, "session") == id) viewer.AddRow(ToLogRow(row));
  });
  const Instant opened_at = std::exchange(session, nullptr)->opened_at();
  // The view works without the store.
  if (auto rows = co_await EarlierRows(rpc, opened_at); rows.ok()) viewer.AddEarlierRows(*std::move(rows));
  co_return co_await viewer.Run();
}

}  // namespace

void AddLiveMethods(Methods& methods) {
  methods.AddUnary("Live/CreateLiveUrl", kOwners, CreateLiveUrl);
  methods.AddStream("Live/Watch", {.links = true, .endless = true}, Watch);
}

}  // namespace browserd
