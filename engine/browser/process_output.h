#pragma once

#include <boost/asio/posix/stream_descriptor.hpp>
#include <memory>
#include <string>

#include "engine/base/loop.h"

namespace browserd {

// Reads Chromium's stderr, without which it freezes, and keeps the end of it.
class ProcessOutput {
 public:
  // Takes over `descriptor`.
  ProcessOutput(Loop& loop, int descriptor);
  ProcessOutput(const ProcessOutput&) = delete;
  ProcessOutput& operator=(const ProcessOutput&) = delete;
  ~ProcessOutput();

  // `engine_unavailable`, in Chromium's own words if it left any.
  Task<> ExplainFailedStart(Loop& loop, absl::Status failure) const;

 private:
  struct Output {
    asio::posix::stream_descriptor stream;
    std::string tail;
  };

  static Job Drain(std::shared_ptr<Output> output);

  std::shared_ptr<Output> output_;
};

}  // namespace browserd
