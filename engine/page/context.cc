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
      id_(std::move(id)),
      to_browser_(browser().events().Subscribe(
          [this](std::string_view method, const Json& params) { OnBrowserEvent(method, params); })) {}

Context::~Context() { browser().Start("Target.disposeBrowserContext", {{"browserContextId", id_}}); }

bool Context::Owns(const std::string& frame_id) const {
  return std::ranges::contains(lately_opened_, frame_id) ||
         std::ranges::any_of(pages_, [&](const auto& page) { return page->frames().Find(frame_id) != nullptr; });
}

Task<std::shared_ptr<Page>> Context::NewPage(const Call& call) {
  if (pages_.size() >= kMaxPages) {
    co_return Error(code::kEngineError, absl::StrCat("at most ", kMaxPages, " tabs can be open"), "too_many_tabs");
  }
  CO_ASSIGN_OR_RETURN(const Json created, co_await browser().Send(call, "Target.createTarget",
                                                                  {{"url", "about:blank"}, {"browserContextId", id_}}));
  const auto find = [&] { return std::ranges::find(pages_, StringAt(created, "targetId"), &Page::id); };
  CO_RETURN_IF_ERROR(co_await call.Until(pages_changed_, [&] { return find() != pages_.end(); }));
  co_return *find();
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
  if (method == "Target.attachedToTarget" && StringAt(params, "targetInfo", "browserContextId") == id_) {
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
    const auto is_gone = [&](const auto& page) { return page->channel().id() == StringAt(params, "sessionId"); };
    if (std::erase_if(pages_, is_gone) > 0) pages_changed_.Emit();
  }
}

}  // namespace browserd
