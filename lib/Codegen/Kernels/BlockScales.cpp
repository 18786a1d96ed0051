// With x and w for the integers of a block, and z for all that lies between the
// packed weights and their steps,
//
//   total += (sum(x w) - z sum(x)) * (the weights' scale * the lhs's scale)

#include "Codegen/Kernels/BlockScales.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::ref;

Values ref::addScaledSums(const ProductKernel &kernel, const Rows &rows,
                          const PanelReader &rhs, const Index &block,
                          Values totals, ArrayRef<Value> sums) {
  OpsBuilder &b = kernel.b;
  const Product &product = kernel.product;
  int64_t lanes = *kernel.schedule.lanes;
  auto ofRow = [&](OpOperand *use, const Position &position) {
    const Operand &operand = *kernel.operand(use);
    return operand.buffer.load(operand.at(position) +
                               block * operand.buffer.strides.back());
  };
  auto offset =
      static_cast<double>(weightOffset(product, *kernel.schedule.dot));
  for (int64_t vector : llvm::seq(rhs.vectors)) {
    Value scales = rhs.loadScales(vector), minusZeros;
    if (product.lhs.sum) {
      minusZeros = floatConstant(b, scales.getType(), -offset);
      if (Value zeros = rhs.loadZeros(vector))
        minusZeros = arith::SubFOp::create(b, minusZeros, zeros);
    }
    for (auto [row, position] : llvm::enumerate(rows.positions)) {
      size_t which = row * rhs.vectors + vector;
      Value sum = convertElements(b, sums[which], b.getF32Type()),
            factor = scales;
      if (minusZeros)
        sum = multiplyAdd(b, Dot::Fma, sum, minusZeros,
                          splat(b, ofRow(product.lhs.sum, position), lanes));
      if (product.lhs.scale)
        factor = arith::MulFOp::create(
            b, factor, splat(b, ofRow(product.lhs.scale, position), lanes));
      totals[which] = multiplyAdd(b, Dot::Fma, totals[which], sum, factor);
    }
  }
  return totals;
}
