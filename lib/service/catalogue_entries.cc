// The catalogue to and from the entries of proto/isotrope/store/v1/catalogue.proto.

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "lib/base/errors.h"
#include "lib/service/catalogue.h"

namespace isotrope {
namespace {

constexpr std::string_view kCounters = "counters";
constexpr std::string_view kExperiment = "experiment";
constexpr std::string_view kTransform = "transform";
constexpr std::string_view kVersion = "version";
constexpr std::string_view kLabel = "label";
constexpr std::string_view kReference = "reference";
constexpr std::string_view kJob = "job";
constexpr std::string_view kReport = "report";
constexpr std::string_view kMove = "move";
constexpr std::string_view kEvaluation = "evaluation";
constexpr std::string_view kThreshold = "threshold";
constexpr std::string_view kOrigin = "origin";
constexpr std::string_view kProbability = "probability";
constexpr std::string_view kPolicy = "policy";
constexpr std::string_view kRefits = "refits";

using Transforms = std::map<VersionNumber, std::shared_ptr<const Transform>>;

std::string Key(std::string_view kind, const absl::AlphaNum& name) {
  return absl::StrCat(kind, "/", name);
}

template <typename Message>
absl::StatusOr<Message> Parse(const std::string& value) {
  Message message;
  if (!message.ParseFromString(value)) return absl::DataLossError("it cannot be parsed");
  return message;
}

template <typename Message>
absl::StatusOr<std::shared_ptr<const Message>> ParseShared(const std::string& value) {
  ABSL_ASSIGN_OR_RETURN(Message message, Parse<Message>(value));
  return std::make_shared<Message>(std::move(message));
}

absl::StatusOr<std::shared_ptr<const Transform>> ReadTransform(const std::string& value) {
  ABSL_ASSIGN_OR_RETURN(const auto entry, Parse<stored::Transform>(value));
  return FromStored(entry);
}

absl::StatusOr<std::shared_ptr<const Version>> ReadVersion(const std::string& value,
                                                           const Transforms& transforms,
                                                           const Catalogue& catalogue) {
  ABSL_ASSIGN_OR_RETURN(const auto entry, Parse<stored::Version>(value));
  const auto transform = transforms.find(entry.about().number());
  if (transform == transforms.end()) return absl::DataLossError("its transform is missing");
  Plan plan{entry.about().plan().method(),
            entry.plan().revision(),
            FromStored(entry.plan().centres()),
            Effort{entry.plan().margin(), entry.plan().reach(), entry.plan().slack(),
                   entry.plan().longest_walk()},
            entry.plan().rows(),
            entry.plan().tried_graph()};
  const auto old = catalogue.versions.find(entry.about().number());
  const bool had_graph = plan.method == kGraphMethod;
  auto demand = old != catalogue.versions.end() && old->second
                    ? old->second->demand
                    : std::make_shared<Demand>(had_graph);
  return std::make_shared<Version>(
      entry.about(), Recipe{transform->second, std::make_shared<Plan>(std::move(plan))},
      std::move(demand));
}

absl::StatusOr<std::shared_ptr<const ReferenceSet>> ReadReferenceSet(const std::string& value) {
  ABSL_ASSIGN_OR_RETURN(const auto entry, Parse<stored::ReferenceSet>(value));
  return std::make_shared<ReferenceSet>(FromStored(entry.vectors()));
}

// Sets map[key] to what `read` makes of the value, or removes it if there is none.
absl::Status Update(auto& map, const auto& key, const EntryChange& change, const auto& read) {
  if (change.value) {
    ABSL_ASSIGN_OR_RETURN(map[key], read(*change.value));
  } else {
    map.erase(key);
  }
  return absl::OkStatus();
}

absl::Status Apply(const EntryChange& change, Catalogue& catalogue, Transforms& transforms) {
  const std::pair<std::string_view, std::string> parts = absl::StrSplit(change.key, '/');
  const auto& [kind, name] = parts;
  if (kind == kCounters) {
    ABSL_ASSIGN_OR_RETURN(catalogue.counters, Parse<stored::Counters>(change.value.value_or("")));
    return absl::OkStatus();
  }
  if (kind == kExperiment)
    return Update(catalogue.experiments, name, change, Parse<stored::Experiment>);
  if (kind == kThreshold) {
    ABSL_ASSIGN_OR_RETURN(catalogue.threshold,
                          Parse<v1::DefaultThreshold>(change.value.value_or("")));
    return absl::OkStatus();
  }
  if (kind == kPolicy) {
    ABSL_ASSIGN_OR_RETURN(catalogue.policy,
                          ParseShared<v1::DriftPolicy>(change.value.value_or("")));
    if (!change.value) catalogue.policy.reset();
    return absl::OkStatus();
  }
  if (kind == kRefits) {
    ABSL_ASSIGN_OR_RETURN(catalogue.refits, ParseShared<stored::Refits>(change.value.value_or("")));
    return absl::OkStatus();
  }
  if (kind == kEvaluation) {
    return Update(catalogue.evaluation_sets, name, change, ParseShared<stored::EvaluationSet>);
  }
  if (kind == kLabel) return Update(catalogue.labels, name, change, Parse<stored::Label>);
  if (kind == kReference) return Update(catalogue.reference_sets, name, change, ReadReferenceSet);

  uint64_t number = 0;
  if (absl::SimpleAtoi(name, &number)) {
    if (kind == kJob) return Update(catalogue.jobs, number, change, Parse<v1::Job>);
    if (kind == kReport) return Update(catalogue.reports, number, change, ParseShared<v1::Report>);
    if (kind == kMove) return Update(catalogue.moves, number, change, ParseShared<v1::LabelMove>);
    if (kind == kOrigin)
      return Update(catalogue.origins, number, change, ParseShared<stored::Origin>);
    if (kind == kProbability) {
      return Update(catalogue.probabilities, number, change, ParseShared<v1::ProbabilityCurve>);
    }
    if (kind == kTransform) return Update(transforms, number, change, ReadTransform);
    if (kind == kVersion) {
      return Update(catalogue.versions, number, change, [&](const std::string& value) {
        return ReadVersion(value, transforms, catalogue);
      });
    }
  }
  return absl::DataLossError("its key is unknown");
}

}  // namespace

absl::StatusOr<Catalogue> Catalogue::After(std::span<const EntryChange> changes) const {
  Catalogue next = *this;
  Transforms transforms;
  for (const auto& [number, version] : versions) transforms[number] = version->recipe.transform;
  for (const bool transforms_pass : {true, false}) {  // A version needs its transform first.
    for (const EntryChange& change : changes) {
      if (change.key.starts_with(kTransform) != transforms_pass) continue;
      if (const absl::Status status = Apply(change, next, transforms); !status.ok()) {
        return absl::DataLossError(
            absl::StrCat("stored entry ", Quoted(change.key), " is damaged: ", status.message()));
      }
    }
  }
  return next;
}

void CatalogueWriter::PutExperiment(const stored::Experiment& experiment) {
  entries_.push_back({Key(kExperiment, experiment.about().name()), experiment.SerializeAsString()});
}

void CatalogueWriter::RemoveExperiment(std::string_view name) {
  entries_.push_back({Key(kExperiment, name)});
}

void CatalogueWriter::PutCounters(const stored::Counters& counters) {
  entries_.push_back({std::string(kCounters), counters.SerializeAsString()});
}

void CatalogueWriter::PutTransform(VersionNumber number, const Transform& transform) {
  entries_.push_back({Key(kTransform, number), ToStored(transform).SerializeAsString()});
}

void CatalogueWriter::PutVersion(const v1::Version& about, const Plan& plan) {
  stored::Version entry;
  *entry.mutable_about() = about;
  entry.mutable_about()->mutable_plan()->set_method(plan.method);
  entry.mutable_plan()->set_revision(plan.revision);
  *entry.mutable_plan()->mutable_centres() = ToStored(plan.centres);
  entry.mutable_plan()->set_rows(plan.rows);
  entry.mutable_plan()->set_margin(plan.effort.margin);
  entry.mutable_plan()->set_reach(plan.effort.reach);
  entry.mutable_plan()->set_slack(plan.effort.slack);
  entry.mutable_plan()->set_longest_walk(plan.effort.longest_walk);
  entry.mutable_plan()->set_tried_graph(plan.tried_graph);
  entries_.push_back({Key(kVersion, about.number()), entry.SerializeAsString()});
}

void CatalogueWriter::RemoveVersion(VersionNumber number) {
  entries_.push_back({Key(kVersion, number)});
  entries_.push_back({Key(kTransform, number)});
  entries_.push_back({Key(kOrigin, number)});
  RemoveProbability(number);
}

void CatalogueWriter::PutLabel(std::string_view name, const stored::Label& label) {
  entries_.push_back({Key(kLabel, name), label.SerializeAsString()});
}

void CatalogueWriter::RemoveLabel(std::string_view name) {
  entries_.push_back({Key(kLabel, name)});
}

void CatalogueWriter::PutReferenceSet(std::string_view name, const Matrix& vectors) {
  stored::ReferenceSet entry;
  *entry.mutable_vectors() = ToStored(vectors);
  entries_.push_back({Key(kReference, name), entry.SerializeAsString()});
}

void CatalogueWriter::RemoveReferenceSet(std::string_view name) {
  entries_.push_back({Key(kReference, name)});
}

void CatalogueWriter::PutJob(const v1::Job& job) {
  entries_.push_back({Key(kJob, job.id()), job.SerializeAsString()});
}

void CatalogueWriter::RemoveJob(uint64_t id) {
  entries_.push_back({Key(kJob, id)});
  entries_.push_back({Key(kReport, id)});
}

void CatalogueWriter::PutReport(uint64_t job, const v1::Report& report) {
  entries_.push_back({Key(kReport, job), report.SerializeAsString()});
}

void CatalogueWriter::PutMove(uint64_t number, const v1::LabelMove& move) {
  entries_.push_back({Key(kMove, number), move.SerializeAsString()});
}

void CatalogueWriter::RemoveMove(uint64_t number) { entries_.push_back({Key(kMove, number)}); }

void CatalogueWriter::PutEvaluationSet(const stored::EvaluationSet& set) {
  entries_.push_back({Key(kEvaluation, set.summary().name()), set.SerializeAsString()});
}

void CatalogueWriter::RemoveEvaluationSet(std::string_view name) {
  entries_.push_back({Key(kEvaluation, name)});
}

void CatalogueWriter::PutThreshold(const v1::DefaultThreshold& threshold) {
  entries_.push_back({std::string(kThreshold), threshold.SerializeAsString()});
}

void CatalogueWriter::PutOrigin(VersionNumber number, const stored::Origin& origin) {
  entries_.push_back({Key(kOrigin, number), origin.SerializeAsString()});
}

void CatalogueWriter::PutProbability(const v1::ProbabilityCurve& curve) {
  entries_.push_back({Key(kProbability, curve.version()), curve.SerializeAsString()});
}

void CatalogueWriter::RemoveProbability(VersionNumber number) {
  entries_.push_back({Key(kProbability, number)});
}

void CatalogueWriter::PutPolicy(const v1::DriftPolicy* policy) {
  entries_.push_back({std::string(kPolicy)});
  if (policy != nullptr) entries_.back().value = policy->SerializeAsString();
}

void CatalogueWriter::PutRefits(const stored::Refits& refits) {
  entries_.push_back({std::string(kRefits), refits.SerializeAsString()});
}

}  // namespace isotrope
