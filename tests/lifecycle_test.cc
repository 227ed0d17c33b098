// The server's life: isolation, capacity, cancellation, crashes and stopping.
#include <csignal>
#include <future>
#include <thread>

#include "tests/support/name_server.h"
#include "tests/support/test_server.h"
#include "tests/support/test_stream.h"

namespace browserd::testing {
namespace {

class LifecycleTest : public ::testing::Test {
 protected:
  // Starts a read that cannot finish, and returns once its request has arrived.
  std::future<Json> Hang(const TestServer& server, grpc::ClientContext* context = nullptr) {
    const int before = site.Hits("/_/silent");
    auto reply =
        std::async(std::launch::async, [&, context] { return server.Read({{"url", site.Url("/_/silent")}}, context); });
    EXPECT_TRUE(Eventually([&] { return site.Hits("/_/silent") > before; }));
    return reply;
  }
  static bool AllEnd(const std::vector<pid_t>& processes) {
    return !processes.empty() && Eventually([&] { return std::ranges::none_of(processes, IsAlive); });
  }

  Site site;
  const std::string page = site.Page("<p>fine</p>");
};

TEST_F(LifecycleTest, AReadSeesNothingOfAnEarlierOne) {
  site.Add("/cached",
           {.body = "x", .headers = {{"Cache-Control", "max-age=3600"}, {"Set-Cookie", "server=1; Max-Age=3600"}}});
  const std::string url = site.Page(R"(<body><script type=module>
      const seen = [document.cookie, localStorage.length, sessionStorage.length, window.name,
        (await indexedDB.databases()).length, (await caches.keys()).length,
        (await navigator.serviceWorker.getRegistrations()).length];
      document.cookie = 'script=1; max-age=3600'; localStorage.a = sessionStorage.a = window.name = 'a';
      await new Promise(done => indexedDB.open('a').onsuccess = done); await caches.open('a');
      await navigator.serviceWorker.register('/ways-out-worker.js?/nothing'); await (await fetch('/cached')).text();
      document.body.innerHTML = `<p>${seen}</p>`;</script>)");
  for (int i = 1; i <= 4; ++i) {
    EXPECT_THAT(SharedServer().ReadUrl(url, {{"waitFor", "p"}, {"sessionKey", "same"}}),
                Text("content", ",0,0,,0,0,0"));
    EXPECT_EQ(site.Hits("/cached"), i);
  }
}

TEST_F(LifecycleTest, AReadSeesNothingOfTheWarmUpHoweverFarItGot) {
  const std::string url = site.Page(R"(<body><script>
      document.write([history.length, document.referrer, window.name, frames.length, document.styleSheets.length,
        document.fonts.size, performance.getEntriesByType('resource').length, typeof bundle,
        navigator.userActivation.hasBeenActive, document.documentElement.scrollHeight])</script>)");
  const TestServer cold({{"pool", {{"warmSessions", 0}}}});
  const TestServer warm({{"pool", {{"warmSessions", 1}}}});
  const Json expected = cold.ReadUrl(url);
  ASSERT_THAT(expected, Succeeds());
  for (const int pause : {0, 40, 60, 80, 100, 150, 600}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(pause));
    EXPECT_EQ(warm.ReadUrl(url), expected) << pause;
  }
}

TEST_F(LifecycleTest, ChromiumIsSandboxedAndGetsNoSecrets) {
  TestServer server(Json::object(), {"OPENAI_API_KEY=planted"});
  ASSERT_THAT(server.ReadUrl(page), Succeeds());
  const pid_t browser = Descendants(server.process().pid(), "--remote-debugging-pipe").at(0);
  EXPECT_THAT(Contents(absl::StrCat("/proc/", browser, "/environ")),
              AllOf(HasSubstr("HOME="), Not(HasSubstr("planted"))));
  EXPECT_TRUE(Eventually([&] {
    return std::ranges::any_of(Descendants(server.process().pid(), "--type=renderer"), [](pid_t renderer) {
      return Contents(absl::StrCat("/proc/", renderer, "/status")).contains("Seccomp:\t2");
    });
  }));
}

TEST_F(LifecycleTest, WorksAsRoot) {
  const Finished read =
      RunProgram({"unshare", "--map-root-user", kBrowserd, "read", page, "--allow-private-host", "127.0.0.1"});
  EXPECT_EQ(read.out, "fine\n") << read.err;
}

TEST_F(LifecycleTest, CancellationAndDeadlinesFreeTheSession) {
  const TestServer server(Json{{"pool", {{"maxSessions", 1}}}});
  grpc::ClientContext cancelled;
  auto reply = Hang(server, &cancelled);
  cancelled.TryCancel();
  EXPECT_THAT(reply.get(), FailsWith("cancelled"));
  EXPECT_TRUE(Eventually([&] { return site.open_connections() == 0; }));

  grpc::ClientContext hurried;
  hurried.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(1));
  EXPECT_THAT(server.Read({{"url", site.Page("<script>for (;;);</script>")}}, &hurried), FailsWith("timeout"));
  EXPECT_THAT(server.ReadUrl(page), Succeeds());
}

