#include "Import/Builders/Finish.h"

#include "Dialect/Interface.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Shapes.h"
#include "Tensor/Limits.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::ref::importer {

static SmallVector<float> realValues(Value source) {
  if (elementOf(source).isFloat())
    return SmallVector<float>(ArrayRef<double>(realsOf(source, "weights")));
  SmallVector<double> scales;
  Integers zeros;
  int64_t run = 1;
  if (auto type = dyn_cast<quant::UniformQuantizedType>(elementOf(source))) {
    scales = {type.getScale()};
    zeros = {type.getZeroPoint()};
  } else {
    auto perAxis = cast<quant::UniformQuantizedPerAxisType>(elementOf(source));
    scales.assign(perAxis.getScales());
    zeros.assign(perAxis.getZeroPoints());
    run = ShapedType::getNumElements(typeOf(source).getShape().drop_front(
        perAxis.getQuantizedDimension() + 1));
  }
  SmallVector<float> values;
  for (auto [index, stored] : llvm::enumerate(integersOf(source, "weights"))) {
    size_t channel = index / run % scales.size();
    values.push_back(static_cast<float>(stored - zeros[channel]) *
                     static_cast<float>(scales[channel]));
  }
  return values;
}

/// Constants that no product took compressed would be widened on every call.
static void widenConstants(GraphBuilder &b) {
  for (Operation &op : b.function().front()) {
    Value source =
        op.getNumResults() == 1 ? compressedSource(op.getResult(0)) : nullptr;
    if (!source || !isa<TensorType>(source.getType()))
      continue;
    require(refops::checkMemory(typeOf(source).getNumElements() *
                                (sizeof(double) + sizeof(float))));
    SmallVector<float> values = realValues(source);
    b.setInsertionPoint(&op);
    b.setLoc(op.getLoc());
    op.getResult(0).replaceAllUsesWith(constant(
        b, typeOf(op.getResult(0)),
        {reinterpret_cast<char *>(values.data()), values.size_in_bytes()}));
  }
}

/// The canonicalizer is not used, as it would fold quantizing casts.
static void eraseUnused(func::FuncOp function) {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (isOpTriviallyDead(&op))
      op.erase();
}

static ArrayAttr nameAttributes(Builder &b, ArrayRef<StringRef> names) {
  return b.getArrayAttr(
      llvm::map_to_vector(names, [&](StringRef name) -> Attribute {
        return b.getDictionaryAttr(
            b.getNamedAttr(kNameAttr, b.getStringAttr(name)));
      }));
}

void finish(GraphBuilder &b, ArrayRef<StringRef> argumentNames,
            ArrayRef<Value> results, ArrayRef<StringRef> resultNames) {
  require(!results.empty(), "the graph has no outputs");
  func::FuncOp function = b.function();
  func::ReturnOp::create(b, function.getLoc(), results);
  function.setFunctionType(b.getFunctionType(
      function.front().getArgumentTypes(), ValueRange(results).getTypes()));
  function.setArgAttrsAttr(nameAttributes(b, argumentNames));
  function.setResAttrsAttr(nameAttributes(b, resultNames));

  eraseUnused(function);
  widenConstants(b);
  eraseUnused(function);
  IRRewriter rewriter(b.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
}

} // namespace mlir::ref::importer
