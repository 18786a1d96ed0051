#include "Admit/Checker.h"

#include "IR/Entry.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::ref;
using arith::CmpIPredicate;

void Checker::focus(Operation *op, Operation *insertBefore) {
  blamed = op;
  b.setLoc(op->getLoc());
  b.setInsertionPoint(insertBefore);
}

Value Checker::valueOf(Size size) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
}

Value Checker::isZero(Size size) {
  Value value = valueOf(size);
  return b.createOrFold<arith::CmpIOp>(CmpIPredicate::eq, value,
                                       valueOf(b.getIndexAttr(0)));
}

SizeAlgebra Checker::algebra() {
  return {b, b.getLoc(), [this](Value x, Value y, const Twine &complaint) {
            require(CmpIPredicate::eq, x, y, complaint);
          }};
}

void Checker::emit(Value holds, Value first, Value second,
                   const Twine &message) {
  first = convertElements(b, first, b.getI64Type());
  second = convertElements(b, second, b.getI64Type());
  SmallVector<Value, 3> operands{holds, first, second};
  func::FuncOp callee =
      declareFunction(blamed->getParentOfType<ModuleOp>(), kCheckFunction,
                      b.getFunctionType(ValueRange(operands).getTypes(), {}));
  auto call = func::CallOp::create(b, callee, operands);
  call->setAttr(kMessageAttr, b.getStringAttr(message));
  if (call->getParentOp() == blamed)
    call->setAttr(kOwnLimitAttr, b.getUnitAttr());
}

static std::optional<APInt> numberOf(Size size) {
  std::optional<int64_t> number = getConstantIntValue(size);
  return number ? std::optional(APInt(64, *number, true)) : std::nullopt;
}

void Checker::require(CmpIPredicate predicate, Size first, Size second,
                      const Twine &complaint, Value excuse) {
  first = traced(first);
  second = traced(second);
  std::optional<APInt> left = numberOf(first), right = numberOf(second);
  if ((left && right && arith::applyCmpPredicate(predicate, *left, *right)) ||
      (first == second && predicate == CmpIPredicate::eq))
    return;
  Value x = valueOf(first), y = valueOf(second);
  Value holds = b.createOrFold<arith::CmpIOp>(predicate, x, y);
  if (excuse)
    holds = b.createOrFold<arith::OrIOp>(holds, excuse);
  if (!isOneInteger(holds))
    emit(holds, x, y, blamed->getName().getStringRef() + ": " + complaint);
}

void Checker::requireSame(ArrayRef<Size> first, ArrayRef<Size> second,
                          const Twine &complaint) {
  for (auto [x, y] : llvm::zip(first, second))
    if (x != y)
      require(CmpIPredicate::eq, x, y, complaint);
}

void Checker::requireIndex(Size index, Size size, Value excuse) {
  require(CmpIPredicate::ult, index, size,
          "index {0} is outside an axis of size {1}", excuse);
}

void Checker::requireNotNegative(ArrayRef<Size> sizes) {
  for (Size size : sizes)
    if (auto value = dyn_cast<Value>(traced(size));
        !value || !value.getDefiningOp<tensor::DimOp>())
      require(CmpIPredicate::sge, size, b.getIndexAttr(0),
              "size {0} is negative");
}
