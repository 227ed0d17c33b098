#include "engine/base/log.h"
#include "engine/desktop/registry.h"
#include "engine/engine.h"
#include "engine/store/leases.h"
#include "server/desktop/link.h"
#include "server/methods.h"

namespace browserd {

namespace {

constexpr Duration kLeaseCheckInterval = 2s;

Task<PrivateHosts> ReadOffer(Rpc& rpc) {
  v1::DesktopMessage first;
  CO_RETURN_IF_ERROR(co_await rpc.stream.Read(first));
  CO_RETURN_IF_ERROR(CheckFields(first));
  if (!first.has_offer()) co_return Invalid("the first message must be an offer");
  const auto& hosts = first.offer().allow_private_hosts();
  co_return PrivateHosts::Parse({hosts.begin(), hosts.end()});
}

// Holds the lease for as long as the connection lasts, and ends that when a newer one has come to another replica.
Job KeepLease(Call connection, Leases& leases, std::string key, Leases::Ticket ticket) {
  while ((co_await connection.Sleep(kLeaseCheckInterval)).ok()) {
    const auto holder = co_await leases.HolderOf(connection, "desktop", key);
    if (!holder.ok() || *holder == leases.self()) continue;
    // With no holder, the newer one has gone again, and this one gets the lease back by reconnecting.
    connection.Cancel(holder->has_value() ? Replaced() : Error(code::kUnreachable, "the desktop's lease was lost"));
  }
  ticket.reset();
}

Task<> Connect(Rpc& rpc) {
  const Owner owner{rpc.caller.agent, rpc.caller.user.value_or("")};
  CO_ASSIGN_OR_RETURN(PrivateHosts private_hosts, co_await ReadOffer(rpc));
  const std::string key = TableName("desktop", owner);
  CO_ASSIGN_OR_RETURN(Leases::Ticket ticket, co_await rpc.engine.leases().Assume(rpc.call, "desktop", key));
  rpc.call.loop().Spawn(KeepLease(rpc.call, rpc.engine.leases(), key, std::move(ticket)));

  DesktopLink link(rpc.call, rpc.stream);
  v1::DesktopMessage first;
  first.mutable_welcome()->set_agent(owner.agent);
  first.mutable_welcome()->set_user(owner.user);
  link.Send(std::move(first));
  const auto desktop = std::make_shared<Desktop>(
      rpc.call, std::move(private_hosts), [&link](v1::DesktopMessage message) { link.Send(std::move(message)); });
  const Subscription online = rpc.engine.desktops().Add(owner, desktop);
  Log(spdlog::level::info, "desktop.online", {{"agent", owner.agent}, {"user", owner.user}});
  const absl::Status ending = co_await link.Run([&](v1::DesktopMessage& message) {
    desktop->OnMessage(message);
    return absl::OkStatus();
  });
  Log(spdlog::level::info, "desktop.offline",
      {{"agent", owner.agent}, {"user", owner.user}, {"cause", ending.message()}});
  co_return ending;
}

}  // namespace

void AddDesktopMethods(Methods& methods) {
  methods.AddStream("Desktop/Connect", {.desktops = true, .endless = true}, Connect);
}

}  // namespace browserd
