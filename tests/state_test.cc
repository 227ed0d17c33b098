// Saved states, and their files.
#include <absl/strings/escaping.h>

#include "tests/support/login_site.h"

namespace browserd::testing {
namespace {

Json Act(const std::string& action, const std::string& name = "") { return {{"action", action}, {"name", name}}; }

Json Importing(const Json& file) { return {{"action", "import"}, {"data", absl::Base64Escape(file.dump())}}; }

class StateTest : public ::testing::Test {
 protected:
  const std::string user = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  const LoginSite site;
  TestStream first{SharedServer(), {{"user", user}}};
  TestStream second{SharedServer(), {{"user", user}}};
};

TEST_F(StateTest, CarriesEveryOriginToAnotherSessionWithoutContactingIt) {
  const LoginSite left("127.0.0.2");
  const TestServer server({{"allowPrivateHosts", {"127.0.0.0/8"}}});
  TestStream from(server);
  TestStream to(server);
  left.LogIn(from, "bob");
  site.LogIn(from, "ann");
  const size_t requests = site.requests().size() + left.requests().size();
  EXPECT_THAT(from.Do("state", Act("save", "both")),
              Has(R"({"saved": true, "cookies": 2, "origins": 2, "skipped": []})"));
  EXPECT_THAT(to.Try("session_open", {{"state", "both"}}), Has(R"({"code": null, "effects": null})"));
  EXPECT_EQ(site.requests().size() + left.requests().size(), requests);
  EXPECT_THAT(to.Do("tab"), Has(R"({"tabs": [{"tabId": "t1", "url": "about:blank"}]})"));
  EXPECT_THAT(to.Do("network", {{"action", "requests"}}), Has(R"({"requests": []})"));

  EXPECT_EQ(left.Who(to), "bob bob bob");
  EXPECT_EQ(site.Who(to), "ann ann ann");
  EXPECT_EQ(to.Eval("const was = sessionStorage.name; sessionStorage.name = 'later'; was"), "ann");
  to.Do("reload");
  EXPECT_EQ(to.Eval("sessionStorage.name"), "later");
}

TEST_F(StateTest, ListsAndClearsWithoutASession) {
  EXPECT_THAT(first.Try("state", Act("save")), FailsWith("no_page"));
  site.LogIn(first, "ann");
  first.Do("state", Act("save"));
  EXPECT_THAT(first.Try("state", Act("save", "../up")), FailsWith("invalid_argument"));
  EXPECT_THAT(second.Try("state", Act("list")), Has(R"({"engine": "none", "state": {"names": ["default"]}})"));
  EXPECT_THAT(second.Do("state", Act("clear", "default")), Has(R"({"cleared": true})"));
  EXPECT_THAT(second.Do("state", Act("clear", "default")), Has(R"({"cleared": false})"));
  EXPECT_THAT(second.Try("state", Act("load")), FailsWith("not_found"));
}

TEST_F(StateTest, LoadingReplacesAnotherLoginOfAnOpenPage) {
  site.LogIn(first, "ann");
  first.Do("state", Act("save"));
  site.LogIn(second, "bob");
  second.Eval("document.cookie = 'cart=bob'; localStorage.cart = 'bob'");
  second.Do("state", Act("load"));
  EXPECT_EQ(site.Who(second), "ann ann ann");
  EXPECT_EQ(second.Eval("document.cookie + Object.keys(localStorage) + sessionStorage.name"), "nameann");
}

TEST_F(StateTest, ABadFileChangesNothing) {
  site.LogIn(first, "ann");
  Json file =
      R"({"cookies": [{"name": "name", "value": "bob", "domain": "127.0.0.1"}], "origins": [{"indexedDB": [{"name": "auth",
      "version": 1, "stores": [{"name": "users", "indexes": [], "records": [{"value": "has no key"}]}]}]}]})"_json;
  file["origins"][0]["origin"] = site.Url("");
  EXPECT_THAT(first.Try("state", Importing(file)), FailsWith("invalid_argument", "bad_state"));
  EXPECT_EQ(site.Who(first), "ann ann ann");
}

TEST_F(StateTest, SaysWhatItLeftOut) {
  site.LogIn(first, "ann");
  first.Eval(R"(localStorage.packed = '\ud800'; localStorage.setItem('__proto__', 'kept');
      const opening = indexedDB.open('files');
      opening.onupgradeneeded = () => opening.result.createObjectStore('all').put(new Blob(['a']), 1);
      await new Promise(resolve => opening.onsuccess = resolve); 0)");
  EXPECT_EQ(first.Do("state", Act("export"))["skipped"].size(), 2);
  Json file = Json::parse(first.file);
  file["cookies"].push_back({{"name", "bad"}, {"value", "a;b"}, {"domain", "127.0.0.1"}});
  EXPECT_THAT(second.Do("state", Importing(file)),
              Has(R"({"cookies": 1, "skipped": ["the cookie \"bad\", which the browser refused"]})"));
  EXPECT_EQ(site.Who(second), "ann ann ann");
  EXPECT_EQ(second.Eval("Object.getOwnPropertyNames(localStorage).length + localStorage.getItem('__proto__')"),
            "2kept");
}

