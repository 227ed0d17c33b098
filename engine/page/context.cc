#include "engine/page/context.h"

#include <absl/strings/str_cat.h>

namespace browserd {

Task<std::unique_ptr<Context>> Context::Create(const Call& call, std::shared_ptr<cdp::Connection> connection,
                                               Json options, Purpose purpose, PageSetup setup) {
  options["disposeOnDetach"] = true;
  CO_ASSIGN_OR_RETURN(const Json created,
                      co_await connection->browser()->Send(call, "Target.createBrowserContext", std::move(options)));
  co_return std::make_unique<Context>(
      std::make_shared<PageEnvironment>(call.loop(), std::move(connection), purpose, std::move(setup)),
      StringAt(created, "browserContextId"));
}

Context::Context(std::shared_ptr<PageEnvironment> environment, std::string id)
    : environment_(std::move(environment)),
      is_default_(id.empty()),
      id_(std::move(id)),
      to_browser_(browser().events().Subscribe(
          [this](std::string_view method, const Json& params) { OnBrowserEvent(method, params); })) {}

Context::~Context() {
  if (is_default_) {
    for (const auto& page : pages_) browser().Start("Target.closeTarget", {{"targetId", page->id()}});
  } else {
    browser().Start("Target.disposeBrowserContext", Scoped());
  }
}

Json Context::Scoped(Json params) const {
  if (!is_default_) params["browserContextId"] = id_;
  return params;
}

bool Context::Owns(const std::string& frame_id) const {
  return std::ranges::contains(lately_opened_, frame_id) ||
         std::ranges::any_of(pages_, [&](const auto& page) { return page->frames().Find(frame_id) != nullptr; });
}

Task<std::shared_ptr<Page>> Context::NewPage(const Call& call) {
  if (pages_.size() >= kMaxPages) {
    co_return Error(code::kEngineError, absl::StrCat("at most ", kMaxPages, " tabs can be open"), "too_many_tabs");
  }
  CO_ASSIGN_OR_RETURN(const Json created,
                      co_await browser().Send(call, "Target.createTarget", Scoped({{"url", "about:blank"}})));
  const auto find = [&] { return std::ranges::find(pages_, StringAt(created, "targetId"), &Page::id); };
  CO_RETURN_IF_ERROR(co_await call.Until(pages_changed_, [&] { return find() != pages_.end(); }));
  co_return *find();
}

Task<std::shared_ptr<Page>> Context::NewHiddenPage(PageSetup setup) {
  ++hidden_pages_due_;
  // No caller can cancel this, since the page would then turn up as a tab.
  const auto created = co_await browser().Send(Call(environment_->loop, 10s), "Target.createTarget",
                                               Scoped({{"url", "about:blank"}, {"background", true}}));
  const std::string id = created.ok() ? StringAt(*created, "targetId") : "";
  Json attachment;
  const auto found = std::ranges::find_if(
      unsorted_, [&](const Json& known) { return StringAt(known, "targetInfo", "targetId") == id; });
  if (found != unsorted_.end()) {
    attachment = std::move(*found);
    unsorted_.erase(found);
  }
  if (--hidden_pages_due_ == 0) {
    reserved_.clear();
    for (const Json& other : std::exchange(unsorted_, {})) OnBrowserEvent("Target.attachedToTarget", other);
  }
  CO_RETURN_IF_ERROR(created);
  if (attachment.is_null()) co_return Error(code::kEngineError, "the browser did not hand over a page that it opened");

  const auto connection = environment_->connection;
  auto page = std::make_shared<Page>(
      std::make_shared<PageEnvironment>(environment_->loop, connection, Purpose::kRead, std::move(setup)), attachment);
  co_return std::shared_ptr<Page>(page.get(), [page, connection](Page*) {
    connection->browser()->Start("Target.closeTarget", {{"targetId", page->id()}});
  });
}

Task<> Context::Configure(const Call& call, const PageSetup& setup) {
  for (const auto& [method, params] : setup) {
    if (environment_->setup.contains(method) && environment_->setup[method] == params) continue;
    std::vector<cdp::Reply> replies;
    replies.reserve(pages_.size());
    for (const auto& page : pages_) replies.push_back(page->Apply(method, params));
    CO_RETURN_IF_ERROR(co_await cdp::AllOf(call, replies));
    environment_->setup[method] = params;
  }
  co_return absl::OkStatus();
}

void Context::OnBrowserEvent(std::string_view method, const Json& params) {
  if (method == "Target.attachedToTarget" && StringAt(params, "targetInfo", "type") == "page") {
    if (is_default_ && lately_opened_.empty()) id_ = StringAt(params, "targetInfo", "browserContextId");
    if (!Holds(At(params, "targetInfo"))) return;
    if (hidden_pages_due_ > 0) {
      reserved_.push_back(environment_->connection->Attach(StringAt(params, "sessionId")));
      return unsorted_.push_back(params);
    }
    // Even a page that is one too many must be let run, or its opener stays paused with it.
    const auto page = std::make_shared<Page>(environment_, params);
    lately_opened_.push_back(page->id());
    if (lately_opened_.size() > 10 * kMaxPages) lately_opened_.pop_front();
    if (pages_.size() >= kMaxPages) {
      browser().Start("Target.closeTarget", {{"targetId", page->id()}});
      return;
    }
    pages_.push_back(page);
    pages_changed_.Emit();
  } else if (method == "Target.detachedFromTarget") {
    std::erase_if(unsorted_, [&](const Json& known) { return At(known, "sessionId") == At(params, "sessionId"); });
    const auto is_gone = [&](const auto& page) { return page->channel().id() == StringAt(params, "sessionId"); };
    if (std::erase_if(pages_, is_gone) > 0) pages_changed_.Emit();
  }
}

}  // namespace browserd
