#include "engine/model/json_in.h"

#include <absl/strings/ascii.h>

#include "policy/error.h"

namespace browserd {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Past the brace that closes the one at `start`.
size_t EndOfObject(std::string_view text, size_t start) {
  int depth = 0;
  bool quoted = false;
  for (size_t at = start; at < text.size(); ++at) {
    if (text[at] == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (text[at] == '\\') ++at;
    } else if (text[at] == '{') {
      ++depth;
    } else if (text[at] == '}' && --depth == 0) {
      return at + 1;
    }
  }
  return kNowhere;
}

bool OpensObject(std::string_view text, size_t brace) {
  const std::string_view rest = absl::StripLeadingAsciiWhitespace(text.substr(brace + 1));
  return rest.starts_with('"') || rest.starts_with('}');
}

}  // namespace

absl::StatusOr<Json> JsonIn(std::string_view text) {
  if (absl::StatusOr<Json> whole = ParseShallowJson(std::string(text)); whole.ok()) return whole;
  text = absl::StripLeadingAsciiWhitespace(text);
  constexpr std::string_view kThinkEnd = "</think>";
  if (text.starts_with("<think>")) {
    const size_t end = text.find(kThinkEnd);
    if (end == kNowhere) return Invalid("the reply ends while still thinking");
    text.remove_prefix(end + kThinkEnd.size());
  }
  std::string_view longest;
  for (size_t at = 0; (at = text.find_first_of("{<", at)) != kNowhere;) {
    // Some chat templates open the block themselves, so only its end is in the reply.
    if (text.substr(at).starts_with(kThinkEnd)) longest = {};
    if (text[at] == '<' || !OpensObject(text, at)) {
      ++at;
      continue;
    }
    // A broken object is never searched for a whole one inside it, which would be mistaken for the answer.
    const std::string_view object = text.substr(at, EndOfObject(text, at) - at);
    if (object.size() >= longest.size()) longest = object;
    at += object.size();
  }
  if (longest.empty()) return Invalid("the reply holds no JSON object");
  return ParseShallowJson(std::string(longest));
}

}  // namespace browserd
