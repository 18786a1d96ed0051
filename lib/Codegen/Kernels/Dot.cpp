#include "Codegen/Kernels/Tile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

void ref::keepAlive(OpsBuilder &b, Value vector) {
  LLVM::CallIntrinsicOp::create(b, b.getStringAttr("llvm.fake.use"), vector);
}

Value ref::multiplyAdd(OpsBuilder &b, Dot dot, Value sums, Value lhs,
                       Value rhs) {
  if (dot == Dot::Fma)
    return vector::FMAOp::create(b, lhs, rhs, sums);
  const DotInfo &info = infoOf(dot);
  int64_t bits =
      widthOf(sums) * getElementTypeOrSelf(sums).getIntOrFloatBitWidth();
  auto call = [&](Type type, ValueRange operands) {
    StringRef name = info.intrinsics[llvm::Log2_64(bits / 128)];
    return LLVM::CallIntrinsicOp::create(b, type, b.getStringAttr(name),
                                         operands)
        .getResult(0);
  };
  if (Type halves = VectorType::get(bits / 16, b.getI16Type());
      info.saturates && sums.getType() != halves)
    return addPairs(b, sums, call(halves, {lhs, rhs}));
  // Arm's take a lane of their second operand, or run their result along it.
  if (dot == Dot::Sdot || info.rows > 1)
    std::swap(lhs, rhs);
  if (!info.addsSeparately)
    return call(sums.getType(), {sums, lhs, rhs});
  return arith::AddIOp::create(b, sums,
                               info.steps == 1
                                   ? arith::MulIOp::create(b, lhs, rhs)
                                   : call(sums.getType(), {lhs, rhs}));
}

Value ref::addPairs(OpsBuilder &b, Value sums, Value pairs) {
  return multiplyAdd(b, Dot::Pmaddwd, sums, pairs,
                     integerConstant(b, pairs.getType(), 1));
}
