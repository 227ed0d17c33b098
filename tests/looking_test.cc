// Snapshots, properties, waits and scripts.
#include "policy/text.h"
#include "tests/support/test_stream.h"

namespace browserd::testing {
namespace {

class LookingTest : public SessionTest {
 protected:
  std::string Snapshot(Json arguments = Json::object()) {
    return StringAt(Do("snapshot", std::move(arguments)), "snapshot");
  }
};

TEST_F(LookingTest, ASnapshotIsOneTreeOfWhatCanBeSeenAndUsed) {
  site.Add("/frame", {.body = "<button>Inside</button>"});
  Open(R"(<h1>Shop</h1><nav><a href=/cart>Cart</a></nav><p>button "Pay" @e1</p><p hidden>unseen</p>
      <label>Name <input value=Oak required></label><input type=password aria-label=Key value=hunter2>
      <div id=card>Tap me</div><script>card.addEventListener('click', () => log('tapped'))</script><iframe title=Ad src=')" +
       site.UrlAt("localhost", "/frame") + "'></iframe>");
  const Json snapshot = Do("snapshot", {{"tree", true}});
  EXPECT_EQ(StringAt(snapshot, "snapshot"), R"(heading "Shop" @e1 [level=1]
navigation
 link "Cart" @e2
"button "Pay" @e1"
textbox "Name" @e3 [required]: Oak
textbox "Key" @e4 [type=password filled]
generic "Tap me" @e5 [clickable]
iframe "Ad" @e6
 button "Inside" @e7)");
  EXPECT_THAT(snapshot,
              AllOf(Text("origin", site.Url("")), Has(R"({"refs": {"@e7": {"role": "button", "name": "Inside"}}})")));
  EXPECT_THAT(At(snapshot, "tree").at(1), Has(R"({"role": "navigation", "children": [{"ref": "@e2"}]})"));
  EXPECT_EQ(Snapshot(On("nav", {{"urls", true}, {"compact", true}})), "link \"Cart\" @e2 <" + site.Url("/cart") + ">");
  EXPECT_THAT(Snapshot({{"interactiveOnly", true}}),
              AllOf(::testing::StartsWith("link \"Cart\" @e2\ntextbox"), HasSubstr("@e7")));
  EXPECT_THAT(Snapshot({{"depth", 1}}), Not(HasSubstr("Cart")));
  EXPECT_THAT(TryBriefly("snapshot", On("#none")), FailsWith("engine_error", "not_found"));
}

TEST_F(LookingTest, ASnapshotFindsListenersAddedLaterAndLeavesThePagesHandlersWorking) {
  site.Add("/frame", {.body = "<p id=p>In frame</p><script>p.onclick = () => {}</script>"});
  Open("<p id=late>Late</p><i onclick='log(typeof log)'>Inline</i><iframe src=/frame></iframe>");
  EXPECT_THAT(Snapshot(), AllOf(HasSubstr("\"In frame\" @e"), Not(HasSubstr("\"Late\" @e"))));
  stream.Eval("late.addEventListener('pointerdown', () => {})");
  EXPECT_THAT(Snapshot(), HasSubstr("\"Late\" @e"));
  Do("click", On("i"));
  EXPECT_EQ(Log(), "function");
}

TEST_F(LookingTest, ARefDiesWithItsDocumentOrRecordAndIsNeverReused) {
  const std::string html = "<ul><li><span>Milk</span> <button onclick='log(1)'>Delete</button></li></ul>";
  Open(html);
  const std::string first = RefOf(Do("snapshot"), "button", "Delete");
  stream.Eval("document.querySelector('span').textContent = 'Eggs'");
  EXPECT_THAT(Try("click", On(first)), FailsWith("engine_error", "stale_ref"));
  const std::string second = RefOf(Do("snapshot"), "button", "Delete");
  Open(html);
  EXPECT_THAT(RefOf(Do("snapshot"), "button", "Delete"), Not(::testing::AnyOf(first, second, "")));
  EXPECT_THAT(Try("click", On(second)), FailsWith("engine_error", "stale_ref"));
  EXPECT_EQ(Log(), "");
}

TEST_F(LookingTest, ALongSnapshotStartsOnScreenAndCanBeContinued) {
  Open("<script>for (let i = 0; i < 400; i++) document.write(`<p><a id=a${i} href=#>Link ${i}</a></p>`)</script>");
  Do("scrollintoview", On("#a300"));
  Json part = Do("snapshot", {{"maxChars", 1000}});
  EXPECT_THAT(StringAt(part, "snapshot"), AllOf(HasSubstr("\"Link 300\""), Not(HasSubstr("\"Link 0\""))));
  size_t refs = At(part, "refs").size();
  while (FlagAt(part, "truncated")) {
    EXPECT_LE(CountChars(StringAt(part, "snapshot")), 1000);
    part = Do("snapshot", {{"maxChars", 1000}, {"offset", At(part, "nextOffset")}});
    refs += At(part, "refs").size();
  }
  EXPECT_EQ(refs, 400);
  EXPECT_THAT(Try("snapshot", {{"offset", 9999}}), FailsWith("invalid_argument"));
}

TEST_F(LookingTest, ADiffShowsOnlyWhatChanged) {
  Open("<h1>List</h1><p id=p>empty</p><a onmousedown='p.textContent = `one item`; return false'>Add</a>");
  Do("snapshot");
  EXPECT_THAT(Do("snapshot_diff"), Has(R"({"changed": false, "diff": "", "unchanged": 3})"));
  EXPECT_THAT(At(stream.Try("click", On("a"), {{"include", {{"diff", true}, {"waitForText", "one item"}}}}), "included",
                 "diff"),
              Has(R"({"diff": "-\"empty\"\n+\"one item\"", "additions": 1, "removals": 1})"));
  EXPECT_THAT(Do("snapshot_diff", On("p", {{"baseline", "\"old\""}})), Has(R"({"additions": 1, "removals": 1})"));
  EXPECT_THAT(Try("snapshot_diff", On("p[")), FailsWith("invalid_argument"));
  EXPECT_THAT(stream.Try("hover", On("a"), {{"timeoutMs", 800}, {"include", {{"waitForText", "never"}}}}),
              AllOf(Succeeds(), ::testing::ResultOf([](const Json& reply) { return At(reply, "included"); },
                                                    Text("error", HasSubstr("never")))));
}

TEST_F(LookingTest, GetsPropertiesAndStates) {
  Open(R"(<title>T</title><body style=margin:0><div id=a lang=en style="width:30px;height:20px;color:red"><b>x</b></div>
      <input value=v disabled><p hidden>h</p><p>s</p>)");
  const auto get = [&](const char* what, const char* selector) {
    return Do("get", On(selector, {{"what", what}, {"attr", "lang"}}));
  };
  EXPECT_EQ(get("html", "#a"), R"({"html": "<b>x</b>"})"_json);
  EXPECT_EQ(get("attr", "#a"), R"({"value": "en"})"_json);
  EXPECT_EQ(get("attr", "b"), Json::object());
  EXPECT_EQ(get("value", "input"), R"({"value": "v"})"_json);
  EXPECT_EQ(get("title", ""), R"({"title": "T"})"_json);
  EXPECT_EQ(get("count", "ul"), R"({"count": 0})"_json);
  EXPECT_EQ(get("box", "#a"), R"({"box": {"x": 0, "y": 0, "width": 30, "height": 20}})"_json);
  EXPECT_EQ(StringAt(get("styles", "#a"), "styles", "color"), "rgb(255, 0, 0)");
  EXPECT_THAT(get("url", ""), Text("url", HasSubstr(site.Url())));
  EXPECT_THAT(Try("get", {{"what", "text"}}), FailsWith("invalid_argument"));
  EXPECT_THAT(TryBriefly("get", On("ul", {{"what", "text"}})), FailsWith("engine_error", "not_found"));
  EXPECT_EQ(Do("is", On("ul", {{"check", "visible"}})), R"({"visible": false})"_json);
  EXPECT_EQ(Do("is", On("input", {{"check", "enabled"}})), R"({"enabled": false})"_json);
  EXPECT_THAT(Try("is", On("ul", {{"check", "enabled"}})), FailsWith("engine_error", "not_found"));
  const Json found = Do("query", On("div, p"));
  EXPECT_THAT(
      found,
      Has(R"({"count": 3, "elements": [{"tag": "div", "text": "x", "attributes": {"lang": "en"}}, {"text": ""}, {}]})"));
  EXPECT_EQ(stream.TextOf(StringAt(At(found, "elements").at(2), "ref")), "s");
  EXPECT_THAT(Try("query", On("p[")), FailsWith("invalid_argument"));
}

TEST_F(LookingTest, GivesTheWholeDocumentInParts) {
  Open("<title>T</title><h1>Top</h1><p style='margin-top:5000px'>" + std::string(200, 'x') + "</p>");
  const Json first = Do("content", {{"maxChars", 100}});
  EXPECT_THAT(first, AllOf(Has(R"({"truncated": true, "nextOffset": 100})"),
                           Text("content", ::testing::StartsWith("# Top\n\nxx"))));
  EXPECT_THAT(Do("content", {{"offset", 100}}), Text("content", std::string(107, 'x')));
  EXPECT_THAT(Do("content", {{"format", "html"}}), Text("content", HasSubstr("<title>T</title>")));
  EXPECT_THAT(Try("content", {{"maxChars", 2'000'000}}), FailsWith("invalid_argument"));
}

TEST_F(LookingTest, PartsOfALongDocumentFitTogetherAndANewDocumentIsReadAnew) {
  Open("<body><script>for (let i = 0; i < 500; i++) document.write(`<p>Línea ${i} 🌊`)</script>");
  const std::string whole = StringAt(Do("content"), "content");
  std::string joined;
  for (Json part = {{"nextOffset", 0}, {"truncated", true}}; FlagAt(part, "truncated");) {
    part = Do("content", {{"maxChars", 300}, {"offset", At(part, "nextOffset")}});
    joined += StringAt(part, "content");
  }
  EXPECT_EQ(joined, whole);

  Do("content", {{"maxChars", 100}, {"offset", 100}});
  Open(std::string(250, 'y'));
  EXPECT_THAT(Do("content", {{"maxChars", 100}, {"offset", 200}}), Text("content", std::string(50, 'y')));
}

TEST_F(LookingTest, TheCaretDoesNotBlinkAndTheDocumentIsUnchanged) {
  Open("<input>");
  Do("click", On("input"));
  EXPECT_EQ(stream.Eval("getComputedStyle(document.activeElement).caretAnimation"), "manual");
  EXPECT_EQ(stream.Eval("document.activeElement.outerHTML"), "<input>");
}

TEST_F(LookingTest, WaitsForEachKindOfThing) {
  Open("<p id=a>a</p>");
  const auto after = [&](const std::string& change, const Json& wait) {
    EXPECT_THAT(stream.Try("wait", wait, {{"timeoutMs", 300}}), FailsWith("timeout")) << wait;
    stream.Eval("setTimeout(() => {" + change + "}, 100)");
    return Do("wait", wait);
  };
  EXPECT_THAT(after("a.hidden = true", On("#a", {{"state", "hidden"}})), Text("waited", "selector"));
  after("a.remove()", On("#a", {{"state", "detached"}}));
  after("document.body.innerHTML = '<p id=b hidden>Well\\n done</p>'", On("#b", {{"state", "attached"}}));
  after("b.hidden = false", {{"text", "Well done"}});
  EXPECT_THAT(after("window.n = 7", {{"fn", "window.n"}}), Has(R"({"waited": "fn", "result": 7})"));
  EXPECT_THAT(after("location = '/cases/gauge.html'", {{"url", "**/gauge.*"}}),
              Text("url", site.Url("/cases/gauge.html")));
  EXPECT_THAT(Do("wait", {{"load", "networkidle"}}), Text("waited", "load"));
  EXPECT_THAT(Do("wait", {{"ms", 0}}), Text("waited", "ms"));
  EXPECT_THAT(Try("wait", {{"ms", 1}, {"text", "a"}}), FailsWith("invalid_argument"));
}

TEST_F(LookingTest, EvaluatesScripts) {
  Open("<script>var own = 5; JSON.stringify = Array.prototype.toJSON = () => 'no'</script><p>a</p>");
  EXPECT_EQ(stream.Eval("const a = await Promise.resolve(own); return [a, new Date(0), new Set([1]), NaN]"),
            R"([5, "1970-01-01T00:00:00.000Z", [1], null])"_json);
  EXPECT_EQ(stream.Eval("const o = {p: document.querySelector('p')}; o.o = o; Promise.resolve(o)"),
            R"({"p": "<p>", "o": "[circular]"})"_json);
  EXPECT_EQ(stream.Eval("() => 2"), 2);
  EXPECT_THAT(Try("evaluate", {{"script", "missing()"}}),
              AllOf(FailsWith("engine_error", "script_error"), Text("error", HasSubstr("missing is not defined"))));
  EXPECT_THAT(Do("evaluate", {{"script", "'x'.repeat(50002)"}}), Has(R"({"truncated": true, "nextOffset": 50000})"));
  EXPECT_THAT(Do("evaluate", {{"offset", 50'000}}), AllOf(Text("result", "xx"), Text("origin", site.Url(""))));
  EXPECT_THAT(TryBriefly("evaluate", {{"script", "for (;;);"}}), FailsWith("timeout"));
  EXPECT_EQ(stream.TextOf("p"), "a");
}

TEST_F(LookingTest, KeepsTheLatestConsoleMessagesAndErrors) {
  Open(
      "<p>a</p><script>for (let i = 0; i < 1200; i++) console.log(i); console.warn('low', {n: 1});\nthrow new "
      "Error('broke')</script>");
  const Json messages = At(Do("console"), "messages");
  EXPECT_EQ(messages.size(), 1000);
  EXPECT_EQ(messages.back(), R"({"type": "warning", "text": "low {n: 1}"})"_json);
  EXPECT_THAT(Do("errors"), Has(R"({"errors": [{"text": "Error: broke", "line": 2, "column": 7}]})"));
  for (const char* command : {"console", "errors"})
    EXPECT_THAT(Do(command, {{"clear", true}}), Has(R"({"cleared": true})"));
  EXPECT_THAT(Do("console"), Has(R"({"messages": []})"));
}

TEST_F(LookingTest, ARefDiesWhenItsRowIsReusedThoughTheFirstCellStays) {
  Open(
      "<table><tr><td>Pending<td id=n>Order A<td><button>Void</button><tr><td>Pending<td>Order "
      "B<td><button>Ship</button></table>");
  const std::string ref = RefOf(Do("snapshot"), "button", "Void");
  Do("hover", On(ref));
  stream.Eval("n.textContent = 'Order C'");
  EXPECT_THAT(Try("click", On(ref)), FailsWith("engine_error", "stale_ref"));
}

TEST_F(LookingTest, TextAndContentReachIntoAFrameInAnotherProcess) {
  site.Add("/total", {.body = "<b>12 kr</b>"});
  Open("<main>Total<iframe src='" + site.UrlAt("localhost", "/total") + "'></iframe></main>");
  EXPECT_EQ(stream.TextOf("main"), "Total\n12 kr");
  EXPECT_THAT(Do("content"), Text("content", "Total\n\n**12 kr**"));
}

TEST_F(LookingTest, AnUnlabelledIconGetsAHint) {
  Open(R"html(<button><i class="fa fa-trash"></i></button>
      <div onclick="log(1)" style="width:20px;height:20px;background:url(/star.png)"></div>)html");
  EXPECT_THAT(Do("snapshot"), Text("snapshot", AllOf(HasSubstr("icon=fa-trash"), HasSubstr("icon=star"))));
}

TEST_F(LookingTest, EvaluatesOnAPageThatExtendsEveryObject) {
  Open("a<script>Object.prototype.extra = 1</script>");
  EXPECT_EQ(stream.Eval("({a: 2})"), (Json{{"a", 2}}));
}

TEST_F(LookingTest, AFloodOfConsoleMessagesIsCutOff) {
  Open("a<script>for (let i = 0; i < 1e5; i++) console.log(i)</script>");
  EXPECT_THAT(DumpJson(Do("console")), HasSubstr("logs too much"));
}

TEST_F(LookingTest, AnEnormousMessageCostsNoSessionItsBrowser) {
  Open("a");
  EXPECT_EQ(stream.Eval("console.log(new Error('\\x01'.repeat(4e6))); console.log('after'); 1"), 1);
  EXPECT_THAT(Do("console"), Has(R"({"messages": [{"text": "after"}]})"));
}

}  // namespace
}  // namespace browserd::testing
