// Clicks, hovers, drags and scrolls.
#include "tests/support/test_stream.h"

namespace browserd::testing {
namespace {

using PointerTest = SessionTest;

TEST_F(PointerTest, ClicksWithRealInputAndEveryKindOfSelector) {
  Open(R"html(<div style="height:3000px"></div><button id=b onclick="log(event.isTrusted)" oncontextmenu="log('menu')"
      ondblclick="log('double')">Save <b>draft</b></button><button>Save draft now</button>)html");
  for (const char* selector : {"#b", "xpath=//button[1]", "text=save draft"})
    EXPECT_THAT(Do("click", On(selector)), Has(R"({"clicked": true})"));
  Do("click", On("#b", {{"button", "right"}}));
  Do("dblclick", On("#b"));
  EXPECT_EQ(Log(), "true true true menu true true double");
}

TEST_F(PointerTest, SaysWhatIsInTheWayAndTouchesNothing) {
  Open(R"html(<body onclick="log('clicked')"><button id=off disabled>a</button><button id=unseen hidden>b</button>
      <button id=under>c</button><p id=veil style="position:absolute;top:0;left:0;margin:0;width:300px;height:40px">Sale</p>
      <p style="margin-top:99px"><a class=twin href=#1>x</a> <a class=twin href=#2>x</a></p>
      <style>@keyframes go { to { margin-left: 900px } }</style><button id=run style="animation: go 9s linear">d</button>)html");
  EXPECT_THAT(TryBriefly("click", On("#under")),
              AllOf(FailsWith("engine_error", "covered"), Text("error", HasSubstr("p#veil \"Sale\""))));
  for (const auto& [selector, reason] : std::map<std::string, std::string>{{"#off", "disabled"},
                                                                           {"#unseen", "hidden"},
                                                                           {"#none", "not_found"},
                                                                           {".twin", "ambiguous"},
                                                                           {"#run", "moving"},
                                                                           {"@e99", "stale_ref"}}) {
    EXPECT_THAT(TryBriefly("click", On(selector)), FailsWith("engine_error", reason));
  }
  EXPECT_THAT(TryBriefly("dblclick", On("#off")), FailsWith("engine_error", "disabled"));
  EXPECT_THAT(TryBriefly("hover", On("#under")), FailsWith("engine_error", "covered"));
  for (const char* selector : {"p[", "-p", "xpath=[", ""})
    EXPECT_THAT(Try("click", On(selector)), FailsWith("invalid_argument"));
  EXPECT_EQ(Log(), "");
}

TEST_F(PointerTest, WaitsUntilTheElementCanTakeTheClick) {
  Open(R"html(<script>setTimeout(() => document.body.innerHTML = '<button disabled onclick="log(1)">a</button>', 200);
      setTimeout(() => document.querySelector('button').disabled = false, 400)</script><p>wait)html");
  Do("click", On("button"));
  EXPECT_EQ(Log(), "1");
}

TEST_F(PointerTest, SomethingThatAppearsAsThePointerArrivesNeverGetsTheClick) {
  Open(R"html(<button onmouseover="trap.hidden = false" onclick="log('button')">a</button>
      <div id=trap hidden style="position:fixed;inset:0" onmousedown="log('trap')" onclick="log('trap')"></div>)html");
  EXPECT_THAT(TryBriefly("click", On("button")), FailsWith("engine_error", "covered"));
  EXPECT_EQ(Log(), "");
}

TEST_F(PointerTest, AButtonThatSlipsAwayIsNoSuccess) {
  Open(R"html(<button onmousedown="this.style.marginTop = '200px'" onclick="log('clicked')">a</button>)html");
  EXPECT_THAT(Try("click", On("button")), FailsWith("engine_error", "no_effect"));
}

TEST_F(PointerTest, AClickHandlerThatThePressPutsOutOfReachIsNoSuccess) {
  Open(R"html(<button id=shy onmousedown="hidden = true" onclick="log('shy')">a</button>
      <ul onmousedown="hidden = true"><li role=option onclick="log('option')"><b>b</b></ul>
      <button id=under onmousedown="veil.hidden = false" onclick="log('under')">c</button>
      <button id=menu aria-expanded=false onmousedown="veil.hidden = false; ariaExpanded = true">d</button>
      <div id=veil hidden style="position:fixed;inset:0" onclick="hidden = true"></div>)html");
  for (const char* selector : {"#shy", "b", "#under"})
    EXPECT_THAT(Try("click", On(selector)), FailsWith("engine_error", "no_effect")) << selector;
  Do("click", On("#veil"));
  Do("click", On("#menu"));
  EXPECT_EQ(Log(), "");
}

TEST_F(PointerTest, APageThatTakesEveryPointerEventFirstMustShowThatItActed) {
  Open(R"html(<button id=a>a</button><button id=b>b</button><script>
      for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) addEventListener(type, event => {
        event.stopImmediatePropagation();
        if (type == 'click' && event.target == a) a.textContent = 'done' }, true)</script>)html");
  Do("click", On("#a"));
  EXPECT_EQ(stream.TextOf("#a"), "done");
  EXPECT_THAT(Try("click", On("#b")), FailsWith("engine_error", "no_effect"));
}

TEST_F(PointerTest, ClicksImageMapAreasAndThinShapes) {
  Open(R"html(<body onclick="log(event.target.id); return false"><div style="height:1000px"></div>
      <img usemap=#m width=400 height=200 src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>"><map name=m>
      <area id=round alt=Pond href=#1 shape=circle coords=20,20,8><area id=corner href=#2 shape=poly coords=380,0,400,0,400,20></map>
      <svg stroke=red fill=none><path id=level d="M0 9H99"/><path id=bent d="M9 20Q9 140 290 140"/></svg>)html");
  Do("click", On(RefOf(Do("snapshot"), "link", "Pond")));
  for (const char* selector : {"#corner", "#level", "#bent"}) Do("click", On(selector));
  EXPECT_EQ(Log(), "round corner level bent");
}

TEST_F(PointerTest, ScrollsAPaneThatTakesOnlyTheWheelAndAFrameThatFillsThePage) {
  Open(R"html(<body style="height:3000px"><div style="height:200px;overflow:clip"
      onwheel="inner.style.translate = `0 ${-Math.max(event.deltaY, 0)}px`"><p id=inner style="margin:0;height:900px">a</div>)html");
  EXPECT_THAT(Do("scroll", On("div", {{"direction", "up"}})), Has(R"({"scrolled": false})"));
  EXPECT_THAT(Do("scroll", On("div", {{"direction", "down"}})), Has(R"({"scrolled": true, "y": 500})"));
  site.Add("/long", {.body = "<p style='height:3000px'>a"});
  Open("<iframe style='width:98vw;height:100vh' src='" + site.UrlAt("localhost", "/long") + "'></iframe>");
  EXPECT_THAT(Do("scroll", {{"direction", "down"}}), Has(R"({"scrolled": true, "y": 500})"));
  EXPECT_THAT(Do("scroll", On("iframe", {{"direction", "down"}})), Has(R"({"y": 1000})"));
}

TEST_F(PointerTest, ReachesWrappedLinksAndWhatStickyBarsOrShadowRootsHide) {
  Open(
      R"html(<p style="width:200px;font:20px monospace">xxxxxxxxxxxx <a href=# onclick="log('link')">yy zzz</a> xxxxxxxxx</p>
      <div style="position:fixed;top:100px;left:0;right:0;height:400px"></div><div style="height:2000px"></div>
      <button onclick="log('low')">low</button><x-a></x-a><div style="height:2000px"></div>
      <script>customElements.define('x-a', class extends HTMLElement { connectedCallback() {
        this.attachShadow({mode: 'closed'}).innerHTML = '<button id=inner onclick="log(`inner`)">in</button>' } })</script>)html");
  for (const char* selector : {"a", "text=low", "#inner"}) Do("click", On(selector));
  EXPECT_EQ(Log(), "link low inner");
}

TEST_F(PointerTest, ClicksInNestedCrossOriginFramesBelowTheFold) {
  site.Add("/inner",
           {.body = "<div style='height:600px'></div><button onclick='top.postMessage(`deep`, `*`)'>Deep</button>"});
  site.Add("/middle",
           {.body = "<iframe style='margin:40px;border:9px solid' src='" + site.Url("/inner") + "'></iframe>"});
  Open(
      "<script>onmessage = e => log(e.data)</script><div style='height:2000px'></div><iframe width=500 height=300 "
      "src='" +
      site.UrlAt("localhost", "/middle") + "'></iframe>");
  const std::string button = RefOf(Do("snapshot"), "button", "Deep");
  Do("click", On(button));
  Do("wait", On("[data-log=deep]"));
  stream.Eval("document.body.insertAdjacentHTML('beforeend', '<div id=veil style=position:fixed;inset:0></div>')");
  EXPECT_THAT(TryBriefly("click", On(button)), FailsWith("engine_error", "covered"));
}

TEST_F(PointerTest, AReplyWaitsForAndReportsWhatTheClickSetOff) {
  Open(
      R"html(<a id=slow href="/cases/gauge.html?delay=300">a</a> <a id=tab target=_blank href=/cases/timetable.html>b</a>
      <button onclick="log(prompt('Name?'))">c</button>)html");
  Do("dialog", {{"action", "accept"}, {"promptText", "Oak"}});
  EXPECT_THAT(
      Try("click", On("button")),
      Has(R"({"click": {"dialogOpened": true}, "effects": {"dialogs": [{"type": "prompt", "message": "Name?", "accepted": true}]}})"));
  Do("click", On("button"));
  EXPECT_EQ(Log(), "Oak ");
  EXPECT_THAT(Try("dialog"), FailsWith("invalid_argument"));
  EXPECT_THAT(Try("click", On("#tab")), Has(R"({"effects": {"newTabs": [{"tabId": "t2"}]}})"));
  const Json reply = stream.Try("click", On("#slow"), {{"include", {{"content", "text"}}}});
  EXPECT_THAT(
      reply,
      Has(R"({"effects": {"navigation": {"status": 200}}, "included": {"content": {"content": "River level 1.8 m"}}})"));
}

TEST_F(PointerTest, AClickThatLeadsNowhereGoodSaysSo) {
  Open("<a id=private href='http://127.0.0.2:4444/'>a</a>");
  EXPECT_THAT(Try("click", On("#private")), FailsWith("blocked_private_host"));
  Open("<a href=/_/silent>a</a>");
  EXPECT_THAT(TryBriefly("click", On("a")),
              Has(R"({"click": {"clicked": true}, "effects": {"navigation": {"loading": true}}})"));
}

TEST_F(PointerTest, OpensALinkInANewTab) {
  Open("<a href=/cases/gauge.html><b>a</b></a><p>b</p>");
  EXPECT_THAT(Try("click", On("p", {{"newTab", true}})), FailsWith("engine_error", "not_a_link"));
  EXPECT_THAT(Do("click", On("b", {{"newTab", true}})), Text("url", site.Url("/cases/gauge.html")));
  EXPECT_EQ(stream.TextOf("p"), "River level 1.8 m");
}

TEST_F(PointerTest, HoverOpensAMenu) {
  Open(
      "<style>nav a {display:none} nav:hover a {display:block}</style><nav>Menu <a href=# "
      "onclick='log(1)'>Item</a></nav>");
  Do("hover", On("nav"));
  Do("click", On("a"));
  EXPECT_EQ(Log(), "1");
}

TEST_F(PointerTest, DragsByPointerEventsAndNoticesARefusedDrop) {
  Open(
      R"html(<div id=a style="width:50px;height:50px" onpointerdown="log('down')"></div><p id=card draggable=true>card</p>
      <div id=b style="margin:1500px 300px;width:50px;height:50px" onpointerup="log('up')"></div>)html");
  Do("drag", {{"source", "#a"}, {"target", "#b"}});
  EXPECT_THAT(TryBriefly("drag", {{"source", "#a"}, {"target", "#none"}}), FailsWith("engine_error", "not_found"));
  EXPECT_EQ(Log(), "down up");
  EXPECT_THAT(Try("drag", {{"source", "#card"}, {"target", "#b"}}), FailsWith("engine_error", "drop_refused"));
}

TEST_F(PointerTest, TheMouseGoesWhereItIsTold) {
  Open(R"html(<body style="height:3000px" onclick="log([event.x, event.y])">text)html");
  Do("mouse", {{"action", "move"}, {"x", 40}, {"y", 50}});
  Do("mouse", {{"action", "down"}});
  Do("mouse", {{"action", "up"}});
  EXPECT_EQ(Log(), "40,50");
  Do("mouse", {{"action", "wheel"}, {"dy", 300}});
  Do("wait", {{"fn", "scrollY === 300"}});
  EXPECT_THAT(Try("mouse", {{"action", "move"}}), FailsWith("invalid_argument"));
}

TEST_F(PointerTest, ScrollsThePageOrItsMainPane) {
  Open("<p id=top style='height:1000px;margin:0'>a</p><p id=end style='height:99px'>b</p><p id=no hidden>c</p>");
  EXPECT_THAT(Do("scroll", {{"direction", "down"}, {"px", 200}}), Has(R"({"scrolled": true, "y": 200})"));
  Do("scroll", {{"direction", "up"}});
  EXPECT_THAT(Do("scroll", {{"direction", "up"}}), Has(R"({"scrolled": false, "y": 0})"));
  EXPECT_THAT(Try("scroll", On("#top", {{"direction", "down"}})), FailsWith("engine_error", "not_scrollable"));
  Do("scrollintoview", On("#end"));
  EXPECT_EQ(stream.Eval("end.getBoundingClientRect().bottom < innerHeight"), true);
  EXPECT_THAT(TryBriefly("scrollintoview", On("#no")), FailsWith("engine_error", "hidden"));
  Open("<main style='position:fixed;inset:0;overflow:auto'><p style='height:3000px'>a</p></main>");
  Do("scroll", {{"direction", "down"}});
  EXPECT_EQ(stream.Eval("document.querySelector('main').scrollTop"), 500);
}

TEST_F(PointerTest, FindsByMeaningAndActsOnRefs) {
  Open(R"html(<body onclick="log(event.target.id)"><button id=a>Save all</button><button id=b>Save</button>
      <label>City <input id=c></label><input id=d placeholder="Post code"><img id=e alt=Logo width=9 height=9 src=x>
      <i id=f title=Help>?</i><i id=g data-testid=g>!</i><ul><li id=h>1<li id=i>2<li id=j>3</ul>)html");
  for (const Json& query : R"([{"by": "role", "query": "button", "name": "save"}, {"by": "text", "query": "all"},
      {"by": "label", "query": "city"}, {"by": "placeholder", "query": "Post"}, {"by": "alt", "query": "Logo"},
      {"by": "title", "query": "Help"}, {"by": "testid", "query": "g"}, {"by": "first", "query": "li"},
      {"by": "nth", "query": "li", "index": 1}, {"by": "last", "query": "li"}])"_json) {
    Do("find", query);
  }
  EXPECT_EQ(Log(), "b a c d e f g h i j");
  EXPECT_THAT(Do("find", {{"by", "role"}, {"query", "list"}, {"action", "text"}}), Text("text", "1\n2\n3"));
  EXPECT_THAT(TryBriefly("find", {{"by", "text"}, {"query", "save"}, {"exact", true}}),
              FailsWith("engine_error", "not_found"));
  const std::string city = RefOf(Do("snapshot"), "textbox", "City");
  EXPECT_THAT(Do("act", {{"ref", city}, {"action", "fill"}, {"value", "Oslo"}}),
              Has(R"({"action": "fill", "result": {"filled": true}})"));
  EXPECT_EQ(stream.Eval("c.value"), "Oslo");
  EXPECT_THAT(Try("act", {{"ref", city}, {"action", "fill"}}), FailsWith("invalid_argument"));
}

