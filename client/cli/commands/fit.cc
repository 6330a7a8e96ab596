#include <filesystem>
#include <fstream>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "client/cli/commands/arguments.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/follow_job.h"
#include "client/cli/commands/scope_options.h"
#include "client/cli/files/record_reader.h"

namespace isotrope::cli {
namespace {

// What the commands that make a version have in common.
template <class Request>
struct VersionJob {
  Request request;
  bool no_wait = false;

  void AddJobOptions(CLI::App& app) {
    v1::IndexOptions& index = *request.mutable_index();
    app.add_option("--index", *index.mutable_kind(),
                   "auto (the default), graph, scan, exact, or a FAISS factory string")
        ->type_name("KIND");
    AddField(app, "--recall", index, &v1::IndexOptions::set_recall_target,
             "The share of the exact top ten to find; 0.98 by default")
        ->type_name("R");
    app.add_flag("--no-wait", no_wait, "Print the job's id and return at once");
  }

  absl::Status Start(Session& session) const {
    CancelJobOnInterrupt();
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    const v1::Job& job = response.job();
    if (!no_wait) return FollowJob(session, request.collection(), job.id());
    return session.Print(JsonLine(job),
                         absl::StrCat("Started job ", job.id(), ". To follow it: isotrope wait ",
                                      request.collection(), " ", job.id(), "\n"));
  }
};

struct Fit : VersionJob<v1::FitRequest> {
  explicit Fit(CLI::App& app) {
    AddCollection(app, request);
    AddArgument(
        app, "SPEC", *request.mutable_spec(),
        "raw, center, standardize, abtt:k=K, zca, pca:dims=N or within. Options such as power, "
        "shrinkage, ridge, floor and normalize follow a colon, with commas between them");
    AddField(app, "--sample", request, &v1::FitRequest::set_sample,
             "Fit on N random records instead of all")
        ->type_name("N");
    AddField(app, "--seed", request, &v1::FitRequest::set_seed, "Draw another sample")
        ->type_name("N");
    app.add_option("--from", *request.mutable_source_collection(),
                   "Fit on this collection's records instead")
        ->type_name("COLLECTION");
    app.add_option("--set", *request.mutable_evaluation_set(),
                   "The evaluation set that within and query_mean learn from")
        ->type_name("NAME");
    AddScope(app, request);
    AddJobOptions(app);
  }

  absl::Status Run(Session& session) const { return Start(session); }
};

struct ImportVersion : VersionJob<v1::ImportVersionRequest> {
  std::string path;

  explicit ImportVersion(CLI::App& app) {
    AddCollection(app, request);
    AddArgument(app, "FILE", path, "A safetensors file with the tensors `mean` and `matrix`");
    AddJobOptions(app);
  }

  absl::Status Run(Session& session) {
    ABSL_ASSIGN_OR_RETURN(std::ifstream file, OpenFile(path));
    request.mutable_safetensors()->assign(std::istreambuf_iterator<char>(file), {});
    return Start(session);
  }
};

struct ExportVersion {
  v1::ExportVersionRequest request;
  std::string path;

  explicit ExportVersion(CLI::App& app) {
    AddCollection(app, request);
    AddVersionArgument(app, request);
    AddArgument(app, "FILE", path, "The safetensors file to write");
  }

  absl::Status Run(Session& session) const {
    if (std::error_code absent;
        !path.ends_with(".safetensors") && std::filesystem::is_regular_file(path, absent)) {
      return absl::AlreadyExistsError(
          absl::StrCat(path, " exists, and only a .safetensors file is overwritten"));
    }
    ABSL_ASSIGN_OR_RETURN(const auto response, session.client.Call(request));
    std::ofstream file(path, std::ios::binary);
    if (!(file << response.safetensors() << std::flush)) return absl::ErrnoToStatus(errno, path);
    return session.Print(
        JsonLine().Add("version", response.version()).Add("file", path),
        absl::StrCat("Wrote version ", response.version(), " to ", Printable(path), "\n"));
  }
};

}  // namespace

void AddFitCommands(CommandLine& commands) {
  commands.Add<Fit>("fit", "Fit a transform as a new version, without serving it yet",
                    {"docs zca", "docs abtt:k=3 --sample 50000",
                     "docs pca:dims=128,power=0.5 --recall 0.99", "small zca --from large"});
  commands.Add<ImportVersion>("import-version", "Make a version from a safetensors file",
                              {"docs zca.safetensors"});
  commands.Add<ExportVersion>("export-version", "Write a version's transform as safetensors",
                              {"docs live zca.safetensors"});
}

}  // namespace isotrope::cli
