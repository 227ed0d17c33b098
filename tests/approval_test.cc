// Holding actions for approval, and the ways that must not lead around a hold.
#include "tests/support/test_stream.h"

namespace browserd::testing {
namespace {

constexpr const char* kShop =
    R"html(<form onsubmit="log('ordered'); return false"><label>Town <input id=town value=Oslo></label>
    <input type=password aria-label=Key value=hunter2><input name=card_number value=4111><input type=hidden id=sum value=5>
    <button id=go style="position:fixed;left:0;top:300px;width:200px;height:50px"><b>Продолжить</b></button></form>
    <label id=proxy for=go>Onward</label><div id=buy role=button tabindex=0 onclick="log('bought')">Buy now</div>
    <button id=help onclick="log('helped')">Help</button><a href=/cases/gauge.html>River</a>
    <select><option>a<option>b</select><div style="height:3000px"></div>)html";

class ApprovalTest : public SessionTest {
 protected:
  void OpenHolding(const Json& categories, const std::string& html = kShop) {
    Do("close");
    Open(html);
    Do("session_open", {{"confirmActions", categories}});
  }
  std::string Held(const std::string& command, const Json& arguments, const char* category) {
    const Json reply = Try(command, arguments);
    EXPECT_THAT(reply, FailsWith("confirmation_required")) << command << arguments;
    EXPECT_EQ(StringAt(reply, "pendingAction", "category"), category) << command << arguments;
    return StringAt(reply, "pendingAction", "confirmationId");
  }
};

TEST_F(ApprovalTest, AHoldShowsTheFormAndItsIdWorksOnce) {
  OpenHolding({"submit"});
  Do("click", On("#help"));
  Do("type", On("#town", {{"text", " S"}}));
  const Json hold = At(Try("click", On("#go")), "pendingAction");
  EXPECT_THAT(
      hold,
      Has(R"j({"category": "submit", "action": "click \"Продолжить (Onward)\"", "fields": [{"name": "Town", "value": "Oslo S"},
      {"name": "Key", "value": "••••••"}, {"value": "••••••"}]})j"));
  EXPECT_EQ(Log(), "helped");
  const Json id = {{"id", At(hold, "confirmationId")}};
  EXPECT_THAT(Do("confirm", id), Has(R"({"confirmed": true, "result": {"click": {"clicked": true}}})"));
  EXPECT_THAT(Try("confirm", id), FailsWith("invalid_argument", "unknown_confirmation"));
  const Json denied = {{"id", Held("click", On("#buy"), "submit")}};
  EXPECT_THAT(Do("deny", denied), Has(R"({"denied": true})"));
  for (const char* command : {"confirm", "deny"}) EXPECT_THAT(Try(command, denied), FailsWith("invalid_argument"));
  EXPECT_EQ(Log(), "helped ordered");
}

TEST_F(ApprovalTest, NoOtherCommandGetsAroundAHold) {
  OpenHolding({"submit"});
  const std::string ref = RefOf(Do("snapshot"), "button", "Onward");
  for (const char* command : {"click", "dblclick", "download"}) Held(command, On("#go b"), "submit");
  Held("click", On("#proxy"), "submit");
  Held("find", {{"by", "text"}, {"query", "Buy now"}}, "submit");
  Held("act", {{"ref", ref}}, "submit");
  Held("act", {{"ref", ref}, {"action", "press"}, {"value", "Space"}}, "submit");
  Held("keyboard", {{"action", "type"}, {"text", " "}}, "submit");
  for (const char* action : {"keydown", "keyup"}) Held("keyboard", {{"action", action}, {"key", " "}}, "submit");
  for (const char* action : {"down", "up"}) Held("mouse", {{"action", action}, {"x", 20}, {"y", 320}}, "submit");
  Held("drag", {{"source", "#go"}, {"target", "#go"}}, "submit");
  Held("upload", On("#go"), "submit");
  Held("type", On("#town", {{"text", "x\n"}}), "submit");
  Do("focus", On("#town"));
  for (const char* key : {"Enter", "Control+Return", "\n"}) Held("press", {{"key", key}}, "submit");
  for (const char* action : {"type", "inserttext"}) Held("keyboard", {{"action", action}, {"text", "\n"}}, "submit");
  Do("keyboard", {{"action", "type"}, {"text", "\t\t\t "}});
  Held("evaluate", {{"script", "go.click()"}}, "script");
  Held("wait", {{"fn", "go.click()"}}, "script");
  Do("session_open", {{"confirmActions", Json::array()}});
  Held("click", On("#go"), "submit");
  EXPECT_EQ(Log(), "");
}

TEST_F(ApprovalTest, InputIntoAFrameIsHeldToo) {
  site.Add(
      "/pay",
      {.body = "<body style=margin:0><form action=/paid><button style='width:99px;height:99px'>OK</button></form>"});
  OpenHolding({"submit"}, "<body style=margin:0><iframe src='" + site.UrlAt("localhost", "/pay") + "'></iframe>");
  Held("mouse", {{"action", "down"}, {"x", 50}, {"y", 50}}, "submit");
  Do("press", {{"key", "Tab"}});
  ASSERT_TRUE(Eventually([&] { return StringAt(Do("snapshot"), "snapshot").contains("\"OK\" @e2 [focused]"); }));
  const std::string id = Held("press", {{"key", "Space"}}, "submit");
  EXPECT_EQ(site.Hits("/paid"), 0);
  Do("confirm", {{"id", id}});
  EXPECT_TRUE(Eventually([&] { return site.Hits("/paid") == 1; }));
}

TEST_F(ApprovalTest, ASubmissionThatAScriptMakesOfAnInputIsHeld) {
  site.Add("/sent", {.body = "sent"});
  for (const std::string way : {"submit", "requestSubmit"}) {
    OpenHolding({"submit"},
                "<form action=/sent><select name=s onchange='form." + way + "()'><option>a<option>b</select></form>");
    const int before = site.Hits("/sent");
    const std::string id = Held("select", On("select", {{"value", "b"}}), "submit");
    EXPECT_EQ(site.Hits("/sent"), before);
    Do("confirm", {{"id", id}});
    EXPECT_THAT(Do("get", {{"what", "url"}}), Text("url", site.Url("/sent?s=b")));
  }
}

TEST_F(ApprovalTest, ASubmissionThatComesAfterItsInputIsHeldInALaterReply) {
  site.Add("/sent", {.body = "sent"});
  OpenHolding({"submit"}, "<form action=/sent><input name=q oninput='setTimeout(() => form.submit(), 200)'></form>");
  Json reply = Try("fill", On("input", {{"text", "pears"}}));
  ASSERT_TRUE(Eventually([&] { return reply.contains("code") || (reply = Try("snapshot")).contains("code"); }));
  EXPECT_THAT(reply, Has(R"({"code": "confirmation_required", "pendingAction": {"fields": [{"value": "pears"}]}})"));
  EXPECT_EQ(site.Hits("/sent"), 0);
  Do("confirm", {{"id", At(reply, "pendingAction", "confirmationId")}});
  EXPECT_THAT(Do("get", {{"what", "url"}}), Text("url", site.Url("/sent?q=pears")));
}

TEST_F(ApprovalTest, AnActionThatAnswersWithAnEarlierSubmissionsHoldIsNotTaken) {
  site.Add("/stopped", {.body = ""});
  OpenHolding({"submit"}, R"html(<form id=f><input oninput="setTimeout(() => { f.submit(); fetch('/stopped') }, 500)">
      </form><button onclick="log('clicked')">Other</button>)html");
  const Json filled = Try("fill", On("input", {{"text", "pears"}}));
  ASSERT_TRUE(Eventually([&] { return site.Hits("/stopped") == 1; }));
  if (!filled.contains("code")) EXPECT_THAT(Try("click", On("button")), FailsWith("confirmation_required"));
  EXPECT_EQ(Log(), "");
}

TEST_F(ApprovalTest, WhatWasApprovedMaySubmitLater) {
  OpenHolding({"submit"}, R"html(<form id=f onsubmit="log('sent'); return false"><input></form>
      <button onclick="setTimeout(() => f.requestSubmit(), 50)">Buy</button>)html");
  Do("fill", On("input", {{"text", "a"}}));
  Do("confirm", {{"id", Held("click", On("button"), "submit")}});
  Do("wait", On("[data-log=sent]"));
  Do("fill", On("input", {{"text", "b"}}));
  Do("confirm", {{"id", Held("evaluate", {{"script", "f.requestSubmit()"}}, "script")}});
  EXPECT_EQ(Log(), "sent sent");
}

TEST_F(ApprovalTest, AnApprovalIsVoidOnceItsElementDocumentOrValuesChange) {
  const std::vector<std::function<void()>> changes = {
      [&] { Do("fill", On("#town", {{"text", "Rome"}})); },
      [&] { Do("confirm", {{"id", Held("evaluate", {{"script", "sum.value = 5000"}}, "script")}}); },
      [&] { Do("confirm", {{"id", Held("evaluate", {{"script", "go.replaceWith(go.cloneNode(true))"}}, "script")}}); },
      [&] { Do("reload"); },
  };
  for (const auto& change : changes) {
    OpenHolding({"submit"});
    const std::string id = Held("click", On("#go"), "submit");
    change();
    EXPECT_THAT(Try("confirm", {{"id", id}}), FailsWith("engine_error", "confirmation_void"));
    EXPECT_EQ(Log(), "");
  }
}

TEST_F(ApprovalTest, EachCategoryHoldsWhateverWouldDoIt) {
  const Json commands = R"({
      "navigate": [["reload", {}], ["pushstate", {"url": "/x"}], ["click", {"selector": "a"}]],
      "click": [["click", {"selector": "#help"}], ["act", {"ref": "#help", "action": "press", "value": "Space"}]],
      "fill": [["fill", {"selector": "#town", "text": "x"}], ["type", {"selector": "#town", "text": "x"}]],
      "type": [["type", {"selector": "#town", "text": "x"}], ["press", {"key": "x"}]],
      "select": [["select", {"selector": "select", "value": "b"}], ["act", {"ref": "select", "action": "press", "value": "ArrowUp"}]],
      "press": [["press", {"key": "Tab"}], ["keyboard", {"action": "keydown", "key": "a"}]],
      "scroll": [["scroll", {"direction": "down"}], ["mouse", {"action": "wheel", "dy": 9}], ["press", {"key": "PageDown"}]]})"_json;
  for (const auto& category : commands.items()) {
    OpenHolding({category.key()});
    Do("hover", On("#help"));
    for (const Json& command : category.value())
      Do("confirm", {{"id", Held(command[0], command[1], category.key().c_str())}});
  }
  OpenHolding({"navigate"});
  const std::string url = site.Url("/never");
  for (const char* command : {"navigate", "download", "window_new", "session_open"})
    Held(command, {{"url", url}}, "navigate");
  Held("tab", {{"action", "new"}, {"url", url}}, "navigate");
  EXPECT_EQ(site.Hits("/never"), 0);
}

