#include "Engine/Entry.h"

#include "Dialect/Interface.h"
#include "Engine/Diagnostics.h"
#include "Engine/ProgramLimits.h"
#include "Engine/Signatures.h"
#include "Reference/Values.h"
#include "Tensor/Text.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace refops;

std::vector<func::FuncOp> refops::entriesOf(ModuleOp module) {
  std::vector<func::FuncOp> entries;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      entries.push_back(function);
  return entries;
}

llvm::Expected<func::FuncOp> refops::findEntry(const Program::Impl &program,
                                               StringRef name) {
  std::vector<func::FuncOp> entries = entriesOf(*program.module);
  if (name.empty() && entries.size() == 1)
    return entries.front();
  std::vector<std::string> names;
  for (func::FuncOp entry : entries) {
    if (entry.getName() == (name.empty() ? "main" : name))
      return entry;
    names.push_back("'" + printable(entry.getName()) + "'");
  }
  return llvm::createStringError(llvm::formatv(
      "{0}: there is no entry '{1}'; choose one of {2}",
      printable(program.path), name.empty() ? "main" : printable(name),
      llvm::join(names, ", ")));
}

static std::optional<Quantization> quantizationOf(quant::QuantizedType type) {
  Quantization quantization;
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(type)) {
    quantization.scales = {uniform.getScale()};
    quantization.zeroPoints = {uniform.getZeroPoint()};
  } else if (auto perAxis =
                 dyn_cast<quant::UniformQuantizedPerAxisType>(type)) {
    quantization.scales = perAxis.getScales();
    quantization.zeroPoints = perAxis.getZeroPoints();
    quantization.axis = perAxis.getQuantizedDimension();
  } else {
    return std::nullopt;
  }
  quantization.min = type.getStorageTypeMin();
  quantization.max = type.getStorageTypeMax();
  return quantization;
}

static std::optional<TensorInfo> infoOf(Type type) {
  TensorInfo info;
  if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    info.shape = tensor.getShape();
    llvm::replace(info.shape, ShapedType::kDynamic, kDynamic);
    type = tensor.getElementType();
  }
  if (auto quantized = dyn_cast<quant::QuantizedType>(type)) {
    info.quantization = quantizationOf(quantized);
    if (!info.quantization || info.quantization->axis >= info.shape.size())
      return std::nullopt;
  }
  std::optional<ElementType> storage = reference::storageTypeOf(type);
  if (!storage || isa<UnrankedTensorType>(type))
    return std::nullopt;
  info.type = *storage;
  return info;
}

static llvm::Error describeValues(func::FuncOp entry, StringRef role,
                                  TypeRange types, ArrayAttr attributes,
                                  std::vector<TensorInfo> &infos) {
  for (auto [index, type] : llvm::enumerate(types)) {
    std::optional<TensorInfo> info = infoOf(type);
    if (!info)
      return llvm::createStringError(llvm::formatv(
          "{0}: {1} {2} has type {3}; an entry takes and gives scalars and "
          "ranked tensors of booleans, 8 to 64-bit integers, f16, bf16, f32, "
          "f64 and uniformly quantized values",
          describeLocation(entry.getLoc(), entry.getName()), role, index,
          printable(debugString(type).substr(0, 200))));
    auto name = attributes ? cast<DictionaryAttr>(attributes[index])
                                 .getAs<StringAttr>(ref::kNameAttr)
                           : nullptr;
    info->name = name ? name.str() : role.str() + std::to_string(index);
    infos.push_back(std::move(*info));
  }
  return llvm::Error::success();
}

llvm::Expected<Signature> refops::signatureOf(func::FuncOp entry) {
  Signature signature;
  signature.name = entry.getName();
  if (llvm::Error error =
          describeValues(entry, "input", entry.getArgumentTypes(),
                         entry.getArgAttrsAttr(), signature.inputs))
    return error;
  if (llvm::Error error =
          describeValues(entry, "result", entry.getResultTypes(),
                         entry.getResAttrsAttr(), signature.results))
    return error;
  return signature;
}

/// The body keeps its types, and sees each argument through a cast.
static void setShapes(func::FuncOp entry, ArrayRef<Shape> shapes) {
  entry.getContext()->loadDialect<tensor::TensorDialect>();
  auto builder = OpBuilder::atBlockBegin(&entry.front());
  for (auto [argument, shape] : llvm::zip(entry.getArguments(), shapes)) {
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    Shape sizes = shape;
    llvm::replace(sizes, kDynamic, ShapedType::kDynamic);
    if (!type || type.getShape() == ArrayRef(sizes))
      continue;
    argument.setType(type.clone(sizes));
    auto cast =
        tensor::CastOp::create(builder, argument.getLoc(), type, argument);
    argument.replaceAllUsesExcept(cast, cast);
  }
  entry.setType(builder.getFunctionType(entry.front().getArgumentTypes(),
                                        entry.getResultTypes()));
}

llvm::Expected<Specialized> refops::specialize(const Program::Impl &program,
                                               StringRef entry,
                                               ArrayRef<Shape> inputShapes) {
  llvm::Expected<func::FuncOp> original = findEntry(program, entry);
  if (!original)
    return original.takeError();
  llvm::Expected<Signature> signature = signatureOf(*original);
  if (!signature)
    return signature.takeError();
  if (!inputShapes.empty())
    if (llvm::Error error =
            checkInputShapes(*signature, inputShapes, /*allowDynamic=*/true))
      return error;

  Specialized copy{program.module.get().clone(), nullptr};
  for (func::FuncOp function : entriesOf(*copy.module)) {
    if (function.getName() == original->getName())
      copy.entry = function;
    else
      function.setPrivate();
  }
  MLIRContext &context = *copy.module->getContext();
  Diagnostics diagnostics(context, program.path);
  PassManager passes(&context);
  passes.enableVerifier(false);
  passes.addPass(createSymbolDCEPass());
  if (failed(passes.run(*copy.module)))
    return diagnostics.takeError();
  if (!copy.entry.symbolKnownUseEmpty(*copy.module)) {
    copy.entry.emitError("the entry calls itself, and recursion is not "
                         "supported");
    return diagnostics.takeError();
  }
  setShapes(copy.entry, inputShapes);
  if (failed(checkLimits(*copy.module)))
    return diagnostics.takeError();
  return copy;
}
