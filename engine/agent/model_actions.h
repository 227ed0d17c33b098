#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "browserd/v1/model_reply.pb.h"
#include "policy/json.h"

// What a run's model is told that it can do, and what it asked for. All of it follows from model_reply.proto.
namespace browserd {

struct Decision {
  std::string intent;
  std::string notes;
  std::vector<v1::ModelAction> actions;
  // Of the finish action, if there is one.
  Json output;
};

// The actions that not every run has.
struct Abilities {
  bool sees_images = false;
  bool has_logins = false;
};

std::string RunInstructions(Abilities abilities);

// `output_schema` is null if the caller gave none.
Json ReplySchema(Abilities abilities, const Json& output_schema);

// Fails with `invalid_argument` and a message fit to send back.
absl::StatusOr<Decision> ParseDecision(std::string_view reply);

// The fields of an action that name elements, also those inside a form's.
std::vector<std::string> SelectorsOf(const v1::ModelAction& action);
void SetSelectors(v1::ModelAction& action, const std::vector<std::string>& selectors);

std::string NameOf(const v1::ModelAction& action);
const google::protobuf::Message& ArgumentsOf(const v1::ModelAction& action);

}  // namespace browserd
