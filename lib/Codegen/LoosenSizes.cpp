#include "Codegen/LoosenSizes.h"

#include "IR/Product.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::ref;

/// No more shapes than this keep code of their own.
constexpr int64_t kMostExactShapes = 128;

static void loosen(const Product &product) {
  ProductOp op = product.op;
  OpsBuilder b(op.getLoc(), op);
  for (OpOperand &use : op->getOpOperands()) {
    auto type = dyn_cast<MemRefType>(use.get().getType());
    if (!type)
      continue;
    SmallVector<int64_t> shape(type.getShape());
    for (auto [size, index] :
         llvm::zip_equal(shape, op.getMatchingIndexingMap(&use).getResults()))
      if (index.getKind() != AffineExprKind::Mod &&
          (index.isFunctionOfDim(product.n) ||
           index.isFunctionOfDim(product.k)))
        size = ShapedType::kDynamic;
    MemRefType loose = MemRefType::Builder(type).setShape(shape);
    if (loose != type)
      use.set(memref::CastOp::create(b, loose, use.get()));
  }
}

void ref::loosenRareSizes(Operation *root) {
  // By the weights alone: rows depend on the threads, and the bits must not.
  llvm::MapVector<std::pair<int64_t, int64_t>, SmallVector<ProductOp>> byShape;
  int64_t total = 0;
  root->walk([&](ProductOp op) {
    Product product(op);
    int64_t n = staticSizeOf(op, product.n), k = staticSizeOf(op, product.k);
    if (!op.getPacked() || ShapedType::isDynamicShape({n, k}))
      return;
    byShape[{n, k}].push_back(op);
    total += n * k;
  });
  if (byShape.size() <= kMostExactShapes)
    return;
  for (auto &[shape, products] : byShape)
    if (shape.first * shape.second * static_cast<int64_t>(products.size()) <
        total / kMostExactShapes)
      for (ProductOp op : products)
        loosen(Product(op));
}
