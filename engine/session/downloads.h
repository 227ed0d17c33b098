#pragma once

#include <filesystem>
#include <list>
#include <string>

#include "browserd/v1/capture.pb.h"
#include "engine/browser/lease.h"

namespace browserd {

// The files that a session's pages download, kept until they are collected or the session ends: on disk, or in memory
// if they come from a remote browser.
class Downloads {
 public:
  Downloads() = default;
  Downloads(const Downloads&) = delete;
  Downloads& operator=(const Downloads&) = delete;
  ~Downloads();

  // Lets a window's pages download, for as long as the result is kept.
  [[nodiscard]] Subscription Allow(Lease& window);

  // How many have ever begun.
  int begun() const { return begun_; }

  // Has a file that was collected given out again, before any other.
  void PutBack(v1::DownloadResult file) { put_back_.push_back(std::move(file)); }

  // Waits for the oldest uncollected download, or the oldest that began after the first `skipped`, and takes it.
  Task<v1::DownloadResult> Collect(const Call& call, std::optional<int> skipped);

  // Keeps a collected file to be given in parts, in place of any other.
  void GiveInParts(v1::DownloadResult file) { in_parts_ = std::move(file); }
  // With the last part, the file is forgotten.
  absl::StatusOr<v1::DownloadResult> Part(int offset, int max_bytes);

  Signal<>& changed() { return changed_; }
  Signal<const std::string&, const std::string&>& on_begin() { return on_begin_; }

 private:
  struct File {
    int number = 0;
    std::string name;
    std::string url;
    std::filesystem::path path;
    int64_t bytes = 0;
    bool done = false;
    absl::Status failure;
    // In place of `path`.
    std::optional<std::string> data;
  };
  File& Begin(const Json& params);
  bool TooMuchWith(const File& file) const;
  Subscription AllowRemote(Lease& window);
  Job Fetch(std::weak_ptr<void> alive, std::shared_ptr<DownloadCatcher> catcher, std::shared_ptr<Frame> frame,
            std::string url, int number);
  void OnProgress(Context& context, const Json& params);

  std::list<File> waiting_;
  std::list<v1::DownloadResult> put_back_;
  v1::DownloadResult in_parts_;
  std::vector<std::filesystem::path> folders_;
  int begun_ = 0;
  // Tells a fetch whether there is still anybody to report to.
  std::shared_ptr<void> alive_ = std::make_shared<bool>();
  Signal<> changed_;
  Signal<const std::string&, const std::string&> on_begin_;
};

}  // namespace browserd
