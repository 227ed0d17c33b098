#pragma once

#include <memory>
#include <string>

#include "engine/base/loop.h"

namespace browserd {

// The Prometheus series. Labels come only from the server's own vocabulary and configuration. Thread-safe.
class Metrics {
 public:
  struct Load {
    int open = 0;
    int capacity = 1;
    int queued = 0;
    int ready = 0;
    int processes = 0;
  };

  Metrics();
  ~Metrics();

  // An empty `code` is a success.
  void CountRpc(const std::string& agent, const std::string& method, Duration took, const std::string& code);
  void CountCommand(const std::string& agent, const std::string& command, Duration took, const std::string& code);
  void CountBlocked(const std::string& code);
  void CountClosed(const std::string& cause);
  void CountModelUse(const std::string& agent, const std::string& model, int64_t input_tokens, int64_t output_tokens,
                     double usd);
  void CountForwarded();
  void CountRowsLost(size_t count);
  void SetLoad(const Load& load);

  // In the text format. The series that name agents are for the operator alone.
  std::string Text(bool by_agent) const;

 private:
  struct Series;

  void CountRefusal(const std::string& agent, const std::string& code);

  std::unique_ptr<Series> series_;
};

}  // namespace browserd
