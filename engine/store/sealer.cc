#include "engine/store/sealer.h"

#include <absl/log/check.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>
#include <sodium.h>

#include <array>

#include "engine/base/random.h"

namespace browserd {
namespace {

constexpr size_t kNonceBytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr size_t kTagBytes = crypto_aead_xchacha20poly1305_ietf_ABYTES;

const unsigned char* In(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* Out(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

absl::StatusOr<Sealer> Sealer::FromBase64(std::string_view key) {
  CHECK(sodium_init() >= 0);
  key = absl::StripAsciiWhitespace(absl::StripPrefix(key, "\xEF\xBB\xBF"));
  std::string bytes;
  if ((!absl::Base64Unescape(key, &bytes) && !absl::WebSafeBase64Unescape(key, &bytes)) ||
      bytes.size() != crypto_aead_xchacha20poly1305_ietf_KEYBYTES) {
    return Invalid("the secret key must be 32 bytes in base64, such as `openssl rand -base64 32` prints");
  }
  return Sealer(std::move(bytes));
}

std::string Sealer::Seal(std::string_view purpose, std::string_view plain) const {
  std::string sealed = RandomBytes(kNonceBytes);
  sealed.resize(kNonceBytes + plain.size() + kTagBytes);
  crypto_aead_xchacha20poly1305_ietf_encrypt(Out(sealed) + kNonceBytes, nullptr, In(plain), plain.size(), In(purpose),
                                             purpose.size(), nullptr, In(sealed), In(key_));
  return sealed;
}

std::optional<std::string> Sealer::Open(std::string_view purpose, std::string_view sealed) const {
  if (sealed.size() < kNonceBytes + kTagBytes) return std::nullopt;
  std::string plain(sealed.size() - kNonceBytes - kTagBytes, '\0');
  if (crypto_aead_xchacha20poly1305_ietf_decrypt(Out(plain), nullptr, nullptr, In(sealed) + kNonceBytes,
                                                 sealed.size() - kNonceBytes, In(purpose), purpose.size(), In(sealed),
                                                 In(key_)) != 0) {
    return std::nullopt;
  }
  return plain;
}

std::string Sealer::Digest(std::string_view text) const {
  std::array<unsigned char, crypto_generichash_KEYBYTES> subkey{};
  crypto_kdf_derive_from_key(subkey.data(), subkey.size(), 1, "digests_", In(key_));
  std::string digest(crypto_generichash_BYTES, '\0');
  crypto_generichash(Out(digest), digest.size(), In(text), text.size(), subkey.data(), subkey.size());
  return absl::BytesToHexString(digest);
}

}  // namespace browserd