TEST_F(PointerTest, AClickThatIsLostToARebuiltButtonIsNoSuccess) {
  Open(R"html(<input onchange="w.innerHTML = w.innerHTML"><div id=w><button onclick="log('sent')">Go</button></div>
      <p onmousedown="log('picked'); remove()">Option</p>)html");
  Do("fill", On("input", {{"text", "a"}}));
  EXPECT_THAT(Try("click", On("button")), FailsWith("engine_error", "no_effect"));
  Do("click", On("p"));
  EXPECT_EQ(Log(), "picked");
}

TEST_F(PointerTest, ClicksACardBesideItsButtonAndAButtonThatPulses) {
  Open(
      R"html(<div id=card style="width:300px;text-align:center" onclick="log(event.target.id)">a <button id=no>Delete</button> b</div>
      <style>@keyframes pulse { 50% { scale: 1.1 } }</style>
      <button style="animation:pulse 1s infinite" onclick="log('pulsing')">Sign<br>in<i hidden>x</i> now</button>)html");
  Do("click", On("#card"));
  Do("click", On("text=Sign in now"));
  EXPECT_EQ(Log(), "card pulsing");
}

TEST_F(PointerTest, ARefInAListsOnlyRowDiesWhenItsTextIsReplacedButNotAddedTo) {
  Open("<table><tr><th>State<th>Order<tr><td>Pending<td id=n>17<td><button>Void</button></table>");
  const std::string ref = RefOf(Do("snapshot"), "button", "Void");
  stream.Eval("n.append(Object.assign(document.createElement('i'), {textContent: 'overdue'}))");
  Do("hover", On(ref));
  stream.Eval("n.textContent = 18");
  EXPECT_THAT(Try("click", On(ref)), FailsWith("engine_error", "stale_ref"));
}

