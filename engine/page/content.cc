#include "engine/page/content.h"

#include "policy/proto_json.h"
#include "policy/text.h"

namespace browserd {
namespace {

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

}  // namespace

Task<bool> OpenClosedRoots(const Call& call, Frame& frame) {
  const auto channel = frame.channel();
  CO_ASSIGN_OR_RETURN(const std::string hosts, co_await frame.RunForObject(call, "closedHosts"));
  CO_ASSIGN_OR_RETURN(const Json listed, co_await channel->Send(call, "Runtime.getProperties",
                                                                {{"objectId", hosts}, {"ownProperties", true}}));
  std::vector<cdp::Reply> descriptions;
  for (const Json& property : At(listed, "result")) {
    if (StringAt(property, "value", "subtype") != "node") continue;
    descriptions.push_back(
        channel->Start("DOM.describeNode", {{"objectId", StringAt(property, "value", "objectId")}, {"depth", 0}}));
  }
  std::vector<int> roots;
  for (const cdp::Reply& reply : descriptions) {
    const Json described = (co_await reply.Get(call)).value_or(Json());
    for (const Json& root : At(described, "node", "shadowRoots")) {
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
                          size_t max_chars) {
  CO_ASSIGN_OR_RETURN(
      const Json read,
      co_await RunThroughClosedRoots(call, frame, "content",
                                     {{"selector", selector}, {"format", Spelling(format)}, {"maxChars", max_chars}}));
  Content content{
      .text = StringAt(read, "text"), .matches = IntAt(read, "matches"), .facts = FactsOf(At(read, "facts"))};
  content.truncated = CutToChars(content.text, max_chars) || FlagAt(read, "skippedMatches");
  co_return content;
}

}  // namespace browserd
