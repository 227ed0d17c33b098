// Reads of one origin may share a renderer, as long as nothing passes from one to the next.
#include "tests/support/agents_fixture.h"
#include "tests/support/test_server.h"

namespace browserd::testing {
namespace {

// Shows what it finds, then stores all that it can, and goes on doing so to its last moment.
constexpr std::string_view kHoarder = R"(<script src=/kept.js></script><link rel=stylesheet href=/kept.css>
  <img src=/kept.svg><iframe srcdoc=""></iframe><script type=module>
  const files = await navigator.storage.getDirectory();
  const seen = {cookie: document.cookie, local: localStorage.length, session: sessionStorage.length, name: window.name,
    databases: await indexedDB.databases(), caches: await caches.keys(), files: await Array.fromAsync(files.keys()),
    buckets: await navigator.storageBuckets.keys(), locks: await navigator.locks.query(), history: history.length,
    state: history.state, entries: navigation.entries().length, referrer: document.referrer, opener, moves: 0,
    global: typeof planted, active: navigator.userActivation.hasBeenActive, width: innerWidth, scrollY};
  await new Promise(done => indexedDB.open('a').onsuccess = done);
  await caches.open('a');
  await files.getFileHandle('a', {create: true});
  await navigator.storageBuckets.open('bucket');
  navigator.locks.request('a', () => new Promise(() => {}));
  await (await fetch('/kept.json')).text();
  await fetch(OTHER + '/preflighted', {headers: {'X-A': 'a'}});
  fetch('/_/silent', {keepalive: true}).catch(() => {});
  for (let i = 0; i < 50; i++) window.fetchLater?.('/late');
  for (let move = 1; move <= 150; move++) {
    history.replaceState(move, '');
    if (history.state === move) seen.moves++;
  }
  const store = () => {
    Object.prototype.planted = window.name = localStorage.a = sessionStorage.a = Math.random();
    document.cookie = `script=${Math.random()}; max-age=3600`;
  };
  store();
  setInterval(store);
  (async () => { for (;;) store(await navigator.locks.query()); })();
  onpagehide = document.onvisibilitychange = () => { store(); navigator.sendBeacon('/late'); };
  document.body.innerHTML = `<p style="height: 9999px">${JSON.stringify(seen)}</p>`;
  scrollTo(0, 500);</script>)";

class RevisitTest : public ::testing::Test {
 protected:
  static Json Config() {
    return {{"pool", {{"warmSessions", 1}}},
            {"pageCaFile", WriteScratch("authority.pem", Contents(certificate))},
            {"browsers", {{{"name", "first"}}, {{"name", "second"}, {"locale", "de-DE"}}}}};
  }

  // One empty context waits for reads, and one for commands.
  bool Keeps(int count) const {
    return Eventually([&] {
      return HttpGet(server, "/metrics").contains(absl::StrCat("browserd_sessions_ready ", 2 + count, "\n"));
    });
  }
  std::set<pid_t> Renderers() { return {std::from_range, Descendants(server.process().pid(), "--type=renderer")}; }
  Json Read(const std::string& url, Json options = Json::object()) const {
    options.emplace("browser", "first");
    options.emplace("waitFor", "p");
    options.emplace("timeoutMs", 20000);
    return server.ReadUrl(url, std::move(options));
  }

