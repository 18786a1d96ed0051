#include "Import/TFLite/Model.h"

#include "Import/Builders/Finish.h"
#include "Import/Format.h"
#include "Import/TFLite/Layer.h"
#include "Tensor/Limits.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::ref::importer {

using tflite::Opcode;

/// A file may fill in either field, or both. Circle's own codes are negative.
static Opcode opcodeOf(const tflite::OperatorCode &code) {
  auto old = static_cast<Opcode>(code.deprecated_builtin_code());
  Opcode least = std::min(old, code.builtin_code());
  return least < Opcode::ADD ? least : std::max(old, code.builtin_code());
}

static std::string nameOf(const tflite::OperatorCode &code) {
  Opcode opcode = opcodeOf(code);
  StringRef name = opcode == Opcode::CUSTOM ? textOf(code.custom_code())
                                            : tflite::EnumNameOpcode(opcode);
  return name.empty() ? "op " + std::to_string(static_cast<int>(opcode))
                      : name.str();
}

static const TFLiteOp &findOp(Opcode code) {
  for (ArrayRef<TFLiteOp> ops : {tfliteMathOps(), tfliteShapeOps()})
    for (const TFLiteOp &op : ops)
      if (op.code == code)
        return op;
  refuse("the op is not supported");
}

/// Gives an op's result the element type that the file declares for it.
static Value conform(GraphBuilder &b, Value result, Type declared) {
  Type given = elementOf(result);
  if (isQuantized(declared) && given.isFloat())
    return quantize(b, result, declared);
  // An op that moves bytes does so whatever their scales are.
  if (plainType(given) != plainType(declared))
    refuse("it gives {0}, but the file declares {1}", describe(given),
           describe(declared));
  result = b.retype(result, declared);
  if (given != declared && result.getDefiningOp())
    requireValid(result.getDefiningOp());
  return result;
}

namespace {

using Names = flatbuffers::Vector<flatbuffers::Offset<tflite::TensorMap>>;

class SubgraphImporter {
public:
  SubgraphImporter(const tflite::Model &model, TFLiteConstants &constants,
                   int64_t index, ModuleOp module, StringRef name)
      : model(model), graph(entryOf(model.subgraphs(), index, "subgraph")),
        constants(constants), b(module, name) {}

  /// The lists, if any, name the arguments and the results.
  void run(LayerLog &log, const Names *inputNames, const Names *outputNames) {
    Integers inputs = listOf(graph.inputs()), outputs = listOf(graph.outputs());
    for (size_t index : llvm::seq(countOf(graph.operators())))
      for (int64_t input : listOf(graph.operators()->Get(index)->inputs()))
        ++readers[input];
    for (int64_t output : outputs)
      ++readers[output];

    for (int64_t input : inputs)
      aboutTensor(nameOfTensor(input), [&] {
        define(input, b.addArgument(tfliteArgumentType(b, tensorAt(input)),
                                    nameOfTensor(input)));
      });
    for (size_t index : llvm::seq(countOf(graph.operators())))
      attempt(log, *graph.operators()->Get(index));

    Values results = llvm::map_to_vector<2>(
        outputs, [&](int64_t output) { return lookUp(output); });
    if (!llvm::is_contained(results, nullptr))
      finish(b, namesOf(inputs, inputNames), results,
             namesOf(outputs, outputNames));
  }

private:
  const tflite::Tensor &tensorAt(int64_t index) const {
    return entryOf(graph.tensors(), index, "tensor");
  }

  StringRef nameOfTensor(int64_t index) {
    StringRef name = textOf(tensorAt(index).name());
    return name.empty() ? b.getStringAttr("tensor" + Twine(index)).getValue()
                        : name;
  }

  SmallVector<StringRef> namesOf(ArrayRef<int64_t> tensors,
                                 const Names *names) {
    DenseMap<int64_t, StringRef> given;
    for (size_t index : llvm::seq(countOf(names)))
      given[names->Get(index)->tensor_index()] =
          textOf(names->Get(index)->name());
    return llvm::map_to_vector(tensors, [&](int64_t tensor) {
      return given.lookup_or(tensor, nameOfTensor(tensor));
    });
  }

