// Every method's validation, on a small real collection. An input is a method's name on one line,
// and then its request as JSON or as protobuf.
#include <memory>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/base/hash.h"
#include "lib/service/engine.h"
#include "lib/store/sqlite_store.h"
#include "server/http/json.h"
#include "server/methods.h"
#include "tests/sanitizers/fuzz.h"

namespace isotrope::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// What the calls have done to the collection piles up, until it is made afresh.
constexpr int kCallsPerCollection = 300;

// Gives some of the fields plausible values, so that mutations start from deep inside the handlers.
void Fill(Message& message, Random& random, int depth) {
  static const std::map<std::string_view, std::string> kTexts = {{"spec", "zca"},
                                                                 {"specs", "abtt"},
                                                                 {"payload", R"({"topic":1})"},
                                                                 {"json", R"({"topic":{"$lt":2}})"},
                                                                 {"field", "topic"},
                                                                 {"label_field", "topic"},
                                                                 {"text", "word 서울"},
                                                                 {"encoder", ""},
                                                                 {"tenant", ""},
                                                                 {"page", ""}};
  const auto* fields = message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const bool many = field->is_repeated();
    if (random.Below(many ? 8 : 2) == 0 || field->name() == "min_revision") continue;
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE && depth < 3) {
      Fill(many ? *fields->AddMessage(&message, field) : *fields->MutableMessage(&message, field),
           random, depth + 1);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      const auto known = kTexts.find(field->name());
      const std::string text = known != kTexts.end()                   ? known->second
                               : field->name().ends_with("collection") ? "c"
                                                                       : "1";
      many ? fields->AddString(&message, field, text) : fields->SetString(&message, field, text);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_FLOAT && many) {
      for (int j = 0; j < 4; ++j) fields->AddFloat(&message, field, random.Sign());
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE && !many) {
      fields->SetDouble(&message, field, 0.5);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_UINT32 && !many) {
      fields->SetUInt32(&message, field, 4);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_BOOL && !many) {
      fields->SetBool(&message, field, true);
    }
  }
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  Random random(1);
  for (const Method& method : Methods()) {
    for (int i = 0; i < 12; ++i) {
      const std::unique_ptr<Message> request(method.request->New());
      Fill(*request, random, 0);
      std::string& seed = seeds.emplace_back(absl::StrCat(method.name(), "\n"));
      i % 3 == 0 ? AppendJson(*request, seed) : (void)request->AppendToString(&seed);
    }
  }
  return seeds;
}

class Requests {
 public:
  explicit Requests(std::filesystem::path folder) : folder_(std::move(folder)) {}

  absl::Status Run(std::string_view input) {
    if (calls_++ % kCallsPerCollection == 0) Reset();
    std::pair<std::string, std::string> parts = absl::StrSplit(input, absl::MaxSplits('\n', 1));
    auto& [name, body] = parts;
    const Method* method = FindMethod(name);
    if (method == nullptr) return absl::NotFoundError("method");
    const std::unique_ptr<Message> request(method->request->New());
    if (!(body.starts_with('{') ? ReadJson(body, *request).ok() : request->ParseFromString(body))) {
      return absl::InvalidArgumentError("request");
    }
    const auto* collection = request->GetDescriptor()->FindFieldByName("collection");
    if (collection != nullptr) request->GetReflection()->SetString(request.get(), collection, "c");
    if (name == "DropCollection") calls_ = 0;

    const std::unique_ptr<Message> response(method->response->New());
    Task task(engine_->pool(), Priority::kForeground);
    absl::Status status = method->handler({*engine_, task}, *request, *response);
    CHECK(!absl::IsInternal(status) && !absl::IsDataLoss(status)) << status;
    std::string json;
    if (status.ok()) AppendJson(*response, json);
    return status;
  }

 private:
  void Reset() {
    engine_.reset();
    std::filesystem::remove_all(folder_ / "data");
    engine_ = Engine::Open(OpenSqliteStore(folder_ / "data").value(),
                           {.threads = 1, .cache = Cache(), .memory = size_t{2} << 30})
                  .value();
    calls_ = 1;
    CHECK_OK(
        Run("CreateCollection\n"
            R"({"dimension":4})"));
    std::string records;
    for (int i = 0; i < 48; ++i) {
      absl::StrAppend(&records, i == 0 ? "" : ",", R"({"id":")", i,
                      R"(","text":"word 서울은","payload":{"topic":)", i % 4, R"(},"vector":[1,)",
                      i % 4, ",", i % 7, ",", i % 5, "]}");
    }
    CHECK_OK(
        Run(absl::StrCat("Upsert\n"
                         R"({"records":[)",
                         records, "]}")));
    CHECK_OK(
        Run("PutEvaluationSet\n"
            R"({"name":"1","labels":{"label_field":"topic"}})"));
    CHECK_OK(
        Run("Fit\n"
            R"({"spec":"zca"})"));
  }

  const std::filesystem::path folder_;
  std::unique_ptr<Engine> engine_;
  int calls_ = 0;
};

}  // namespace

void AddRequests(Targets& targets) {
  targets["requests"] = [](const std::filesystem::path& folder) {
    auto* requests = new Requests(folder);  // Its threads must outlive the statics that they use.
    return Target{Seeds(),
                  [requests](std::string_view input) { requests->Run(input).IgnoreError(); }};
  };
}

}  // namespace isotrope::fuzz
