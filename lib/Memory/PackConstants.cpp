// Packs constant weights into panels, and turns every other large constant into
// raw bytes too, so that none of them need enter LLVM IR.

#include "Dialect/Interface.h"
#include "Graph/PanelLayout.h"
#include "Graph/Product.h"
#include "Memory/Passes.h"
#include "RefOps/Tensor/Tensor.h"
#include "Support/Constants.h"
#include "System/Mappings.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

#include <cstring>

namespace mlir::ref {
#define GEN_PASS_DEF_PACKCONSTANTSPASS
#include "Memory/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Smaller constants stay readable in the IR.
constexpr int64_t kLargestInlineConstant = 64;
/// How much of K is packed at a time, so that both sides stay in cache.
constexpr int64_t kDepthOfPiece = 64;

namespace {

/// A constant rhs, and the readers that want it in one layout.
class Weights {
public:
  Weights(const Product &product, ConstantBytes source)
      : source(source),
        type(cast<RankedTensorType>(product.rhs.operand->get().getType())),
        strides(computeStrides(type.getShape())),
        nAxis(product.rhs.axisOf(product.n)),
        kAxis(product.rhs.axisOf(product.k)),
        layout(product, ProductSchedule::of(product.op), type.getDimSize(nAxis),
               type.getDimSize(kAxis)),
        first(product) {}

  SmallVector<ProductOp> readers;

  auto key() const {
    return std::tuple(
        source.bytes.data(), Type(type), nAxis, kAxis, layout.columns,
        layout.steps, layout.spares, first.sum.getScalesAttr(),
        first.sum.getZerosAttr(), Attribute(first.sum.getStridesAttr()),
        layout.blockSize, layout.weightsInByte,
        layout.blockSize == 0
            ? 0
            : weightOffset(first, *ProductSchedule::of(first.op).dot));
  }
  size_t bytes() const {
    return llvm::alignTo(packedType().getNumElements() * source.elementBytes,
                         kBufferAlignment);
  }

  /// Packs into zeroed memory that `owner` keeps, and has the readers use that.
  void pack(char *packed, const std::shared_ptr<void> &owner, size_t number) {
    int64_t width = source.elementBytes;
    auto packOne = width == 1   ? &Weights::packMatrix<1>
                   : width == 2 ? &Weights::packMatrix<2>
                   : width == 4 ? &Weights::packMatrix<4>
                                : &Weights::packMatrix<8>;
    if (layout.blockSize != 0)
      packOne = &Weights::packBlocks;
    SmallVector<int64_t> batch = ofBatch(type.getShape());
    for (int64_t matrix : llvm::seq(llvm::product_of(batch)))
      (this->*packOne)(linearize(delinearize(matrix, computeStrides(batch)),
                                 ofBatch<int64_t>(strides)),
                       packed +
                           matrix * layout.panels * layout.panelSize() * width);
    refops::evict(source.bytes);
    if (layout.spares > 0)
      for (int64_t panel : llvm::seq(layout.panels * llvm::product_of(batch)))
        fillSpares(reinterpret_cast<int8_t *>(packed) +
                   panel * layout.panelSize());

    RankedTensorType tensor = packedType();
    AsmResourceBlob blob(
        ArrayRef(packed, tensor.getNumElements() * width), kBufferAlignment,
        [owner](void *, size_t, size_t) {}, /*dataIsMutable=*/true);
    auto data = DenseResourceElementsAttr::get(
        tensor, "ref_packed_" + std::to_string(number), std::move(blob));
    for (ProductOp reader : readers)
      replaceRhs(Product(reader), data);
  }

private:
  template <typename T>
  SmallVector<T> ofBatch(ArrayRef<T> byAxis) const {
    SmallVector<T> rest;
    for (auto [axis, value] : llvm::enumerate(byAxis))
      if (axis != nAxis && axis != kAxis)
        rest.push_back(value);
    return rest;
  }

