// Private certificate authorities for pages.
#include <absl/strings/str_replace.h>

#include "tests/support/test_server.h"

namespace browserd::testing {
namespace {

TEST(PageCaFile, PagesMayUseItsCertificatesAndNoOthers) {
  const std::string first = MakeCertificate();
  const std::string second = MakeCertificate();
  Site trusted({.certificate = first});
  Site also_trusted({.certificate = second});
  Site stranger({.certificate = MakeCertificate()});
  Site misnamed({.address = "127.0.0.3", .certificate = first});
  const auto certificate_in = [](const std::string& file) {
    const std::string pem = Contents(file);
    return pem.substr(pem.find("-----BEGIN CERTIFICATE"));
  };
  const std::string as_saved =
      "\xEF\xBB\xBF" + absl::StrReplaceAll(certificate_in(first) + certificate_in(second), {{"\n", "\r\n"}});
  const TestServer server(
      {{"pageCaFile", WriteScratch("autorités.pem", as_saved)}, {"allowPrivateHosts", Json::array({"127.0.0.0/8"})}});

  EXPECT_THAT(server.ReadUrl(trusted.Page("<p>one</p>")), Has(R"({"content": "one"})"));
  EXPECT_THAT(server.ReadUrl(also_trusted.Page("<p>two</p>")), Has(R"({"content": "two"})"));
  EXPECT_THAT(server.ReadUrl(stranger.Page("<p>no</p>")), FailsWith("engine_error", "certificate"));
  EXPECT_THAT(server.ReadUrl(misnamed.Page("<p>no</p>")), FailsWith("engine_error", "certificate"));
}

TEST(PageCaFile, AProblemStopsTheServerWithItsCause) {
  const auto complaint = [](const std::string& file, std::vector<std::string> environment = {}) {
    const std::string config = WriteScratch("config.json", Json{{"pageCaFile", file}}.dump());
    const Finished serve = RunProgram({kBrowserd, "serve", "--config", config}, "", std::move(environment));
    EXPECT_NE(serve.status, 0);
    EXPECT_THAT(serve.err, HasSubstr("pageCaFile"));
    return serve.err;
  };
  const std::string damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
  EXPECT_THAT(complaint(ScratchPath("missing.pem")), HasSubstr("cannot read"));
  EXPECT_THAT(complaint(WriteScratch("text.pem", "hello")), HasSubstr("holds no PEM certificate"));
  EXPECT_THAT(complaint(WriteScratch("cut.pem", Contents(MakeCertificate()) + damaged)), HasSubstr("certificate 2 of"));
  EXPECT_THAT(complaint(MakeCertificate(), {"PATH=/nowhere"}), HasSubstr("libnss3-tools"));
}

}  // namespace
}  // namespace browserd::testing