  static inline const std::string certificate = MakeCertificate();
  Site site{{.certificate = certificate}};
  Site other{{.certificate = certificate}};
  TestServer server{Config()};
  const std::string plain = site.Page("<p>plain</p>");
};

TEST_F(RevisitTest, NothingSurvivesInARendererThatIsUsedAgain) {
  const std::vector<std::pair<std::string, std::string>> lasting = {
      {"Cache-Control", "max-age=3600"},
      {"ETag", "\"a\""},
      {"Use-As-Dictionary", "match=\"/*\""},
      {"Set-Cookie", "server=1; Max-Age=3600; Path=/next; Secure; SameSite=None; Partitioned"}};
  const std::map<std::string, std::string> cached = {{"/kept.js", "text/javascript"},
                                                     {"/kept.css", "text/css"},
                                                     {"/kept.svg", "image/svg+xml"},
                                                     {"/kept.json", "application/json"}};
  for (const auto& [path, type] : cached) {
    const bool is_image = type.starts_with("image");
    site.Add(path,
             {.body = is_image ? "<svg xmlns='http://www.w3.org/2000/svg'/>" : "{}", .type = type, .headers = lasting});
  }
  other.Add("/preflighted", {.headers = {{"Access-Control-Allow-Origin", "*"},
                                         {"Access-Control-Allow-Headers", "X-A"},
                                         {"Access-Control-Max-Age", "600"}}});
  const std::string url =
      site.Add("/next", {.body = absl::StrCat("<script>OTHER = '", other.Url(""), "'</script>", kHoarder)});

  const Json fresh = Read(url);
  ASSERT_THAT(fresh, Text("content", HasSubstr(R"("moves":150)")));
  ASSERT_EQ(Read(url), fresh);
  ASSERT_TRUE(Keeps(1));
  const std::set<pid_t> renderers = Renderers();
  constexpr int kReads = 6;
  for (int read = 3; read <= kReads; ++read) {
    EXPECT_EQ(Read(url), fresh);
    // The gauge lags.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    ASSERT_TRUE(Keeps(1));
  }
  EXPECT_EQ(Renderers(), renderers);
  for (const auto& [path, type] : cached) EXPECT_EQ(site.Hits(path), kReads) << path;
  EXPECT_EQ(other.Hits("/preflighted"), 2 * kReads);
  EXPECT_EQ(site.Hits("/late"), 0);
  for (const HttpRequest& request : site.requests()) {
    EXPECT_FALSE(request.headers.contains("if-none-match")) << request.path;
    if (request.path != "/next") continue;
    EXPECT_FALSE(request.headers.contains("cookie") || request.headers.contains("available-dictionary"));
    EXPECT_FALSE(request.resumed_tls);
  }
  EXPECT_TRUE(Eventually([&] { return site.open_connections() == 0; }));
}

TEST_F(RevisitTest, APageThatLeavesWhatCannotBeWipedTakesItsRendererWithIt) {
  site.Add("/worker.js", {.type = "text/javascript"});
  const auto after = [&](std::string_view script) {
    return site.Page(
        absl::StrCat("<body><script type=module>", script, "; document.body.innerHTML += '<p>done'</script>"));
  };
  const std::vector<std::string> stains = {
      after("await new Promise(done => new Worker('data:,postMessage(1)').onmessage = done)"),
      after("await new Promise(done => new SharedWorker('data:,onconnect=e=>e.ports[0].postMessage(1)').port.onmessage "
            "= done)"),
      after("await navigator.serviceWorker.register('/worker.js')"),
      after("const request = new XMLHttpRequest; request.open('GET', '/', false, 'user', 'password'); request.send()"),

      after("open('').close()"),
      site.Page(absl::StrCat("<iframe src='", other.Page("other"),
                             "' onload='document.body.append(document.createElement(`p`), 1)'></iframe>")),
      site.Add("/hints", {.body = "<p>done", .headers = {{"Accept-CH", "Sec-CH-UA-Arch"}}}),
  };
  ASSERT_THAT(Read(plain), Succeeds());
  for (const std::string& url : stains) {
    ASSERT_THAT(Read(plain), Succeeds());
    ASSERT_TRUE(Keeps(1)) << url;
    const std::set<pid_t> renderers = Renderers();
    ASSERT_THAT(Read(url), Succeeds()) << url;
    EXPECT_TRUE(Eventually([&] { return !std::ranges::all_of(renderers, IsAlive); })) << url;
    ASSERT_TRUE(Keeps(0)) << url;
  }
}

TEST_F(RevisitTest, OnlyTheSameUserBrowserAndOriginShareOne) {
  int kept = 0;
  for (const auto& [url, options] :
       std::vector<std::pair<std::string, Json>>{{plain, Json::object()},
                                                 {plain, {{"user", "other"}}},
                                                 {plain, {{"browser", "second"}}},
                                                 {other.Page("<p>other"), Json::object()}}) {
    for (int read = 0; read < 2; ++read) ASSERT_THAT(Read(url, options), Succeeds());
    EXPECT_TRUE(Keeps(++kept)) << options;
    EXPECT_TRUE(Eventually([&] { return std::ssize(Renderers()) == 2 + kept; })) << options;
  }
}

}  // namespace
}  // namespace browserd::testing