TEST_F(LifecycleTest, AFullPoolQueuesThenRefuses) {
  const TestServer server(Json{{"pool", {{"maxSessions", 1}, {"queueTimeoutMs", 2000}}}});
  grpc::ClientContext holder;
  auto held = Hang(server, &holder);
  EXPECT_THAT(server.ReadUrl(page), AllOf(FailsWith("session_cap"), Has(R"({"grpc": 8, "retryAfterMs": 1000})")));
  auto queued = std::async(std::launch::async, [&] { return server.ReadUrl(page); });
  holder.TryCancel();
  held.wait();
  EXPECT_THAT(queued.get(), Succeeds());
}

TEST_F(LifecycleTest, ACrowdThatChromiumCannotServeInTimeIsRefused) {
  const TestServer server(Json{{"chromium", WriteScratch("chromium", "#!/bin/sh\nexec sleep 60\n")}});
  const auto read = [&] { return server.ReadUrl(page, {{"timeoutMs", 1000}}); };
  std::vector<std::future<Json>> crowd(12);
  for (auto& reply : crowd) reply = std::async(std::launch::async, read);
  std::vector<Json> replies(crowd.size());
  std::ranges::transform(crowd, replies.begin(), [](auto& reply) { return reply.get(); });
  EXPECT_THAT(replies, ::testing::Contains(FailsWith("session_cap")));
}

TEST_F(LifecycleTest, AReadWhoseChromiumCrashesIsRetriedOnce) {
  TestServer server;
  for (const std::string victim : {"--type=renderer", "--remote-debugging-pipe"}) {
    for (const int crashes : {1, 2}) {
      std::atomic<int> visits = 0;
      site.Handle("/crash", [&](const HttpRequest&) {
        if (++visits > crashes) return HttpReply{.body = "document.write('survived')"};
        for (const pid_t pid : Descendants(server.process().pid(), victim)) kill(pid, SIGKILL);
        return HttpReply{};
      });
      const Json read = server.ReadUrl(site.Page("<script src=/crash></script>"));
      EXPECT_EQ(visits, 2) << victim;
      EXPECT_THAT(read, Has(crashes == 1 ? R"({"content": "survived"})" : R"({"reason": "crashed"})")) << victim;
    }
  }
}

TEST_F(LifecycleTest, APageThatEatsMemoryIsEnded) {
  const TestServer server(Json{{"pool", {{"maxPageMemoryMb", 200}}}});
  const std::string hog =
      site.Page("<script>a = []; setInterval(() => a.length < 40 && a.push(new Uint8Array(2e7).fill(1)), 20)</script>");
  EXPECT_THAT(server.ReadUrl(hog, {{"waitFor", "#never"}}), FailsWith("engine_error", "crashed"));
  EXPECT_THAT(server.ReadUrl(page), Succeeds());
}

TEST_F(LifecycleTest, APageIsNotBlamedForABrowserThatStalls) {
  TestServer server;
  TestStream stream(server);
  stream.Do("navigate", {{"url", page}});
  const std::vector<pid_t> chromium = Descendants(server.process().pid());
  for (const pid_t pid : chromium) kill(pid, SIGSTOP);
  const std::jthread thaw([&] {
    // Longer than a page may be silent, and shorter than a browser may.
    std::this_thread::sleep_for(std::chrono::seconds(12));
    for (const pid_t pid : chromium) kill(pid, SIGCONT);
  });
  EXPECT_EQ(stream.TextOf("p"), "fine");
}

TEST_F(LifecycleTest, MemoryThatAPagePutsInOtherProcessesCountsAsItsOwn) {
  const TestServer server(
      Json{{"pool", {{"maxPageMemoryMb", 150}}}, {"allowPrivateHosts", Json::array({"127.0.0.0/8"})}});
  Site everywhere({.address = "0.0.0.0"});
  everywhere.Add("/heavy", {.body = "<script>kept = new Uint8Array(8e7).fill(1)</script>"});
  everywhere.Add("/busy", {.body = "<script>kept = new Uint8Array(8e7).fill(1); for (;;);</script>"});
  everywhere.Add("/large", {.body = std::string(10'000'000, 'a')});
  TestStream bystander(server);
  bystander.Do("navigate", {{"url", page}});
  for (const std::string step : {
           // One buffer, so that the page's own process stays small.
           "kept.push(new Blob([window.bytes ||= new Uint8Array(1e7).fill(1)]))",
           "kept.push(await (await fetch('/large')).blob())",
           "if (n < 5) document.body.appendChild(document.createElement('iframe')).src = "
           "`//127.0.1.${n}:${location.port}/heavy`",
           "if (n < 5) document.body.appendChild(document.createElement('iframe')).src = "
           "`//127.0.1.${n}:${location.port}/busy`",
       }) {
    everywhere.Add("/hog", {.body = "<body><script type=module>window.kept = []; for (let n = 0; n < 100; ++n) {" +
                                    step + "; await new Promise(go => setTimeout(go, 30)) }</script>"});
    TestStream hog(server);
    const Json opened = hog.Try("navigate", {{"url", everywhere.UrlAt("127.0.0.1", "/hog")}});
    EXPECT_THAT(opened.contains("code") ? opened : hog.Try("wait", On("#never")), FailsWith("session_lost", "crashed"))
        << step;
  }
  EXPECT_EQ(bystander.TextOf("p"), "fine");
}

