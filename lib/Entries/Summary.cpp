#include "Entries/Summary.h"

#include "Entries/Diagnostics.h"
#include "Reference/Values.h"
#include "Support/Constants.h"
#include "Target/Interface.h"
#include "Tensor/Text.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace refops;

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

std::optional<TensorInfo> refops::infoOf(Type type) {
  TensorInfo info;
  if (auto tensor = dyn_cast<UnrankedTensorType>(type)) {
    info.shape = {kDynamic};
    info.hasRank = false;
    type = tensor.getElementType();
  } else if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    info.shape = tensor.getShape();
    llvm::replace(info.shape, ShapedType::kDynamic, kDynamic);
    type = tensor.getElementType();
  }
  // Weights in blocks travel as plain bytes.
  if (auto quantized = dyn_cast<quant::QuantizedType>(type);
      quantized && !isa<quant::UniformQuantizedSubChannelType>(type)) {
    info.quantization = quantizationOf(quantized);
    if (!info.quantization || info.quantization->axis >= info.shape.size())
      return std::nullopt;
  }
  std::optional<ElementType> storage = reference::storageTypeOf(type);
  if (!storage)
    return std::nullopt;
  info.type = *storage;
  return info;
}

static llvm::Error describeValues(func::FuncOp entry, StringRef role,
                                  TypeRange types, ArrayAttr attributes,
                                  std::vector<TensorInfo> &infos,
                                  Summary &summary) {
  for (auto [index, type] : llvm::enumerate(types)) {
    auto own = attributes ? cast<DictionaryAttr>(attributes[index])
                          : DictionaryAttr::get(entry.getContext());
    auto untyped =
        entry.isExternal() ? own.getAs<StringAttr>(ref::kUntypedAttr) : nullptr;
    std::optional<TensorInfo> info = untyped ? TensorInfo() : infoOf(type);
    // Only a model can be imported again for a rank.
    if (!info || !(info->hasRank || entry.isExternal()))
      return llvm::createStringError(llvm::formatv(
          "{0}: {1} {2} has type {3}; an entry takes and gives scalars and "
          "ranked tensors of booleans, 8 to 64-bit integers, f16, bf16, f32, "
          "f64 and uniformly quantized values",
          describeLocation(entry.getLoc(), entry.getName()), role, index,
          printable(debugString(type).substr(0, 200))));
    auto name = own.getAs<StringAttr>(ref::kNameAttr);
    info->name = name ? name.str() : role.str() + std::to_string(index);
    if (untyped)
      summary.untyped[info->name] = untyped.str();
    if (auto names = own.getAs<ArrayAttr>(ref::kDimensionsAttr);
        names && names.size() == info->shape.size() &&
        llvm::all_of(names, llvm::IsaPred<StringAttr>))
      for (StringRef dimension : names.getAsValueRange<StringAttr>())
        info->dimensionNames.push_back(dimension.str());
    infos.push_back(std::move(*info));
  }
  return llvm::Error::success();
}

/// As Variable::initial. Empty for anything but a constant that fits.
static std::optional<std::string> bytesOf(Attribute value,
                                          const TensorInfo &info) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || !info.hasStaticShape() ||
      elements.getShapedType().getShape() != ArrayRef(info.shape))
    return std::nullopt;
  if (auto flags = dyn_cast<DenseElementsAttr>(value);
      flags && flags.getElementType().isInteger(1) &&
      info.type == ElementType::Bool)
    return std::string(flags.value_begin<bool>(), flags.value_end<bool>());
  std::optional<ref::ConstantBytes> data = ref::ConstantBytes::of(value);
  if (!data || static_cast<size_t>(data->elementBytes) != byteWidth(info.type))
    return std::nullopt;
  return std::string(data->bytes.begin(), data->bytes.end());
}

static llvm::Error setVariablesApart(func::FuncOp entry, Signature &signature) {
  for (unsigned position :
       llvm::reverse(llvm::seq<unsigned>(signature.inputs.size()))) {
    Attribute initial = entry.getArgAttr(position, ref::kInitialAttr);
    if (!initial)
      continue;
    const TensorInfo &info = signature.inputs[position];
    std::optional<std::string> bytes = bytesOf(initial, info);
    if (!bytes || position + 1 != signature.inputs.size() ||
        signature.results.empty() ||
        entry.getArgumentTypes()[position] !=
            entry.getResultTypes()[signature.results.size() - 1])
      return llvm::createStringError(llvm::formatv(
          "{0}: the variable '{1}' needs a constant of its type and shape, and "
          "a place among the last arguments and the last results",
          describeLocation(entry.getLoc(), entry.getName()),
          printable(info.name)));
    signature.variables.push_back({info, std::move(*bytes)});
    signature.inputs.pop_back();
    signature.results.pop_back();
  }
  std::reverse(signature.variables.begin(), signature.variables.end());
  return llvm::Error::success();
}

llvm::Expected<Summary> refops::summaryOf(func::FuncOp entry) {
  Summary summary;
  if (auto refusal = entry->getAttrOfType<StringAttr>(ref::kRefusalAttr))
    summary.refusal = refusal.str();
  summary.wantsSizes = entry->hasAttr(ref::kWantsSizesAttr);
  Signature &signature = summary.signature;
  signature.name = entry.getName();
  ArrayRef<Type> arguments = entry.getArgumentTypes();
  signature.takesSeed = !arguments.empty() && arguments.back().isInteger(64) &&
                        entry.getArgAttr(arguments.size() - 1, ref::kSeedAttr);
  if (llvm::Error error = describeValues(
          entry, "input", arguments.drop_back(signature.takesSeed),
          entry.getArgAttrsAttr(), signature.inputs, summary))
    return error;
  if (llvm::Error error =
          describeValues(entry, "result", entry.getResultTypes(),
                         entry.getResAttrsAttr(), signature.results, summary))
    return error;
  if (llvm::Error error = setVariablesApart(entry, signature))
    return error;
  return summary;
}

llvm::Expected<Signature> refops::signatureOf(func::FuncOp entry) {
  llvm::Expected<Summary> summary = summaryOf(entry);
  if (!summary)
    return summary.takeError();
  // An input without a type is no argument.
  llvm::erase_if(summary->signature.inputs, [&](const TensorInfo &input) {
    return summary->untyped.count(input.name);
  });
  return std::move(summary->signature);
}
