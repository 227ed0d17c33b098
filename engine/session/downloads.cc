#include "engine/session/downloads.h"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/random.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr size_t kMaxWaiting = 20;

void Cancel(Context& context, const Json& params) {
  context.browser().Start("Browser.cancelDownload", context.Scoped(Pick(params, {"guid"})));
}

// The folder is Chromium's, which has fewer rights than we may have, so a link there is not followed.
absl::StatusOr<std::string> TakeFile(const std::filesystem::path& path) {
  const int folder = open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  const int file = openat(folder, path.filename().c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  struct stat about{};
  const bool is_file = fstat(file, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= kMaxFileBytes;
  std::string bytes(is_file ? about.st_size : 0, '\0');
  const bool whole = is_file && read(file, bytes.data(), bytes.size()) == about.st_size;
  unlinkat(folder, path.filename().c_str(), 0);
  close(file);
  close(folder);
  if (!whole) return Error(code::kEngineError, "the downloaded file could not be read", "download_failed");
  return bytes;
}

}  // namespace

Downloads::~Downloads() {
  std::error_code ignored;
  for (const auto& folder : folders_) std::filesystem::remove_all(folder, ignored);
}

Subscription Downloads::Allow(Lease& window) {
  if (window.remote() != nullptr) return AllowRemote(window);
  const std::filesystem::path& folder =
      folders_.emplace_back(window.chromium().profile() / ("downloads-" + RandomToken()));
  Context& context = window.context();
  context.browser().Start(
      "Browser.setDownloadBehavior",
      context.Scoped({{"behavior", "allowAndName"}, {"downloadPath", folder.string()}, {"eventsEnabled", true}}));
  // These events name no context, and every session of the process hears them all.
  return context.browser().events().Subscribe([this, &context, folder](std::string_view method, const Json& params) {
    if (method == "Browser.downloadProgress") return OnProgress(context, params);
    if (method != "Browser.downloadWillBegin" || !context.Owns(StringAt(params, "frameId"))) return;
    if (waiting_.size() >= kMaxWaiting) return Cancel(context, params);
    Begin(params).path = folder / StringAt(params, "guid");
  });
}

Subscription Downloads::AllowRemote(Lease& window) {
  return window.context().events().Subscribe([this, &remote = *window.remote()](const PageEvent& event) {
    if (event.method != "Page.downloadWillBegin" || waiting_.size() >= kMaxWaiting) return;
    const int number = Begin(event.params).number;
    remote.life().loop().Spawn(Fetch(alive_, remote.downloads(),
                                     event.page.frames().Find(StringAt(event.params, "frameId")),
                                     StringAt(event.params, "url"), number));
  });
}

Job Downloads::Fetch(std::weak_ptr<void> alive, std::shared_ptr<DownloadCatcher> catcher, std::shared_ptr<Frame> frame,
                     std::string url, int number) {
  absl::StatusOr<std::string> bytes = co_await catcher->BytesOf(std::move(frame), std::move(url));
  if (alive.expired()) co_return;
  File& file = *std::ranges::find(waiting_, number, &File::number);
  file.bytes = bytes.ok() ? std::ssize(*bytes) : 0;
  file.failure = TooMuchWith(file) ? DownloadTooLarge() : bytes.status();
  if (file.failure.ok()) file.data = *std::move(bytes);
  file.done = true;
  changed_.Emit();
}

Downloads::File& Downloads::Begin(const Json& params) {
  File& file = waiting_.emplace_back(++begun_, Shorten(StringAt(params, "suggestedFilename"), 255),
                                     Shorten(StringAt(params, "url"), 2000));
  on_begin_.Emit(file.name, file.url);
  changed_.Emit();
  return file;
}

bool Downloads::TooMuchWith(const File& file) const {
  int64_t total = 0;
  for (const File& known : waiting_) total += known.failure.ok() ? known.bytes : 0;
  return file.bytes > kMaxFileBytes || total > kMaxWaitingBytes;
}

void Downloads::OnProgress(Context& context, const Json& params) {
  const auto file = std::ranges::find(waiting_, StringAt(params, "guid"),
                                      [](const File& known) { return known.path.filename().string(); });
  if (file == waiting_.end() || file->done) return;
  file->bytes = static_cast<int64_t>(std::max(NumberAt(params, "totalBytes"), NumberAt(params, "receivedBytes")));
  if (TooMuchWith(*file)) {
    file->failure = DownloadTooLarge();
    Cancel(context, params);
    unlink(file->path.c_str());
  } else if (StringAt(params, "state") == "canceled") {
    file->failure =
        Error(code::kEngineError, absl::StrCat("the download of ", Quote(file->name), " failed"), "download_failed");
  }
  file->done = !file->failure.ok() || StringAt(params, "state") == "completed";
  changed_.Emit();
}

absl::StatusOr<v1::DownloadResult> Downloads::Part(int offset, int max_bytes) {
  if (offset >= in_parts_.size()) return Invalid("no file that is being given in parts has this offset");
  std::string whole = std::move(*in_parts_.mutable_data());
  v1::DownloadResult part = in_parts_;
  part.set_data(std::string_view(whole).substr(offset, max_bytes));
  if (offset + max_bytes < part.size()) {
    part.set_next_offset(offset + max_bytes);
    in_parts_.set_data(std::move(whole));
  } else {
    in_parts_.Clear();
  }
  return part;
}

Task<v1::DownloadResult> Downloads::Collect(const Call& call, std::optional<int> skipped) {
  if (!skipped && !put_back_.empty()) {
    v1::DownloadResult file = std::move(put_back_.front());
    put_back_.pop_front();
    co_return file;
  }
  const auto next = [&] {
    return std::ranges::find_if(waiting_, [&](const File& file) { return file.number > skipped.value_or(0); });
  };
  const absl::Status waited = co_await call.Until(changed_, [&] { return next() != waiting_.end() && next()->done; });
  if (Is(waited, code::kTimeout)) {
    co_return next() == waiting_.end()
        ? Error(code::kTimeout, "no download began", "no_download")
        : Error(code::kTimeout, "the download is still under way; collect it later with download", "downloading");
  }
  CO_RETURN_IF_ERROR(waited);
  const auto place = next();
  File file = std::move(*place);
  waiting_.erase(place);
  CO_RETURN_IF_ERROR(file.failure);
  absl::StatusOr<std::string> bytes;
  if (file.data) {
    bytes = *std::move(file.data);
  } else {
    co_await call.loop().Offload([&] { bytes = TakeFile(file.path); });
  }
  CO_RETURN_IF_ERROR(bytes);
  v1::DownloadResult result;
  result.set_name(file.name);
  result.set_url(file.url);
  result.set_size(static_cast<int>(bytes->size()));
  result.set_data(*std::move(bytes));
  co_return result;
}

}  // namespace browserd
