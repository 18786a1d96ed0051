#include "Import/Gguf/Decoder.h"

#include "IR/Strips.h"
#include "Import/Builders/Attention.h"
#include "Import/Builders/BlockWeights.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Normalization.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"

#include "llvm/ADT/StringSet.h"

#include <cmath>

namespace mlir::ref::importer::gguf {

std::string nameOfState(StringRef prefix, int64_t layer, bool isKey) {
  return (prefix + "." + Twine(layer) + (isKey ? ".key" : ".value")).str();
}

namespace {

constexpr int64_t kAnySize = ShapedType::kDynamic;

class Decoder {
public:
  Decoder(GraphBuilder &b, const Archive &archive, const Design &design,
          ArrayRef<Value> inputs)
      : b(b), archive(archive), design(design), tokens(inputs[0]),
        pasts(inputs.drop_front()), batch(b.shapeOf(tokens)[0]),
        count(b.shapeOf(tokens)[1]), past(b.shapeOf(pasts[0])[2]) {}

  void build() {
    b.beginLayer("token_embd", "Embedding");
    Value table = tensorOf("token_embd.weight", {kAnySize, design.width});
    Value x = widened(b, gather(b, table, tokens, {}));
    if (design.architecture.scalesEmbeddings)
      x = scaled(b, x, std::sqrt(static_cast<double>(design.width)));
    name("token_embd", x);
    for (int64_t layer : llvm::seq(design.layers)) {
      prefix = ("blk." + Twine(layer) + ".").str();
      x = attention(normalize("attn_norm", x), layer, x);
      x = feedForward(normalize("ffn_norm", x), x);
    }
    prefix.clear();
    x = normalize("output_norm", x);
    Value logits = has("output")
                       ? project("output", x, typeOf(table).getDimSize(0))
                       : multiply("output", x, table);
    if (design.cap != 0)
      logits =
          scaled(b, unary(b, Unary::Tanh, scaled(b, logits, 1 / design.cap)),
                 design.cap);
    name("logits", logits);
    for (StringRef each : archive.tensors.keys())
      require(used.contains(each), "its tensor {0} is not supported",
              quoted(each));
  }

private:
  Value name(const Twine &text, Value tensor) {
    b.layerResults.emplace_back(b.getStringAttr(text).getValue(), tensor);
    return tensor;
  }

  bool has(StringRef layer, StringRef part = ".weight") const {
    return archive.tensors.contains((prefix + layer + part).str());
  }

  /// Floats as they are stored, and the real values of any other.
  Value tensorOf(const Twine &ending, ArrayRef<int64_t> shape) {
    std::string whole = (prefix + ending).str();
    const auto *found = archive.tensors.find(whole);
    require(found != archive.tensors.end(), "it lacks the tensor {0}",
            quoted(whole));
    used.insert(whole);
    const Tensor &tensor = found->second;
    require(succeeded(verifyCompatibleShape(tensor.shape, shape)) &&
                !llvm::is_contained(tensor.shape, 0),
            "its tensor {0} is {1}, where its settings want {2}", quoted(whole),
            describe(tensorType(tensor.shape, b.getF32Type())),
            describe(tensorType(shape, b.getF32Type())));
    if (tensor.format)
      return fromFormat(b, *tensor.format, tensor.shape, tensor.data);
    Type element = tensor.element(b);
    return constant(
        b, constantData(tensorType(tensor.shape, element), tensor.data),
        element);
  }

  Value vectorOf(const Twine &ending, int64_t size) {
    return widened(b, tensorOf(ending, size));
  }

  Value normalize(StringRef layer, Value x) {
    b.beginLayer(prefix + layer.str(), "RMSNorm");
    Value scale = vectorOf(layer + ".weight", typeOf(x).getShape().back());
    return name(prefix + layer,
                rmsNorm(b, x, -1, design.epsilon, scale).result);
  }

  Value normalizeIfAsked(StringRef layer, Value x) {
    return has(layer) ? normalize(layer, x) : x;
  }

  /// Quantized weights meet an input that is rounded in blocks like theirs.
  Value multiply(StringRef layer, Value x, Value weights, Value bias = {}) {
    b.beginLayer(prefix + layer.str(), "MatMul");
    if (std::optional<Encoded> encoded = encodedBehind(weights)) {
      int64_t size = encoded->format->size();
      Value &known = rounded[{x, size}];
      if (!known)
        known =
            b.shaped(realValuesOf(b, roundToBlocks(b, x, size)), b.shapeOf(x));
      x = known;
    }
    return fullyConnected(
        b, x, widened(b, weights), bias,
        {/*transposeWeights=*/true, /*keepDims=*/true, Activation::None, {}});
  }

  Value project(StringRef layer, Value x, int64_t width) {
    b.beginLayer(prefix + layer.str(), "MatMul");
    Value weights =
        tensorOf(layer + ".weight", {width, typeOf(x).getShape().back()});
    Value bias = has(layer, ".bias")
                     ? vectorOf(layer + ".bias", typeOf(weights).getDimSize(0))
                     : nullptr;
    return name(prefix + layer, multiply(layer, x, weights, bias));
  }

