#include "Entries/Selection.h"

#include "Entries/Padding.h"
#include "Entries/Signatures.h"
#include "Entries/Subscripts.h"
#include "Entries/Summary.h"
#include "Support/Generic.h"
#include "Target/Interface.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/SymbolTable.h"

using namespace mlir;
using namespace refops;

std::vector<func::FuncOp> refops::entriesOf(ModuleOp module) {
  std::vector<func::FuncOp> entries;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      entries.push_back(function);
  return entries;
}

func::FuncOp refops::detachFromCallers(func::FuncOp entry) {
  SymbolTable symbols(entry->getParentOp());
  func::FuncOp copy = entry.clone();
  (void)symbols.renameToUnique(entry, {});
  entry.setPrivate();
  symbols.insert(copy);
  return copy;
}

void refops::setShapes(func::FuncOp entry, ArrayRef<Shape> shapes) {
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

static void keepResults(func::FuncOp entry, ArrayRef<size_t> kept) {
  entry.walk([&](func::ReturnOp exit) {
    exit->setOperands(llvm::map_to_vector(
        kept, [&](size_t index) { return exit.getOperand(index); }));
  });
  SmallVector<Type> types;
  SmallVector<DictionaryAttr> attributes;
  for (size_t index : kept) {
    types.push_back(entry.getResultTypes()[index]);
    attributes.push_back(entry.getResultAttrDict(index));
  }
  entry.setFunctionType(
      FunctionType::get(entry.getContext(), entry.getArgumentTypes(), types));
  entry.setAllResultAttrs(attributes);
  ref::eraseDeadOps(entry);
}

std::vector<std::string> refops::resultNamesOf(func::FuncOp entry) {
  std::vector<std::string> names;
  if (auto signature = llvm::expectedToOptional(signatureOf(entry)))
    for (const TensorInfo &result : signature->results)
      names.push_back(result.name);
  return names;
}

llvm::Error refops::narrow(func::FuncOp entry, ArrayRef<std::string> results,
                           const std::map<std::string, int64_t> &sizes) {
  llvm::Expected<Signature> signature = signatureOf(entry);
  if (!signature)
    return signature.takeError();
  std::vector<Shape> shapes = shapesOf(signature->inputs);
  for (auto [shape, input] : llvm::zip(shapes, signature->inputs))
    for (auto [size, name] : llvm::zip(shape, input.dimensionNames))
      if (auto fixed = sizes.find(name); fixed != sizes.end())
        size = fixed->second;
  if (llvm::Error error =
          checkInputShapes(*signature, shapes, /*allowDynamic=*/true))
    return error;
  SmallVector<size_t> kept;
  SmallVector<StringRef> names;
  for (StringRef name : results) {
    names.push_back(llvm::errorToBool(signature->findResult(name).takeError())
                        ? wholeOf(name)
                        : name);
    if (llvm::Error error =
            signature->findResult(names.back()).moveInto(kept.emplace_back()))
      return error;
  }

  func::FuncOp copy = detachFromCallers(entry);
  setShapes(copy, shapes);
  if (!kept.empty()) {
    llvm::append_range(kept, llvm::seq<size_t>(signature->results.size(),
                                               copy.getNumResults()));
    keepResults(copy, kept);
  }
  for (auto [position, name] : llvm::enumerate(names))
    copy.setResultAttr(position, ref::kNameAttr,
                       StringAttr::get(copy.getContext(), name));
  return llvm::Error::success();
}

llvm::Error refops::padAndCut(func::FuncOp entry, ArrayRef<std::string> results,
                              const std::map<std::string, int64_t> &sizes,
                              StringRef padding) {
  // Each step puts another function in the entry's place.
  auto latest = [module = entry->getParentOfType<ModuleOp>(),
                 name = entry.getSymNameAttr()]() mutable {
    return module.lookupSymbol<func::FuncOp>(name);
  };
  if (!padding.empty())
    entry->removeAttr(ref::kWantsSizesAttr);
  if (!padding.empty() && !entry.isExternal()) {
    if (llvm::Error error = skipPadding(entry, padding))
      return error;
    if (llvm::Error error = narrow(latest(), {}, sizes))
      return error;
  }
  return takeParts(latest(), results);
}
