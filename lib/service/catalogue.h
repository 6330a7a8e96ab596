#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "isotrope/store/v1/catalogue.pb.h"
#include "isotrope/store/v1/drift.pb.h"
#include "isotrope/store/v1/experiment.pb.h"
#include "isotrope/v1/evaluation_service.pb.h"
#include "isotrope/v1/probability_service.pb.h"
#include "lib/base/errors.h"
#include "lib/base/matrix.h"
#include "lib/base/memo.h"
#include "lib/service/demand.h"
#include "lib/service/recall_monitor.h"
#include "lib/service/stored_forms.h"
#include "lib/service/tenant_baselines.h"
#include "lib/shard/shard.h"
#include "lib/store/store.h"

namespace isotrope {

inline constexpr std::string_view kLiveLabel = "live";

struct Version {
  v1::Version about;  // Without labels, which are entries of their own.
  Recipe recipe;
  std::shared_ptr<Demand> demand = std::make_shared<Demand>();  // The same for each of its plans.
  std::shared_ptr<RecallMonitor> recall = std::make_shared<RecallMonitor>();
  std::shared_ptr<TenantBaselines> tenants = std::make_shared<TenantBaselines>();

  VersionNumber number() const { return about.number(); }
  const Transform& transform() const { return *recipe.transform; }
};

struct ReferenceSet {
  Matrix vectors;
  Memo<VersionNumber, Moments> moments;
};

// Everything a collection holds besides its records, at one revision.
struct Catalogue {
  // The catalogue after some entries of the log. DataLoss: one of them cannot be read.
  absl::StatusOr<Catalogue> After(std::span<const EntryChange> changes) const;

  // Takes a version's number or a label; "" is `live`. NotFound: says what there is.
  absl::StatusOr<const Version*> Resolve(std::string_view name) const;

  const Version& live() const { return *versions.at(labels.find(kLiveLabel)->second.version()); }

  // With its labels.
  v1::Version Describe(const Version& version) const;

  Recipes LoadedRecipes() const;

  // "" is the only set. NotFound or InvalidArgument: says what there is.
  absl::StatusOr<std::shared_ptr<const stored::EvaluationSet>> FindEvaluationSet(
      std::string_view name) const;

  // Whether evidence gathered under `other` still stands: live, the sets and the goal are the same.
  bool JudgesAs(const Catalogue& other) const;

  // The default threshold under a version. Null where there is none.
  const v1::VersionThreshold* ThresholdOf(VersionNumber number) const;

  // Null where the version has none.
  const v1::ProbabilityCurve* ProbabilityOf(VersionNumber number) const;

  // What a version's drift is measured from, and whose that is: its own, or else the newest
  // version's. Null where none has one.
  std::pair<VersionNumber, const stored::Origin*> OriginFor(VersionNumber number) const;

  stored::Counters counters;
  std::map<std::string, stored::Experiment, std::less<>> experiments;
  std::map<VersionNumber, std::shared_ptr<const Version>> versions;
  std::map<std::string, stored::Label, std::less<>> labels;
  std::map<std::string, std::shared_ptr<const ReferenceSet>, std::less<>> reference_sets;
  std::map<uint64_t, v1::Job> jobs;
  std::map<uint64_t, std::shared_ptr<const v1::Report>> reports;  // By job.
  std::map<uint64_t, std::shared_ptr<const v1::LabelMove>> moves;
  std::map<std::string, std::shared_ptr<const stored::EvaluationSet>, std::less<>> evaluation_sets;
  v1::DefaultThreshold threshold;  // Without a goal where there is none.
  std::map<VersionNumber, std::shared_ptr<const stored::Origin>> origins;
  std::map<VersionNumber, std::shared_ptr<const v1::ProbabilityCurve>> probabilities;
  std::shared_ptr<const v1::DriftPolicy> policy;  // Null where there is none.
  std::shared_ptr<const stored::Refits> refits = std::make_shared<stored::Refits>();
};

// ResourceExhausted: `name` would be one more of `what` than a collection may have.
absl::Status CheckRoom(const auto& by_name, std::string_view name, size_t limit,
                       std::string_view what) {
  if (by_name.size() < limit || by_name.contains(name)) return absl::OkStatus();
  return Exhausted(absl::StrCat(what, " of one collection"), limit);
}

// Adds changes of the catalogue to a batch. They take effect when they come back in the log.
class CatalogueWriter {
 public:
  explicit CatalogueWriter(Batch& batch) : entries_(batch.entries) {}

  void PutExperiment(const stored::Experiment& experiment);
  void RemoveExperiment(std::string_view name);
  void PutCounters(const stored::Counters& counters);
  // Once for each version, in the batch that first puts it.
  void PutTransform(VersionNumber number, const Transform& transform);
  void PutVersion(const v1::Version& about, const Plan& plan);
  // With its transform, origin and probability curve.
  void RemoveVersion(VersionNumber number);
  void PutLabel(std::string_view name, const stored::Label& label);
  void RemoveLabel(std::string_view name);
  void PutReferenceSet(std::string_view name, const Matrix& vectors);
  void RemoveReferenceSet(std::string_view name);
  void PutJob(const v1::Job& job);
  // With its report.
  void RemoveJob(uint64_t id);
  void PutReport(uint64_t job, const v1::Report& report);
  void PutMove(uint64_t number, const v1::LabelMove& move);
  void RemoveMove(uint64_t number);
  void PutEvaluationSet(const stored::EvaluationSet& set);
  void RemoveEvaluationSet(std::string_view name);
  void PutThreshold(const v1::DefaultThreshold& threshold);
  void PutOrigin(VersionNumber number, const stored::Origin& origin);
  void PutProbability(const v1::ProbabilityCurve& curve);
  void RemoveProbability(VersionNumber number);
  // Null removes it.
  void PutPolicy(const v1::DriftPolicy* policy);
  void PutRefits(const stored::Refits& refits);

 private:
  std::vector<EntryChange>& entries_;
};

}  // namespace isotrope
