#include "engine/commands/command_stream.h"

#include <absl/strings/str_cat.h>

#include "engine/commands/file_chunks.h"
#include "policy/limits.h"
#include "policy/request_rules.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr int kMaxRunning = 1000;
constexpr size_t kMaxUploadsAtOnce = 16;
// Default gRPC clients refuse more than 4 MiB.
constexpr size_t kMaxMessageBytes = (size_t{4} << 20U) - 1024;
constexpr Duration kClosePatience = 2s;

size_t FileBytes(const v1::Upload& upload) {
  size_t bytes = 0;
  for (const v1::File& file : upload.files()) bytes += file.data().size();
  return bytes;
}

absl::Status UploadTooLarge() {
  return Error(code::kInvalid, "the files of a stream's uploads may have 100 MB in all", "too_large");
}

}  // namespace

CommandStream::CommandStream(Dispatcher& dispatcher, Call call, Caller caller, ReplySink send)
    : dispatcher_(dispatcher),
      call_(std::move(call)),
      follow_ups_(call_.Branch()),
      caller_(std::move(caller)),
      send_(std::move(send)) {}

CommandStream::~CommandStream() {
  for (const auto& [user, lane] : own_lanes_) lane->Close("stream_ended");
}

void CommandStream::AddToUpload(Upload& upload, v1::CommandRequest part) {
  upload_bytes_ += FileBytes(part.upload());
  if (upload_bytes_ > kMaxFileBytes) upload.refusal = UploadTooLarge();
  auto& files = *upload.request.mutable_upload()->mutable_files();
  const auto& listed = *v1::Upload::descriptor()->FindFieldByNumber(v1::Upload::kFilesFieldNumber);
  upload.refusal.Update(CheckRange(files.size(), 0, RuleOf(listed).max_items(), "the number of files"));
  for (v1::File& file : *part.mutable_upload()->mutable_files()) {
    if (!upload.refusal.ok()) {
      upload_bytes_ -= file.data().size();
    } else if (file.name().empty() && !files.empty()) {
      files.rbegin()->mutable_data()->append(file.data());
    } else {
      files.Add(std::move(file));
    }
  }
  part.mutable_upload()->clear_files();
  upload.request.MergeFrom(part);
}

void CommandStream::Receive(v1::CommandRequest request, absl::Status refusal, Subscription held) {
  const bool continues = uploads_.contains(request.id());
  if (request.has_upload() && (continues || uploads_.size() < kMaxUploadsAtOnce)) {
    const std::string id = request.id();
    const bool more = request.more();
    uploads_[id].refusal.Update(refusal);
    AddToUpload(uploads_[id], std::move(request));
    if (more) return;
    Upload whole = std::move(uploads_.extract(id).mapped());
    upload_bytes_ -= FileBytes(whole.request.upload());
    request = std::move(whole.request);
    refusal = whole.refusal;
  } else if (request.more() || request.has_upload()) {
    refusal = Invalid(
        absl::StrCat("only an upload can be sent in several messages, and at most ", kMaxUploadsAtOnce, " at once"));
  }
  ++running_;
  running_bytes_ += request.ByteSizeLong();
  call_.loop().Spawn(Serve(shared_from_this(), std::move(request), std::move(refusal), std::move(held)));
}

Task<> CommandStream::AwaitRoom() {
  co_return co_await call_.Until(
      changed_, [this] { return running_ < kMaxRunning && running_bytes_ <= kMaxFileBytes + kChunkBytes; });
}

Job CommandStream::Drain() {
  finished_sending_ = true;
  for (auto& [id, upload] : std::exchange(uploads_, {})) {
    upload.request.mutable_upload()->clear_files();
    ++running_;
    running_bytes_ += upload.request.ByteSizeLong();
    call_.loop().Spawn(
        Serve(shared_from_this(), upload.request, Invalid("the stream ended before the upload's last message")));
  }
  const Call unlimited(call_.loop());
  std::ignore = co_await unlimited.Until(changed_, [this] { return running_ == following_; });
  follow_ups_.Cancel(absl::CancelledError());
  std::ignore = co_await unlimited.Until(changed_, [this] { return running_ == 0; });
  for (const auto& [user, lane] : std::exchange(own_lanes_, {})) lane->Close("stream_ended");
}