TEST_F(ApprovalTest, AFormThatIsSentOnBlurHoverOrDropIsHeld) {
  OpenHolding({"submit"}, R"html(<form id=f action=/sent><input id=a onchange="f.submit()"><input id=b></form>
      <p id=h onmouseover="f.submit()">h</p><div style="user-select:none"><p id=s>s</p><p id=t onmouseup="f.submit()">t</p></div>)html");
  Do("fill", On("#a", {{"text", "x"}}));
  Held("focus", On("#b"), "submit");
  Held("hover", On("#h"), "submit");
  Held("drag", {{"source", "#s"}, {"target", "#t"}}, "submit");
  EXPECT_EQ(site.Hits("/sent"), 0);
}

TEST(BrowserPolicyTest, ABrowsersOwnHoldsAndScriptRuleApply) {
  const TestServer server(
      R"({"browser": {"confirmActions": ["click"], "allowScripts": false, "idleTimeoutSeconds": 1}})"_json);
  Site site;
  TestStream stream(server);
  stream.Do("navigate", {{"url", site.Page("<button>a</button>")}});
  EXPECT_THAT(stream.Try("evaluate", {{"script", "1"}}), FailsWith("unsupported", "scripts_disabled"));
  EXPECT_THAT(stream.Try("wait", {{"fn", "1"}}), FailsWith("unsupported", "scripts_disabled"));
  const Json hold = At(stream.Try("click", On("button")), "pendingAction");
  // A person gets longer than the idle limit.
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  stream.Do("confirm", {{"id", At(hold, "confirmationId")}});
  EXPECT_TRUE(Eventually([&] { return !server.Logged("session.closed").empty(); }));
}

}  // namespace
}  // namespace browserd::testing
