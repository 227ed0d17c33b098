#include "engine/model/models.h"

#include <absl/strings/str_cat.h>

#include "policy/text.h"

namespace browserd {

absl::StatusOr<std::unique_ptr<Models>> Models::From(const v1::Config& config, HttpClient& http,
                                                     const Environment& environment) {
  std::unique_ptr<Models> models(new Models);
  models->default_name_ = config.default_model();
  if (config.models().empty()) {
    models->AddKnown(kOpenAiVendor, http, environment);
    models->AddKnown(kAnthropicVendor, http, environment);
    return models;
  }
  if (!config.default_model().empty() && !config.models().contains(config.default_model())) {
    return Invalid(absl::StrCat("defaultModel is ", Quote(config.default_model()), ", which is not in models"));
  }
  for (const auto& [name, model] : config.models()) {
    if (name.empty()) return Invalid("models has an entry with no name");
    absl::StatusOr<ModelSettings> settings = ResolveModel(name, model, environment);
    if (Is(settings.status(), code::kInvalid)) return settings.status();
    models->Add(name, std::move(settings), http);
    if (config.models().size() == 1) models->default_name_ = name;
  }
  return models;
}

void Models::Add(const std::string& name, absl::StatusOr<ModelSettings> settings, HttpClient& http) {
  if (settings.ok()) {
    models_[name] = std::make_shared<const Model>(*std::move(settings), http);
  } else {
    models_[name] = Error(code::kModelNotAvailable, settings.status().message());
  }
}

// A bad variable here may be meant for another program, so it fails runs but does not stop the server.
void Models::AddKnown(const Vendor& vendor, HttpClient& http, const Environment& environment) {
  if (environment(vendor.key_variable).empty()) return;
  if (default_name_.empty()) default_name_ = vendor.default_model;
  v1::ModelConfig config;
  config.set_api(vendor.api);
  for (const KnownModel& known : KnownModels()) {
    const std::string name(known.name);
    if (known.api == vendor.api) Add(name, ResolveModel(name, config, environment), http);
  }
}

absl::StatusOr<std::shared_ptr<const Model>> Models::Find(std::string_view name) const {
  if (models_.empty()) {
    return Error(code::kModelNotAvailable,
                 "no model is set up: give the server OPENAI_API_KEY or ANTHROPIC_API_KEY, or add one to \"models\" in "
                 "its configuration");
  }
  if (name.empty()) name = default_name_;
  if (name.empty()) {
    return Error(code::kModelNotAvailable,
                 "there are several models: name one, or set defaultModel in the configuration");
  }
  if (const auto found = models_.find(name); found != models_.end()) return found->second;
  return Error(code::kModelNotAvailable, absl::StrCat("the model ", Quote(name), " is not set up",
                                                      FindKnownModel(name) ? "" : " and has no price",
                                                      ": add it to \"models\" in the configuration"));
}

}  // namespace browserd
