// The Command stream as lines of JSON.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "server/cli/client.h"
#include "server/cli/command_line.h"
#include "server/cli/line_reader.h"
#include "server/cli/output.h"
#include "server/rpc/status.h"

namespace browserd::cli {
namespace {

using Stream = grpc::ClientReaderWriter<v1::CommandRequest, v1::CommandResponse>;

// The requests that have no last reply yet. On the wire each has a number for its id, since a caller's ids may repeat.
class Outstanding {
 public:
  std::string Add(CommandLine line) {
    const std::scoped_lock lock(mutex_);
    return lines_.emplace(absl::StrCat(++count_), std::move(line)).first->first;
  }

  // Prints the reply if it is whole, and says whether it failed.
  bool Print(v1::CommandResponse reply) {
    std::unique_lock lock(mutex_);
    const auto found = lines_.find(reply.id());
    if (found == lines_.end()) return false;
    lock.unlock();
    const bool last = !reply.more();
    const std::optional<Json> json = found->second.Absorb(std::move(reply));
    if (json) PrintJson(*json);
    lock.lock();
    if (last) lines_.erase(found);
    return json && json->contains("code");
  }

 private:
  std::mutex mutex_;
  std::map<std::string, CommandLine> lines_;
  int64_t count_ = 0;
};

void SendLines(LineReader& input, Stream& stream, Outstanding& outstanding) {
  while (std::optional<absl::StatusOr<std::string>> text = input.Next()) {
    if (text->ok() && absl::StripAsciiWhitespace(**text).empty()) continue;
    CommandLine line;
    std::vector<v1::CommandRequest> messages = line.Parse(*std::move(text));
    const std::string id = outstanding.Add(std::move(line));
    for (v1::CommandRequest& message : messages) {
      message.set_id(id);
      if (!stream.Write(message)) return;
    }
  }
  stream.WritesDone();
}

}  // namespace

int Command(const Invocation& invocation) {
  const auto client = Client::Connect(invocation);
  if (!client.ok()) return Fail(client.status(), true);
  const std::unique_ptr<Stream> stream = (*client)->stub().Command((*client)->context());
  if (isatty(STDIN_FILENO) != 0)
    Remark(R"(type one request a line, such as {"navigate":{"url":"https://example.com"}}; Ctrl-D ends)");
  Outstanding outstanding;
  LineReader input(STDIN_FILENO);
  std::jthread sender([&] { SendLines(input, *stream, outstanding); });
  bool failed = false;
  for (v1::CommandResponse reply; stream->Read(&reply); reply = {})
    failed = outstanding.Print(std::move(reply)) || failed;
  input.Interrupt();
  sender.join();
  const grpc::Status status = stream->Finish();
  if (!status.ok()) return Fail(FromRpcStatus(status), true);
  return failed ? kFailedWork : kSuccess;
}

}  // namespace browserd::cli
