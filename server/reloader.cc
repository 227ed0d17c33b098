#include "server/reloader.h"

#include <google/protobuf/util/message_differencer.h>

#include <filesystem>
#include <set>

#include "engine/base/log.h"
#include "server/config.h"

namespace browserd {

namespace {

constexpr std::string_view kReloaded[] = {"agents",           "browser",           "browsers", "allow_private_hosts",
                                          "operator_key_env", "operator_key_file", "tls"};

// The rest is put back as it was at the start. Gives the names of those that had changed.
std::vector<std::string> KeepFixedSettings(const v1::Config& in_force, v1::Config& changed) {
  std::vector<std::string> names;
  v1::Config kept = in_force;
  for (int i = 0; i < v1::Config::descriptor()->field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = v1::Config::descriptor()->field(i);
    if (std::ranges::contains(kReloaded, field->name())) continue;
    if (!google::protobuf::util::MessageDifferencer().CompareWithFields(kept, changed, {field}, {field}))
      names.emplace_back(field->json_name());
    v1::Config::GetReflection()->SwapFields(&kept, &changed, {field});
  }
  return names;
}

}  // namespace

Reloader::Reloader(const Setup& in_force, std::string config_path, v1::Config flags, Apply apply)
    : in_force_(in_force),
      seen_(in_force),
      config_path_(std::move(config_path)),
      flags_(std::move(flags)),
      apply_(std::move(apply)) {
  // A pipe can be read only once, but the key files and certificates that it named may still change.
  if (std::error_code unknown; !std::filesystem::is_regular_file(config_path_, unknown)) {
    config_path_.clear();
    flags_ = in_force.config;
  }
  Watch(in_force.config);
}

void Reloader::Watch(const v1::Config& config) {
  const v1::TlsConfig& tls = config.tls();
  std::set<std::string> paths = {config_path_,   config.operator_key_file(), tls.cert_file(),
                                 tls.key_file(), tls.client_ca_file(),       tls.ca_file()};
  for (const v1::AgentConfig& agent : config.agents()) paths.insert(agent.api_key_file());
  paths.erase("");
  std::erase_if(files_, [&](const auto& file) { return !paths.contains(file.first); });
  for (const std::string& path : paths) files_.try_emplace(path);
}

bool Reloader::FilesChanged() {
  bool changed = false;
  for (auto& [path, held] : files_) {
    absl::StatusOr<std::string> holds = ReadFile(path, kMaxJsonFileBytes);
    changed |= holds != held;
    held = std::move(holds);
  }
  return changed;
}

void Reloader::Poll() {
  if (!FilesChanged() && settled_) return;
  absl::StatusOr<v1::Config> config = LoadConfig(config_path_, flags_);
  if (config.ok()) Watch(*config);
  absl::StatusOr<Setup> now = config.ok() ? Setup::Load(*std::move(config)) : config.status();
  if (now != seen_) {
    seen_ = std::move(now);
    settled_ = false;
  } else if (!std::exchange(settled_, true)) {
    const absl::Status taken = now.ok() ? Take(*std::move(now)) : now.status();
    if (!taken.ok()) Log(spdlog::level::err, "config.rejected", {{"error", taken.message()}});
  }
}

absl::Status Reloader::Take(Setup changed) {
  const v1::Config& before = in_force_.config;
  if (changed.config.has_tls() != before.has_tls() ||
      changed.config.tls().has_client_ca_file() != before.tls().has_client_ca_file()) {
    return Invalid("turning tls or tls.clientCaFile on or off needs a restart");
  }
  const std::vector<std::string> waiting = KeepFixedSettings(before, changed.config);
  RETURN_IF_ERROR(apply_(changed));
  in_force_ = std::move(changed);
  Log(waiting.empty() ? spdlog::level::info : spdlog::level::warn, "config.reloaded", {{"needsRestart", waiting}});
  return absl::OkStatus();
}

}  // namespace browserd
