#include "engine/page/content.h"

#include "policy/proto_json.h"
#include "policy/text.h"

namespace browserd {
namespace {

// For one reading of a page, at every depth together.
constexpr size_t kMaxFrames = 64;
constexpr size_t kMaxFramesBytes = 8'000'000;
constexpr Duration kFramesLimit = 3s;
constexpr std::string_view kUnreadableFrame = "(unreadable frame)";

PageFacts FactsOf(const Json& facts) {
  return {.final_url = StringAt(facts, "url"),
          .title = std::string(FirstChars(StringAt(facts, "title"), kMaxTitleChars)),
          .text = StringAt(facts, "text"),
          .text_length = IntAt(facts, "textLength"),
          .prose_length = IntAt(facts, "proseLength"),
          .has_media = FlagAt(facts, "hasMedia"),
          .has_captcha_widget = FlagAt(facts, "hasCaptchaWidget"),
          .has_challenge_markup = FlagAt(facts, "hasChallengeMarkup"),
          .password_fields = IntAt(facts, "passwordFields"),
          .text_fields = IntAt(facts, "textFields"),
          .overlay_text = StringAt(facts, "overlayText"),
          .overlay_text_length = IntAt(facts, "overlayTextLength"),
          .overlay_covers_page = FlagAt(facts, "overlayCoversPage")};
}

Json ContentRequest(const std::string& selector, v1::Format format, size_t max_chars, bool with_facts) {
  return {{"selector", selector}, {"format", Spelling(format)}, {"maxChars", max_chars}, {"withFacts", with_facts}};
}

// Reads the frames of other origins that a walk of a document meets, side by side, and has the script fit them in.
class FrameReader {
 public:
  FrameReader(const FrameTree& tree, v1::Format format, size_t max_chars)
      : tree_(tree), request_(ContentRequest("", format, max_chars, false)) {}

  // `function` gives `text`, and in `frames` how many it met.
  Task<Json> Run(const Call& call, Frame& frame, std::string_view function, Json argument) {
    argument["frameTexts"] = Json::array();
    CO_ASSIGN_OR_RETURN(Json result, co_await RunThroughClosedRoots(call, frame, function, argument));
    const size_t met = IntAt(result, "frames");
    if (met == 0) co_return result;
    CO_ASSIGN_OR_RETURN(const std::vector<std::string> texts, co_await ReadAll(call, frame, met));
    if (std::ranges::all_of(texts, &std::string::empty)) co_return result;
    argument.update({{"frameTexts", texts}, {"withFacts", false}});
    CO_ASSIGN_OR_RETURN(Json whole, co_await RunThroughClosedRoots(call, frame, function, argument));
    result["text"] = std::move(whole["text"]);
    co_return result;
  }

  void Report(Content& content) const {
    content.truncated = content.truncated || left_out_;
    content.frames_have_text = bytes_ > 0;
    content.frames_are_loading = loading_;
  }

 private:
  struct Batch {
    std::vector<std::string> texts;
    size_t pending = 0;
    Signal<> progress;
  };

  Task<std::vector<std::string>> ReadAll(const Call& call, Frame& parent, size_t met) {
    const size_t allowed = std::min(met, kMaxFrames - frames_);
    frames_ += allowed;
    CO_ASSIGN_OR_RETURN(const std::vector<Json> owners,
                        co_await DescribeElements(call, parent, "foreignFrames", allowed));
    // A stuck frame, which is often an advert, must not cost the whole page.
    const Call brief = call.Within(std::min(kFramesLimit, call.remaining() / 2));
    const auto batch = std::make_shared<Batch>(std::vector<std::string>(owners.size()), owners.size());
    if (allowed < met) batch->texts.push_back(LeaveOut());
    for (size_t index = 0; index < owners.size(); ++index)
      call.loop().Spawn(ReadInto(brief, tree_.Find(StringAt(owners[index], "frameId")), batch, index));
    // The jobs use this object, so they are outlived whatever happens. Each ends with `brief`.
    const Call unending(call.loop());
    CO_RETURN_IF_ERROR(co_await unending.Until(batch->progress, [&] { return batch->pending == 0; }));
    co_return std::move(batch->texts);
  }

  Job ReadInto(Call call, std::shared_ptr<Frame> frame, std::shared_ptr<Batch> batch, size_t index) {
    if (frame) {
      absl::StatusOr<Json> read = co_await Guard(Run(call, *frame, "content", request_));
      if (ReasonOf(read.status()) == kNavigated) read = co_await Guard(Run(call, *frame, "content", request_));
      if (!frame->detached()) batch->texts[index] = read.ok() ? Keep(StringAt(*read, "text")) : LeaveOut();
    }
    --batch->pending;
    batch->progress.Emit();
  }

