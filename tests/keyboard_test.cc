// Text entry, keys, form controls and the clipboard.
#include "tests/support/test_stream.h"

namespace browserd::testing {
namespace {

class KeyboardTest : public SessionTest {
 protected:
  std::string ValueOf(const std::string& selector) {
    return StringAt(Do("get", On(selector, {{"what", "value"}})), "value");
  }
};

TEST_F(KeyboardTest, FillsEveryKindOfField) {
  Open(
      R"html(<input id=text value=old><textarea id=area>old</textarea><div id=rich contenteditable><p><b>old</b></p></div>
      <input id=date type=date onchange="log(this.value)"><input id=number type=number value=1><input id=range type=range>
      <input id=email type=email value=a@a.test><label id=label>Name <input></label>)html");
  for (const auto& [selector, text] : std::map<std::string, std::string>{{"#text", "عربي 👩‍🌾 '\"<"},
                                                                         {"#area", "one\ntwo"},
                                                                         {"#rich", "new"},
                                                                         {"#date", "2030-01-31"},
                                                                         {"#number", "-2.5"},
                                                                         {"#range", "70"},
                                                                         {"#email", "b@b.test"},
                                                                         {"#label", "Oak"}}) {
    EXPECT_THAT(Do("fill", On(selector, {{"text", text}})), Has(R"({"filled": true})"));
    EXPECT_EQ(ValueOf(selector), text);
  }
  EXPECT_EQ(Log(), "2030-01-31");
  Do("fill", On("#rich", {{"text", ""}}));
  EXPECT_EQ(ValueOf("#rich"), "");
}

TEST_F(KeyboardTest, AFillThatDidNotTakeIsNoSuccess) {
  Open(
      R"html(<form onsubmit="log('sent'); return false"><input id=short maxlength=3 value=ab></form><input id=fixed readonly>
      <input id=digits oninput="value = value.replace(/\D/g, '')"><input id=date type=date><p>a</p>
      <input id=thief onfocus="digits.focus()"><input id=secret type=password oninput="value = 'hunter2'">
      <input id=phone oninput="value = value.replace(/(\d{3})(\d{4})/, '($1) $2')">)html");
  EXPECT_THAT(Try("fill", On("#short", {{"text", "abcd"}})), FailsWith("invalid_argument", "bad_value"));
  EXPECT_THAT(Try("fill", On("#short", {{"text", "\n"}})), FailsWith("invalid_argument", "bad_value"));
  EXPECT_EQ(ValueOf("#short") + Log(), "ab");
  EXPECT_THAT(Try("fill", On("#date", {{"text", "31/01/2030"}})), FailsWith("invalid_argument", "bad_value"));
  EXPECT_THAT(TryBriefly("fill", On("#fixed", {{"text", "a"}})), FailsWith("engine_error", "readonly"));
  EXPECT_THAT(Try("fill", On("p", {{"text", "a"}})), FailsWith("engine_error", "not_editable"));
  EXPECT_THAT(Try("fill", On("#thief", {{"text", "1"}})), FailsWith("engine_error", "not_focusable"));
  EXPECT_THAT(Try("fill", On("#digits", {{"text", "a1"}})), FailsWith("engine_error", "value_mismatch"));
  EXPECT_THAT(Try("type", On("#digits", {{"text", "abc"}})), FailsWith("engine_error", "value_mismatch"));
  EXPECT_THAT(Try("fill", On("#secret", {{"text", "x"}})),
              AllOf(FailsWith("engine_error"), Text("error", Not(HasSubstr("hunter2")))));
  EXPECT_THAT(Do("fill", On("#phone", {{"text", "5550100"}})), Text("value", "(555) 0100"));
}

TEST_F(KeyboardTest, TypesKeyByKeyOntoTheValue) {
  Open(
      R"html(<form onsubmit="log('sent'); return false"><input id=a type=email value=x onkeydown="log(event.key + event.keyCode)"></form>
      <div id=rich contenteditable>one</div><input id=day type=date>
      <p oninput="event.target.nextSibling?.focus()"><input id=code maxlength=1><input maxlength=1><input id=last maxlength=1></p>)html");
  Do("type", On("#a", {{"text", "A@b\n"}}));
  EXPECT_EQ(ValueOf("#a"), "xA@b");
  EXPECT_EQ(Log(), "A65 @50 b66 Enter13 sent");
  Do("type", On("#rich", {{"text", " 茶👍🏽"}, {"delay", 5}}));
  EXPECT_EQ(ValueOf("#rich"), "one 茶👍🏽");
  Do("type", On("#rich", {{"text", "two"}, {"clear", true}}));
  EXPECT_EQ(ValueOf("#rich"), "two");
  Do("type", On("#code", {{"text", "123"}}));
  EXPECT_EQ(ValueOf("#last"), "3");
  Do("type", On("#day", {{"text", "01312030"}}));
  EXPECT_EQ(ValueOf("#day"), "2030-01-31");
}

TEST_F(KeyboardTest, SendsChordsAndSingleEventsToTheFocus) {
  Open("<input id=a value=old><input id=b><p>text</p>");
  EXPECT_THAT(Try("keyboard", {{"action", "inserttext"}, {"text", "x"}}), FailsWith("engine_error", "not_editable"));
  Do("focus", On("#a"));
  for (const char* key : {"ctrl+A", "Shift+a", "+", "Tab"}) Do("press", {{"key", key}});
  Do("keyboard", {{"action", "keydown"}, {"key", "Shift"}});
  Do("press", {{"key", "1"}});
  Do("keyboard", {{"action", "keyup"}, {"key", "Shift"}});
  Do("keyboard", {{"action", "type"}, {"text", "t"}});
  Do("keyboard", {{"action", "inserttext"}, {"text", "é"}});
  EXPECT_EQ(ValueOf("#a") + " " + ValueOf("#b"), "A+ !té");
  EXPECT_THAT(Try("press", {{"key", "hello"}}), FailsWith("invalid_argument"));
  EXPECT_THAT(Try("focus", On("p")), FailsWith("engine_error", "not_focusable"));
}

TEST_F(KeyboardTest, ChecksAndUnchecks) {
  Open(R"html(<label><input id=box type=checkbox hidden> Agree to <a href=/terms>the long terms of use</a></label>
      <input id=stuck type=checkbox onclick="return false"><input id=radio type=radio checked><p>a</p>
      <i id=switch role=switch aria-checked=false onclick="setTimeout(() => this.ariaChecked = true, 100)">on</i>)html");
  Do("check", On("#box"));
  Do("check", On("#switch"));
  EXPECT_THAT(Do("is", On("#box", {{"check", "checked"}})), Has(R"({"checked": true})"));
  Do("uncheck", On("#box"));
  EXPECT_THAT(Do("is", On("#box", {{"check", "checked"}})), Has(R"({"checked": false})"));
  EXPECT_THAT(Try("check", On("#stuck")), FailsWith("engine_error", "no_effect"));
  EXPECT_THAT(Try("uncheck", On("#radio")), FailsWith("engine_error", "not_checkable"));
  EXPECT_THAT(Try("check", On("p")), FailsWith("engine_error", "not_checkable"));
}

TEST_F(KeyboardTest, SelectsOptions) {
  Open(
      R"html(<select id=many multiple onchange="log(selectedOptions.length)"><option value=1>One<option value=2>Two<option disabled>No</select>
      <select id=stubborn onchange="value = 'a'"><option>a<option>b</select>)html");
  EXPECT_THAT(Do("select", On("#many", {{"values", {"1", "Two"}}})), Has(R"({"selected": ["1", "2"]})"));
  EXPECT_THAT(Try("select", On("#many", {{"value", "Six"}})),
              AllOf(FailsWith("engine_error", "no_option"), Text("error", HasSubstr(R"("One", "Two")"))));
  EXPECT_THAT(TryBriefly("select", On("#many", {{"value", "No"}})), FailsWith("engine_error", "disabled"));
  EXPECT_THAT(Try("select", On("#stubborn", {{"value", "b"}})), FailsWith("engine_error", "value_mismatch"));
  EXPECT_EQ(Log(), "2");
}

TEST_F(KeyboardTest, EachSessionHasItsOwnClipboard) {
  const std::string html =
      R"html(<input id=a value=private><input id=b><button id=api onclick="navigator.clipboard.writeText('by api')">a</button>
      <button id=old onclick="a.select(); document.execCommand('copy')">b</button>)html";
  Open(html);
  EXPECT_THAT(Try("clipboard", {{"action", "copy"}}), FailsWith("engine_error", "no_effect"));
  Do("click", On("#api"));
  EXPECT_THAT(Do("clipboard", {{"action", "read"}}), Text("text", "by api"));
  Do("click", On("#old"));
  EXPECT_THAT(Do("clipboard", {{"action", "read"}}), Text("text", "private"));
  Do("press", {{"key", "Control+x"}});
  Do("focus", On("#b"));
  Do("press", {{"key", "Control+v"}});
  Do("clipboard", {{"action", "write"}, {"text", "!"}});
  Do("clipboard", {{"action", "paste"}});
  EXPECT_EQ(ValueOf("#a") + "|" + ValueOf("#b"), "|private!");

