#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace browserd::testing {

// Carries TCP connections to a port on loopback, and can be cut.
class Cable {
 public:
  // `target` is "127.0.0.1:PORT".
  explicit Cable(const std::string& target);
  ~Cable();

  std::string address() const;

  // Ends the connections that are open. New ones work.
  void Cut();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace browserd::testing
