// Stores each appending state of f32 as f16. Products read it so, and other
// readers widen it.

#include "Graph/Passes.h"
#include "IR/Appends.h"
#include "IR/Product.h"
#include "Sizes/TraceSizes.h"
#include "Target/Interface.h"

namespace mlir::ref {
#define GEN_PASS_DEF_NARROWSTATESPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

static Value converted(OpOperand &use, Type element) {
  OpsBuilder b(use.getOwner()->getLoc(), use.getOwner());
  return b.createOrFold<tensor::CastOp>(
      withElements(use.get().getType(), element),
      mapElements(b, element, whole(use.get()), [&](ValueRange in) {
        return convertElements(b, in[0], element);
      }));
}

static bool isWeightOfProduct(OpOperand &use) {
  auto op = dyn_cast<ProductOp>(use.getOwner());
  return op && Product(op).rhs.operand == &use;
}

/// Changes the type of a tensor, and of its views. `isOwn` tells the uses that
/// want the halves as they are.
static void narrow(Value tensor, function_ref<bool(OpOperand &)> isOwn) {
  Builder b(tensor.getContext());
  tensor.setType(withElements(tensor.getType(), b.getF16Type()));
  for (OpOperand *use :
       llvm::to_vector(llvm::make_pointer_range(tensor.getUses()))) {
    Operation *reader = use->getOwner();
    if (isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
            tensor::ExtractSliceOp>(reader))
      narrow(reader->getResult(0), isOwn);
    else if (isWeightOfProduct(*use))
      cast<ProductOp>(reader).getMatchingBlockArgument(use).setType(
          b.getF16Type());
    else if (!isa<tensor::DimOp>(reader) && !isOwn(*use))
      use->set(converted(*use, b.getF32Type()));
  }
}

static void narrowState(BlockArgument argument, OpOperand &result) {
  std::optional<Append> append = findAppend(argument, result.get());
  if (!append || !getElementTypeOrSelf(argument).isF32())
    return;
  tensor::InsertSliceOp first = append->first, second = append->second;
  OpOperand &added = second.getSourceMutable();
  added.set(converted(added, Float16Type::get(argument.getContext())));
  // Layers may share the empty tensor.
  OpsBuilder b(first.getLoc(), first);
  Value empty =
      b.clone(*behindCasts(first.getDest()).getDefiningOp())->getResult(0);
  first.getDestMutable().set(
      b.createOrFold<tensor::CastOp>(first.getType(), empty));
  for (Value tensor : {Value(argument), empty, Value(first), Value(second)})
    narrow(tensor, [&](OpOperand &use) {
      return &use == &result || use.getOwner() == first ||
             use.getOwner() == second;
    });
}

namespace {

struct NarrowStates : ref::impl::NarrowStatesPassBase<NarrowStates> {
  using Base::Base;

  void runOnOperation() final {
    if (!always && !getOperation()->hasAttr(kHalfStatesAttr))
      return;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      traceSizes(function);
      Operation *end = function.front().getTerminator();
      for (OpOperand &result : end->getOpOperands())
        if (auto position = function.getResultAttrOfType<IntegerAttr>(
                result.getOperandNumber(), kStateAttr);
            position && position.getValue().ult(function.getNumArguments()))
          narrowState(function.getArgument(position.getInt()), result);
      function.setType(FunctionType::get(&getContext(),
                                         function.front().getArgumentTypes(),
                                         end->getOperandTypes()));
    }
  }
};

} // namespace