TEST_F(PointerTest, ADragThatChangesNothingIsNoSuccess) {
  Open("<body style='user-select:none'><p id=a>a</p><p id=b>b</p>");
  EXPECT_THAT(Try("drag", {{"source", "#a"}, {"target", "#b"}}), FailsWith("engine_error", "no_effect"));
}

TEST_F(PointerTest, ScrollsAModalAndNotThePageThatItLocks) {
  Open(
      "<body style='overflow:hidden;height:4000px'><main style='position:fixed;inset:50px;overflow:auto'><p "
      "style='height:3000px'>a");
  Do("scroll", {{"direction", "down"}});
  EXPECT_EQ(stream.Eval("[scrollY, document.querySelector('main').scrollTop]"), (Json{0, 500}));
}

TEST_F(PointerTest, ActsInATallSandboxedFrameWithinAPane) {
  Open(R"html(<div style="height:300px;overflow:auto"><iframe sandbox style="height:2000px"
      srcdoc="<input type=checkbox style='margin-top:1900px'>"></iframe></div>)html");
  EXPECT_THAT(Try("click", On("iframe")), FailsWith("engine_error", "in_frame"));
  Do("frame", {{"target", "iframe"}});
  EXPECT_THAT(Do("check", On("input")), Has(R"({"checked": true})"));
}

}  // namespace
}  // namespace browserd::testing
