#include "server/setup.h"

#include <absl/strings/str_split.h>
#include <google/protobuf/util/message_differencer.h>

#include "engine/base/environment.h"
#include "policy/text.h"
#include "server/config.h"

namespace browserd {

namespace {

constexpr size_t kMaxFileBytes = size_t{1} << 20U;

absl::StatusOr<std::string> ReadNamed(const std::string& path, const std::string& place) {
  if (path.empty()) return Invalid(place + " is missing");
  absl::StatusOr<std::string> text = ReadFile(path, kMaxFileBytes);
  if (!text.ok()) return WithContext(text.status(), place);
  if (text->starts_with("\xEF\xBB\xBF")) text->erase(0, 3);
  return text;
}

absl::Status AddKeys(Setup& setup, std::string_view text, const std::string& agent, const std::string& place) {
  for (const std::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    const std::string_view key = TrimPasted(line);
    if (key.empty() || key.starts_with('#')) continue;
    if (key.size() > 1024 || !std::ranges::all_of(key, absl::ascii_isgraph)) {
      return Invalid(
          place +
          ": a key is one line of at most 1024 ASCII characters, without spaces; a file must be saved as UTF-8");
    }
    if (setup.keys.emplace(key, agent).first->second != agent)
      return Invalid(place + ": one of its keys is someone else's too");
  }
  return absl::OkStatus();
}

// A file may be empty, which is how the last key is withdrawn.
absl::Status AddKeysFrom(Setup& setup, const std::string& variable, const std::string& file, const std::string& agent,
                         const std::string& place) {
  if (!variable.empty()) {
    const std::string value = ProcessEnvironment(variable);
    if (TrimPasted(value).empty()) return Invalid(place + "Env names an environment variable that is not set");
    RETURN_IF_ERROR(AddKeys(setup, value, agent, place + "Env"));
  }
  if (file.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string text, ReadNamed(file, place + "File"));
  return AddKeys(setup, text, agent, place + "File");
}

absl::Status AddTls(Setup& setup, const v1::TlsConfig& tls) {
  TlsIdentity& identity = setup.tls.emplace();
  ASSIGN_OR_RETURN(identity.certificates, ReadNamed(tls.cert_file(), "tls.certFile"));
  ASSIGN_OR_RETURN(identity.key, ReadNamed(tls.key_file(), "tls.keyFile"));
  if (tls.has_client_ca_file()) {
    ASSIGN_OR_RETURN(identity.client_authorities, ReadNamed(tls.client_ca_file(), "tls.clientCaFile"));
    if (identity.client_authorities.empty()) return Invalid("tls.clientCaFile is empty");
  }
ASSIGN_OR_RETURN(setup.replica_authorities, ReadNamed(tls.has_ca_file() ? tls.ca_file() : tls.cert_file(), "tls.caFile"));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Setup> Setup::Load(v1::Config config) {
  Setup setup;
  for (int i = 0; i < config.agents_size(); ++i) {
    const v1::AgentConfig& agent = config.agents(i);
    const std::string place = absl::StrCat("agents[", i, "].");
    if (agent.name().empty()) return Invalid(place + "name is missing");
    if (agent.api_key_env().empty() && agent.api_key_file().empty())
      return Invalid(place + "apiKeyEnv or apiKeyFile is missing");
    RETURN_IF_ERROR(AddKeysFrom(setup, agent.api_key_env(), agent.api_key_file(), agent.name(), place + "apiKey"));
  }
  RETURN_IF_ERROR(AddKeysFrom(setup, config.operator_key_env(), config.operator_key_file(), "", "operatorKey"));
  if (config.has_tls()) RETURN_IF_ERROR(AddTls(setup, config.tls()));
  setup.config = std::move(config);
  return setup;
}

bool Setup::operator==(const Setup& other) const {
  return google::protobuf::util::MessageDifferencer::Equals(config, other.config) && keys == other.keys &&
         tls == other.tls && replica_authorities == other.replica_authorities;
}

}  // namespace browserd
