#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "engine/page/page.h"

namespace browserd {

// A browser context: one cookie jar, storage and cache, and the pages that share them. Destroying it discards all that.
class Context {
 public:
  // A page that opens more tabs than this has them closed.
  static constexpr size_t kMaxPages = 20;

  // `options` are the parameters of Target.createBrowserContext. The connection must attach to new pages by itself.
  static Task<std::unique_ptr<Context>> Create(const Call& call, std::shared_ptr<cdp::Connection> connection,
                                               Json options, Purpose purpose, PageSetup setup);

  // An empty `id` stands for the browser's default context. Of that, only the pages that open from now on are ours, and
  // only they are discarded.
  Context(std::shared_ptr<PageEnvironment> environment, std::string id);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // The parameters of a browser's command, aimed at this context.
  Json Scoped(Json params = Json::object()) const;

  // Whether a target, as the protocol describes one, is in this context.
  bool Holds(const Json& target) const { return StringAt(target, "browserContextId") == id_; }

  Purpose purpose() const { return environment_->purpose; }
  cdp::Channel& browser() const { return *environment_->connection->browser(); }

  // In the order they were opened.
  const std::vector<std::shared_ptr<Page>>& pages() const { return pages_; }

  // Whether a frame is in one of its pages, or was the main frame of one that closed lately.
  bool Owns(const std::string& frame_id) const;

  Task<std::shared_ptr<Page>> NewPage(const Call& call);

  // A page for our own use, with `setup` alone. It is not among pages(), has no part in events(), and closes when it is
  // let go.
  Task<std::shared_ptr<Page>> NewHiddenPage(PageSetup setup);

  // Gives present and future pages those of the commands that they do not have yet.
  Task<> Configure(const Call& call, const PageSetup& setup);
  const PageSetup& setup() const { return environment_->setup; }

  Signal<const PageEvent&>& events() { return environment_->events; }

  // Fires when a page has opened or closed.
  Signal<>& pages_changed() { return pages_changed_; }

 private:
  void OnBrowserEvent(std::string_view method, const Json& params);

  std::shared_ptr<PageEnvironment> environment_;
  bool is_default_;
  // The default context's is learnt from its first page.
  std::string id_;
  std::vector<std::shared_ptr<Page>> pages_;
  std::deque<std::string> lately_opened_;
  // While a hidden page is being made, new pages wait here until it is known which one that is.
  int hidden_pages_due_ = 0;
  std::vector<Json> unsorted_;
  // Their channels, so that a shared browser does not take them for somebody else's.
  std::vector<std::shared_ptr<cdp::Channel>> reserved_;
  Signal<> pages_changed_;
  Subscription to_browser_;
};

}  // namespace browserd
