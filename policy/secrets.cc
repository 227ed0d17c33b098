#include "policy/secrets.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <re2/re2.h>

#include "policy/browser_profile.h"
#include "policy/limits.h"
#include "policy/text.h"

namespace browserd {
namespace {

using google::protobuf::FieldDescriptor;

constexpr size_t kMaxSecrets = 200;
constexpr size_t kMaxValueBytes = 4096;
// Anything shorter is masked only as a word of its own, or it would be found all over every page.
constexpr size_t kDistinctive = 5;
constexpr std::string_view kEllipsis = "…";

std::string PatternFor(std::string_view character) {
  if (character.size() == 1 && absl::ascii_isalnum(character[0])) return std::string(character);
  if (character.size() == 1 && absl::ascii_isspace(character[0])) return R"((?:[\s\v\pZ+]|%20|%0[9A-D]|\\[fnrtv])*)";
  std::string encoded;
  for (const char byte : character) absl::StrAppendFormat(&encoded, "%%(?:25)?%02X", static_cast<unsigned char>(byte));
  return absl::StrCat(R"((?:\\?)", RE2::QuoteMeta(character), "|", encoded, R"(|&#?\w+;))");
}

std::string PatternOf(std::string_view value) {
  const bool distinctive = CountChars(value) >= kDistinctive;
  std::string pattern;
  for (std::string_view rest = absl::StripAsciiWhitespace(value); !rest.empty();) {
    const std::string_view character = FirstChars(rest, 1);
    absl::StrAppend(&pattern, pattern.empty() || !distinctive ? "" : R"([\s\pZ()./-]{0,2})", PatternFor(character));
    rest.remove_prefix(character.size());
  }
  if (distinctive) return absl::StrCat("(?i:", pattern, ")|", RE2::QuoteMeta(absl::Base64Escape(value)));
  const auto edge = [](char c) { return absl::ascii_isalnum(c) ? "\\b" : ""; };
  return absl::StrCat(edge(value.front()), "(?i:", pattern, ")", edge(value.back()));
}

// Where text was cut, only the start of a value may be left.
void RedactCutOff(std::string& text, std::string_view value, std::string_view placeholder) {
  for (size_t end = text.find(kEllipsis); value.size() > kDistinctive;
       end = text.find(kEllipsis, end + kEllipsis.size())) {
    const bool last = end == std::string::npos;
    if (last) end = text.size();
    const size_t window = std::min(end, value.size());
    for (size_t start = text.find(value.substr(0, kDistinctive), end - window); start < end;
         start = text.find(value.substr(0, kDistinctive), start + 1)) {
      if (!value.starts_with(std::string_view(text).substr(start, end - start))) continue;
      text.replace(start, end - start, placeholder);
      end = start + placeholder.size();
      break;
    }
    if (last) return;
  }
}

// With the part of any base64 text that holds it, wherever it starts there, as in a token for HTTP authentication.
std::vector<std::string> FormsOf(const std::string& password) {
  std::vector<std::string> forms = {password};
  for (size_t before = 0; before < 3 && password.size() > kDistinctive; ++before) {
    const size_t first = (before * 8 + 5) / 6;
    const size_t end = (before + password.size()) * 8 / 6;
    forms.push_back(absl::Base64Escape(std::string(before, ' ') + password).substr(first, end - first));
  }
  return forms;
}

}  // namespace

absl::Status Secrets::Add(const std::string& name, const std::string& value) {
  if (const absl::Status named = CheckName(name); !named.ok()) return WithContext(named, "a variable's name");
  RETURN_IF_ERROR(CheckSize(value, kMaxValueBytes, absl::StrCat("the variable ", name)));
  if (absl::StripAsciiWhitespace(value).empty() || std::ranges::contains(known_, value, &Known::value))
    return absl::OkStatus();
  if (known_.size() == kMaxSecrets)
    return Invalid(absl::StrCat("a session may have at most ", kMaxSecrets, " variables"));
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(int64_t{32} << 20U);
  auto pattern = std::make_shared<const RE2>(PatternOf(value), options);
  if (!pattern->ok()) return Invalid(absl::StrCat("the variable ", name, " is too long to be masked reliably"));
  const auto place =
      std::ranges::find_if(known_, [&](const Known& known) { return known.value.size() < value.size(); });
  known_.insert(place, {absl::StrCat("%", name, "%"), value, std::move(pattern)});
  return absl::OkStatus();
}

absl::Status Secrets::AddPassword(const std::string& value) {
  for (const std::string& form : FormsOf(value)) {
    RETURN_IF_ERROR(Add("password", form));
    for (Known& known : known_) known.whole_only = known.whole_only || known.value == form;
  }
  return absl::OkStatus();
}

std::string Secrets::Redact(std::string text) const {
  for (const Known& known : known_) RE2::GlobalReplace(&text, *known.pattern, known.placeholder);
  for (const Known& known : known_) {
    if (!known.whole_only) RedactCutOff(text, known.value, known.placeholder);
  }
  return text;
}

void Secrets::Redact(google::protobuf::Message& message) const {
  if (known_.empty()) return;
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool is_string = field->type() == FieldDescriptor::TYPE_STRING;
    if (!is_string && field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      is_string ? reflection.SetString(&message, field, Redact(reflection.GetString(message, field)))
                : Redact(*reflection.MutableMessage(&message, field));
    }
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      is_string
          ? reflection.SetRepeatedString(&message, field, i, Redact(reflection.GetRepeatedString(message, field, i)))
          : Redact(*reflection.MutableRepeatedMessage(&message, field, i));
    }
  }
}

}  // namespace browserd