  void define(int64_t index, Value value) {
    require(values.try_emplace(index, value).second,
            "tensor {0} is given twice", quoted(nameOfTensor(index)));
    if (readers.lookup(index) > 1)
      b.markShared(value);
  }

  /// Null for the result of a layer that was refused. A constant is read on
  /// first use, so that a fault in it is laid at a layer's door.
  Value lookUp(int64_t index) {
    if (!values.contains(index))
      aboutTensor(nameOfTensor(index),
                  [&] { define(index, constants.read(b, tensorAt(index))); });
    return values.lookup(index);
  }

  void attempt(LayerLog &log, const tflite::Operator &op) {
    const tflite::OperatorCode &code =
        entryOf(model.operator_codes(), op.opcode_index(), "operator code");
    Integers outputs = listOf(op.outputs());
    StringRef name = outputs.empty() ? "" : nameOfTensor(outputs[0]);
    b.beginLayer(name);
    log.attempt(nameOf(code), name,
                [&] { import(findOp(opcodeOf(code)), op, outputs); });
    for (int64_t output : outputs)
      values.try_emplace(output);
  }

  void import(const TFLiteOp &kind, const tflite::Operator &op,
              ArrayRef<int64_t> outputs) {
    Layer layer{b, op, {}, {}};
    require(!outputs.empty(), "it has no outputs");
    require(layer.option(&tflite::FullyConnectedOptions::weights_format) == 0,
            "shuffled weights are not supported");
    bool isReachable = true;
    for (int64_t input : listOf(op.inputs())) {
      layer.operands.push_back(input == -1 ? nullptr : lookUp(input));
      isReachable &= input == -1 || layer.operands.back();
    }
    for (int64_t output : outputs)
      aboutTensor(nameOfTensor(output), [&] {
        layer.resultElements.push_back(tfliteElementType(b, tensorAt(output)));
      });
    if (!isReachable)
      return;
    Values results = kind.import(layer);
    require(results.size() == outputs.size(), "it has {0} outputs, not {1}",
            outputs.size(), results.size());
    for (auto [output, result, element] :
         llvm::zip(outputs, results, layer.resultElements))
      define(output, conform(b, result, element));
  }

  const tflite::Model &model;
  const tflite::SubGraph &graph;
  TFLiteConstants &constants;
  GraphBuilder b;
  DenseMap<int64_t, int64_t> readers;
  DenseMap<int64_t, Value> values;
};

} // namespace

static const tflite::Model &verifiedModel(StringRef bytes) {
  require(hasTFLiteIdentifier(bytes), "not a TFLite or Circle model: it lacks "
                                      "the identifier TFL3 or CIR0");
  // What lies beyond a FlatBuffer's reach is raw weights.
  flatbuffers::Verifier verifier(
      bytes.bytes_begin(),
      std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  require(verifier.VerifyBuffer<tflite::Model>(nullptr),
          "the model is cut short or damaged");
  return *tflite::GetModel(bytes.data());
}

void importTFLite(StringRef bytes, ModuleOp module) {
  // Fields are read in place.
  std::unique_ptr<llvm::MemoryBuffer> aligned;
  if (!llvm::isAddrAligned(llvm::Align(8), bytes.data())) {
    require(refops::checkMemory(bytes.size()));
    aligned = llvm::MemoryBuffer::getMemBufferCopy(bytes);
    bytes = aligned->getBuffer();
  }
  const tflite::Model &model = verifiedModel(bytes);
  TFLiteConstants constants(model, bytes);
  LayerLog log;

  // Where a signature is named `main` too, it is the one that the user asks
  // for.
  llvm::MapVector<StringRef, const tflite::SignatureDef *> entries;
  entries["main"] = nullptr;
  for (size_t index : llvm::seq(countOf(model.signature_defs()))) {
    const tflite::SignatureDef *signature = model.signature_defs()->Get(index);
    if (StringRef key = textOf(signature->signature_key()); !key.empty())
      entries[key] = signature;
  }
  for (auto [name, signature] : entries)
    SubgraphImporter(model, constants,
                     signature ? signature->subgraph_index() : 0, module, name)
        .run(log, signature ? signature->inputs() : nullptr,
             signature ? signature->outputs() : nullptr);
  log.requireClean();
}

} // namespace mlir::ref::importer
