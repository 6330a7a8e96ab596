#include "server/keys.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/api/checks.h"
#include "lib/base/errors.h"
#include "server/read_file.h"

namespace isotrope {
namespace {

constexpr std::string_view kDigestPrefix = "sha256:";
constexpr std::string_view kBearer = "Bearer ";

unsigned char* BytesOf(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

// A secret is 256 random bits, so it needs neither a salt nor a slow hash.
std::string DigestOf(std::string_view secret) {
  std::string digest(SHA256_DIGEST_LENGTH, 0);
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), BytesOf(digest));
  return digest;
}

// No error quotes the line, in which somebody may have pasted a secret.
absl::StatusOr<Key> ParseKey(std::string_view line) {
  const std::vector<std::string_view> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t,"), absl::SkipEmpty());
  if (words.size() < 3) return Invalid("expected NAME ROLE sha256:HEX [COLLECTION,...]");
  Key key{.name = std::string(words[0])};
  if (!api::CheckName("key", key.name).ok()) return Invalid("a key is named as a collection is");
  if (!v1::Role_Parse("ROLE_" + absl::AsciiStrToUpper(words[1]), &key.role) ||
      key.role == v1::ROLE_UNSPECIFIED) {
    return Invalid("the role must be read, write or admin");
  }
  std::string_view hex = words[2];
  if (!absl::ConsumePrefix(&hex, kDigestPrefix) || !absl::HexStringToBytes(hex, &key.digest) ||
      key.digest.size() != SHA256_DIGEST_LENGTH) {
    return Invalid("the third word must be sha256: and 64 hex digits, as add-key writes it");
  }
  for (size_t i = 3; i < words.size(); ++i) {
    if (!api::CheckName("collection", words[i]).ok()) {
      return Invalid("word ", i + 1, " is not a collection's name");
    }
    key.collections.emplace(words[i]);
  }
  return key;
}

absl::StatusOr<std::vector<KeyPtr>> ParseKeys(std::string_view text,
                                              const std::filesystem::path& file) {
  std::vector<KeyPtr> keys;
  int number = 0;
  for (std::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xef\xbb\xbf"), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line.substr(0, line.find('#')));
    if (line.empty()) continue;
    absl::StatusOr<Key> key = ParseKey(line);
    const auto repeats = [&](const KeyPtr& other) {
      return other->name == key->name || other->digest == key->digest;
    };
    if (key.ok() && std::ranges::any_of(keys, repeats)) {
      key = Invalid("an earlier key has the same name or secret");
    }
    if (!key.ok()) return About(key.status(), file.string(), ", line ", number);
    keys.push_back(std::make_shared<Key>(*std::move(key)));
  }
  return keys;
}

}  // namespace

std::string RoleName(v1::Role role) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::Role_Name(role), "ROLE_"));
}

absl::StatusOr<std::string> AddKey(const std::filesystem::path& file, std::string_view name,
                                   std::string_view role,
                                   const std::vector<std::string>& collections) {
  ABSL_RETURN_IF_ERROR(api::CheckName("key", name));
  for (const auto& collection : collections) {
    ABSL_RETURN_IF_ERROR(api::CheckName("collection", collection));
  }
  std::string random(32, 0);
  CHECK_EQ(RAND_bytes(BytesOf(random), static_cast<int>(random.size())), 1);
  std::string secret = "iso_" + absl::BytesToHexString(random);

  const int out = open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (out < 0) return absl::ErrnoToStatus(errno, file.string());
  const absl::Cleanup closer = [out] { close(out); };
  ABSL_ASSIGN_OR_RETURN(const std::string before, ReadFile(file));
  const std::string line =
      absl::StrCat(before.empty() || before.ends_with('\n') ? "" : "\n", name, " ", role, " ",
                   kDigestPrefix, absl::BytesToHexString(DigestOf(secret)),
                   collections.empty() ? "" : " ", absl::StrJoin(collections, ","), "\n");
  ABSL_RETURN_IF_ERROR(ParseKeys(before + line, file).status());
  if (write(out, line.data(), line.size()) != std::ssize(line) || fsync(out) != 0) {
    return absl::ErrnoToStatus(errno == 0 ? ENOSPC : errno, file.string());
  }
  return secret;
}

absl::StatusOr<bool> Keyring::Load() {
  if (!required()) return false;
  absl::MutexLock loading(load_mu_);
  const absl::StatusOr<std::string> text = ReadFile(file_);
  if (std::exchange(last_read_, text) == text) return false;
  ABSL_RETURN_IF_ERROR(text.status());
  ABSL_ASSIGN_OR_RETURN(std::vector<KeyPtr> keys, ParseKeys(*text, file_));
  absl::MutexLock lock(mu_);
  keys_ = std::move(keys);
  return true;
}

absl::StatusOr<KeyPtr> Keyring::Authenticate(std::string_view authorization) const {
  if (!required()) return anyone_;
  if (!absl::StartsWithIgnoreCase(authorization, kBearer)) {
    return absl::UnauthenticatedError(
        "this server needs an API key: set ISOTROPE_API_KEY, or send Authorization: Bearer KEY");
  }
  const std::string digest =
      DigestOf(absl::StripAsciiWhitespace(authorization.substr(kBearer.size())));
  KeyPtr found;
  absl::ReaderMutexLock lock(mu_);
  for (const KeyPtr& key : keys_) {  // All of them and every byte, so the time tells nothing.
    if (CRYPTO_memcmp(key->digest.data(), digest.data(), digest.size()) == 0) found = key;
  }
  if (found == nullptr) return absl::UnauthenticatedError("this server does not know that API key");
  return found;
}

}  // namespace isotrope
