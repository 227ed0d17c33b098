#include "engine/browser/download_catcher.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>

namespace browserd {
namespace {

constexpr size_t kMaxCaught = 3;

absl::Status Failed(std::string_view why) { return Error(code::kEngineError, why, "download_failed"); }

std::string_view WithoutFragment(std::string_view url) { return url.substr(0, url.find('#')); }

}  // namespace

absl::Status DownloadTooLarge() {
  return Error(code::kEngineError, "a download may have 100 MB, and those not yet collected 300 MB", "too_large");
}

void DownloadCatcher::Catch(std::shared_ptr<cdp::Channel> channel, const Json& paused, Json headers) {
  life_.loop().Spawn(Hold(shared_from_this(), std::move(channel), paused, std::move(headers)));
}

Job DownloadCatcher::Hold(std::shared_ptr<DownloadCatcher> self, std::shared_ptr<cdp::Channel> channel, Json paused,
                          Json headers) {
  Json answer = Pick(paused, {"requestId"});
  const absl::StatusOr<Json> taken = co_await channel->Send(self->life_, "Fetch.takeResponseBodyAsStream", answer);
  absl::StatusOr<std::string> bytes = taken.status();
  if (taken.ok()) bytes = co_await self->Read(*channel, StringAt(*taken, "stream"));
  if (self->caught_.size() == kMaxCaught) self->caught_.pop_front();
  self->caught_.emplace_back(StringAt(paused, "request", "url"), std::move(bytes));

  answer.update({{"responseCode", 200}, {"responseHeaders", Json::array()}, {"body", ""}});
  for (Json& header : headers) {
    const std::string& name = StringAt(header, "name");
    if (absl::EqualsIgnoreCase(name, "content-disposition") || absl::EqualsIgnoreCase(name, "content-type")) {
      answer["responseHeaders"].push_back(std::move(header));
    }
  }
  channel->Start("Fetch.fulfillRequest", std::move(answer));
}

Task<std::string> DownloadCatcher::BytesOf(std::shared_ptr<Frame> frame, std::string url) {
  if (const auto found = std::ranges::find(caught_, WithoutFragment(url), &Caught::url); found != caught_.end()) {
    absl::StatusOr<std::string> bytes = std::move(found->bytes);
    caught_.erase(found);
    co_return bytes;
  }
  const absl::Status lost = Failed("the page did not let its download be fetched from a remote browser");
  if (!frame) co_return lost;
  const std::shared_ptr<cdp::Channel> channel = frame->channel();
  const std::string blob = (co_await frame->RunForObject(life_, "fetchFile", url)).value_or("");
  if (blob.empty()) co_return lost;
  const absl::Cleanup release = [&] { channel->Start("Runtime.releaseObject", {{"objectId", blob}}); };
  const cdp::Reply size = channel->Start("Runtime.callFunctionOn",
                                         {{"objectId", blob}, {"functionDeclaration", "function(){return this.size}"}});
  CO_ASSIGN_OR_RETURN(const Json resolved, co_await channel->Send(life_, "IO.resolveBlob", {{"objectId", blob}}));
  CO_ASSIGN_OR_RETURN(const Json measured, co_await size.Get(life_));
  if (NumberAt(measured, "result", "value") > kMaxFileBytes) co_return DownloadTooLarge();
  co_return co_await Read(*channel, "blob:" + StringAt(resolved, "uuid"));
}

Task<std::string> DownloadCatcher::Read(cdp::Channel& channel, const std::string& stream) {
  int64_t counted = 0;
  const absl::Cleanup uncount = [&] { bytes_under_way_ -= counted; };
  const auto fits = [&](int64_t size) {
    bytes_under_way_ += size - std::exchange(counted, size);
    return size <= kMaxFileBytes && bytes_under_way_ <= kMaxWaitingBytes ? absl::OkStatus() : DownloadTooLarge();
  };
  absl::StatusOr<std::string> bytes = co_await cdp::ReadStream(life_, channel, stream, fits);
  if (ReasonOf(bytes.status()) == cdp::kRefused) co_return Failed("the download broke off");
  co_return bytes;
}

}  // namespace browserd
