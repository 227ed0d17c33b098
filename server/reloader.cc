#include "server/reloader.h"

#include <google/protobuf/util/message_differencer.h>

#include "engine/base/log.h"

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

void Reloader::Poll() {
  absl::StatusOr<v1::Config> config = read_();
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
