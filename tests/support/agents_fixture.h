#pragma once

#include <map>

#include "tests/support/fake_model.h"
#include "tests/support/test_stream.h"

namespace browserd::testing {

// The agents "red" and "blue", whose keys are "red-key" and "blue-key", and the operator's "operator-key".
// `red` is merged into that agent's configuration.
Json TwoAgents(const Json& red = Json::object());

// A token of this client's for one user.
std::string TokenFor(const TestClient& client, const std::string& user, Json options = Json::object());

// Replaces a file in one step.
void Rewrite(const std::string& path, std::string_view bytes);

// The body of a GET on the server's HTTP port, after its status and a space.
std::string HttpGet(const TestServer& server, const std::string& path,
                    const std::map<std::string, std::string>& headers = {});

}  // namespace browserd::testing
