// Packs constant weights into panels, and turns every other large constant into
// raw bytes too, so that none of them need enter LLVM IR.

#include "Dialect/Schedule.h"
#include "Support/Constants.h"
#include "Support/Product.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Iterators.h"

#include <cstring>

namespace mlir::ref {
#define GEN_PASS_DEF_PACKCONSTANTSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Smaller constants stay readable in the IR.
constexpr int64_t kLargestInlineConstant = 64;

namespace {

/// Where a matrix's elements are, and where they go.
struct PanelLayout {
  int64_t n, k, columnStride, depthStride, columns, steps;

  int64_t panels() const { return llvm::divideCeilSigned(n, columns); }
  int64_t groups() const { return llvm::divideCeilSigned(k, steps); }
  int64_t size() const { return panels() * groups() * columns * steps; }
};

} // namespace

template <size_t Bytes>
static void packMatrix(const ConstantBytes &source, int64_t first,
                       const PanelLayout &layout, char *packed) {
  for (int64_t start = 0; start < layout.n; start += layout.columns) {
    int64_t width = std::min(layout.columns, layout.n - start);
    char *panel = packed + start * layout.groups() * layout.steps * Bytes;
    for (int64_t k = 0; k < layout.k; ++k) {
      int64_t from =
          first + start * layout.columnStride + k * layout.depthStride;
      int64_t to =
          k / layout.steps * layout.steps * layout.columns + k % layout.steps;
      for (int64_t column = 0; column < width; ++column)
        std::memcpy(panel + (to + column * layout.steps) * Bytes,
                    source.element(from + column * layout.columnStride), Bytes);
    }
  }
}

/// Where each matrix starts, in the order of the remaining axes.
static SmallVector<int64_t> matrixStarts(ArrayRef<int64_t> shape,
                                         ArrayRef<int64_t> strides) {
  return llvm::map_to_vector(
      llvm::seq(llvm::product_of(shape)), [&](int64_t matrix) {
        return linearize(delinearize(matrix, computeStrides(shape)), strides);
      });
}

/// Tied weights are packed once for each layout.
using PackCache =
    DenseMap<std::tuple<const char *, Type, Type, unsigned>, TypedAttr>;

static void packWeights(const Product &product, const Schedule &schedule,
                        PackCache &cache) {
  linalg::GenericOp op = product.op;
  OpOperand *rhs = product.rhs.operand;
  auto type = cast<RankedTensorType>(rhs->get().getType());
  std::optional<ConstantBytes> source = ConstantBytes::of(rhs->get());
  if (!source || !type.hasStaticShape() || type.getNumElements() == 0)
    return;

  OpsBuilder b(op.getLoc(), op);
  AffineExpr n = b.getAffineDimExpr(product.n),
             k = b.getAffineDimExpr(product.k);
  AffineMap map = op.getMatchingIndexingMap(rhs);
  unsigned nAxis = *map.getResultPosition(n), kAxis = *map.getResultPosition(k);
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  PanelLayout layout{type.getDimSize(nAxis), type.getDimSize(kAxis),
                     strides[nAxis],         strides[kAxis],
                     *schedule.columns,      schedule.stepsPerVector()};

  SmallVector<int64_t> shape, batchStrides;
  SmallVector<AffineExpr> indices;
  for (unsigned axis : llvm::seq(map.getNumResults())) {
    if (axis == nAxis || axis == kAxis)
      continue;
    shape.push_back(type.getDimSize(axis));
    batchStrides.push_back(strides[axis]);
    indices.push_back(map.getResult(axis));
  }
  SmallVector<int64_t> starts = matrixStarts(shape, batchStrides);
  shape.append(
      {layout.panels(), layout.groups(), layout.columns, layout.steps});
  indices.append({n.floorDiv(layout.columns), k.floorDiv(layout.steps),
                  n % layout.columns, k % layout.steps});

  TypedAttr &packed = cache[{source->bytes.data(), type, type.clone(shape),
                             nAxis * type.getRank() + kAxis}];
  if (!packed)
    packed = makeResource(type.clone(shape), [&](MutableArrayRef<char> out) {
      int64_t bytes = source->elementBytes;
      auto *pack = bytes == 1   ? packMatrix<1>
                   : bytes == 2 ? packMatrix<2>
                   : bytes == 4 ? packMatrix<4>
                                : packMatrix<8>;
      for (auto [matrix, first] : llvm::enumerate(starts))
        pack(*source, first, layout, &out[matrix * layout.size() * bytes]);
    });

  rhs->set(arith::ConstantOp::create(b, packed));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps[rhs->getOperandNumber()] =
      AffineMap::get(map.getNumDims(), 0, indices, b.getContext());
  op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
  op->setAttr(kPackedAttr, b.getUnitAttr());
}

static void storeAsBytes(arith::ConstantOp op) {
  auto dense = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!dense || dense.getNumElements() <= kLargestInlineConstant ||
      dense.getElementType().isIndex())
    return;
  OpsBuilder b(op.getLoc(), op);
  auto type = cast<RankedTensorType>(op.getType());
  Value replacement;
  if (dense.isSplat()) {
    replacement =
        filled(b, getAsIndexOpFoldResult(b.getContext(), type.getShape()),
               arith::ConstantOp::create(b, dense.getSplatValue<TypedAttr>()));
  } else if (type.getElementType().isInteger(1)) {
    Value bytes = arith::ConstantOp::create(
        b,
        makeResource(type.clone(b.getI8Type()), [&](MutableArrayRef<char> out) {
          llvm::copy(dense.getValues<bool>(), out.begin());
        }));
    replacement =
        mapElements(b, b.getI1Type(), whole(bytes), [&](ValueRange in) {
          return convertElements(b, in[0], b.getI1Type());
        });
  } else {
    replacement = arith::ConstantOp::create(
        b, makeResource(type, [&](MutableArrayRef<char> out) {
          llvm::copy(dense.getRawData(), out.begin());
        }));
  }
  op.replaceAllUsesWith(replacement);
  op.erase();
}

namespace {

struct PackConstants : ref::impl::PackConstantsPassBase<PackConstants> {
  void runOnOperation() final {
    PackCache cache;
    getOperation().walk([&](linalg::GenericOp op) {
      Schedule schedule = Schedule::of(op);
      if (std::optional<Product> product = Product::match(op);
          product && schedule.pack == true && schedule.dot &&
          schedule.columns && !op->hasAttr(kPackedAttr))
        packWeights(*product, schedule, cache);
    });
    // Backwards, so that a dead reshape goes before the constant that it reads.
    getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(
        [](Operation *op) {
          if (isOpTriviallyDead(op))
            op->erase();
          else if (auto constant = dyn_cast<arith::ConstantOp>(op))
            storeAsBytes(constant);
        });
  }
};

} // namespace
