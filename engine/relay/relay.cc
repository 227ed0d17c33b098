#include "engine/relay/relay.h"

#include "engine/page/page.h"

namespace browserd {

namespace {

constexpr size_t kMaxChannels = 32;
// More than a session keeps, so that the server is the one to say that there are too many.
constexpr size_t kMaxTabs = 40;
constexpr size_t kMaxRemembered = 2000;

// What every channel calls its one context.
constexpr std::string_view kContext = "desktop";

Json Success(Json result = Json::object()) { return {{"result", std::move(result)}}; }

Json Failure(int number, std::string_view message) { return {{"error", {{"code", number}, {"message", message}}}}; }

Json Failure(const absl::Status& why) {
  return Failure(Is(why, code::kUnsupported) ? cdp::kMethodNotFound : cdp::kServerError, why.message());
}

Json InJar(const std::string& jar, Json params) {
  if (!jar.empty()) params["browserContextId"] = jar;
  return params;
}

}  // namespace

Relay::Relay(Wire& wire, const Route& route, TabGuard* guard, Listener& listener)
    : wire_(wire), route_(route), guard_(guard), listener_(listener) {
  // The only way to hold a popup before it loads. The person's own tabs are let go at once.
  wire_.Send("", "Target.setAutoAttach", AutoAttachTo("page"));
}

void Relay::Open(int number, bool own_jar) {
  if (channels_.size() >= kMaxChannels || channels_.contains(number)) return End(number);
  channels_[number] = std::make_shared<Channel>(number, RelayScope{.own_jar = own_jar});
  SetDownloads();
}

void Relay::Close(int number) {
  if (const auto entry = channels_.extract(number)) Discard(*entry.mapped());
  SetDownloads();
}

// The server takes downloads off the wire, and may write no file here. Chrome has only one switch for a whole jar, so
// the person's downloads are off too, for as long as a channel uses theirs.
void Relay::SetDownloads() {
  const bool deny = std::ranges::any_of(channels_, [](const auto& entry) { return !entry.second->scope.own_jar; });
  if (std::exchange(denies_downloads_, deny) == deny) return;
  wire_.Send("", "Browser.setDownloadBehavior", {{"behavior", deny ? "deny" : "default"}});
}

void Relay::End(int number) {
  Close(number);
  listener_.Ended(number);
}

void Relay::EndAll() {
  while (!channels_.empty()) End(channels_.begin()->first);
}

// Its sessions stay known until Chrome says that they have ended, so that a popup of a closing tab is closed too.
void Relay::Discard(Channel& channel) {
  channel.closed = true;

  for (const std::string& tab : channel.scope.tabs) wire_.Send("", "Target.closeTarget", {{"targetId", tab}});
  if (!channel.jar.empty()) wire_.Send("", "Target.disposeBrowserContext", InJar(std::exchange(channel.jar, ""), {}));
}

void Relay::FromServer(int number, std::string cdp) {
  const auto channel = channels_.find(number);
  if (channel == channels_.end()) return;
  absl::StatusOr<Json> message = ParseShallowJson(std::move(cdp));
  if (!message.ok() || !message->is_object() || wire_.congested()) return End(number);

  const Command command{channel->second, IntAt(*message, "id"), StringAt(*message, "sessionId"),
                        StringAt(*message, "method")};
  const Addressee to = command.session.empty() ? Addressee::kBrowser : Addressee::kPage;
  if (const auto target = targets_.find(command.session);
      to == Addressee::kPage && (target == targets_.end() || target->second.channel != command.channel)) {
    return Answer(command, Failure(cdp::kSessionNotFound, "there is no such session"));
  }
  absl::StatusOr<Json> params = VetCommand(command.channel->scope, to, command.method, std::move((*message)["params"]));
  if (!params.ok()) return Answer(command, Failure(params.status()));
  to == Addressee::kBrowser ? RunOnBrowser(command, *std::move(params)) : Forward(command, *std::move(params));
}

void Relay::Forward(const Command& command, Json params) {
  wire_.Send(command.session, command.method, std::move(params),
             [this, command](Json answer) { Answer(command, std::move(answer)); });
}

void Relay::Answer(const Command& command, Json answer) {
  if (command.channel->closed) return;
  if (answer.contains("result")) VetResult(command.channel->scope, command.method, answer["result"]);
  answer["id"] = command.id;
  if (!command.session.empty()) answer["sessionId"] = command.session;
  listener_.ToServer(command.channel->number, DumpJson(answer));
}

void Relay::Announce(const Channel& channel, const std::string& session, std::string_view method, Json params) {
  if (channel.closed) return;
  Json event = {{"method", method}, {"params", std::move(params)}};
  if (!session.empty()) event["sessionId"] = session;
  listener_.ToServer(channel.number, DumpJson(event));
}

void Relay::RunOnBrowser(const Command& command, Json params) {
  Channel& channel = *command.channel;
  const std::string& method = command.method;
  if (method == "Target.setAutoAttach") return Answer(command, Success());
  if (method == "Target.createBrowserContext") return CreateContext(command);
  if (method == "Target.disposeBrowserContext") return End(channel.number);
  if (method == "Browser.getVersion") return Forward(command, std::move(params));
  // Without its jar, a channel that counts as having its own would reach the person's.
  if (channel.scope.own_jar && channel.jar.empty())
    return Answer(command, Failure(cdp::kServerError, "there is no context yet"));

  if (method == "Target.createTarget") return CreateTab(command, InJar(channel.jar, std::move(params)));
  Forward(command, method.starts_with("Storage.") ? InJar(channel.jar, std::move(params)) : std::move(params));
}

void Relay::CreateContext(const Command& command) {
  if (!command.channel->scope.own_jar || std::exchange(command.channel->has_context, true)) {
    return Answer(command, Failure(cdp::kServerError, "the channel has its context already"));
  }
  wire_.Send("", command.method, {{"disposeOnDetach", true}}, [this, command](Json answer) {
    Channel& channel = *command.channel;
    channel.jar = StringAt(answer, "result", "browserContextId");
    if (channel.jar.empty()) return Answer(command, std::move(answer));
    if (channel.closed) return Discard(channel);
    wire_.Send("", "Browser.setDownloadBehavior", InJar(channel.jar, {{"behavior", "deny"}}));
    Answer(command, Success({{"browserContextId", kContext}}));
  });
}

void Relay::CreateTab(const Command& command, Json params) {
  if (command.channel->scope.tabs.size() + creating_ >= kMaxTabs) {
    return Answer(command, Failure(cdp::kServerError, "the desktop has too many tabs open"));
  }
  // A tab behind another is not drawn, and one among the person's would get in their way.
  params["newWindow"] = true;
  ++creating_;
  wire_.Send("", command.method, std::move(params), [this, command](const Json& answer) {
    --creating_;
    const std::string& tab = StringAt(answer, "result", "targetId");
    Json made;
    for (Json& attachment : std::exchange(unclaimed_, {})) {
      if (StringAt(attachment, "targetInfo", "targetId") == tab) {
        made = std::move(attachment);
      } else {
        OnNewTab(std::move(attachment));
      }
    }
    // The server too counts on hearing of the tab first.
    const auto reply = [this, command, answer] { Answer(command, answer); };
    made.is_null() ? reply() : TakeTab(command.channel, std::move(made), reply);
  });
}

void Relay::FromBrowser(Json message) {
  if (!message.is_object()) return;
  if (message.contains("id")) return wire_.Answer(std::move(message));
  const std::string& session = StringAt(message, "sessionId");
  const std::string& method = StringAt(message, "method");
  Json params = std::move(message["params"]);
  if (guard_ != nullptr && guard_->OnEvent(session, method, params)) return;
  if (method == "Target.detachedFromTarget") return Drop(StringAt(params, "sessionId"));
  if (!session.empty()) return OnPageEvent(session, method, std::move(params));
  // A second session of one of our tabs is the guard's.
  if (method == "Target.attachedToTarget" && !OwnerOf(StringAt(params, "targetInfo", "targetId")))
    OnNewTab(std::move(params));
}

std::shared_ptr<Relay::Channel> Relay::OwnerOf(const std::string& tab) const {
  for (const auto& [number, channel] : channels_) {
    if (channel->scope.tabs.contains(tab)) return channel;
  }
  // A channel that has ended keeps its tabs until they have closed.
  for (const auto& [session, target] : targets_) {
    if (target.id == tab) return target.channel;
  }
  return nullptr;
}

void Relay::OnNewTab(Json attachment) {
  const Json& about = At(attachment, "targetInfo");
  if (const auto opener = OwnerOf(StringAt(about, "openerId")); opener && MayDrive(StringAt(about, "url"))) {
    return TakeTab(opener, std::move(attachment));
  }
  if (creating_ > 0) return unclaimed_.push_back(std::move(attachment));
  LetGo("", StringAt(attachment, "sessionId"));
}

void Relay::TakeTab(const std::shared_ptr<Channel>& channel, Json attachment, std::function<void()> then) {
  const std::string tab = StringAt(attachment, "targetInfo", "targetId");
  const bool has_room = channel->scope.tabs.size() < kMaxTabs;
  channel->scope.tabs.insert(tab);
  const auto take = [this, channel, tab, has_room, attachment = std::move(attachment),
                     then = std::move(then)](bool guarded) {
    if (guarded && has_room && !channel->closed) {
      Adopt(channel, "", attachment);
    } else {
      channel->scope.tabs.erase(tab);
      wire_.Send("", "Target.closeTarget", {{"targetId", tab}});
      // Otherwise its opener would stay paused with it.
      wire_.Send(StringAt(attachment, "sessionId"), "Runtime.runIfWaitingForDebugger");
    }
    if (then) then();
  };
  guard_ == nullptr ? take(true) : guard_->Watch(tab, take);
}

void Relay::Adopt(const std::shared_ptr<Channel>& channel, const std::string& parent, Json attachment) {
  const std::string session = StringAt(attachment, "sessionId");
  targets_[session] = {channel, StringAt(attachment, "targetInfo", "targetId"), parent};
  // We must see where it goes, whether or not the server asks to.
  wire_.Send(session, "Page.enable");
  attachment["targetInfo"]["browserContextId"] = kContext;
  Announce(*channel, parent, "Target.attachedToTarget", std::move(attachment));
}

void Relay::LetGo(const std::string& parent, const std::string& session) {
  wire_.Send(session, "Runtime.runIfWaitingForDebugger");
  wire_.Send(parent, "Target.detachFromTarget", {{"sessionId", session}});
}

void Relay::Drop(const std::string& session) {
  std::erase_if(unclaimed_, [&](const Json& attachment) { return StringAt(attachment, "sessionId") == session; });
  const auto entry = targets_.extract(session);
  if (!entry) return;
  const Target& target = entry.mapped();
  wire_.Forget(session);
  // A frame's session ends with its page's, without an event of its own.
  std::vector<std::string> children;
  for (const auto& [known, other] : targets_) {
    if (other.parent == session) children.push_back(known);
  }
  for (const std::string& child : children) Drop(child);
  if (target.channel->scope.tabs.erase(target.id) > 0 && guard_ != nullptr) guard_->Forget(target.id);
  Announce(*target.channel, target.parent, "Target.detachedFromTarget",
           {{"sessionId", session}, {"targetId", target.id}});
}

void Relay::OnPageEvent(const std::string& session, std::string_view method, Json params) {
  const auto found = targets_.find(session);
  if (found == targets_.end()) return;
  Target& target = found->second;
  const std::shared_ptr<Channel> channel = target.channel;
  if (method == "Target.attachedToTarget") {
    if (MayDrive(StringAt(params, "targetInfo", "url"))) return Adopt(channel, session, std::move(params));
    return LetGo(session, StringAt(params, "sessionId"));
  }
  // The person took the tab to a page of Chrome's own or to a file, or the frame is an extension's.
  if (LeavesTheWeb(target, method, params)) {
    if (target.parent.empty()) wire_.Send("", "Target.closeTarget", {{"targetId", target.id}});
    LetGo(target.parent, session);
    return Drop(session);
  }
  Follow(target, method, params);
  if (VetEvent(method, params)) Announce(*channel, session, method, std::move(params));
}

bool Relay::LeavesTheWeb(const Target& target, std::string_view method, const Json& params) {
  if (method == "Page.frameStartedNavigating") {
    return StringAt(params, "frameId") == target.id && IsLocalUrl(StringAt(params, "url"));
  }
  return method == "Page.frameNavigated" && StringAt(params, "frame", "id") == target.id &&
         !MayDrive(StringAt(params, "frame", "url"));
}

void Relay::Follow(Target& target, std::string_view method, const Json& params) {
  Channel& channel = *target.channel;
  if (method == "Page.frameNavigated" && target.parent.empty() && StringAt(params, "frame", "id") == target.id) {
    const absl::StatusOr<Url> origin = ParsePageUrl(OriginOf(StringAt(params, "frame", "url")));
    if (!origin.ok()) return;
    if (channel.scope.hosts.size() < kMaxRemembered) channel.scope.hosts.insert(origin->server.host);
    listener_.Opened(StringAt(params, "frame", "url"));
  } else if (method == "Network.requestWillBeSent" && StringAt(params, "type") == "Document") {
    const absl::StatusOr<Url> origin = ParsePageUrl(OriginOf(StringAt(params, "request", "url")));
    if (target.loading.size() >= kMaxRemembered) target.loading.clear();
    if (origin.ok()) target.loading[StringAt(params, "requestId")] = origin->server;
  } else if (method == "Network.loadingFailed" || method == "Network.loadingFinished") {
    const auto load = target.loading.extract(StringAt(params, "requestId"));
    if (!load || channel.closed || method == "Network.loadingFinished") return;
    listener_.LoadFailed(channel.number, load.mapped(), route_.FailureOf(load.mapped()));
  }
}

}  // namespace browserd
