#include "lib/transform/safetensors.h"

#include <bit>
#include <cstdint>
#include <cstring>
#include <format>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "lib/base/errors.h"
#include "nlohmann/json.hpp"

namespace isotrope {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

using Json = nlohmann::json;

constexpr size_t kMaxHeaderBytes = 1 << 16;

Json AppendTensor(std::span<const float> values, const std::vector<size_t>& shape,
                  std::string& data) {
  const size_t begin = data.size();
  data.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  return {{"dtype", "F32"}, {"shape", shape}, {"data_offsets", {begin, data.size()}}};
}

template <typename Number>
std::vector<float> ToFloats(std::string_view bytes) {
  std::vector<Number> numbers(bytes.size() / sizeof(Number));
  std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return {numbers.begin(), numbers.end()};
}

// Reads a vector as a matrix of one row. Throws on JSON of the wrong shape.
absl::StatusOr<Matrix> ReadTensor(const Json& header, const char* name, size_t rank,
                                  std::string_view data) {
  if (!header.contains(name)) return Invalid("it has no tensor named ", Quoted(name));
  const Json& tensor = header.at(name);
  const auto dtype = tensor.at("dtype").get<std::string>();
  const auto shape = tensor.at("shape").get<std::vector<uint32_t>>();
  const auto [begin, end] = tensor.at("data_offsets").get<std::pair<size_t, size_t>>();
  if (dtype != "F32" && dtype != "F64") {
    return Invalid(name, " must be F32 or F64, got ", Quoted(dtype));
  }
  if (shape.size() != rank || shape.front() == 0 || shape.back() == 0) {
    return Invalid(name, " must be ", rank == 1 ? "a vector" : "a matrix", " that is not empty");
  }
  const size_t count = size_t{shape.front()} * (rank == 1 ? 1 : shape.back());
  const size_t width = dtype == "F32" ? sizeof(float) : sizeof(double);
  if (count > data.size() || begin > end || end > data.size() || end - begin != count * width) {
    return Invalid("the data of ", name, " is cut short or does not match its shape");
  }
  const std::string_view bytes = data.substr(begin, end - begin);
  return Matrix(dtype == "F32" ? ToFloats<float>(bytes) : ToFloats<double>(bytes), shape.back());
}

absl::StatusOr<ImportedTransform> Read(const Json& header, std::string_view data) {
  ABSL_ASSIGN_OR_RETURN(const Matrix mean, ReadTensor(header, "mean", 1, data));
  Transform::Parameters parameters{.mean = {mean.values().begin(), mean.values().end()},
                                   .form = Transform::Form::kDense};
  ABSL_ASSIGN_OR_RETURN(parameters.weights, ReadTensor(header, "matrix", 2, data));
  if (header.contains("query_mean")) {
    ABSL_ASSIGN_OR_RETURN(const Matrix query_mean, ReadTensor(header, "query_mean", 1, data));
    parameters.query_mean.assign(query_mean.values().begin(), query_mean.values().end());
  }

  const Json metadata = header.value("__metadata__", Json::object());
  LengthRange& lengths = parameters.fitted_lengths;
  if (!absl::SimpleAtob(metadata.value("normalize", "true"), &parameters.normalize)) {
    return Invalid("its metadata's normalize must be true or false");
  }
  if (!absl::SimpleAtof(metadata.value("shortest_length", "0"), &lengths.shortest) ||
      !absl::SimpleAtof(metadata.value("longest_length", "inf"), &lengths.longest) ||
      !(lengths.shortest <= lengths.longest)) {
    return Invalid("its metadata's shortest_length and longest_length must be numbers, in order");
  }
  size_t rows = 0;
  if (!absl::SimpleAtoi(metadata.value("rows", "0"), &rows)) {
    return Invalid("its metadata's rows must be a whole number");
  }
  ABSL_ASSIGN_OR_RETURN(Transform transform, Transform::Create(std::move(parameters)));
  return ImportedTransform{std::move(transform),
                           {metadata.value("spec", ""), metadata.value("encoder", ""), rows}};
}

}  // namespace

std::string ToSafetensors(const Transform& transform, const Provenance& provenance) {
  const Transform::Parameters& parameters = transform.parameters();
  Json metadata = {{"spec", provenance.spec},
                   {"encoder", provenance.encoder},
                   {"rows", absl::StrCat(provenance.rows)},
                   {"normalize", parameters.normalize ? "true" : "false"}};
  if (!parameters.normalize) {
    metadata["shortest_length"] = std::format("{}", parameters.fitted_lengths.shortest);
    metadata["longest_length"] = std::format("{}", parameters.fitted_lengths.longest);
  }
  const Matrix matrix = transform.DenseMatrix();
  std::string data;
  Json json = {{"__metadata__", metadata}};
  json["mean"] = AppendTensor(parameters.mean, {parameters.mean.size()}, data);
  json["matrix"] = AppendTensor(matrix.values(), {matrix.rows(), matrix.cols()}, data);
  if (!parameters.query_mean.empty()) {
    json["query_mean"] = AppendTensor(parameters.query_mean, {parameters.mean.size()}, data);
  }

  std::string header = json.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');  // Readers that map the file want aligned data.
  const uint64_t header_size = header.size();
  return absl::StrCat(std::string_view(reinterpret_cast<const char*>(&header_size), 8), header,
                      data);
}

absl::StatusOr<ImportedTransform> FromSafetensors(std::string_view file) {
  uint64_t header_size = 0;
  if (file.size() >= 8) std::memcpy(&header_size, file.data(), 8);
  if (header_size == 0 || header_size > std::min(file.size() - 8, kMaxHeaderBytes)) {
    return Invalid("not a safetensors file: it does not start with the size of its header");
  }
  try {
    const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= 3; };
    absl::StatusOr<ImportedTransform> imported =
        Read(Json::parse(file.substr(8, header_size), shallow), file.substr(8 + header_size));
    if (!imported.ok()) return About(imported.status(), "safetensors file");
    return imported;
  } catch (const Json::exception& error) {
    return Invalid("not a safetensors file: its header is malformed: ", Quoted(error.what()));
  }
}

}  // namespace isotrope
