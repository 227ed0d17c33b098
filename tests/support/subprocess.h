#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace browserd::testing {

inline constexpr const char* kBrowserd = "server/browserd";

// A child process whose output goes to files. It is killed if it still runs when this is destroyed.
class Subprocess {
 public:
  // `environment` holds NAME=VALUE entries that win over the test's own.
  explicit Subprocess(std::vector<std::string> arguments, std::vector<std::string> environment = {});
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  void Write(std::string_view input) const;
  void CloseInput();
  bool running();

  // The exit status, or 128 plus the signal.
  int Wait();

  std::string out() const;
  std::string err() const;

 private:
  void Reap(int options);

  pid_t pid_ = 0;
  int input_ = -1;
  int status_ = -1;
  std::string out_path_;
  std::string err_path_;
};

struct Finished {
  int status = 0;
  std::string out;
  std::string err;
};

Finished RunProgram(std::vector<std::string> arguments, std::string_view input = "",
                    std::vector<std::string> environment = {});

// The processes below `ancestor` whose command line contains `marker`.
std::vector<pid_t> Descendants(pid_t ancestor, std::string_view marker = "");

// False for a process that has ended, even if nobody has reaped it.
bool IsAlive(pid_t pid);

// Whether `condition` comes to hold. The limit only bounds a failing test.
bool Eventually(const std::function<bool()>& condition, std::chrono::seconds limit = std::chrono::seconds(30));

}  // namespace browserd::testing
