#include "ref-runner/Reports.h"

#include "Entries/Signatures.h"
#include "Inspect/Profile.h"
#include "Tensor/Text.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace refops;
using llvm::ArrayRef;
using llvm::formatv;
using llvm::StringRef;
namespace json = llvm::json;

static json::Array toJson(ArrayRef<TensorInfo> values, const Summary &summary) {
  json::Array list;
  for (const TensorInfo &info : values) {
    if (auto why = summary.untyped.find(info.name);
        why != summary.untyped.end()) {
      list.push_back(json::Object{{"name", toUtf8(info.name)},
                                  {"untyped", toUtf8(why->second)}});
      continue;
    }
    json::Array shape;
    for (int64_t size : info.shape)
      shape.push_back(size == kDynamic ? json::Value(nullptr) : size);
    json::Object object{{"name", toUtf8(info.name)},
                        {"type", toString(info.type)},
                        {"shape", std::move(shape)}};
    if (!info.dimensionNames.empty())
      object["dimensions"] =
          json::Array(llvm::map_range(info.dimensionNames, toUtf8));
    if (const auto &quantization = info.quantization)
      object["quantization"] =
          json::Object{{"scales", quantization->scales},
                       {"zero_points", quantization->zeroPoints},
                       {"axis", quantization->axis},
                       {"min", quantization->min},
                       {"max", quantization->max}};
    list.push_back(std::move(object));
  }
  return list;
}

static json::Object toJson(const Kernel &kernel) {
  json::Array layers;
  for (const Kernel::Layer &layer : kernel.layers)
    layers.push_back(json::Object{{"name", toUtf8(layer.name)},
                                  {"type", toUtf8(layer.type)}});
  return json::Object{{"location", toUtf8(kernel.location)},
                      {"layers", std::move(layers)},
                      {"description", kernel.description},
                      {"schedule", kernel.schedule}};
}

namespace {
class TextReport final : public Report {
public:
  explicit TextReport(llvm::raw_ostream &out) : out(out) {}

  void entries(ArrayRef<Summary> summaries) override {
    for (const Summary &summary : summaries) {
      auto list = [&](StringRef role, ArrayRef<TensorInfo> values) {
        for (auto [index, info] : llvm::enumerate(values)) {
          auto why = summary.untyped.find(info.name);
          out << formatv(
              "  {0} {1} '{2}': {3}\n", role, index, printable(info.name),
              why == summary.untyped.end() ? describe(info) : why->second);
        }
      };
      out << "entry '" << printable(summary.signature.name) << "'\n";
      list("input", summary.signature.inputs);
      list("result", summary.signature.results);
      for (const Variable &variable : summary.signature.variables)
        out << formatv("  variable '{0}': {1}\n", printable(variable.info.name),
                       describe(variable.info));
      if (!summary.refusal.empty())
        out << summary.refusal << "\n";
    }
  }

  void schedules(ArrayRef<Kernel> kernels) override {
    for (const Kernel &kernel : kernels)
      out << formatv("{0}: {1}\n  {2}\n", kernel.location, kernel.description,
                     kernel.schedule);
  }

  void result(StringRef name, const Tensor &tensor) override {
    out << printable(name) << ": " << toString(tensor.shape(), tensor.type())
        << "\n";
    printTensor(tensor, out);
  }

  void match(StringRef withWhat) override {
    out << "the results match " << withWhat << "\n";
  }

  void distance(StringRef name, const Distance &distance) override {
    out << formatv("'{0}' moved by at most {1:e2}, and by {2:f3}% of its "
                   "length; the least cosine of a row is {3:f6}\n",
                   printable(name), distance.largest, 100 * distance.relative,
                   distance.leastCosine);
  }

  void benchmark(const Benchmark &benchmark) override {
    out << formatv("median {0}, min {1}, over {2} calls; loaded in {3:f0} ms, "
                   "compiled in {4:f0} ms\n",
                   formatTime(benchmark.times.medianNanoseconds),
                   formatTime(benchmark.times.minNanoseconds),
                   benchmark.times.calls, benchmark.loadSeconds * 1e3,
                   benchmark.compileSeconds * 1e3);
  }

  void profile(ArrayRef<Kernel> kernels, ArrayRef<KernelTime> times) override {
    printProfile(kernels, times, out);
  }

private:
  llvm::raw_ostream &out;
};

class JsonReport final : public Report {
public:
  explicit JsonReport(llvm::raw_ostream &out) : out(out) {}

  void entries(ArrayRef<Summary> summaries) override {
    json::Array list;
    for (const Summary &summary : summaries) {
      json::Object entry{
          {"name", toUtf8(summary.signature.name)},
          {"inputs", toJson(summary.signature.inputs, summary)},
          {"results", toJson(summary.signature.results, summary)}};
      if (!summary.refusal.empty())
        entry["refusal"] = toUtf8(summary.refusal);
      list.push_back(std::move(entry));
    }
    root["entries"] = std::move(list);
  }

  void schedules(ArrayRef<Kernel> kernels) override {
    json::Array list;
    for (const Kernel &kernel : kernels)
      list.push_back(toJson(kernel));
    root["kernels"] = std::move(list);
  }

  void result(StringRef, const Tensor &) override {}
  void match(StringRef) override {}

  void distance(StringRef name, const Distance &distance) override {
    auto number = [](double value) {
      return std::isfinite(value) ? json::Value(value) : nullptr;
    };
    root.try_emplace("moved", json::Array())
        .first->second.getAsArray()
        ->push_back(
            json::Object{{"name", toUtf8(name)},
                         {"largest", number(distance.largest)},
                         {"relative", number(distance.relative)},
                         {"least_cosine", number(distance.leastCosine)}});
  }

  void benchmark(const Benchmark &benchmark) override {
    root["median_ns"] = benchmark.times.medianNanoseconds;
    root["min_ns"] = benchmark.times.minNanoseconds;
    root["calls"] = benchmark.times.calls;
    root["load_ms"] = benchmark.loadSeconds * 1e3;
    root["compile_ms"] = benchmark.compileSeconds * 1e3;
  }

  void profile(ArrayRef<Kernel> kernels, ArrayRef<KernelTime> times) override {
    json::Array list;
    for (auto [kernel, time] : llvm::zip_equal(kernels, times)) {
      json::Object object = toJson(kernel);
      object["median_ns"] = time.nanoseconds;
      object["operations"] = time.operations;
      list.push_back(std::move(object));
    }
    root["kernels"] = std::move(list);
  }

  void finish() override { out << json::Value(std::move(root)) << "\n"; }

private:
  llvm::raw_ostream &out;
  json::Object root;
};
} // namespace

std::unique_ptr<Report> refops::createTextReport(llvm::raw_ostream &out) {
  return std::make_unique<TextReport>(out);
}

std::unique_ptr<Report> refops::createJsonReport(llvm::raw_ostream &out) {
  return std::make_unique<JsonReport>(out);
}
