#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/subprocess.h"

namespace browserd::testing {

// A value for BROWSERD_SECRET_KEY, which a shared store needs.
inline constexpr const char* kSecretKey = "a2V5IGZvciB0ZXN0cywgd2hpY2ggaXMgMzIgbG9uZy4=";

// The path of a server that tools/test installs, such as "nginx".
std::string ServerProgram(std::string_view name);

// A real Valkey on loopback, which runs from construction and keeps nothing on disk unless told to SAVE.
class Valkey {
 public:
  struct Options {
    std::string password;
    // A PEM file with a key and certificate. With one, it speaks only TLS.
    std::string certificate;
  };

  Valkey() : Valkey(Options()) {}
  explicit Valkey(Options options);

  // Without the password.
  std::string url() const;
  uint16_t port() const { return port_; }

  // As `kill -9` would.
  void Stop() { process_.reset(); }
  // On the same port, empty or with what was last saved.
  void Restart();

  // Its connections stay open, and nothing is answered.
  void Freeze() const;
  void Thaw() const;

  // What valkey-cli prints.
  std::string Run(const std::vector<std::string>& command) const;

  // Everything that it holds, as an uncompressed snapshot. Restart() then starts from this.
  std::string Save() const;

 private:
  Options options_;
  uint16_t port_;
  std::string folder_;
  std::optional<Subprocess> process_;
};

}  // namespace browserd::testing
