#pragma once

#include <string>
#include <string_view>

// Keeps what looks like a secret out of logs.
namespace browserd {

inline constexpr std::string_view kRedacted = "[redacted]";

// Whether a parameter or header of this name usually holds a secret.
bool IsSecretName(std::string_view name);

// The same for a form's field, where "state" and "code" are more often parts of an address.
bool IsSecretFieldName(std::string_view name);

// Masks credentials and the values of secret-looking parameters in URLs, and tokens of well-known shapes anywhere.
std::string RedactText(std::string text);

}  // namespace browserd
