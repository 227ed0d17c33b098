#include "policy/redaction.h"

#include <absl/strings/str_cat.h>
#include <re2/re2.h>

namespace browserd {
namespace {

constexpr std::string_view kSecretName =
    R"((?:[\w.%-]*(?:pass|pwd|secret|token|credential|signature|session|auth|cookie|api[-_]?key|jwt|cvv|cvc|)"
    R"(card[-_]?n)[\w.%-]*|(?:[\w.-]*[-_.])?(?:key|code|sig|sid|otp|pin|pw|ssn|ticket|nonce|state)))";

}  // namespace

bool IsSecretName(std::string_view name) {
  static const RE2 kName(absl::StrCat("(?i)", kSecretName));
  return RE2::FullMatch(name, kName);
}

bool IsSecretFieldName(std::string_view name) {
  static constexpr LazyRE2 kName = {
      R"((?i)pass(word|wd|code|phrase)|pwd|secret|token|api[-_]?key|cv[vc]|card[-_]?n(um|o|r)|one-time-code|(^|[-_.])(pass|pin|otp|ssn)($|[-_.]))"};
  return RE2::PartialMatch(name, *kName);
}

std::string RedactText(std::string text) {
  static const RE2 kUserInfo(R"((://)[^/\s]+@)");
  static const RE2 kParameter(absl::StrCat("(?i)((?:[?&#;]|%3F|%26)", kSecretName, R"((?:=|%3D))[^&#\s"]+)"));
  static const RE2 kToken(
      R"(\b(?:eyJ[\w-]{8,}\.[\w-]+\.[\w-]*|(?:sk|pk|rk|ghp|gho|glpat|xox[a-z])[-_][\w-]{12,}|AKIA[A-Z0-9]{16}|)"
      R"((?i:bearer) [\w.~+/=-]{8,}|[A-Za-z0-9]{32,}))");
  RE2::GlobalReplace(&text, kUserInfo, absl::StrCat("\\1", kRedacted, "@"));
  RE2::GlobalReplace(&text, kParameter, absl::StrCat("\\1", kRedacted));
  RE2::GlobalReplace(&text, kToken, kRedacted);
  return text;
}

}  // namespace browserd
