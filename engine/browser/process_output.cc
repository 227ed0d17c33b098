#include "engine/browser/process_output.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <array>
#include <boost/asio/use_awaitable.hpp>

#include "engine/base/call.h"

namespace browserd {

namespace {

constexpr size_t kOutputKept = 4096;

}  // namespace

ProcessOutput::ProcessOutput(Loop& loop, int descriptor)
    : output_(std::make_shared<Output>(asio::posix::stream_descriptor(loop.io(), descriptor))) {
  loop.Spawn(Drain(output_));
}

ProcessOutput::~ProcessOutput() {
  boost::system::error_code ignored;
  std::ignore = output_->stream.close(ignored);
}

Job ProcessOutput::Drain(std::shared_ptr<Output> output) {
  std::array<char, kOutputKept> buffer{};
  while (true) {
    const auto [error, size] = co_await output->stream.async_read_some(asio::buffer(buffer), kNoThrow);
    if (error) co_return;
    output->tail.append(buffer.data(), size);
    if (output->tail.size() > kOutputKept) output->tail.erase(0, output->tail.size() - kOutputKept);
  }
}

Task<> ProcessOutput::ExplainFailedStart(Loop& loop, absl::Status failure) const {
  // Its last words may still be in the pipe.
  std::ignore = co_await Call(loop).Sleep(50ms);
  const std::string_view said = absl::StripAsciiWhitespace(output_->tail);
  const bool sandbox = absl::StrContainsIgnoreCase(said, "sandbox") || said.contains("namespace");
  co_return Error(code::kEngineUnavailable,
                  absl::StrCat(sandbox ? "Chromium's sandbox cannot start here. Allow unprivileged user namespaces, or "
                                         "turn it off with --no-sandbox. Chromium said: "
                                       : "Chromium did not start: ",
                               said.empty() ? failure.message() : said.substr(0, 600)));
}

}  // namespace browserd
