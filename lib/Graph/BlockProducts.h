// Products whose weights are in blocks.

#ifndef REFOPS_LIB_GRAPH_BLOCKPRODUCTS_H
#define REFOPS_LIB_GRAPH_BLOCKPRODUCTS_H

#include "IR/Blocks.h"
#include "IR/Product.h"

namespace mlir::ref {

/// Whether the rhs has static sizes, and no axes but N and K.
bool hasOneMatrix(const Product &product);

// Each of these is for a product that has no epilogue yet. One that gives an op
// has put it in the product's place.

/// A product of these factors, with the sums, the weights' blocks and the
/// schedule of `like`.
ProductOp replaceFactors(const Product &like, const NewFactor &lhs,
                         const NewFactor &rhs);

/// `weights` are constants, and stand for the rhs.
ProductOp readWeightsInBlocks(const Product &product, const Blocks &weights);

/// `input` stands for `lhs`, in blocks as long as the weights' along its last
/// axis.
ProductOp readInputInBlocks(const Product &product, AffineMap lhs,
                            const Blocks &input);

/// Has the product read the integers behind its operands, where a kernel can.
void recognizeBlocks(ProductOp op);

} // namespace mlir::ref

#endif // REFOPS_LIB_GRAPH_BLOCKPRODUCTS_H
