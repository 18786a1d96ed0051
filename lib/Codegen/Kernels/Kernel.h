// A linalg op on buffers, as the generators see it.

#ifndef REFOPS_LIB_CODEGEN_KERNELS_KERNEL_H
#define REFOPS_LIB_CODEGEN_KERNELS_KERNEL_H

#include "Codegen/Kernels/Buffer.h"
#include "IR/Scratch.h"

#include <map>

namespace mlir::ref {

/// An index for each loop. A group of loops counts in its innermost one.
using Position = SmallVector<Index, 6>;

/// An operand's buffer, addressed by loops instead of axes.
struct Operand {
  Buffer buffer;
  Index offset;
  Position strides;

  Index at(const Position &position) const;
};

class Kernel {
public:
  Kernel(OpsBuilder &b, linalg::LinalgOp op);

  OpsBuilder &b;
  linalg::LinalgOp op;
  Share share;
  Value scratch, waiting;

  Index sizeOf(ArrayRef<unsigned> loops) const;
  /// Null for a scalar, and for a result that nothing outside reads.
  const Operand *operand(OpOperand *use) const;
  /// The scalar that a result starts from, or null if it is in its buffer.
  Value initialValue(OpOperand *output) const;

private:
  Position sizes;
  std::map<unsigned, Operand> operands;
};

struct ProductKernel : Kernel {
  ProductKernel(OpsBuilder &b, ProductOp op)
      : Kernel(b, op), product(op), schedule(ProductSchedule::of(op)) {}

  /// Whether sums wait in memory between blocks of K.
  bool waits() const { return waiting && schedule.blockDepth > 0; }
  Index taps() const { return sizeOf(product.tapLoops()); }
  /// How far the elements of that tap lie from those of the first.
  Index offsetOfTap(const Operand &operand, const Index &tap) const;

  Product product;
  ProductSchedule schedule;
};

/// Evaluates the op's body for a run of lanes along one loop. A value that is
/// the same in all lanes stays a scalar.
class Lanes {
public:
  Lanes(const Kernel &kernel, Position position, std::optional<unsigned> loop,
        Extent extent)
      : kernel(kernel), b(kernel.b), op(kernel.op),
        position(std::move(position)), loop(loop), extent(extent) {}

  void define(Value inBody, Value value) { values[inBody] = value; }
  Value vector(Value inBody) {
    return splat(b, evaluate(inBody), extent.width);
  }
  Value yielded(unsigned result);
  void store(unsigned result, Value value);
  /// Goes to that step of another loop, and keeps what does not depend on it.
  void moveTo(unsigned other, const Index &step);

private:
  Value evaluate(Value inBody);
  Value load(OpOperand *use);
  Value loadIndexed(Operation *load);
  Value compute(OpResult result);
  std::optional<Index> firstOfSequence(Value inBody);
  Index strideOf(const Operand &operand) const {
    return loop ? operand.strides[*loop] : 0;
  }

  const Kernel &kernel;
  OpsBuilder &b;
  linalg::LinalgOp op;
  Position position;
  std::optional<unsigned> loop;
  Extent extent;
  DenseMap<Value, Value> values;
};

/// A copy of an elementwise op on other operands, scalars or vectors alike.
Operation *cloneOn(OpsBuilder &b, Operation *op, ValueRange operands);

/// The generators. Each emits the whole op at the builder's insertion point.
void emitLoopNest(const Kernel &kernel);
void emitProduct(const ProductKernel &kernel);

} // namespace mlir::ref

#endif // REFOPS_LIB_CODEGEN_KERNELS_KERNEL_H
