#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace re2 {
class RE2;
}

namespace browserd {

// The values of a session's variables, so that they can be kept out of whatever leaves it.
class Secrets {
 public:
  // Fails with `invalid_argument` for a bad name, a value over 4096 bytes, or too many.
  absl::Status Add(const std::string& name, const std::string& value);

  // For a value that the caller must not learn either. Its start alone is not masked: a caller who has text echoed
  // could tell from that how much of a guess is right.
  absl::Status AddPassword(const std::string& value);

  bool empty() const { return known_.empty(); }

  // Puts "%name%" for each value: also in another case, spaced out, escaped for a URL, JSON or HTML, in base64, or
  // cut short.
  std::string Redact(std::string text) const;

  // The same for every string in a message.
  void Redact(google::protobuf::Message& message) const;

 private:
  struct Known {
    std::string placeholder;
    std::string value;
    std::shared_ptr<const re2::RE2> pattern;
    bool whole_only = false;
  };
  // Longest first, since one value may hold another.
  std::vector<Known> known_;
};

}  // namespace browserd
