#pragma once

#include <map>
#include <memory>

#include "browserd/v1/config.pb.h"
#include "engine/model/model.h"
#include "engine/model/model_settings.h"

namespace browserd {

// The models that runs can use: those configured, or else the known ones of each vendor whose key is set.
class Models {
 public:
  // Fails with `invalid_argument` and names the place. `http` must outlive the result and its models.
  static absl::StatusOr<std::unique_ptr<Models>> From(const v1::Config& config, HttpClient& http,
                                                      const Environment& environment = ProcessEnvironment);

  // An empty name means the default. Fails with `MODEL_NOT_AVAILABLE`, saying what to set.
  absl::StatusOr<std::shared_ptr<const Model>> Find(std::string_view name) const;

  const std::string& default_name() const { return default_name_; }

 private:
  void Add(const std::string& name, absl::StatusOr<ModelSettings> settings, HttpClient& http);
  void AddKnown(const Vendor& vendor, HttpClient& http, const Environment& environment);

  std::string default_name_;
  // A model that cannot be used is kept with the reason.
  std::map<std::string, absl::StatusOr<std::shared_ptr<const Model>>, std::less<>> models_;
};

}  // namespace browserd
