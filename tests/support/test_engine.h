#pragma once

#include <string>

#include "policy/json.h"

namespace browserd::testing {

// The engine that the command suites run on: "cloud", or what BROWSERD_TEST_ENGINE names.
std::string TestEngine();

// Makes every browser of a server's configuration use that engine, and starts what it needs.
void UseTestEngine(Json& config);

// Who the suites' calls are for: on the desktop its owner, and otherwise nobody.
std::string TestUser();

}  // namespace browserd::testing