TEST_F(LifecycleTest, ALoadThatAChangeOfAddressCutsOffIsTriedAgain) {
  // Only the root of a network can change its addresses, so the test starts over in one of its own.
  if (geteuid() != 0) {
    const std::string folder = ScratchPath("inside");
    std::filesystem::create_directory(folder);
    const Finished inside =
        RunProgram({"unshare", "--map-root-user", "--net", "sh", "-c", R"(ip link set lo up && exec "$@")", "sh",
                    std::filesystem::read_symlink("/proc/self/exe"), "--gtest_filter=*.ALoadThatAChangeOfAddress*"},
                   "", {"TEST_TMPDIR=" + folder});
    EXPECT_THAT(inside.out, HasSubstr("[  PASSED  ] 1 test")) << inside.err;
    return;
  }
  const TestServer server(Json{{"chromium", ChromiumWith("--ignore-certificate-errors")}});
  const Site secure({.certificate = MakeCertificate()});
  std::once_flag changed;
  const NameServer names([&](const std::string&) {
    std::call_once(changed, [&] {
      EXPECT_EQ(RunProgram({"ip", "address", "add", "192.0.2.9/32", "dev", "lo"}).status, 0);
      EXPECT_TRUE(Eventually([&] { return !server.Logged("navigation").empty(); })) << "no error page came";
    });
    return "127.0.0.1";
  });
  EXPECT_THAT(server.ReadUrl(absl::StrCat("https://river.example:", secure.port(), "/cases/gauge.html")),
              Text("content", "River level 1.8 m"));
}

TEST_F(LifecycleTest, FiveHundredReadsLeaveNoProcessBehind) {
  TestServer server(Json{{"pool", {{"recycleAfterSessions", 120}}}});
  ASSERT_THAT(server.ReadUrl(page), Succeeds());
  const pid_t pid = server.process().pid();
  const std::vector<pid_t> first_chromium = Descendants(pid, "--window-size=1,1");
  std::vector<std::jthread> readers;
  readers.reserve(4);
  for (int i = 0; i < 4; ++i) {
    readers.emplace_back([&] {
      for (int n = 0; n < 125; ++n) EXPECT_THAT(server.ReadUrl(page), Text("content", "fine"));
    });
  }
  readers.clear();
  EXPECT_TRUE(AllEnd(first_chromium));
  // What remains once the kept renderers have had their 30 s: for each purpose a browser, its helpers and two pages.
  const auto only_warm_pool = [&] {
    return Descendants(pid).size() <= 14 && std::ranges::all_of(Descendants(pid), IsAlive);
  };
  EXPECT_TRUE(Eventually(only_warm_pool, std::chrono::seconds(90))) << Descendants(pid).size();
  const std::vector<pid_t> remaining = Descendants(pid);
  server.process().Signal(SIGTERM);
  EXPECT_EQ(server.process().Wait(), 0);
  EXPECT_TRUE(std::ranges::none_of(remaining, IsAlive));
}

TEST_F(LifecycleTest, KillingTheServerLeavesNoProcessAndTheNextSweepsItsProfile) {
  const std::string folder = ScratchPath("t");
  std::filesystem::create_directory(folder);
  TestServer server(Json::object(), {"TMPDIR=" + folder});
  auto spinning = std::async(std::launch::async, [&] {
    return server.ReadUrl(
        site.Page("<script>x = new XMLHttpRequest; x.open('GET', '/spin', false); x.send(); for (;;);</script>"));
  });
  ASSERT_TRUE(Eventually([&] { return site.Hits("/spin") > 0; }));
  const std::vector<pid_t> processes = Descendants(server.process().pid());
  server.process().Signal(SIGKILL);
  server.process().Wait();
  spinning.wait();
  EXPECT_TRUE(AllEnd(processes));
  {
    const TestServer next(Json::object(), {"TMPDIR=" + folder});
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(LifecycleTest, SigtermAnswersTheCallsInHand) {
  TestServer server;
  auto reply = Hang(server);
  server.process().Signal(SIGTERM);
  EXPECT_THAT(reply.get(), FailsWith("BROWSER_UNAVAILABLE"));
  EXPECT_EQ(server.process().Wait(), 0);
}

TEST_F(LifecycleTest, SaysWhyChromiumIsMissingOrDoesNotStart) {
  EXPECT_THAT(TestServer(Json{{"chromium", "/no/chromium"}}).ReadUrl(page), FailsWith("BROWSER_WORKER_NOT_CONFIGURED"));
  const std::string broken = WriteScratch("chromium", "#!/bin/sh\necho 'No usable sandbox!' >&2\n");
  EXPECT_THAT(TestServer(Json{{"chromium", broken}}).ReadUrl(page),
              AllOf(FailsWith("engine_unavailable"), Text("error", HasSubstr("--no-sandbox"))));
}

}  // namespace
}  // namespace browserd::testing
