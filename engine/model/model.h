#pragma once

#include <memory>
#include <set>

#include "engine/model/api.h"
#include "engine/model/json_in.h"
#include "engine/model/prompt.h"
#include "engine/net/http_client.h"

namespace browserd {

// What a run may spend and has spent. It serves one Ask() at a time.
struct Budget {
  double limit_usd = 0;
  double spent_usd = 0;
  // Attempts that were charged.
  int calls = 0;
  // Cached ones included.
  int64_t input_tokens = 0;
  int64_t output_tokens = 0;
};

// One configured model. Use only on the loop's thread.
class Model {
 public:
  // `http` must outlive the model.
  Model(ModelSettings settings, HttpClient& http) : settings_(std::move(settings)), http_(http) {}
  Model(const Model&) = default;
  virtual ~Model() = default;

  // Asks within what is left of `budget`, and charges it for every attempt that may be billed. Fails with:
  //   `cost_cap`, also as the reason   too little is left, or the reply was cut off for lack of it.
  //   `model_failed`                   the API failed after its retries.
  //   the call's own failure, or `BROWSER_UNAVAILABLE` once the HTTP client is stopped.
  virtual Task<ModelAnswer> Ask(const Call& call, const Prompt& prompt, Budget& budget) const;

  // What one attempt costs at most.
  double MostCostOf(const Prompt& prompt) const;

  const std::string& name() const { return settings_.name; }
  bool sees_images() const { return settings_.vision; }

 private:
  ModelSettings settings_;
  HttpClient& http_;
  // Hashes of the schemas that the API has declined to enforce. Copies of a model share them.
  std::shared_ptr<std::set<size_t>> too_complex_ = std::make_shared<std::set<size_t>>();
};

}  // namespace browserd