  /// The cosines and the sines, as [new positions, pairs].
  ArrayRef<Value> anglesOf(const Rotation &rotation) {
    Values &both = angles[&rotation];
    if (!both.empty())
      return both;
    Value speeds = importer::vectorOf<float>(b, rotation.frequencies);
    std::string own = std::exchange(prefix, "");
    if (has("rope_freqs"))
      speeds =
          binary(b, Binary::Div, speeds,
                 vectorOf("rope_freqs.weight", typeOf(speeds).getDimSize(0)));
    prefix = own;
    Value positions = plus(b, counting(b, count, 2), scalarOfSize(b, past));
    Value all =
        binary(b, Binary::Mul, convert(b, positions, b.getF32Type()), speeds);
    for (Unary kind : {Unary::Cos, Unary::Sin})
      both.push_back(scaled(b, unary(b, kind, all), rotation.magnitude));
    return both;
  }

  /// The queries, keys and values, in heads. One tensor may have all three.
  Values headsOf(Value x) {
    Integers widths{design.heads * design.keyWidth,
                    design.keyHeads * design.keyWidth,
                    design.keyHeads * design.valueWidth};
    Values parts;
    if (has("attn_qkv"))
      parts = split(b, project("attn_qkv", x, llvm::sum_of(widths)), -1,
                    getAsIndexOpFoldResult(b.getContext(), widths));
    else
      for (auto [layer, width] :
           llvm::zip(std::array{"attn_q", "attn_k", "attn_v"}, widths))
        parts.push_back(project(layer, x, width));
    for (auto [index, part] : llvm::enumerate(parts))
      part = splitHeads(b, part, index == 0 ? design.heads : design.keyHeads);
    parts[0] = normalizeIfAsked("attn_q_norm", parts[0]);
    parts[1] = normalizeIfAsked("attn_k_norm", parts[1]);
    return parts;
  }

  Value append(Value added, int64_t layer, bool isKey) {
    Value before = pasts[2 * layer + (isKey ? 0 : 1)];
    Shape shape = b.shapeOf(before);
    shape[0] = b.same(batch, shape[0], "a batch of {0} has a past of {1}");
    shape[2] = b.same(past, shape[2], "pasts have {0} and {1} positions");
    return name(nameOfState("present", layer, isKey),
                concat(b, {b.shaped(before, shape), added}, 2));
  }

  Value attention(Value x, int64_t layer, Value residual) {
    Values parts = headsOf(x);
    b.beginLayer(prefix + "attn", "Attention");
    int64_t window = design.windows[layer];
    ArrayRef<Value> turns =
        anglesOf(window == 0 ? design.rotation : design.windowRotation);
    // The scores' scale rides on the angles, unless those miss some elements.
    bool turnsAll = 2 * typeOf(turns[0]).getShape().back() == design.keyWidth;
    for (auto [part, scale] :
         llvm::zip(parts, std::array{turnsAll ? design.scoreScale : 1, 1.0}))
      part = rotate(b, part, scaled(b, turns[0], scale),
                    scaled(b, turns[1], scale), design.architecture.pairing);
    Value keys = append(parts[1], layer, true),
          values = append(parts[2], layer, false);
    AttentionOptions options;
    options.scale = turnsAll ? 1 : design.scoreScale;
    options.isSeen = windowMask(b, count, b.shapeOf(keys)[2],
                                scalarOfSize(b, past), window - 1, 0);
    x = mergeHeads(b, attend(b, parts[0], keys, values, options).result);
    x = project("attn_output", name(prefix + "attn", x), design.width);
    return plus(b, normalizeIfAsked("post_attention_norm", x), residual);
  }

  Value feedForward(Value x, Value residual) {
    Value gate = project("ffn_gate", x, kAnySize);
    Value up = project("ffn_up", x, typeOf(gate).getShape().back());
    x = binary(b, Binary::Mul,
               unary(b, design.architecture.activation, gate, /*alpha=*/1), up);
    x = project("ffn_down", x, design.width);
    return name(prefix + "out",
                plus(b, normalizeIfAsked("post_ffw_norm", x), residual));
  }

  GraphBuilder &b;
  const Archive &archive;
  const Design &design;
  Value tokens;
  ArrayRef<Value> pasts;
  Size batch, count, past;
  /// Of the names of the layer at hand.
  std::string prefix;
  llvm::StringSet<> used;
  DenseMap<std::pair<Value, int64_t>, Value> rounded;
  std::map<const Rotation *, Values> angles;
};

} // namespace

void buildDecoder(GraphBuilder &b, const Archive &archive, const Design &design,
                  ArrayRef<Value> inputs) {
  Decoder(b, archive, design, inputs).build();
}

} // namespace mlir::ref::importer::gguf
