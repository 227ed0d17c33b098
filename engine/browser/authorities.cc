#include "engine/browser/authorities.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <iterator>

#include "policy/error.h"

namespace browserd {
namespace {

namespace fs = std::filesystem;

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using File = std::unique_ptr<BIO, decltype(&BIO_free)>;

absl::StatusOr<std::vector<Certificate>> ReadCertificates(const std::string& path) {
  const File file(BIO_new_file(path.c_str(), "r"), BIO_free);
  if (!file) return Invalid(absl::ErrnoToStatus(errno, "cannot read " + path).message());
  std::vector<Certificate> certificates;
  while (X509* next = PEM_read_bio_X509_AUX(file.get(), nullptr, nullptr, nullptr)) {
    certificates.emplace_back(next, X509_free);
  }
  const bool reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!reached_end) return Invalid(absl::StrCat("certificate ", certificates.size() + 1, " of ", path, " is damaged"));
  if (certificates.empty()) return Invalid(path + " holds no PEM certificate");
  return certificates;
}

absl::Status Certutil(const fs::path& database, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"certutil", "-d", "sql:" + database.string()});
  pid_t pid = 0;
  if (posix_spawnp(&pid, "certutil", nullptr, nullptr, Pointers(arguments).data(), environ) != 0) {
    return Invalid("certutil is not on PATH: install NSS's tools, which on Debian are libnss3-tools");
  }
  int status = -1;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0 ? absl::OkStatus() : Invalid("certutil could not make a database of the certificates");
}

absl::Status Trust(const fs::path& database, X509* certificate, const std::string& name) {
  const fs::path copy = database / name;
  i2d_X509_bio(File(BIO_new_file(copy.c_str(), "w"), BIO_free).get(), certificate);
  // A server's own certificate is trusted for itself, and signs no others.
  return Certutil(database, {"-A", "-n", name, "-t", X509_check_ca(certificate) != 0 ? "C,," : "P,,", "-i", copy});
}

}  // namespace

absl::StatusOr<HomeFiles> TrustAuthorities(const std::string& pem_path) {
  HomeFiles files;
  if (pem_path.empty()) return files;
  ASSIGN_OR_RETURN(const std::vector<Certificate> certificates, ReadCertificates(pem_path));
  std::error_code ignored;
  std::string folder = fs::temp_directory_path(ignored) / "browserd-authorities-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return Invalid(absl::ErrnoToStatus(errno, "cannot make " + folder).message());
  const absl::Cleanup remove = [&] { fs::remove_all(folder, ignored); };

  RETURN_IF_ERROR(Certutil(folder, {"-N", "--empty-password"}));
  for (size_t index = 0; index < certificates.size(); ++index) {
    RETURN_IF_ERROR(Trust(folder, certificates[index].get(), absl::StrCat("authority-", index)));
  }
  for (const char* name : {"cert9.db", "key4.db"}) {
    std::ifstream made(fs::path(folder) / name, std::ios::binary);
    files[fs::path(".pki/nssdb") / name].assign(std::istreambuf_iterator<char>(made), {});
  }
  return files;
}

}  // namespace browserd
