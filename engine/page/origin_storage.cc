#include "engine/page/origin_storage.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "engine/page/js/storage_script.h"
#include "policy/text.h"
#include "policy/url.h"

namespace browserd {
namespace {

constexpr int kMaxDatabaseChars = 3'000'000;
// After this a tab counts as frozen, and the hidden page is asked instead.
constexpr Duration kTabPatience = 2s;

// A script of its own, since few documents ever need it.
Task<Json> RunIn(const Call& call, Page& page, std::string_view function, Json argument) {
  Frame frame(page.id(), {}, page.main_frame().channel(), StorageScript());
  co_return co_await frame.Run(call, function, std::move(argument));
}

bool IsOn(Page& page, const std::string& origin) {
  return page.main_frame().origin() == origin && page.navigation().shown().error.empty() &&
         !page.navigation().pending();
}

}  // namespace

Task<> OriginStorage::Visit(const Call& call, const std::string& origin) {
  CO_RETURN_IF_ERROR(call.Check());
  if (!hidden_) {
    const PageSetup setup = {{"Fetch.enable", Json::object()}, {"Network.setBypassServiceWorker", {{"bypass", true}}}};
    CO_ASSIGN_OR_RETURN(hidden_, co_await context_.NewHiddenPage(setup));
    answering_ = hidden_->channel().events().Subscribe([this](std::string_view method, const Json& params) {
      if (method != "Fetch.requestPaused") return;
      const Json headers = Json::array({{{"name", "Content-Type"}, {"value", "text/html"}}});
      hidden_->channel().Start(
          "Fetch.fulfillRequest",
          {{"requestId", At(params, "requestId")}, {"responseCode", 200}, {"responseHeaders", headers}, {"body", ""}});
    });
    // Its setup must be in force before it loads anything.
    CO_RETURN_IF_ERROR(co_await hidden_->channel().Send(call, "Runtime.getIsolateId"));
  }
  if (IsOn(*hidden_, origin)) co_return absl::OkStatus();
  const int document = hidden_->navigation().document();
  CO_RETURN_IF_ERROR(co_await hidden_->channel().Send(call, "Page.navigate", {{"url", origin + "/"}}));
  co_return (co_await hidden_->Until(call, [&] { return hidden_->navigation().document() != document; })).status();
}

Task<Json> OriginStorage::Read(const Call& call, const std::string& origin, const Page* preferred,
                               std::vector<std::string>& skipped) {
  const Json argument = {{"origin", origin}, {"room", kMaxDatabaseChars}};
  std::shared_ptr<Page> tab;
  for (const auto& page : context_.pages()) {
    if (IsOn(*page, origin) && (!tab || page.get() == preferred)) tab = page;
  }
  absl::StatusOr<Json> found = absl::NotFoundError("");
  if (tab) found = co_await RunIn(call.Within(kTabPatience), *tab, "read", argument);
  if (!found.ok()) {
    CO_RETURN_IF_ERROR(co_await Visit(call, origin));
    CO_ASSIGN_OR_RETURN(found, co_await RunIn(call, *hidden_, "read", argument));
  }
  for (const Json& what : At(*found, "skipped"))
    skipped.push_back(absl::StrCat(origin, ": ", Shorten(AsString(what), 200)));
  co_return std::move((*found)["stored"]);
}

Task<> OriginStorage::Try(const Call& call, const std::string& origin, const Json& stored) {
  if (At(stored, "indexedDB").empty()) co_return absl::OkStatus();
  CO_RETURN_IF_ERROR(co_await Visit(call, origin));
  co_return (co_await RunIn(call, *hidden_, "write", {{"origin", origin}, {"json", DumpJson(stored)}, {"trial", true}}))
      .status();
}

Task<> OriginStorage::Write(const Call& call, const std::string& origin, const Json& stored) {
  CO_RETURN_IF_ERROR(co_await Visit(call, origin));
  // A script's deletion would wait for every tab that has a database open.
  CO_RETURN_IF_ERROR(co_await hidden_->channel().Send(call, "Storage.clearDataForOrigin",
                                                      {{"origin", origin}, {"storageTypes", "indexeddb"}}));
  co_return (co_await RunIn(call, *hidden_, "write", {{"origin", origin}, {"json", DumpJson(stored)}})).status();
}

Task<Subscription> WriteSessionStorage(const Call& call, std::shared_ptr<Page> page, const std::string& origin,
                                       const Json& items) {
  const Json argument = {{"origin", origin}, {"json", DumpJson(items)}};
  if (IsOn(*page, origin)) {
    CO_RETURN_IF_ERROR(co_await RunIn(call, *page, "writeSession", argument));
    co_return nullptr;
  }
  const std::string source = absl::StrCat("(", StorageScript(), ").forJson('writeSession',", DumpJson(argument), ")");
  CO_ASSIGN_OR_RETURN(const Json added, co_await page->channel().Send(call, "Page.addScriptToEvaluateOnNewDocument",
                                                                      {{"source", source}, {"worldName", "browserd"}}));
  const std::shared_ptr<cdp::Channel> channel = page->main_frame().channel();
  // Letting go of this takes the script away.
  Subscription script(nullptr,
                      [channel, added](void*) { channel->Start("Page.removeScriptToEvaluateOnNewDocument", added); });
  co_return channel->events().Subscribe(
      [script, origin, id = page->id()](std::string_view method, const Json& params) mutable {
        if (method == "Page.frameNavigated" && StringAt(params, "frame", "id") == id &&
            OriginOf(StringAt(params, "frame", "securityOrigin")) == origin) {
          script.reset();
        }
      });
}

}  // namespace browserd
