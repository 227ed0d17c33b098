#include "engine/commands/read.h"

#include <absl/strings/str_cat.h>

#include "engine/page/content.h"
#include "engine/session/loading.h"
#include "policy/proto_json.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr size_t kMaxContentChars = 100'000;
constexpr int kMaxDocuments = 20;
// How long images and trackers can hold a read back after DOMContentLoaded.
constexpr Duration kLoadPatience = 5s;
// How long a loaded page gets to fetch its data and show some text.
constexpr Duration kGrace = 2s;

absl::Status Moved() { return Error(code::kEngineError, "the page moved on", kNavigated); }

// Waits for one document and reads it. Fails with reason `navigated` if the page moves on first.
class DocumentReader {
 public:
  DocumentReader(const Call& call, Page& page, const v1::ReadRequest& request)
      : call_(call),
        page_(page),
        request_(request),
        document_(page.navigation().document()),
        selector_(request.selector() == "body" ? "" : request.selector()),
        last_chance_(call.deadline() - std::min<Duration>(1s, call.remaining() / 3)) {}

  Task<Content> Read() {
    CO_RETURN_IF_ERROR(co_await frame().Prepare(call_));
    CO_RETURN_IF_ERROR(co_await AwaitWhatWasAsked());
    co_return co_await ReadWhenShown();
  }

  bool settled() const { return settled_; }

 private:
  Frame& frame() const { return page_.main_frame(); }
  const Navigation& navigation() const { return page_.navigation(); }
  bool moved() const { return navigation().pending() || navigation().document() != document_; }
  bool loaded() const { return navigation().loaded_at().has_value(); }

  Task<> Await(absl::FunctionRef<bool()> done, Instant limit = Instant::max()) {
    CO_RETURN_IF_ERROR(co_await page_.Until(call_, [&] { return moved() || done(); }, limit));
    co_return moved() ? Moved() : absl::OkStatus();
  }

  Task<> AwaitWhatWasAsked() {
    const std::string& wait_for = request_.wait_for();
    const auto is_loaded = [this] { return loaded(); };
    CO_RETURN_IF_ERROR(co_await Await([this] { return navigation().parsed_at().has_value(); }));
    const Instant patience = std::min(navigation().parsed_at().value_or(call_.now()) + kLoadPatience, last_chance_);
    if (wait_for.empty()) {
      CO_RETURN_IF_ERROR(co_await Await(is_loaded, patience));
      grace_end_ = std::min(call_.now() + kGrace, std::max(patience, navigation().loaded_at().value_or(patience)));
      co_return absl::OkStatus();
    }
    if (wait_for == "load") {
      CO_RETURN_IF_ERROR(co_await Await(is_loaded));
    } else if (wait_for == "networkidle") {
      CO_RETURN_IF_ERROR(co_await Await(is_loaded, patience));
      CO_RETURN_IF_ERROR(co_await page_.AwaitNetworkIdle(call_));
    } else {
      CO_RETURN_IF_ERROR(co_await AwaitSelector(wait_for));
    }
    waited_as_asked_ = true;
    grace_end_ = std::min(call_.now() + kGrace, last_chance_);
    co_return absl::OkStatus();
  }

  Task<> AwaitSelector(const std::string& selector) {
    absl::Status waited;
    int matches = 0;
    while (waited.ok() && !moved()) {
      const absl::StatusOr<Json> presence = co_await frame().Run(call_, "presence", selector);
      if (presence.ok() && FlagAt(*presence, "shown")) co_return absl::OkStatus();
      if (presence.ok()) matches = IntAt(*presence, "matches");
      waited = presence.ok() ? co_await frame().AwaitChange(call_) : presence.status();
    }
    if (!Is(waited, code::kTimeout) || !ReasonOf(waited).empty()) co_return waited.ok() ? Moved() : waited;
    co_return Error(code::kTimeout,
                    absl::StrCat("the time ran out waiting for ", Quote(selector),
                                 matches > 0 ? ", which is there but hidden" : ", which nothing matches"),
                    matches > 0 ? "hidden" : "not_found");
  }

