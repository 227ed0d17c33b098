#include "engine/model/api.h"

#include <absl/strings/str_cat.h>

#include "engine/model/strict_schema.h"

namespace browserd {

std::string SystemText(const Prompt& prompt, bool strict) {
  if (strict) return prompt.instructions;
  return absl::StrCat(prompt.instructions, "\n\nReply with only JSON that fits this JSON Schema:\n",
                      prompt.schema.is_null() ? "{}" : DumpInRequiredOrder(prompt.schema));
}

HttpRequest PostJson(std::string url, const Json& body) {
  return {.method = "POST",
          .url = std::move(url),
          .headers = {{"Content-Type", "application/json"}, {"Accept", "application/json"}},
          .body = DumpInRequiredOrder(body)};
}

int64_t Tokens(const Json& count) { return std::max(AsInt(count), 0); }

std::string ErrorMessageIn(const Json& body) {
  for (const Json* place :
       {&At(body, "error", "message"), &At(body, "error"), &At(body, "message"), &At(body, "detail")}) {
    if (!AsString(*place).empty()) return AsString(*place);
  }
  return "";
}

}  // namespace browserd
