// API keys. The file has a line for each: NAME ROLE sha256:HEX [COLLECTION,COLLECTION...]
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "isotrope/v1/options.pb.h"

namespace isotrope {

struct Key {
  std::string name;
  v1::Role role = v1::ROLE_READ;
  std::set<std::string, std::less<>> collections;  // Empty: all.
  std::string digest;                              // Of the secret, which is stored nowhere.
};

using KeyPtr = std::shared_ptr<const Key>;

// "read", "write" or "admin".
std::string RoleName(v1::Role role);

// Adds a new key to the file, which is created if missing, and returns its secret.
absl::StatusOr<std::string> AddKey(const std::filesystem::path& file, std::string_view name,
                                   std::string_view role,
                                   const std::vector<std::string>& collections);

// The keys that a server accepts. Thread-safe.
class Keyring {
 public:
  // Without a file, every caller is an admin with no name. With one, nobody is until Load().
  explicit Keyring(std::filesystem::path file) : file_(std::move(file)) {}

  bool required() const { return !file_.empty(); }

  // Reads the file again, and says whether it had changed. After an error, which is returned once
  // for each state of the file, the earlier keys stay.
  absl::StatusOr<bool> Load();

  // Takes the header's value, "Bearer SECRET". Unauthenticated: never repeats the secret.
  absl::StatusOr<KeyPtr> Authenticate(std::string_view authorization) const;

 private:
  const std::filesystem::path file_;
  const KeyPtr anyone_ = std::make_shared<Key>(Key{.role = v1::ROLE_ADMIN});
  absl::Mutex load_mu_;
  absl::StatusOr<std::string> last_read_ ABSL_GUARDED_BY(load_mu_);
  mutable absl::Mutex mu_;
  std::vector<KeyPtr> keys_ ABSL_GUARDED_BY(mu_);
};

}  // namespace isotrope
