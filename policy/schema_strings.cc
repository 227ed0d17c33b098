#include "policy/schema_strings.h"

#include <absl/strings/str_cat.h>
#include <absl/time/civil_time.h>
#include <arpa/inet.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <memory>

#include "policy/error.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr size_t kMaxPatternBytes = 2000;
constexpr size_t kMaxLookAheads = 8;
constexpr int64_t kMaxPatternMemory = int64_t{1} << 20;
constexpr std::string_view kSpaces = R"(\s\v\p{Z}\x{FEFF})";

// A character or an escape of a pattern, and where it stands.
struct Piece {
  std::string_view text;
  bool in_class = false;
  // The groups around it, not counting one that it opens or closes.
  int depth = 0;
};

std::vector<Piece> Split(std::string_view pattern) {
  static const RE2 kPiece(R"((?s)(\\u\{[[:xdigit:]]+\}|\\u[[:xdigit:]]{4}|\\.|.))", RE2::Latin1);
  std::vector<Piece> pieces;
  bool in_class = false;
  int depth = 0;
  for (std::string_view text; RE2::Consume(&pattern, kPiece, &text);) {
    if (!in_class && text == ")") --depth;
    pieces.push_back({text, in_class, depth});
    if (!in_class && text == "(") ++depth;
    in_class = in_class ? text != "]" : text == "[";
  }
  return pieces;
}

std::string ToRe2(std::string_view pattern) {
  std::string out;
  for (const auto& [text, in_class, depth] : Split(pattern)) {
    if (text.starts_with("\\u") && text.size() > 2) {
      absl::StrAppend(&out, "\\x",
                      text[2] == '{' ? std::string(text.substr(2)) : absl::StrCat("{", text.substr(2), "}"));
    } else if (text == "\\s") {
      absl::StrAppend(&out, in_class ? "" : "[", kSpaces, in_class ? "" : "]");
    } else if (text == "\\S" && !in_class) {
      absl::StrAppend(&out, "[^", kSpaces, "]");
    } else {
      out += text == "[" && in_class ? "\\[" : text;
    }
  }
  return out;
}

struct Condition {
  std::string pattern;
  bool must_match = true;
};

// ^(?!a)(?=b)c holds when ^a does not match and ^b and ^c do. Zod's emails and Pydantic's decimals are written so.
std::vector<Condition> Conditions(std::string_view pattern) {
  const auto is_top_level_choice = [](const Piece& p) { return p.text == "|" && !p.in_class && p.depth == 0; };
  if (!pattern.starts_with('^') || std::ranges::any_of(Split(pattern), is_top_level_choice)) return {{ToRe2(pattern)}};
  std::vector<Condition> conditions;
  pattern.remove_prefix(1);
  while ((pattern.starts_with("(?=") || pattern.starts_with("(?!")) && conditions.size() < kMaxLookAheads) {
    const std::vector<Piece> pieces = Split(pattern);
    const auto end =
        std::ranges::find_if(pieces, [](const Piece& p) { return p.text == ")" && !p.in_class && p.depth == 0; });
    if (end == pieces.end()) break;
    const size_t length = end->text.data() - pattern.data();
    if (pattern.find_first_of("?*+{", length + 1) == length + 1) break;
    conditions.push_back({absl::StrCat("^(?:", ToRe2(pattern.substr(3, length - 3)), ")"), pattern[2] == '='});
    pattern.remove_prefix(length + 1);
  }
  conditions.push_back({"^" + ToRe2(pattern)});
  return conditions;
}

TextTest Matching(const std::string& pattern) {
  return [regex = std::make_shared<RE2>(pattern)](std::string_view text) { return RE2::FullMatch(text, *regex); };
}

// `rest` is the pattern of what follows the date.
TextTest Dated(std::string_view rest) {
  return [regex = std::make_shared<RE2>(absl::StrCat(R"((\d{4})-(\d\d)-(\d\d))", rest))](std::string_view text) {
    int year = 0;
    int month = 0;
    int day = 0;
    if (!RE2::FullMatch(text, *regex, &year, &month, &day)) return false;
    const absl::CivilDay date(year, month, day);
    return date.month() == month && date.day() == day;
  };
}

TextTest IpAddress(int family) {
  return [family](std::string_view text) {
    in6_addr parsed{};
    return !text.contains('\0') && inet_pton(family, std::string(text).c_str(), &parsed) == 1;
  };
}

std::map<std::string, TextTest, std::less<>> MakeFormats() {
  // The offset is optional, because Pydantic and Zod give local times the same formats.
  const std::string time =
      R"((?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?(?:[Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)?)";
  const std::string label = "[[:alnum:]](?:[[:alnum:]-]{0,61}[[:alnum:]])?";
  const std::string atom = "[[:alnum:]!#$%&'*+/=?^_`{|}~-]+";
  // Letters beyond ASCII pass, as they do in browsers and in both libraries.
  const std::string reference = R"([^\x00-\x20\x7f<>"]*)";
  const std::string clock = R"(T(?:\d+H(?:\d+M)?(?:\d+(?:\.\d+)?S)?|\d+M(?:\d+(?:\.\d+)?S)?|\d+(?:\.\d+)?S))";
  const auto uuid = [](std::string_view version) {
    return Matching(absl::StrCat("(?i)[0-9a-f]{8}-[0-9a-f]{4}-", version, "[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}"));
  };
  const TextTest anything = [](std::string_view) { return true; };
  return {
      {"date", Dated("")},
      {"date-time", Dated("[Tt]" + time)},
      {"time", Matching(time)},
      {"duration", Matching(absl::StrCat(R"(-?P(?:\d+W|(?:\d+Y(?:\d+M)?(?:\d+D)?|\d+M(?:\d+D)?|\d+D)(?:)", clock, ")?|",
                                         clock, ")"))},
      {"email", Matching(absl::StrCat(atom, "(?:\\.", atom, ")*@", label, "(?:\\.", label, ")+"))},
      {"hostname", Matching(absl::StrCat(label, "(?:\\.", label, ")*\\.?"))},
      {"ipv4", IpAddress(AF_INET)},
      {"ipv6", IpAddress(AF_INET6)},
      {"uri", Matching("[[:alpha:]][[:alnum:]+.-]*:" + reference)},
      {"uri-reference", Matching(reference)},
      {"uuid", uuid("[0-9a-f]")},
      {"uuid4", uuid("4")},
      // These say how a string is used, and rule none out.
      {"binary", anything},
      {"password", anything},
      {"path", anything},
  };
}

}  // namespace

absl::StatusOr<TextTest> CompilePattern(std::string_view pattern) {
  if (pattern.size() > kMaxPatternBytes) return Invalid(absl::StrCat("a pattern is over ", kMaxPatternBytes, " bytes"));
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(kMaxPatternMemory);
  std::vector<std::pair<std::shared_ptr<RE2>, bool>> compiled;
  for (const auto& [text, must_match] : Conditions(pattern)) {
    const auto regex = std::make_shared<RE2>(text, options);
    if (!regex->ok()) {
      return Invalid(
          absl::StrCat("the pattern ", Quote(pattern), " cannot be checked: ", Shorten(regex->error(), 100)));
    }
    compiled.emplace_back(regex, must_match);
  }
  return [compiled](std::string_view text) {
    return std::ranges::all_of(compiled,
                               [&](const auto& one) { return RE2::PartialMatch(text, *one.first) == one.second; });
  };
}

TextTest FormatTest(std::string_view format) {
  static const auto kFormats = MakeFormats();
  const auto found = kFormats.find(format);
  return found == kFormats.end() ? nullptr : found->second;
}

}  // namespace browserd
