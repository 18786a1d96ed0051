#include "Import/Onnx/Model.h"

#include "Import/Builders/Finish.h"
#include "Import/Builders/Known.h"
#include "Import/Onnx/Node.h"
#include "Import/Onnx/Tensors.h"
#include "Tensor/Limits.h"

#include "llvm/Support/Path.h"

#include <onnx/onnx_pb.h>

namespace mlir::ref::importer {

constexpr int64_t kFirstOpset = 1, kLastOpset = 23;

static bool isStandard(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

static const OnnxOp &findOp(const onnx::NodeProto &node) {
  if (isStandard(node.domain()))
    for (ArrayRef<OnnxOp> ops :
         {onnxMathOps(), onnxQuantizedOps(), onnxShapeOps()})
      for (const OnnxOp &op : ops)
        if (op.name == node.op_type())
          return op;
  refuse("the op is not supported");
}

static int64_t opsetOf(const onnx::ModelProto &model) {
  require(
      model.has_graph() && model.opset_import_size() > 0,
      "the ONNX model is cut short or damaged: it lacks a graph or an opset");
  for (const auto &opset : model.opset_import()) {
    if (!isStandard(opset.domain()))
      continue;
    require(opset.version() >= kFirstOpset && opset.version() <= kLastOpset,
            "the model has ONNX opset {0}; RefOps reads {1} to {2}",
            opset.version(), kFirstOpset, kLastOpset);
    return opset.version();
  }
  return 0;
}

namespace {

class GraphImporter {
public:
  GraphImporter(const onnx::ModelProto &model, StringRef folder,
                ModuleOp module)
      : graph(model.graph()), opset(opsetOf(model)), folder(folder),
        b(module, "main") {
    for (const onnx::TensorProto &tensor : graph.initializer())
      initializers[tensor.name()] = &tensor;
    for (const onnx::SparseTensorProto &tensor : graph.sparse_initializer())
      initializers[tensor.values().name()] = nullptr;
    for (const onnx::NodeProto &node : graph.node())
      for (const std::string &name : node.input())
        ++readers[name];
    for (const onnx::ValueInfoProto &output : graph.output())
      ++readers[output.name()];
  }

  void run() {
    SmallVector<StringRef> inputNames, outputNames;
    for (const onnx::ValueInfoProto &input : graph.input()) {
      if (initializers.contains(input.name()))
        continue;
      inputNames.push_back(input.name());
      aboutTensor(input.name(), [&] {
        define(input.name(),
               b.addArgument(onnxTensorType(b, input.type()), input.name()));
      });
    }
    LayerLog log;
    for (const onnx::NodeProto &node : graph.node()) {
      StringRef name = node.name();
      if (name.empty() && node.output_size() > 0)
        name = node.output(0);
      std::string prefix = isStandard(node.domain()) ? "" : node.domain() + ".";
      b.beginLayer(name);
      log.attempt(prefix + node.op_type(), name, [&] { import(node); });
      for (const std::string &output : node.output())
        values.try_emplace(output);
    }
    log.requireClean();

    Values results;
    for (const onnx::ValueInfoProto &output : graph.output()) {
      require(!output.name().empty(), "an output has no name");
      outputNames.push_back(output.name());
      results.push_back(lookUp(output.name()));
    }
    finish(b, inputNames, results, outputNames);
  }

private:
  void define(StringRef name, Value value) {
    require(!initializers.contains(name) &&
                values.try_emplace(name, value).second,
            "two tensors are named {0}", quoted(name));
    if (readers.lookup(name) > 1)
      b.markShared(value);
  }

  /// Null for the result of a layer that was refused. An initializer is read
  /// on first use, so that a fault in it is laid at a layer's door.
  Value lookUp(StringRef name) {
    if (auto known = values.find(name); known != values.end())
      return known->second;
    require(initializers.contains(name),
            "tensor {0} is used before anything gives it", quoted(name));
    aboutTensor(name, [&] {
      const onnx::TensorProto *tensor = initializers[name];
      require(tensor, "sparse weights are not supported");
      Value value = constant(b, onnxData(b, *tensor, folder),
                             onnxElementType(b, tensor->data_type()));
      values[name] = value;
    });
    return values[name];
  }

  void import(const onnx::NodeProto &proto) {
    const OnnxOp &op = findOp(proto);
    require(opset != 0, "the model gives no opset for it");
    Node node{b, proto, opset, folder, {}};
    bool isReachable = true;
    for (const std::string &name : proto.input()) {
      node.operands.push_back(name.empty() ? nullptr : lookUp(name));
      isReachable &= name.empty() || node.operands.back();
    }
    if (!isReachable)
      return;
    Values results = op.import(node);
    for (auto [index, name] : llvm::enumerate(proto.output())) {
      if (index < results.size() && !name.empty())
        define(name, results[index]);
      else
        require(name.empty() || !readers.contains(name),
                "its output {0} is not supported", index);
    }
  }

  const onnx::GraphProto &graph;
  int64_t opset;
  StringRef folder;
  GraphBuilder b;
  /// Null for a sparse one.
  llvm::StringMap<const onnx::TensorProto *> initializers;
  llvm::StringMap<int64_t> readers;
  llvm::StringMap<Value> values;
};

} // namespace

void importOnnx(StringRef bytes, StringRef path, ModuleOp module) {
  require(
      llvm::isInt<32>(bytes.size()),
      "an ONNX file holds 2 GiB at most; save its weights as external data");
  require(refops::checkMemory(bytes.size()));
  onnx::ModelProto model;
  require(model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
          "not an ONNX model, or one that is cut short or damaged");
  StringRef folder = llvm::sys::path::parent_path(path);
  GraphImporter(model, folder.empty() ? "." : folder, module).run();
}

} // namespace mlir::ref::importer