Job CommandStream::Serve(std::shared_ptr<CommandStream> self, v1::CommandRequest request, absl::Status refusal,
                         Subscription /*held*/) {
  const size_t bytes = request.ByteSizeLong();
  std::ignore = co_await Guard(self->Answer(std::move(request), refusal));
  --self->running_;
  self->running_bytes_ -= bytes;
  self->changed_.Emit();
}

std::shared_ptr<Lane> CommandStream::LaneOf(const v1::CommandRequest& request) {
  if (!caller_.OwnerOf(request.user()).ok() || request.session_key().size() > kMaxLabelBytes)
    return std::make_shared<Lane>();
  if (!request.session_key().empty())
    return dispatcher_.LaneFor(caller_, request.user(), request.session_key(), call_.now());
  return OwnLane(request.user());
}

std::shared_ptr<Lane> CommandStream::OwnLane(const std::string& user) {
  std::erase_if(own_lanes_, [&](const auto& entry) { return entry.second->forgettable(call_.now()); });
  std::shared_ptr<Lane>& lane = own_lanes_[user];
  if (!lane) lane = std::make_shared<Lane>();
  return lane;
}

Task<> CommandStream::Answer(v1::CommandRequest request, const absl::Status& refusal) {
  const std::string id(FirstBytes(request.id(), kMaxLabelBytes));
  FollowUp follow_up;
  {
    // Kept until the reply is out, so that replies keep their order and a client that stops reading stops its sessions.
    Lane::Turn turn(LaneOf(request), call_, this);
    const absl::Status closed = Error(code::kSessionLost, "the session was closed", "closed");
    absl::Status ready = co_await (request.has_close() && refusal.ok()
                                       ? turn.AwaitOrCutIn(
                                             kClosePatience, [this] { return finished_sending_; }, closed)
                                       : turn.Await());
    ready.Update(refusal);
    Caller caller = caller_;
    if (IsTraceparent(request.traceparent())) caller.traceparent = request.traceparent();
    v1::CommandResponse reply =
        ready.ok() ? co_await dispatcher_.Run(turn, caller, request, &follow_up) : FailureReply(ready);
    if (follow_up) reply.set_more(true);
    // A turn that is cut off gives way at once, and its reply still goes out.
    const Subscription giving_way = turn.call().OnCancel([&] { turn.Leave(); });
    CO_RETURN_IF_ERROR(co_await Send(call_, id, std::move(reply)));
  }
  if (!follow_up) co_return absl::OkStatus();
  ++following_;
  changed_.Emit();
  const ReplySink send = [&](const Call&, v1::CommandResponse reply) { return Send(call_, id, std::move(reply)); };
  const absl::Status followed = co_await Guard(follow_up(follow_ups_, send));
  --following_;
  co_return followed;
}

Task<> CommandStream::Send(const Call& call, const std::string& id, v1::CommandResponse reply) {
  reply.set_id(id);
  if (std::string file; !reply.more() && reply.ByteSizeLong() > kChunkBytes && TakeFileData(reply, file)) {
    v1::CommandResponse chunk = EmptyChunkOf(reply);
    size_t at = 0;
    for (; at + kChunkBytes < file.size(); at += kChunkBytes) {
      SetFileData(chunk, file.substr(at, kChunkBytes));
      CO_RETURN_IF_ERROR(co_await send_(call, chunk));
    }
    SetFileData(reply, file.substr(at));
  }
  // The command has been done, and must not seem to have failed.
  if (reply.has_included() && reply.ByteSizeLong() > kMaxMessageBytes) {
    reply.clear_included();
    reply.mutable_included()->set_error("the reply would be over 4 MB; ask for each part with a command of its own");
  }
  if (reply.ByteSizeLong() > kMaxMessageBytes) {
    const bool more = reply.more();
    reply = FailureReply(Error(code::kEngineError, "the reply would be over 4 MB; ask for less", "too_large"));
    reply.set_id(id);
    if (more) reply.set_more(true);
  }
  co_return co_await send_(call, std::move(reply));
}

}  // namespace browserd