  Task<Content> ReadWhenShown() {
    const Traffic& traffic = page_.traffic();
    // The caller has named what it waits for, so other requests are none of its concern.
    const auto has_data = [&] { return waited_as_asked_ || !traffic.awaits_data(); };
    while (true) {
      CO_RETURN_IF_ERROR(co_await Await(has_data, grace_end_));
      const int arrivals = traffic.data_arrivals();
      CO_RETURN_IF_ERROR(co_await frame().AwaitIdle(call_));
      const auto quiet = [&] { return waited_as_asked_ || (has_data() && traffic.data_arrivals() == arrivals); };
      if (!quiet() && call_.now() < grace_end_) continue;
      CO_ASSIGN_OR_RETURN(Content content, co_await ReadContent(call_, frame(), selector_, request_.format(),
                                                                kMaxContentChars, &page_.frames()));
      if (moved()) co_return Moved();
      const bool shows_something =
          (content.facts.text_length > 0 || content.frames_have_text) &&
          (waited_as_asked_ || !(IsPlaceholder(content.facts) || content.frames_are_loading)) &&
          (selector_.empty() || !content.text.empty());
      settled_ = loaded() && !traffic.awaits_data() && quiet() && shows_something;
      if ((quiet() && shows_something) || call_.now() >= grace_end_) co_return content;
      if (quiet()) CO_RETURN_IF_ERROR(co_await frame().AwaitChange(call_));
    }
  }

  const Call& call_;
  Page& page_;
  const v1::ReadRequest& request_;
  int document_;
  std::string selector_;
  // Waits that the caller did not ask for end here, leaving time to read what there is.
  Instant last_chance_;
  Instant grace_end_;
  bool waited_as_asked_ = false;
  bool settled_ = false;
};

absl::StatusOr<v1::ReadResponse> Describe(Content content, Session& session, const Load& load,
                                          const v1::ReadRequest& request) {
  PageFacts& facts = content.facts;
  if (!IsWebUrl(facts.final_url)) {
    return Error(code::kBlockedScheme, "the page led to a URL that is not http or https");
  }
  ASSIGN_OR_RETURN(const v1::Blocker wall,
                   JudgePage(facts, request.url(), load, session.workspace().windows().front()->route()));
  const bool has_selector = !request.selector().empty() && request.selector() != "body";
  if (has_selector && content.matches == 0) {
    const std::string hint = wall == v1::BLOCKER_UNSPECIFIED ? "" : absl::StrCat(". ", GuidanceFor(wall));
    return Error(code::kEngineError, absl::StrCat("nothing matches ", Quote(request.selector()), hint), "not_found");
  }

  v1::ReadResponse response;
  response.set_url(request.url());
  response.set_final_url(std::move(facts.final_url));
  response.set_title(std::move(facts.title));
  response.set_content(std::move(content.text));
  response.set_format(request.format());
  response.set_truncated(content.truncated);
  response.set_engine(session.spec().engine);
  if (load.status != 0) response.set_status(load.status);
  if (has_selector) response.set_matches(content.matches);
  ReportWall(session, wall, response.final_url(), response);
  return response;
}

}  // namespace

Duration ReadBudget(const v1::ReadRequest& request) {
  return request.has_timeout_ms() ? std::clamp(request.timeout_ms(), 1000, 100'000) * 1ms : 60s;
}

Task<v1::ReadResponse> ReadPage(const Call& call, Session& session, const Url& url, const v1::ReadRequest& request) {
  const std::shared_ptr<Page> page = session.workspace().tabs.active()->page;
  const Route& route = session.workspace().tabs.active()->window->route();
  const Subscription watch = WatchForFreeze(call, page);
  CO_RETURN_IF_ERROR(co_await OpenUrl(call, *page, route, url.text));
  for (int attempt = 0; attempt < 2 * kMaxDocuments && page->navigation().document() <= kMaxDocuments; ++attempt) {
    CO_RETURN_IF_ERROR(co_await page->AwaitArrival(call));
    CO_RETURN_IF_ERROR(CheckArrival(page->navigation(), route));
    DocumentReader reader(call, *page, request);
    absl::StatusOr<Content> content = co_await reader.Read();
    if (ReasonOf(content.status()) == kNavigated) continue;
    CO_RETURN_IF_ERROR(content);
    CO_RETURN_IF_ERROR(CheckArrival(page->navigation(), route));
    CO_ASSIGN_OR_RETURN(v1::ReadResponse response,
                        Describe(*std::move(content), session, page->navigation().shown(), request));
    response.set_settled(reader.settled());
    co_return response;
  }
  co_return Error(code::kEngineError, "the page redirects in a loop", "redirect_loop");
}

}  // namespace browserd
