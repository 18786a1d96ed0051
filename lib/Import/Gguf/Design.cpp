#include "Import/Gguf/Design.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace mlir::ref::importer::gguf {

constexpr Architecture kArchitectures[] = {
    {"llama", Pairing::NeighboursToHalves, Unary::Swish, false, 0},
    {"qwen2", Pairing::Halves, Unary::Swish, false, 0},
    {"qwen3", Pairing::Halves, Unary::Swish, false, 0},
    {"gemma3", Pairing::Halves, Unary::GeluTanh, true, 6},
};

/// Settings that would change the model, and the value with which they do not.
constexpr std::pair<StringLiteral, double> kUnsupported[] = {
    {".expert_count", 0},
    {".attention.causal", 1},
    {".rope.scaling.yarn_log_multiplier", 0}};

/// No head of any model comes near, and the angles take memory by it.
constexpr int64_t kWidestHead = 1 << 12;
constexpr double kUsualBase = 10000;

static const Architecture &architectureOf(const Archive &archive) {
  std::string type = archive.text("general.type", "model");
  require(type == "model", "this GGUF file holds no model, but {0}",
          quoted(type));
  std::string name = archive.text("general.architecture");
  for (const Architecture &each : kArchitectures)
    if (each.name == name)
      return each;
  refuse("the architecture {0} is not supported; RefOps reads {1}",
         quoted(name),
         llvm::join(llvm::map_range(kArchitectures,
                                    [](auto &each) { return each.name; }),
                    ", "));
}

static Rotation plainRotation(int64_t pairs, double base) {
  require(base > 1, "its rotary base cannot be {0}", base);
  Rotation rotation;
  for (int64_t pair : llvm::seq(pairs))
    rotation.frequencies.push_back(static_cast<float>(std::pow(
        base, -static_cast<double>(pair) / static_cast<double>(pairs))));
  return rotation;
}

/// Positions count slower by a factor. With YaRN, pairs that turn 32 times or
/// more within the original context keep their speed, and those down to one
/// turn keep some.
static Rotation scaledRotation(const Archive &archive, StringRef prefix,
                               int64_t pairs) {
  constexpr double kMostTurns = 32;
  double base = archive.real(prefix + ".rope.freq_base", kUsualBase);
  Rotation rotation = plainRotation(pairs, base);
  rotation.magnitude = archive.real(prefix + ".rope.scaling.attn_factor", 1);
  std::string kind = archive.text(prefix + ".rope.scaling.type", "linear");
  require(kind == "none" || kind == "linear" || kind == "yarn",
          "the rotary scaling {0} is not supported", quoted(kind));
  double factor = archive.real(prefix + ".rope.scaling.factor",
                               archive.real(prefix + ".rope.scale_linear", 0));
  require(factor >= 0, "its rotary scaling cannot be by {0}", factor);
  if (kind == "none" || factor == 0)
    return rotation;
  double first = -1, last = -1;
  if (kind == "yarn") {
    StringRef original = ".rope.scaling.original_context_length";
    double length = archive.real(prefix + (archive.has(prefix + original)
                                               ? original
                                               : ".context_length"));
    require(length >= 1, "its context cannot have {0} positions", length);
    auto pairThatTurns = [&](double turns) {
      return static_cast<double>(pairs) *
             std::log(length / (2 * llvm::numbers::pi * turns)) /
             std::log(base);
    };
    first = std::max(0.0, std::floor(pairThatTurns(kMostTurns)));
    last = std::min(static_cast<double>(2 * pairs - 1),
                    std::ceil(pairThatTurns(1)));
    rotation.magnitude *= 1 + 0.1 * std::log(std::max(factor, 1.0));
  }
  for (auto [pair, frequency] : llvm::enumerate(rotation.frequencies)) {
    double slowed = std::clamp((static_cast<double>(pair) - first) /
                                   std::max(last - first, 1e-3),
                               0.0, 1.0);
    frequency *= static_cast<float>(1 - slowed + slowed / factor);
  }
  return rotation;
}

static Integers windowsOf(const Archive &archive,
                          const Architecture &architecture, int64_t layers) {
  StringRef prefix = architecture.name;
  std::string pattern = (prefix + ".attention.sliding_window_pattern").str();
  if (architecture.windowPeriod == 0)
    return Integers(layers, 0);
  Integers windows(layers,
                   archive.count(prefix + ".attention.sliding_window", 0));
  if (uint64_t length = archive.lengthOf(pattern); length != 0) {
    require(length == windows.size(), "its {0} is not for {1} layers", pattern,
            layers);
    llvm::json::Value flags = archive.setting(pattern);
    for (auto [window, slides] : llvm::zip(windows, *flags.getAsArray()))
      window = slides == false || slides == 0 ? 0 : window;
    return windows;
  }
  int64_t period = archive.count(pattern, architecture.windowPeriod);
  for (int64_t layer = period; period > 0 && layer <= layers; layer += period)
    windows[layer - 1] = 0;
  return windows;
}

Design::Design(const Archive &archive) : architecture(architectureOf(archive)) {
  // Gemma 3 27B divides its scores otherwise, and no setting says so.
  constexpr int64_t kLayersOfLargestGemma = 62;
  StringRef prefix = architecture.name;
  for (auto [key, harmless] : kUnsupported)
    require(archive.real(prefix + key, harmless) == harmless,
            "its setting {0}{1} is not supported", prefix, key);
  auto size = [&](StringRef key, int64_t most,
                  std::optional<int64_t> otherwise = {}) {
    int64_t value = archive.count(prefix + key, otherwise);
    require(value > 0 && value <= most, "its setting {0}{1} cannot be {2}",
            prefix, key, value);
    return value;
  };
  layers = size(".block_count", static_cast<int64_t>(archive.tensors.size()));
  width = size(".embedding_length", INT32_MAX);
  heads = size(".attention.head_count", INT32_MAX);
  keyHeads = size(".attention.head_count_kv", heads, heads);
  require(heads % keyHeads == 0, "{0} heads cannot share {1} of keys", heads,
          keyHeads);
  keyWidth = size(".attention.key_length", kWidestHead, width / heads);
  valueWidth = size(".attention.value_length", kWidestHead, width / heads);
  epsilon = archive.real(prefix + ".attention.layer_norm_rms_epsilon");
  bool isGemma = architecture.scalesEmbeddings;
  int64_t divisor =
      isGemma && layers == kLayersOfLargestGemma ? width / heads : keyWidth;
  scoreScale = 1 / std::sqrt(static_cast<double>(divisor));
  cap = isGemma ? archive.real(prefix + ".final_logit_softcapping", 0) : 0;
  windows = windowsOf(archive, architecture, layers);
  int64_t turned = size(".rope.dimension_count", keyWidth, keyWidth);
  require(turned % 2 == 0, "it cannot turn {0} elements in pairs", turned);
  rotation = scaledRotation(archive, prefix, turned / 2);
  windowRotation = plainRotation(
      turned / 2, archive.real(prefix + ".rope.freq_base_swa", kUsualBase));
}

} // namespace mlir::ref::importer::gguf
