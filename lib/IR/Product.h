// The op that stands for a product from ref-recognize-products on.

#ifndef REFOPS_LIB_IR_PRODUCT_H
#define REFOPS_LIB_IR_PRODUCT_H

#include "IR/Loops.h"
#include "Support/Generic.h"

#include "IR/Dialect.h.inc"

#define GET_OP_CLASSES
#include "IR/Product.h.inc"

namespace mlir::ref {

struct BlockFormat;
struct ProductSchedule;
struct Strips;

/// A product op, with its parts looked up.
struct Product {
  struct Factor {
    OpOperand *operand = nullptr;
    /// Null for a zero point of 0.
    OpOperand *zero = nullptr;
    bool isSigned = true;
    /// Only an lhs in blocks has these.
    OpOperand *scale = nullptr, *sum = nullptr;

    Type elementType() const;
    AffineMap map() const;
    unsigned axisOf(unsigned loop) const;
  };

  explicit Product(ProductOp op);

  mutable ProductOp op;
  mutable SumOp sum;
  Factor lhs, rhs;
  unsigned m, n, k;
  /// Null, or a flag for each row: whether its sums are wanted.
  OpOperand *isRead = nullptr;

  /// What a register lane sums in. 64-bit sums of byte weights are made of runs
  /// of 32-bit ones, and so are the blocks of two operands of bytes.
  Type laneType() const;

  /// Splits the parallel loops outside n into those of the batch and those of
  /// the rows. Batch loops that the rhs ignores count as rows where memory
  /// allows. Short lines of rows that share weights count together even if not.
  std::pair<SmallVector<LoopGroup>, SmallVector<LoopGroup>>
  batchAndRows() const;
  SmallVector<unsigned> tapLoops() const {
    return llvm::to_vector(llvm::seq(op.getTaps()));
  }
  bool isDepthwise() const { return lhs.map().isFunctionOfDim(n); }
  /// Whether it has no more to it than matrices: no taps, and not depthwise.
  bool isPlain() const { return op.getTaps() == 0 && !isDepthwise(); }

  /// All that share one rhs, however they lie in memory.
  SmallVector<unsigned> rowLoops() const;

  /// Of the rhs along K, or 0 if it is not in blocks.
  int64_t blockSize() const {
    return static_cast<int64_t>(sum.getBlockSize().value_or(0));
  }
  /// Of such an rhs: as it is given, and as it is packed.
  BlockFormat format() const;
  Strips strips(const ProductSchedule &schedule) const;

  /// Whether the rhs is known at compile time.
  bool hasWeights() const;
  /// How many math functions its epilogue has.
  int64_t formulas() const;
};

/// A factor of a product that is yet to be built.
struct NewFactor {
  Indexed operand;
  /// With no value for a zero point of 0.
  Indexed zero = {};
  bool isSigned = true;
  Indexed scale = {}, sum = {};
};

/// A product whose one result is the sums.
ProductOp createProduct(OpsBuilder &b, const NewFactor &lhs,
                        const NewFactor &rhs, Type sumType,
                        ArrayRef<OpFoldResult> shape, AffineMap resultMap,
                        unsigned taps = 0);

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_PRODUCT_H
