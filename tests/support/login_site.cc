#include "tests/support/login_site.h"

#include <absl/strings/str_cat.h>

#include <filesystem>

#include "tests/support/files.h"

namespace browserd::testing {
namespace {

constexpr std::string_view kPrelude = R"(<body><script type=module>
  const done = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
  const opening = indexedDB.open('auth');
  opening.onupgradeneeded = () => opening.result.createObjectStore('users');
  const users = (await done(opening)).transaction('users', 'readwrite').objectStore('users');
  const show = text => users.transaction.oncomplete = () => document.body.innerHTML = `<p id=done>${text}`;
)";

}  // namespace

LoginSite::LoginSite(const std::string& address) : Site({.address = address}) {
  Handle("/in", [](HttpRequest request) {
    const std::string name = request.query["name"];
    return HttpReply{
        .body = absl::StrCat(kPrelude, "const name = '", name, R"(';
                       for (const area of [localStorage, sessionStorage]) name ? area.name = name : delete area.name;
                       name ? users.put({name, since: new Date(0)}, 1) : users.delete(1);
                       show('done')</script>)"),
        .headers = {{"Set-Cookie", absl::StrCat("name=", name, "; HttpOnly", name.empty() ? "; Max-Age=0" : "")}}};
  });
  Handle("/who", [](HttpRequest request) {
    const std::string& cookies = request.headers["cookie"];
    const size_t at = cookies.find("name=");
    const std::string name = at == std::string::npos ? "-" : cookies.substr(at + 5, cookies.find(';', at) - at - 5);
    return HttpReply{.body = absl::StrCat(
                         kPrelude, "const user = await done(users.get(1)); show(`", name,
                         " ${localStorage.name ?? '-'} ${user?.since.getTime() === 0 ? user.name : '-'}`)</script>")};
  });
}

void LoginSite::LogIn(TestStream& session, const std::string& name) const {
  session.Do("navigate", {{"url", LogInUrl(name)}});
  session.Do("wait", On("#done"));
}

std::string LoginSite::Who(TestStream& session) const {
  session.Do("navigate", {{"url", Url("/who")}});
  return session.TextOf("#done");
}

std::string LoginSite::Who(const TestClient& server, Json request) const {
  request["waitFor"] = "#done";
  const Json page = server.ReadUrl(Url("/who"), request);
  return StringAt(page, page.contains("code") ? "code" : "content");
}

std::string BytesUnder(const std::string& folder) {
  std::string bytes;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) bytes += Contents(entry.path());
  }
  return bytes;
}

}  // namespace browserd::testing