  std::string Keep(const std::string& text) {
    if (bytes_ + text.size() > kMaxFramesBytes) return LeaveOut();
    bytes_ += text.size();
    loading_ = loading_ || (!text.empty() && IsPlaceholder({.text = text}));
    return text;
  }

  std::string LeaveOut() {
    left_out_ = true;
    return std::string(kUnreadableFrame);
  }

  const FrameTree& tree_;
  Json request_;
  size_t frames_ = 0;
  size_t bytes_ = 0;
  bool left_out_ = false;
  bool loading_ = false;
};

}  // namespace

Task<std::vector<Json>> DescribeElements(const Call& call, Frame& frame, std::string_view function, Json argument) {
  const auto channel = frame.channel();
  const int document = frame.document();
  CO_ASSIGN_OR_RETURN(const std::string list, co_await frame.RunForObject(call, function, std::move(argument)));
  const auto listed =
      co_await channel->Send(call, "Runtime.getProperties", {{"objectId", list}, {"ownProperties", true}});
  CO_RETURN_IF_ERROR(frame.Explain(listed.status(), document));
  std::vector<cdp::Reply> replies;
  for (const Json& property : At(*listed, "result")) {
    if (StringAt(property, "value", "subtype") != "node") continue;
    replies.push_back(
        channel->Start("DOM.describeNode", {{"objectId", StringAt(property, "value", "objectId")}, {"depth", 0}}));
  }
  std::vector<Json> nodes;
  nodes.reserve(replies.size());
  for (const cdp::Reply& reply : replies) nodes.push_back(At((co_await reply.Get(call)).value_or(Json()), "node"));
  co_return nodes;
}

Task<bool> OpenClosedRoots(const Call& call, Frame& frame) {
  CO_ASSIGN_OR_RETURN(const std::vector<Json> hosts, co_await DescribeElements(call, frame, "closedHosts"));
  std::vector<int> roots;
  for (const Json& host : hosts) {
    for (const Json& root : At(host, "shadowRoots")) {
      if (StringAt(root, "shadowRootType") == "closed") roots.push_back(IntAt(root, "backendNodeId"));
    }
  }
  if (!roots.empty()) {
    CO_ASSIGN_OR_RETURN(const std::vector<std::string> objects, co_await frame.ObjectsOf(call, roots));
    CO_RETURN_IF_ERROR(co_await frame.Run(call, "noteClosedRoots", {}, objects));
  }
  frame.ReleaseObjects();
  co_return !roots.empty();
}

Task<Json> RunThroughClosedRoots(const Call& call, Frame& frame, std::string_view function, const Json& argument) {
  constexpr int kMaxNesting = 8;
  for (int round = 1;; ++round) {
    CO_ASSIGN_OR_RETURN(Json result, co_await frame.Run(call, function, argument));
    if (!FlagAt(result, "closedHosts") || round == kMaxNesting) co_return result;
    CO_ASSIGN_OR_RETURN(const bool opened, co_await OpenClosedRoots(call, frame));
    if (!opened) co_return result;
  }
}

Task<Content> ReadContent(const Call& call, Frame& frame, const std::string& selector, v1::Format format,
                          size_t max_chars, const FrameTree* tree) {
  const Json request = ContentRequest(selector, format, max_chars, true);
  std::optional<FrameReader> reader;
  if (tree != nullptr) reader.emplace(*tree, format, max_chars);
  CO_ASSIGN_OR_RETURN(const Json read, co_await (reader ? reader->Run(call, frame, "content", request)
                                                        : RunThroughClosedRoots(call, frame, "content", request)));
  Content content{
      .text = StringAt(read, "text"), .matches = IntAt(read, "matches"), .facts = FactsOf(At(read, "facts"))};
  content.truncated = CutToChars(content.text, max_chars) || FlagAt(read, "skippedMatches");
  if (reader) reader->Report(content);
  co_return content;
}

Task<Json> ReadText(const Call& call, const Locator& locator, size_t limit, const FrameTree& tree) {
  FrameReader reader(tree, v1::FORMAT_TEXT, limit);
  const Json request = {{"locator", locator.query}, {"what", "text"}, {"limit", limit}};
  CO_ASSIGN_OR_RETURN(Json read, co_await reader.Run(call, *locator.frame, "property", request));
  co_return std::move(read["text"]);
}

}  // namespace browserd
