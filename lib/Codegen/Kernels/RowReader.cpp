#include "Codegen/Kernels/RowReader.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::ref {

/// Copies of a short vector, side by side.
static Value repeat(OpsBuilder &b, Value vector, int64_t copies) {
  auto type = cast<VectorType>(vector.getType());
  int64_t width = type.getNumElements(),
          bits = width * type.getElementTypeBitWidth();
  if (bits > 64)
    return vector::ShuffleOp::create(
        b, vector, vector,
        llvm::map_to_vector(llvm::seq(width * copies),
                            [&](int64_t lane) { return lane % width; }));
  // As one word, it is a load that broadcasts.
  Value word = vector::ExtractOp::create(
      b, reinterpret(b, vector, b.getIntegerType(bits)), 0);
  return reinterpret(b, splat(b, word, copies), type.getElementType());
}

RowReader::RowReader(const ProductKernel &kernel, const Rows &rows,
                     int64_t steps)
    : operands(
          llvm::divideCeilSigned(static_cast<int64_t>(rows.positions.size()),
                                 infoOf(*kernel.schedule.dot).rows)),
      kernel(kernel), schedule(kernel.schedule), b(kernel.b),
      lhs(*kernel.operand(kernel.product.lhs.operand)),
      stride(lhs.strides[kernel.product.k]),
      type(infoOf(*schedule.dot).operandType(kernel.product.laneType())),
      steps(steps) {
  for (const Position &position : rows.positions)
    starts.push_back(lhs.at(position));
}

/// An odd last row makes a pair with itself.
Index RowReader::at(int64_t row, const Index &from) const {
  return starts[std::min<size_t>(row, starts.size() - 1)] +
         (tapOffset + from * stride);
}

Value RowReader::widen(Value bits) const {
  return convertElements(b, lhs.buffer.decode(bits), type,
                         kernel.product.lhs.isSigned);
}

Value RowReader::loadColumns(int64_t row, const Index &from,
                             const Index &firstColumn,
                             const Extent &columns) const {
  const Index &columnStride = lhs.strides[kernel.product.n];
  return widen(lhs.buffer.loadPadded(at(row, from) + firstColumn * columnStride,
                                     columnStride, columns, *schedule.lanes));
}

Value RowReader::load(int64_t operand, const Index &from,
                      const Extent &depth) const {
  if (steps == 1)
    return splat(b, widen(lhs.buffer.load(at(operand, from))), *schedule.lanes);
  int64_t rows = infoOf(*schedule.dot).rows;
  Value bits =
      concatenate(b, llvm::map_to_vector(llvm::seq(rows), [&](int64_t row) {
                    return lhs.buffer.loadPadded(at(operand * rows + row, from),
                                                 stride, depth, steps);
                  }));
  if (rows == 1 && !*schedule.lanesAlongK)
    bits = repeat(b, bits, schedule.columnsPerVector());
  return widen(bits);
}

Value RowReader::loadSeveral(int64_t operand, const Index &from) const {
  return lhs.buffer.load(at(operand, from), stride,
                         {steps * *schedule.stepsPerLoad});
}

Value RowReader::pick(Value several, int64_t group) const {
  Type bits = lhs.buffer.bitsType();
  Value words = reinterpret(
      b, several,
      steps == 1 ? bits
                 : b.getIntegerType(bits.getIntOrFloatBitWidth() * steps));
  Value copies = vector::ShuffleOp::create(
      b, words, words,
      SmallVector<int64_t>(schedule.columnsPerVector(), group));
  return widen(reinterpret(b, copies, bits));
}

} // namespace mlir::ref
