#include "Support/Retype.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

void ref::retypeElements(Operation *root, function_ref<Type(Type)> replace) {
  auto retyped = [&](Type type) -> Type {
    if (auto shaped = dyn_cast<ShapedType>(type))
      return shaped.clone(replace(shaped.getElementType()));
    return replace(type);
  };
  SmallVector<Operation *> casts;
  root->walk([&](Operation *op) {
    for (Value result : op->getResults())
      result.setType(retyped(result.getType()));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          argument.setType(retyped(argument.getType()));
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      function.setType(function.cloneTypeWith(
          llvm::map_to_vector(function.getArgumentTypes(), retyped),
          llvm::map_to_vector(function.getResultTypes(), retyped)));
    if (isa<quant::StorageCastOp, tensor::BitcastOp>(op))
      casts.push_back(op);
  });
  for (Operation *cast : casts) {
    if (cast->getOperand(0).getType() != cast->getResult(0).getType())
      continue;
    cast->replaceAllUsesWith(cast->getOperands());
    cast->erase();
  }
}

void ref::reroute(ImplicitLocOpBuilder &b, Value tensor, Type type,
                  function_ref<Value()> build) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(tensor.getUses()));
  b.setInsertionPointAfterValue(tensor);
  Value next = b.createOrFold<tensor::CastOp>(type, build());
  for (OpOperand *use : uses)
    use->set(next);
}
