#include "policy/approval.h"

#include <re2/re2.h>

#include "policy/text.h"

namespace browserd {
namespace {

using enum v1::Category;

bool IsAnyOf(std::string_view value, std::initializer_list<std::string_view> choices) {
  return std::ranges::contains(choices, value);
}

bool IsChooser(const Subject& subject) {
  return !subject.editable && IsAnyOf(subject.role, {"combobox", "listbox", "option"});
}

void AddActivation(const Subject& subject, Categories& categories) {
  categories.insert(CATEGORY_CLICK);
  const bool is_field =
      subject.editable || IsChooser(subject) || IsAnyOf(subject.role, {"checkbox", "radio", "switch", "tab"});
  // A headline may well say "order" or "pay", but a link that commits is a few words long.
  const bool is_prose = subject.role != "button" && CountChars(subject.name) > 40;
  if (subject.submits || (!is_field && !is_prose && SoundsLikeCommitting(subject.name)))
    categories.insert(CATEGORY_SUBMIT);
  if (subject.submits || !subject.link.empty()) categories.insert(CATEGORY_NAVIGATE);
  if (subject.role == "option") categories.insert(CATEGORY_SELECT);
}

void AddKey(std::string_view key, const Subject& subject, Categories& categories) {
  categories.insert(CATEGORY_PRESS);
  const bool is_enter = key == "Enter";
  const bool moves = key.starts_with("Arrow") || IsAnyOf(key, {"PageUp", "PageDown", "Home", "End"});
  if (is_enter) categories.insert({CATEGORY_SUBMIT, CATEGORY_NAVIGATE});
  if (subject.editable) {
    const bool edits = CountChars(key) == 1 || IsAnyOf(key, {"Backspace", "Delete", "Insert", "ArrowUp", "ArrowDown"});
    if (edits || (is_enter && subject.multiline)) categories.insert({CATEGORY_FILL, CATEGORY_TYPE});
    if (key.starts_with("Page")) categories.insert(CATEGORY_SCROLL);
    return;
  }
  if (IsChooser(subject) && (moves || CountChars(key) == 1)) categories.insert(CATEGORY_SELECT);
  if (!subject.role.empty() && (is_enter || key == " ")) AddActivation(subject, categories);
  if (subject.role.empty() && key == " " && SoundsLikeCommitting(subject.name) && CountChars(subject.name) <= 40) {
    categories.insert(CATEGORY_SUBMIT);
  }
  if (moves && subject.role == "radio") categories.insert(CATEGORY_CLICK);
  if (moves || key == " ") categories.insert(CATEGORY_SCROLL);
}

}  // namespace

bool SoundsLikeCommitting(std::string_view name) {
  static constexpr LazyRE2 kWords = {
      R"((?i)(^|[^\pL])()"
      "buy|pay|purchase|order|check ?out|book|reserve|subscribe|donate|transfer|send|submit|confirm|publish|post|"
      "register|(sign|log) ?-?(in|on|up)|create account|delete account|place bid|"
      "kaufen|bezahlen|zahlen|bestellen|buchen|(ab)?senden|abschicken|anmelden|einloggen|bestätigen|"
      "acheter|payer|commander|envoyer|valider|confirmer|réserver|se connecter|connexion|"
      "comprar|pagar|pedir|pedido|enviar|confirmar|reservar|iniciar sesión|entrar|"
      "acquista|compra|paga|ordina|invia|conferma|accedi|kopen|betalen|verzenden|versturen|inloggen|"
      "köp|betala|skicka|kup|zapłać|zamów|wyślij|zaloguj|satın al|öde|gönder|"
      "купить|оплатить|заказать|оформить|отправить|войти"
      R"()($|[^\pL])|)"
      "購入|注文|支払|送信|ログイン|购买|購買|支付|付款|下单|发送|提交|登录|登入|구매|결제|주문|전송|보내기|로그인|"
      "شراء|ادفع|إرسال|تسجيل الدخول"};
  return RE2::PartialMatch(name, *kWords);
}

Categories CategoriesOf(const Input& input, const Subject& subject) {
  Categories categories;
  const bool has_newline = input.text.find_first_of("\r\n") != std::string::npos;
  switch (input.kind) {
    case Input::Kind::kHarmless:
      break;
    case Input::Kind::kPointer:
      AddActivation(subject, categories);
      break;
    case Input::Kind::kInsertion:
      categories = {CATEGORY_FILL, CATEGORY_TYPE};
      if (has_newline && !subject.multiline) AddKey("Enter", subject, categories);
      break;
    case Input::Kind::kTyping:
      categories = {CATEGORY_FILL, CATEGORY_TYPE};
      if (has_newline) AddKey("Enter", subject, categories);
      // Outside a field, typing is only a way to press keys.
      if (!subject.editable) AddKey(input.text.contains(' ') ? " " : "a", subject, categories);
      break;
    case Input::Kind::kKey:
      AddKey(input.text, subject, categories);
      break;
    case Input::Kind::kChoice:
      return {CATEGORY_SELECT};
    case Input::Kind::kUpload:
      AddActivation(subject, categories);
      categories.insert(CATEGORY_FILL);
      break;
    case Input::Kind::kResubmission:
      return {CATEGORY_NAVIGATE, CATEGORY_SUBMIT};
    case Input::Kind::kScroll:
      return {CATEGORY_SCROLL};
    case Input::Kind::kNavigation:
      return {CATEGORY_NAVIGATE};
    case Input::Kind::kScript:
      return {CATEGORY_SCRIPT};
    case Input::Kind::kLogin:
      return {CATEGORY_NAVIGATE, CATEGORY_FILL, CATEGORY_TYPE, CATEGORY_CLICK, CATEGORY_PRESS, CATEGORY_SUBMIT};
  }
  return categories;
}

v1::Category CategoryToHold(const Input& input, const Subject& subject, const Categories& held) {
  const Categories categories = CategoriesOf(input, subject);
  const v1::Category text_entry = input.kind == Input::Kind::kInsertion ? CATEGORY_FILL : CATEGORY_TYPE;
  if (categories.contains(CATEGORY_SCRIPT) && !held.empty()) return CATEGORY_SCRIPT;
  for (const v1::Category category : {CATEGORY_SUBMIT, CATEGORY_SELECT, CATEGORY_PRESS, CATEGORY_CLICK,
                                      CATEGORY_NAVIGATE, text_entry, CATEGORY_FILL, CATEGORY_TYPE, CATEGORY_SCROLL}) {
    if (categories.contains(category) && held.contains(category)) return category;
  }
  return CATEGORY_UNSPECIFIED;
}

}  // namespace browserd
