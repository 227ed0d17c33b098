#include "tests/support/subprocess.h"

#include <absl/log/check.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <thread>

#include "tests/support/files.h"

namespace browserd::testing {
namespace {

// The state and the parent, from /proc/PID/stat.
std::pair<char, pid_t> StateOf(pid_t pid) {
  const std::string stat = Contents(absl::StrCat("/proc/", pid, "/stat"));
  std::pair<char, pid_t> state = {'X', 0};
  if (stat.contains(')')) std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state.first >> state.second;
  return state;
}

}  // namespace

Subprocess::Subprocess(std::vector<std::string> arguments, std::vector<std::string> environment)
    : out_path_(ScratchPath("stdout")), err_path_(ScratchPath("stderr")) {
  arguments.insert(arguments.begin(), environment.begin(), environment.end());
  arguments.insert(arguments.begin(), "env");
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& text) { return text.data(); });
  std::array<int, 2> input{};
  CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, input.data()), 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out_path_.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err_path_.c_str(), O_WRONLY | O_CREAT, 0600);
  // A child that kept a test's listening socket open would make a closed port look open.
  for (int descriptor = 3; descriptor < 1024; ++descriptor) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  CHECK_EQ(posix_spawnp(&pid_, pointers[0], &actions, nullptr, pointers.data(), environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  close(input[0]);
  input_ = input[1];
}

Subprocess::~Subprocess() {
  Signal(SIGKILL);
  CloseInput();
  Wait();
}

void Subprocess::Signal(int signal) const {
  if (status_ < 0) kill(pid_, signal);
}

void Subprocess::Write(std::string_view input) const { send(input_, input.data(), input.size(), MSG_NOSIGNAL); }

void Subprocess::CloseInput() { close(std::exchange(input_, -1)); }

void Subprocess::Reap(int options) {
  if (int status = 0; status_ < 0 && waitpid(pid_, &status, options) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
}

bool Subprocess::running() {
  Reap(WNOHANG);
  return status_ < 0;
}

int Subprocess::Wait() {
  Reap(0);
  return status_;
}

std::string Subprocess::out() const { return Contents(out_path_); }
std::string Subprocess::err() const { return Contents(err_path_); }

Finished RunProgram(std::vector<std::string> arguments, std::string_view input, std::vector<std::string> environment) {
  Subprocess process(std::move(arguments), std::move(environment));
  process.Write(input);
  process.CloseInput();
  const int status = process.Wait();
  return {status, process.out(), process.err()};
}

std::vector<pid_t> Descendants(pid_t ancestor, std::string_view marker) {
  std::map<pid_t, pid_t> parents;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (pid_t pid = 0; absl::SimpleAtoi(entry.path().filename().string(), &pid)) parents[pid] = StateOf(pid).second;
  }
  std::vector<pid_t> found;
  for (auto [pid, above] : parents) {
    while (above != ancestor && parents.contains(above)) above = parents[above];
    if (above == ancestor && Contents(absl::StrCat("/proc/", pid, "/cmdline")).contains(marker)) found.push_back(pid);
  }
  return found;
}

bool IsAlive(pid_t pid) { return !std::string_view("XZ").contains(StateOf(pid).first); }

bool Eventually(const std::function<bool()>& condition, std::chrono::seconds limit) {
  for (const auto end = std::chrono::steady_clock::now() + limit; !condition();) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace browserd::testing
