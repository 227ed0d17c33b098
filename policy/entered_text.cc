#include "policy/entered_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <string>

namespace browserd {
namespace {

std::string Without(std::string_view text, const RE2& dropped) {
  std::string kept;
  icu::UnicodeString::fromUTF8(text).foldCase().toUTF8String(kept);
  RE2::GlobalReplace(&kept, dropped, "");
  return kept;
}

std::string Essence(std::string_view text) {
  static constexpr LazyRE2 kDressing = {R"([\s\pZ\p{Pd}\p{Ps}\p{Pe}\p{Sc}+.,/:'’_]+)"};
  return Without(text, *kDressing);
}

// What is entered may itself be a decimal or negative number, whose punctuation is no dressing.
bool KeepsItsNumber(std::string_view entered, std::string_view held) {
  static constexpr LazyRE2 kNumber = {R"(\s*(-?)\d+(?:[.,](\d{1,2}))?\s*)"};
  static constexpr LazyRE2 kLongDecimal = {R"(\s*-?\d+(\.\d{3,})\s*)"};
  if (std::string decimals; RE2::FullMatch(entered, *kLongDecimal, &decimals) && !held.contains(decimals)) return false;
  std::string sign;
  std::string fraction;
  if (!RE2::FullMatch(entered, *kNumber, &sign, &fraction)) return true;
  if (std::string held_sign, held_fraction; RE2::FullMatch(held, *kNumber, &held_sign, &held_fraction)) {
    return sign == held_sign &&
           fraction.substr(0, fraction.find_last_not_of('0') + 1) ==
               held_fraction.substr(0, held_fraction.find_last_not_of('0') + 1) &&
           (!fraction.empty() || held_fraction.empty() || Essence(held) != Essence(entered));
  }
  static constexpr LazyRE2 kAmount = {R"(\D*\d{1,3}(?:\D?\d{3})*[.,]\d\d\D*)"};
  if (fraction.empty() && RE2::FullMatch(held, *kAmount) && Essence(held) == Essence(entered)) return false;
  return (sign.empty() || held.contains('-')) &&
         (fraction.empty() || held.contains("." + fraction) || held.contains("," + fraction));
}

}  // namespace

bool IsReformatting(std::string_view entered, std::string_view held) {
  static constexpr LazyRE2 kDressed = {R"(\s*(?:\+\d{1,3}[ (-])?(.*?)(?:[.,]00?)?[\s\p{Sc}]*)"};
  static constexpr LazyRE2 kNoMoney = {R"(\D*0[.,]00\D*)"};
  if (entered.empty() && RE2::FullMatch(held, *kNoMoney)) return true;
  const std::string wanted = Essence(entered);
  std::string core;
  const bool same = Essence(held) == wanted || (RE2::FullMatch(held, *kDressed, &core) && Essence(core) == wanted) ||
                    (entered.find_first_of(".,") != std::string_view::npos && Essence(held) == wanted + "0");
  static constexpr LazyRE2 kWithUnit = {R"(([\d.,]+)(?:\s\pL{1,3}|\s?%))"};
  if (RE2::FullMatch(held, *kWithUnit, &core) && core == entered) return true;
  const bool vanished = wanted.empty() && !absl::StripAsciiWhitespace(entered).empty();
  return same && !vanished && KeepsItsNumber(entered, held);
}

bool ReadsAsCents(std::string_view entered, std::string_view held) {
  static constexpr LazyRE2 kLacksCents = {R"(\d+(?:[.,]\d)?)"};
  static constexpr LazyRE2 kMoney = {R"(.*[.,]\d\d\D*)"};
  static constexpr LazyRE2 kNotSignificant = {R"(^[\D0]+|\D)"};
  return RE2::FullMatch(entered, *kLacksCents) && RE2::FullMatch(held, *kMoney) && !IsReformatting(entered, held) &&
         Without(entered, *kNotSignificant) == Without(held, *kNotSignificant);
}

std::string WithCents(std::string_view entered) {
  return std::string(entered) + (entered.find_first_of(".,") == std::string_view::npos ? ".00" : "0");
}

bool ShowsExactly(std::string_view entered, std::string_view held) {
  const auto ungrouped = [](std::string_view text) {
    return absl::StrReplaceAll(text, {{" ", ""}, {"-", ""}, {"/", ""}});
  };
  return ungrouped(held).contains(ungrouped(entered));
}

bool ShowsTyping(std::string_view before, std::string_view typed, std::string_view after) {
  // A field for tags takes each one away at its comma.
  const size_t comma = typed.find_last_of(",;");
  const bool is_list = comma != std::string_view::npos && std::ranges::any_of(typed, absl::ascii_isalpha);
  const std::string_view last_tag = absl::StripAsciiWhitespace(typed.substr(comma + 1));
  if (is_list && !last_tag.empty() && absl::StripAsciiWhitespace(after) == last_tag) return true;
  return after != before && Essence(after).contains(Essence(typed)) &&
         (!before.empty() || KeepsItsNumber(typed, after));
}

}  // namespace browserd