  RankedTensorType packedType() const {
    SmallVector<int64_t> shape = ofBatch(type.getShape());
    if (layout.blockSize != 0)
      shape.append({layout.panels, layout.blocks(), layout.blockBytes()});
    else
      shape.append(
          {layout.panels, layout.allGroups(), layout.columns, layout.steps});
    return type.clone(shape);
  }

  template <size_t Bytes>
  void packMatrix(int64_t origin, char *packed) const {
    int64_t n = type.getDimSize(nAxis), k = type.getDimSize(kAxis);
    int64_t pieces = llvm::divideCeilSigned(k, kDepthOfPiece);
    // Copies that the stores below cannot be taken to change.
    ConstantBytes from = source;
    int64_t columnStride = strides[nAxis], steps = layout.steps;
    for (int64_t turn : llvm::seq(layout.panels * pieces)) {
      // In the order of the source.
      auto [panel, piece] =
          nAxis < kAxis ? std::pair(turn / pieces, turn % pieces)
                        : std::pair(turn % layout.panels, turn / layout.panels);
      int64_t start = panel * layout.columns;
      int64_t width = std::min(layout.columns, n - start);
      for (int64_t depth :
           llvm::seq(piece * kDepthOfPiece,
                     std::min(k, (piece + 1) * kDepthOfPiece))) {
        int64_t at = origin + start * columnStride + depth * strides[kAxis];
        char *to = packed + (panel * layout.panelSize() +
                             layout.offsetOf(depth / steps) + depth % steps) *
                                Bytes;
        if (columnStride == 1 && steps == 1 && !from.isSplat)
          std::memcpy(to, from.element(at), width * Bytes);
        else
          for (int64_t column = 0; column < width; ++column)
            std::memcpy(to + column * steps * Bytes,
                        from.element(at + column * columnStride), Bytes);
      }
    }
  }

  void packBlocks(int64_t, char *packed) const {
    ConstantBytes from = source,
                  scales = *ConstantBytes::of(first.sum.getScalesAttr());
    std::optional<ConstantBytes> zeros =
        ConstantBytes::of(first.sum.getZerosAttr());
    ArrayRef<int64_t> apart = *first.sum.getStrides();
    int64_t offset = weightOffset(first, *ProductSchedule::of(first.op).dot);
    int64_t bits = 8 / layout.weightsInByte, depthStride = strides[kAxis];
    // For each step of a block: its byte in the first column, and its bits
    // there.
    auto places =
        llvm::map_to_vector(llvm::seq(layout.blockSize), [&](int64_t step) {
          int64_t group = step / layout.steps;
          return std::pair(layout.groupsOffset() +
                               layout.offsetOf(group / layout.weightsInByte) +
                               step % layout.steps,
                           group % layout.weightsInByte * bits);
        });
    for (int64_t column : llvm::seq(type.getDimSize(nAxis))) {
      int64_t lane = column % layout.columns;
      for (int64_t block : llvm::seq(layout.blocks())) {
        char *to = packed + column / layout.columns * layout.panelSize() +
                   block * layout.blockBytes();
        int64_t which = column * apart[0] + block * apart[1];
        int64_t zero =
            zeros ? llvm::SignExtend64(*zeros->element(which), bits) : 0;
        // (q + 1) * scale = ~q * -scale
        int64_t flip = layout.hasZeros ? 0 : zero;
        float scale = 0;
        std::memcpy(&scale, scales.element(which), sizeof scale);
        scale = flip != 0 ? -scale : scale;
        std::memcpy(to + lane * sizeof scale, &scale, sizeof scale);
        if (layout.hasZeros)
          to[layout.zerosOffset() + lane] = static_cast<char>(zero);
        int64_t at =
            column * strides[nAxis] + block * layout.blockSize * depthStride;
        auto *bytes = reinterpret_cast<uint8_t *>(to) + lane * layout.steps;
        for (auto [byte, shift] : places) {
          bytes[byte] |=
              (((*from.element(at) ^ flip) + offset) & ((1 << bits) - 1))
              << shift;
          at += depthStride;
        }
      }
    }
  }

