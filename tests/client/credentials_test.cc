#include "client/cpp/credentials.h"

#include "gmock/gmock.h"
#include "tests/client/status_matchers.h"

namespace isotrope {
namespace {

// Nothing here connects.
TEST(CredentialsTest, AKeyGoesUnencryptedOnlyToLoopback) {
  for (const char* server : {"127.0.0.1:1", "127.8.9.10:1", "localhost:1", "[::1]:1"}) {
    EXPECT_THAT(CredentialsFor({.server = server, .api_key = "k"}), IsOk()) << server;
  }
  for (const char* server : {"127.0.0.1.example:1", "localhost.example:1", "192.0.2.1:1"}) {
    EXPECT_THAT(CredentialsFor({.server = server, .api_key = "k"}),
                FailsWith(absl::StatusCode::kFailedPrecondition, "unencrypted"));
    EXPECT_THAT(CredentialsFor({.server = server, .api_key = "k", .tls = true}), IsOk());
    EXPECT_THAT(CredentialsFor({.server = server, .api_key = ""}), IsOk());
  }
}

}  // namespace
}  // namespace isotrope
