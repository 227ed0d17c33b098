#pragma once

#include <string>

#include "tests/support/site.h"
#include "tests/support/test_stream.h"

namespace browserd::testing {

// A site that keeps a login in every place that a browser has, and shows what it finds there.
class LoginSite : public Site {
 public:
  explicit LoginSite(const std::string& address = "127.0.0.1");

  // Logs in by a cookie, localStorage, sessionStorage and IndexedDB. An empty name logs out.
  void LogIn(TestStream& session, const std::string& name) const;
  std::string LogInUrl(const std::string& name) const { return Url("/in?name=" + name); }

  // The names in the cookie, localStorage and IndexedDB, as in "ann ann ann", with "-" for none.
  std::string Who(TestStream& session) const;
  // The same by a read. A failed one gives its code.
  std::string Who(const TestClient& server, Json request = Json::object()) const;
};

// All the bytes of the files under a folder.
std::string BytesUnder(const std::string& folder);

}  // namespace browserd::testing