  void fillSpares(int8_t *panel) const {
    auto *list = reinterpret_cast<int32_t *>(panel + layout.listOffset());
    for (int64_t group : llvm::seq(layout.groups)) {
      // A short last group starts early, so that the lhs has all its steps.
      int64_t start =
          std::min(group * layout.steps, type.getDimSize(kAxis) - layout.steps);
      int8_t *own = panel + layout.offsetOf(group);
      int8_t *spare = panel + layout.offsetOf(layout.groups + list[0]) +
                      (group * layout.steps - start);
      bool isUsed = false;
      for (int64_t i = 1; i < layout.offsetOf(1); i += 2) {
        if (canSaturate(own[i - 1], own[i])) {
          std::swap(own[i], spare[i]);
          isUsed = true;
        }
      }
      if (isUsed)
        list[++list[0]] = static_cast<int32_t>(start);
    }
  }

  void replaceRhs(const Product &product, TypedAttr data) const {
    ProductOp op = product.op;
    OpsBuilder b(op.getLoc(), op);
    AffineExpr n = b.getAffineDimExpr(product.n),
               k = b.getAffineDimExpr(product.k);
    SmallVector<AffineExpr> indices = ofBatch(product.rhs.map().getResults());
    if (layout.blockSize != 0)
      indices.append({n.floorDiv(layout.columns), k.floorDiv(layout.blockSize),
                      b.getAffineConstantExpr(0)});
    else
      indices.append({n.floorDiv(layout.columns), k.floorDiv(layout.steps),
                      n % layout.columns, k % layout.steps});
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps[product.rhs.operand->getOperandNumber()] =
        AffineMap::get(product.k + 1, 0, indices, b.getContext());
    product.rhs.operand->set(arith::ConstantOp::create(b, data));
    op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
    op.setPacked(true);
    product.sum.removeScalesAttr();
    product.sum.removeZerosAttr();
    product.sum.removeStridesAttr();
  }

  ConstantBytes source;
  RankedTensorType type;
  SmallVector<int64_t> strides;
  unsigned nAxis, kAxis;
  PanelLayout<int64_t> layout;
  Product first;
};

} // namespace

/// Tied weights are there once for each layout.
static std::vector<Weights> weightsToPack(ModuleOp module) {
  std::vector<Weights> all;
  DenseMap<decltype(all[0].key()), size_t> positions;
  module.walk([&](ProductOp op) {
    Product product(op);
    Value rhs = product.rhs.operand->get();
    auto type = cast<ShapedType>(rhs.getType());
    std::optional<ConstantBytes> source = ConstantBytes::of(rhs);
    ProductSchedule schedule = ProductSchedule::of(op);
    if (!source || !type.hasStaticShape() || type.getNumElements() == 0 ||
        schedule.pack != true || !schedule.dot || !schedule.columns ||
        op.getPacked())
      return;
    Weights weights(product, *source);
    auto [entry, isNew] = positions.try_emplace(weights.key(), all.size());
    if (isNew)
      all.push_back(weights);
    all[entry->second].readers.push_back(op);
  });
  return all;
}

/// Into one buffer, in the order of use: a product prefetches past its own.
static LogicalResult packWeights(ModuleOp module) {
  std::vector<Weights> all = weightsToPack(module);
  size_t total =
      llvm::sum_of(llvm::map_range(all, std::mem_fn(&Weights::bytes)));
  llvm::Expected<refops::Buffer> buffer = refops::Buffer::allocate(total);
  if (!buffer)
    return emitError(module.getLoc(), toString(buffer.takeError()));
  auto owner = std::make_shared<refops::Buffer>(std::move(*buffer));
  char *next = owner->data();
  for (auto [number, weights] : llvm::enumerate(all)) {
    weights.pack(next, owner, number);
    next += weights.bytes();
  }
  return success();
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
    if (failed(packWeights(getOperation())))
      return signalPassFailure();
    eraseDeadOps(getOperation());
    getOperation().walk(storeAsBytes);
  }
};

} // namespace
