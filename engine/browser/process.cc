#include "engine/browser/process.h"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>

#include "policy/error.h"

namespace browserd {
namespace {

namespace fs = std::filesystem;

constexpr uid_t kNobody = 65534;
constexpr std::string_view kProfilePrefix = "browserd-profile-";
// Older C libraries have no name for it.
constexpr int kCloseRangeSyscall = 436;

// Root's own temporary folder may be closed to the user that Chromium runs as.
fs::path ProfileRoot() {
  std::error_code error;
  const fs::path folder = fs::temp_directory_path(error);
  return error || geteuid() == 0 ? "/tmp" : folder;
}

absl::Status SystemFailure(std::string_view what) {
  return Error(code::kEngineUnavailable, absl::ErrnoToStatus(errno, what).message());
}

void Inherit(std::vector<std::string>& variables, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing in browserd changes the environment.
    if (const char* value = std::getenv(name)) variables.push_back(absl::StrCat(name, "=", value));
  }
}

std::vector<std::string> Environment(const fs::path& profile, bool personal) {
  std::vector<std::string> variables;
  Inherit(variables, {"PATH", "FONTCONFIG_FILE", "FONTCONFIG_PATH"});
  if (personal) {
    Inherit(variables, {"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "LANG", "LANGUAGE", "LC_ALL", "TZ"});
  } else {
    variables.insert(variables.end(), {"TMPDIR=" + profile.string(), "TZ=UTC", "LANG=C.UTF-8"});
  }
  if (personal && geteuid() != 0) {
    Inherit(variables,
            {"HOME", "DBUS_SESSION_BUS_ADDRESS", "XDG_CURRENT_DESKTOP", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE"});
  } else {
    variables.push_back("HOME=" + profile.string());
  }
  return variables;
}

absl::Status Furnish(const fs::path& profile, const HomeFiles& home) {
  std::error_code ignored;
  for (const auto& [path, bytes] : home) {
    fs::create_directories((profile / path).parent_path(), ignored);
    if (!(std::ofstream(profile / path, std::ios::binary) << bytes).flush())
      return SystemFailure("cannot fill a profile");
    for (fs::path part = path; geteuid() == 0 && !part.empty(); part = part.parent_path()) {
      std::ignore = lchown((profile / part).c_str(), kNobody, kNobody);
    }
  }
  // Handed over last, so that no other Chromium can put a link where root is about to write.
  if (geteuid() == 0) std::ignore = lchown(profile.c_str(), kNobody, kNobody);
  return absl::OkStatus();
}

// The rest of this namespace runs between fork and exec, where only system calls are safe.

bool WriteTo(const char* path, std::string_view text) {
  const int file = open(path, O_WRONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool written = write(file, text.data(), text.size()) > 0;
  close(file);
  return written;
}

bool StopBeingRoot() {
  if (setgroups(0, nullptr) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0) return true;
  // A user namespace that maps only root has no other user to become, but can hold another namespace that does.
  return unshare(CLONE_NEWUSER) == 0 && WriteTo("/proc/self/setgroups", "deny") &&
         WriteTo("/proc/self/uid_map", "65534 0 1") && WriteTo("/proc/self/gid_map", "65534 0 1");
}

[[noreturn]] void Fail(std::string_view message) {
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(127);
}

[[noreturn]] void BecomeChromium(char** arguments, char** environment, const char* profile, int pipe, int output) {
  constexpr int kFirstUnused = 5;
  setsid();
  // Chromium's many threads then preempt each other less, which saves a tenth of its CPU time.
  const sched_param no_priority{};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  pipe = fcntl(pipe, F_DUPFD, kFirstUnused);
  output = fcntl(output, F_DUPFD, kFirstUnused);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(pipe, 3);
  dup2(pipe, 4);
  if (syscall(kCloseRangeSyscall, kFirstUnused, ~0U, 0) != 0) {
    for (int descriptor = kFirstUnused; descriptor < 65536; ++descriptor) close(descriptor);
  }
  if (chdir(profile) != 0) Fail("cannot enter the profile folder");
  if (geteuid() == 0 && !StopBeingRoot()) Fail("cannot change from root to another user");
  // Set last, because changing user clears it.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  execve(arguments[0], arguments, environment);
  Fail(errno == EACCES ? "no permission to run it (under root it runs as the user nobody)" : "it cannot be run");
}

}  // namespace

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

absl::Status Process::MakeProfile() {
  std::string folder = ProfileRoot() / absl::StrCat(kProfilePrefix, "XXXXXX");
  if (mkdtemp(folder.data()) == nullptr) return SystemFailure("cannot make a profile folder");
  profile_ = folder;
  profile_lock_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  flock(profile_lock_, LOCK_EX);
  return absl::OkStatus();
}

absl::Status Process::TakeProfile(const fs::path& folder) {
  profile_lasts_ = true;
  std::error_code error;
  profile_ = fs::absolute(folder, error);
  if (fs::create_directories(profile_, error)) fs::permissions(profile_, fs::perms::owner_all, error);
  if (error) return Invalid(absl::StrCat("cannot make the profile folder ", profile_.string(), ": ", error.message()));
  profile_lock_ = open(profile_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (profile_lock_ < 0) return SystemFailure("cannot open the profile folder " + profile_.string());
  if (flock(profile_lock_, LOCK_EX | LOCK_NB) != 0) {
    return Error(code::kEngineUnavailable, "another browserd is using the profile " + profile_.string());
  }
  // A folder that holds anything keeps its owner.
  if (geteuid() == 0 && fs::is_empty(profile_, error)) std::ignore = fchown(profile_lock_, kNobody, kNobody);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Process>> Process::Start(const std::string& program, std::vector<std::string> flags,
                                                        const fs::path& lasting_profile, const HomeFiles& home) {
  auto process = std::make_unique<Process>();
  RETURN_IF_ERROR(lasting_profile.empty() ? process->MakeProfile() : process->TakeProfile(lasting_profile));
  const std::string profile = process->profile_;
  if (!process->profile_lasts_) RETURN_IF_ERROR(Furnish(profile, home));

  flags.insert(flags.begin(), {program, "--remote-debugging-pipe", "--user-data-dir=" + profile});
  std::vector<std::string> variables = Environment(profile, process->profile_lasts_);
  std::vector<char*> arguments = Pointers(flags);
  std::vector<char*> environment = Pointers(variables);
  std::array pipe = {-1, -1};
  std::array output = {-1, -1};
  // Chromium's helpers then become our children when it dies, so that we can reap them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const bool connected =
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pipe.data()) == 0 && pipe2(output.data(), O_CLOEXEC) == 0;
  const pid_t pid = connected ? fork() : -1;
  if (pid == 0) {
    BecomeChromium(arguments.data(), environment.data(), profile.c_str(), pipe[1], output[1]);
  }
  absl::Status failure = pid < 0 ? SystemFailure("cannot start Chromium") : absl::OkStatus();
  close(pipe[1]);
  close(output[1]);
  if (!failure.ok()) {
    close(pipe[0]);
    close(output[0]);
    return failure;
  }
  process->pid_ = pid;
  process->pipe_ = pipe[0];
  process->output_ = output[0];
  return process;
}

void Process::GiveWay() const {
  constexpr int kNiceness = 17;
  setpriority(PRIO_PGRP, pid_, kNiceness);
  // Where the kernel schedules each session as a group, only the group's own value counts.
  WriteTo(absl::StrCat("/proc/", pid_, "/autogroup").c_str(), absl::StrCat(kNiceness));
}

void Process::Kill() const {
  if (pid_ == 0) return;
  // The child may not have made its group yet.
  kill(pid_, SIGKILL);
  kill(-pid_, SIGKILL);
}

bool Process::running() const {
  siginfo_t about{};
  return waitid(P_PID, pid_, &about, WEXITED | WNOHANG | WNOWAIT) == 0 && about.si_pid == 0;
}

bool Process::Owns(pid_t pid) const { return getpgid(pid) == pid_; }

Process::~Process() {
  Kill();
  if (pid_ != 0) {
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
    while (waitpid(-pid_, nullptr, 0) > 0 || errno == EINTR) continue;
  }
  std::error_code ignored;
  if (!profile_.empty() && !profile_lasts_) fs::remove_all(profile_, ignored);
  close(profile_lock_);
}

void Process::SweepProfiles() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(ProfileRoot(), ignored)) {
    if (!entry.path().filename().string().starts_with(kProfilePrefix)) continue;
    const int folder = open(entry.path().c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) continue;
    // An empty one may be another server's, made a moment ago and not locked yet.
    if (!fs::is_empty(entry.path(), ignored) && flock(folder, LOCK_EX | LOCK_NB) == 0) {
      fs::remove_all(entry.path(), ignored);
    }
    close(folder);
  }
}

}  // namespace browserd