  TestStream other(SharedServer());
  other.Do("navigate", {{"url", site.Page(html)}});
  other.Do("click", On("#b", {{"button", "middle"}}));
  other.Do("focus", On("#b"));
  for (const char* key : {"Control+v", "Shift+Insert", "Control+Shift+V"}) other.Try("press", {{"key", key}});
  other.Do("keyboard", {{"action", "keydown"}, {"key", "Control"}});
  other.Try("keyboard", {{"action", "keydown"}, {"key", "v"}});
  other.Do("keyboard", {{"action", "type"}, {"text", "v"}});
  EXPECT_EQ(other.Eval("b.value + await navigator.clipboard.readText().catch(() => '')"), "v");
}

TEST_F(KeyboardTest, TypesDatesAndNoticesAChangedPassword) {
  Open(R"html(<input id=d type=date><input id=p type=password oninput="value = value.toLowerCase()">
      <input id=r readonly onfocus="readOnly = false">)html");
  Do("type", On("#d", {{"text", "2030-01-31"}}));
  EXPECT_THAT(Try("type", On("#d", {{"text", "abc"}})), FailsWith("engine_error", "value_mismatch"));
  EXPECT_THAT(Try("fill", On("#p", {{"text", "Secret"}})), FailsWith("engine_error", "value_mismatch"));
  Do("fill", On("#r", {{"text", "me"}}));
  EXPECT_EQ(stream.Eval("[d.value, r.value].join()"), "2030-01-31,me");
}

TEST_F(KeyboardTest, TypesTagsAndChecksABoxUnderItsPicture) {
  Open(R"html(<input id=t onkeydown="if (event.key == ',') { log(value); value = ''; return false }">
      <div onclick="c.checked = !c.checked"><input id=c type=checkbox style="position:absolute;opacity:0"><span
      style="position:relative;display:inline-block;width:30px;height:30px"></span></div>)html");
  Do("type", On("#t", {{"text", "red,blue"}}));
  Do("check", On("#c"));
  EXPECT_EQ(stream.Eval("t.value + c.checked"), "bluetrue");
  EXPECT_EQ(Log(), "red");
}

TEST_F(KeyboardTest, AValueThatThePageTakesBackLaterIsReported) {
  Open(R"html(<input id=at_once oninput="setTimeout(() => value = '')"><input id=later>
      <input id=dressed onblur="value += '.00'"><input id=sent onkeydown="if (event.key == 'Enter') value = ''">
      <input id=undo onfocus="setTimeout(() => later.value = 'old', 30)">)html");
  EXPECT_THAT(Try("fill", On("#at_once", {{"text", "a"}})), FailsWith("engine_error", "value_mismatch"));
  Json changed = Json::array();
  const auto note = [&](const Json& reply) {
    EXPECT_THAT(reply, Succeeds());
    for (const Json& field : At(reply, "effects", "changedFields")) changed.push_back(field);
    return !changed.empty();
  };
  note(Try("type", On("#sent", {{"text", "a\n"}})));
  for (const char* field : {"#dressed", "#later", "#undo"}) note(Try("fill", On(field, {{"text", "5"}})));
  EXPECT_TRUE(Eventually([&] { return note(Try("get", {{"what", "title"}})); }));
  EXPECT_EQ(changed, Json::array({"\"#later\""}));
}

TEST_F(KeyboardTest, TextNeverGoesToAFieldThatStealsTheFocus) {
  Open(R"html(<input id=a onselect="trap.focus()" onkeydown="if (event.key == 'c') trap.focus()"><input id=trap>
      <input id=b onfocus="addEventListener('beforeinput', () => trap.focus(), {capture: true, once: true})">)html");
  for (const Json& reply : {Try("type", On("#a", {{"text", "abcd"}})), Try("fill", On("#b", {{"text", "abcd"}}))})
    EXPECT_THAT(reply, AllOf(FailsWith("engine_error", "focus_lost"), Text("error", HasSubstr("input#trap"))));
  EXPECT_EQ(ValueOf("#trap"), "");
}

TEST_F(KeyboardTest, EntersAmountsUnderACentsMaskAndTagsThatEndInAComma) {
  Open(R"html(<input id=sum oninput="value = '$' + (value.replace(/\D/g, '') / 100).toFixed(2)">
      <input id=lost oninput="if (value.endsWith(',')) value = ''">
      <input id=tags oninput="if (value.endsWith(',')) { after(...value.split(',')); value = '' }">)html");
  EXPECT_THAT(Do("fill", On("#sum", {{"text", "12.5"}})), Text("value", "$12.50"));
  EXPECT_THAT(Do("fill", On("#sum", {{"text", "7"}})), Text("value", "$7.00"));
  EXPECT_THAT(Do("fill", On("#sum", {{"text", ""}})), Text("value", "$0.00"));
  EXPECT_THAT(Do("type", On("#sum", {{"text", "1234"}, {"clear", true}})), Text("value", "$12.34"));
  Do("type", On("#tags", {{"text", "red,blue,"}}));
  Do("fill", On("#tags", {{"text", "green,"}}));
  EXPECT_THAT(Try("type", On("#lost", {{"text", "pink,"}})), FailsWith("engine_error", "value_mismatch"));
}

TEST_F(KeyboardTest, ReachesTheControlsBehindWidgetsAndEditors) {
  Open(R"html(<select id=s hidden onchange="log(value)"><option>a<option>b</select><span><i role=combobox>a</i></span>
      <select id=unseen hidden><option>a</select><div id=drawn>old</div>
      <div class=CodeMirror><div style="height:0;overflow:hidden"><textarea oninput="line.append(value); value = ''"
      onkeydown="if (event.ctrlKey && event.key == 'a') line.textContent = ''"></textarea></div>
      <div class=CodeMirror-code>1<pre id=line class=CodeMirror-line>old</pre></div></div><script>
      drawn.editContext = new EditContext({text: 'old'});
      drawn.editContext.ontextupdate = () => drawn.textContent = drawn.editContext.text</script>)html");
  Do("select", On("#s", {{"value", "b"}}));
  EXPECT_EQ(Log(), "b");
  EXPECT_THAT(TryBriefly("select", On("#unseen", {{"value", "a"}})), FailsWith("engine_error", "hidden"));
  for (const char* editor : {"#drawn", ".CodeMirror"}) {
    Do("fill", On(editor, {{"text", "new"}}));
    Do("type", On(editor, {{"text", "er"}}));
  }
  EXPECT_EQ(stream.Eval("[drawn.textContent, line.textContent].join()"), "newer,newer");
}

TEST_F(KeyboardTest, ARebuiltControlThatLostItsValueIsNoSuccess) {
  Open(R"html(<p onchange="innerHTML = innerHTML"><input type=checkbox id=c><select id=s><option>a<option>b</select></p>
      <input type=checkbox id=m><script>m.indeterminate = true</script>)html");
  EXPECT_THAT(Try("check", On("#c")), FailsWith("engine_error", "no_effect"));
  EXPECT_THAT(Try("select", On("#s", {{"value", "b"}})), FailsWith("engine_error", "value_mismatch"));
  Do("uncheck", On("#m"));
  EXPECT_EQ(stream.Eval("m.checked || m.indeterminate"), false);
}

}  // namespace
}  // namespace browserd::testing
