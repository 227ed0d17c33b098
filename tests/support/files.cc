#include "tests/support/files.h"

#include <absl/log/check.h>
#include <absl/strings/str_cat.h>
#include <gtest/gtest.h>

#include <atomic>
#include <fstream>

#include "tests/support/subprocess.h"

namespace browserd::testing {

std::string Contents(const std::filesystem::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string ScratchPath(std::string_view name) {
  static std::atomic<int> count = 0;
  return absl::StrCat(::testing::TempDir(), ++count, "-", name);
}

std::string WriteScratch(std::string_view name, std::string_view bytes) {
  const std::string path = ScratchPath(name);
  std::ofstream(path, std::ios::binary) << bytes;
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

std::string MakeCertificate() {
  const Finished made = RunProgram({"../conda/bin/openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                    "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-", "-subj", "/CN=localhost",
                                    "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"});
  CHECK_EQ(made.status, 0) << made.err;
  return WriteScratch("certificate.pem", made.out);
}

}  // namespace browserd::testing