TEST_F(StateTest, ReadsTheIndexedDbEncodingOfEarlierPlaywrights) {
  Json file =
      R"({"origins": [{"indexedDB": [{"name": "auth", "version": 1, "stores": [{"name": "users", "indexes": [], "records": [
      {"key": 1, "valueEncoded": {"id": 1, "o": [{"k": "name", "v": "ann"}, {"k": "since", "v": {"d": "1970-01-01T00:00:00.000Z"}},
                                                 {"k": "all", "v": {"id": 2, "a": [{"ref": 1}]}}]}}]}]}]}]})"_json;
  file["origins"][0]["origin"] = site.Url("");
  first.Do("state", Importing(file));
  EXPECT_EQ(site.Who(first), "- - ann");
}

TEST_F(StateTest, KeepsToAllowedDomainsAndToItsOwner) {
  const TestServer server(R"({"agents": [{"name": "a", "apiKeyEnv": "A", "browser": {"allowedDomains": ["127.0.0.1"]}},
                                         {"name": "b", "apiKeyEnv": "B", "browser": {}}]})"_json,
                          {"A=key-of-the-first-agent", "B=key-of-the-second-agent"});
  const auto a = server.As("key-of-the-first-agent");
  const auto b = server.As("key-of-the-second-agent");
  const Json foreign = R"({"cookies": [{"name": "name", "value": "ann", "domain": "localhost"}],
      "origins": [{"origin": "http://localhost", "localStorage": [{"name": "a", "value": "1"}]}]})"_json;
  Json mixed = foreign;
  mixed["cookies"].push_back({{"name", "name"}, {"value", "ann"}, {"domain", "127.0.0.1"}});
  TestStream ann(a, {{"user", "ann"}});
  EXPECT_THAT(ann.Try("state", Importing(foreign)), FailsWith("BROWSER_DOMAIN_NOT_ALLOWED"));
  EXPECT_THAT(
      ann.Do("state", Importing(mixed)),
      Has(R"j({"cookies": 1, "origins": 0, "skipped": ["what is outside allowedDomains (cookies: 1, origins: 1)"]})j"));
  ann.Do("state", Act("save", "shop"));

  for (const auto& [caller, name] : {std::pair(&a, "bob"), std::pair(&b, "ann")}) {
    TestStream other(*caller, {{"user", name}});
    EXPECT_THAT(other.Do("state", Act("list")), Has(R"({"names": []})"));
    EXPECT_THAT(other.Try("state", Act("load", "shop")), FailsWith("not_found"));
    EXPECT_THAT(caller->Ask("Logins/ExportState", {{"name", "shop"}, {"user", name}}), FailsWith("not_found"));
    EXPECT_THAT(caller->Ask("Logins/DeleteState", {{"name", "shop"}, {"user", name}}), Has(R"({"deleted": false})"));
  }
  EXPECT_THAT(b.Ask("Logins/ListStates", {{"user", "ann"}, {"agent", "a"}}), FailsWith("permission_denied"));
  const auto bob = server.As(StringAt(a.Ask("Management/CreateToken", {{"user", "bob"}}), "token"));
  EXPECT_THAT(bob.Ask("Logins/ExportState", {{"name", "shop"}, {"user", "ann"}}), FailsWith("permission_denied"));
  EXPECT_THAT(a.Ask("Logins/ListStates", {{"user", "ann"}}), Has(R"({"names": ["shop"]})"));
}

TEST_F(StateTest, TheCommandLineMovesFiles) {
  const auto browserd = [&](std::vector<std::string> arguments, const std::string& input = "") {
    arguments.insert(arguments.begin(), kBrowserd);
    const Finished run = RunProgram(arguments, input, {"BROWSERD_SERVER=" + SharedServer().address()});
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    return run.out;
  };
  const std::string given =
      WriteScratch("état.json", "\xEF\xBB\xBF{\r\n\"origins\": [{\"origin\": \"" + site.Url("") +
                                    "\",\r\n\"localStorage\": [{\"name\": \"name\", \"value\": \"Zoé\"}]}]}\r\n");
  browserd({"states", "import", given, "--name", "shop", "--user", user});
  EXPECT_EQ(browserd({"states", "list", "--user", user}), "shop\n");
  first.Do("state", Act("load", "shop"));
  EXPECT_EQ(site.Who(first), "- Zoé -");

  const std::string stored = ScratchPath("stored.json");
  const std::string live = ScratchPath("live.json");
  browserd({"states", "export", stored, "--name", "shop", "--user", user});
  browserd({"command"}, absl::StrCat(Json{{"state", {{"action", "import"}, {"path", stored}}}}.dump(), "\n",
                                     Json{{"state", {{"action", "export"}, {"path", live}}}}.dump(), "\n"));
  EXPECT_THAT(Contents(live), AllOf(HasSubstr("Zoé"), Contents(stored)));
  for (const std::string& path : {stored, live}) {
    using std::filesystem::perms;
    EXPECT_EQ(std::filesystem::status(path).permissions(), perms::owner_read | perms::owner_write);
  }
  browserd({"states", "delete", "--name", "shop", "--user", user});
  EXPECT_THAT(first.Do("state", Act("list")), Has(R"({"names": []})"));
}

}  // namespace
}  // namespace browserd::testing
