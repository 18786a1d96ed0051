// Packs constant weights into panels, and turns every other large constant into
// raw bytes too, so that none of them need enter LLVM IR.

#include "Memory/BlockPacking.h"
#include "Memory/Passes.h"
#include "RefOps/Tensor/Tensor.h"
#include "Support/Constants.h"
#include "Support/Index.h"
#include "System/Jobs.h"
#include "System/Mappings.h"
#include "Target/Interface.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::ref {
#define GEN_PASS_DEF_PACKCONSTANTSPASS
#include "Memory/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Smaller constants stay readable in the IR.
constexpr int64_t kLargestInlineConstant = 64;
/// A smaller table is held once more, as its rows are then quicker to read.
constexpr size_t kLeastSharedTable = 16 << 20;

/// By the bytes of the table: each tensor.extract, with the table's type, and
/// each decoder of rows, with none.
using LookUps =
    DenseMap<std::pair<const char *, Type>, SmallVector<Operation *>>;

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
        tapAxes(llvm::map_to_vector(
            product.tapLoops(),
            [&](unsigned loop) { return product.rhs.axisOf(loop); })),
        layout(ProductSchedule::of(product.op), type.getDimSize(nAxis),
               type.getDimSize(kAxis),
               staticSizeOf(product.op, product.tapLoops())),
        first(product), mixed(MixedWeights::of(product.op)) {
    if (product.blockSize() == 0)
      return;
    strips = product.strips(ProductSchedule::of(product.op));
    writeStrips = stripWriterFor(product, *strips, matrixAt(0));
  }

  SmallVector<ProductOp> readers;

  auto key() const {
    return std::tuple(source.bytes.data(), Type(type), nAxis, kAxis,
                      AffineMap::getMultiDimMapWithTargets(
                          type.getRank(), tapAxes, type.getContext()),
                      layout.columns, layout.steps, layout.spares, layout.lanes,
                      int{layout.isPaired}, first.op->getAttr(kMixedAttr),
                      strips ? keyOfBlocks() : Attribute());
  }
  size_t bytes() const {
    return llvm::alignTo(packedType().getNumElements() * source.elementBytes,
                         kBufferAlignment);
  }

  /// Into zeroed memory. It reads no op and makes no attribute, so any thread
  /// may call it while the passes go on.
  void pack(char *packed) const {
    if (mixed)
      return writePanels(*mixed, layout, type.getDimSize(nAxis),
                         type.getDimSize(kAxis), packed);
    if (strips)
      return writeStrips(packed);
    int64_t width = source.elementBytes;
    SmallVector<int64_t> batch = ofBatch(type.getShape()),
                         batchStrides = ofBatch<int64_t>(strides);
    batch.append(ofTaps(type.getShape()));
    batchStrides.append(ofTaps<int64_t>(strides));
    for (int64_t matrix : llvm::seq(llvm::product_of(batch))) {
      Matrix from = matrixAt(
          linearize(delinearize(matrix, computeStrides(batch)), batchStrides));
      int64_t start =
          matrix / layout.taps * layout.panels * layout.panelSize() +
          matrix % layout.taps * layout.tapSize();
      writePanels(layout, from, packed + start * width);
    }
    refops::evict(source.bytes);
  }

  /// Has the readers use the packed bytes, which `owner` keeps.
  void use(char *packed, const std::shared_ptr<void> &owner, size_t number,
           LookUps &lookUps) {
    RankedTensorType tensor = packedType();
    std::optional<ConstantBytes> stored =
        ConstantBytes::of(first.sum.getStoredAttr());
    AsmResourceBlob blob(
        ArrayRef(packed, tensor.getNumElements() * source.elementBytes),
        kBufferAlignment, [owner](void *, size_t, size_t) {},
        /*dataIsMutable=*/true);
    auto data = DenseResourceElementsAttr::get(
        tensor, "ref_packed_" + std::to_string(number), std::move(blob));
    for (ProductOp reader : readers)
      replaceRhs(Product(reader), data);
    if (stored)
      for (Operation *decoder :
           std::exchange(lookUps[{stored->bytes.data(), Type()}], {}))
        redirect(decoder, data);
    else if (type.getRank() == 2 && !strips && layout.spares == 0)
      for (Operation *lookUp :
           std::exchange(lookUps[{source.bytes.data(), type}], {}))
        redirect(cast<tensor::ExtractOp>(lookUp), data);
  }

private:
  Attribute keyOfBlocks() const {
    Builder b(type.getContext());
    NamedAttrList all(first.sum->getAttrDictionary());
    all.erase(first.sum.getAnyNanAttrName());
    all.erase(first.sum.getOperandSegmentSizesAttrName());
    all.set("layout",
            b.getDenseI64ArrayAttr(
                {strips->columns, strips->streams,
                 llvm::to_underlying(*ProductSchedule::of(first.op).dot)}));
    return all.getDictionary(b.getContext());
  }

  Matrix matrixAt(int64_t origin) const {
    return {source,
            origin,
            type.getDimSize(nAxis),
            type.getDimSize(kAxis),
            strides[nAxis],
            strides[kAxis]};
  }

  template <typename T>
  SmallVector<T> ofBatch(ArrayRef<T> byAxis) const {
    SmallVector<T> rest;
    for (auto [axis, value] : llvm::enumerate(byAxis))
      if (axis != nAxis && axis != kAxis && !llvm::is_contained(tapAxes, axis))
        rest.push_back(value);
    return rest;
  }

  template <typename T>
  SmallVector<T> ofTaps(ArrayRef<T> byAxis) const {
    return llvm::map_to_vector(tapAxes,
                               [&](unsigned axis) { return byAxis[axis]; });
  }

  RankedTensorType packedType() const {
    if (strips)
      return type.clone({strips->count, strips->stripBytes()});
    SmallVector<int64_t> shape = ofBatch(type.getShape());
    shape.push_back(layout.panels);
    shape.append(ofTaps(type.getShape()));
    shape.append({layout.allGroups(), layout.columns, layout.steps});
    return type.clone(shape);
  }

  void redirect(tensor::ExtractOp lookUp, TypedAttr data) const {
    OpsBuilder b(lookUp.getLoc(), lookUp);
    Index n(b, lookUp.getIndices()[nAxis]), k(b, lookUp.getIndices()[kAxis]);
    Values indices;
    for (const Index &index : {n / layout.columns, k / layout.steps,
                               n % layout.columns, k % layout.steps})
      indices.push_back(index.build(b));
    lookUp.getIndicesMutable().assign(indices);
    b.setInsertionPointAfterValue(lookUp.getTensor());
    lookUp.getTensorMutable().set(arith::ConstantOp::create(b, data));
  }

  void redirect(Operation *decoder, TypedAttr data) const {
    Encoded encoded = *encodedIn(decoder);
    if (encoded.format->name != strips->format.name ||
        encoded.strips().blocks != strips->blocks)
      return;
    OpsBuilder b(decoder->getLoc(), decoder);
    Value bytes = arith::ConstantOp::create(b, data);
    decoder->getResult(0).replaceAllUsesWith(
        decodeStrips(b, bytes, *strips, encoded.rows));
  }

  void replaceRhs(const Product &product, TypedAttr data) const {
    ProductOp op = product.op;
    OpsBuilder b(op.getLoc(), op);
    AffineExpr n = b.getAffineDimExpr(product.n),
               k = b.getAffineDimExpr(product.k);
    SmallVector<AffineExpr> indices = ofBatch(product.rhs.map().getResults());
    indices.push_back(n.floorDiv(layout.columns));
    indices.append(ofTaps(product.rhs.map().getResults()));
    indices.append(
        {k.floorDiv(layout.steps), n % layout.columns, k % layout.steps});
    if (strips)
      indices = {n.floorDiv(strips->columns), k.floorDiv(product.blockSize())};
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps[product.rhs.operand->getOperandNumber()] =
        AffineMap::get(product.k + 1, 0, indices, b.getContext());
    product.rhs.operand->set(arith::ConstantOp::create(b, data));
    op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
    op.setPacked(true);
    op->removeAttr(kMixedAttr);
    product.sum.removeScalesAttr();
    product.sum.removeZerosAttr();
    product.sum.removeStridesAttr();
    product.sum.removeStoredAttr();
    product.sum.removeFlipAttr();
  }

  ConstantBytes source;
  RankedTensorType type;
  SmallVector<int64_t> strides;
  unsigned nAxis, kAxis;
  SmallVector<unsigned> tapAxes;
  PanelLayout<int64_t> layout;
  Product first;
  std::optional<MixedWeights> mixed;
  std::optional<Strips> strips;
  StripWriter writeStrips;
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
static LogicalResult packWeights(ModuleOp module,
                                 std::optional<refops::Jobs> &packing) {
  std::vector<Weights> all = weightsToPack(module);
  size_t total =
      llvm::sum_of(llvm::map_range(all, std::mem_fn(&Weights::bytes)));
  llvm::Expected<refops::Buffer> buffer = refops::Buffer::allocate(total);
  if (!buffer)
    return emitError(module.getLoc(), toString(buffer.takeError()));
  auto owner = std::make_shared<refops::Buffer>(std::move(*buffer));
  std::vector<char *> starts{owner->data()};
  for (const Weights &weights : all)
    starts.push_back(starts.back() + weights.bytes());
  // A language model's embeddings are often its last layer's weights too.
  LookUps lookUps;
  module.walk([&](tensor::ExtractOp op) {
    std::optional<ConstantBytes> table = ConstantBytes::of(op.getTensor());
    if (table && table->bytes.size() >= kLeastSharedTable)
      lookUps[{table->bytes.data(), op.getTensor().getType()}].push_back(op);
  });
  module.walk([&](linalg::GenericOp op) {
    if (std::optional<Encoded> encoded = encodedIn(op);
        encoded && encoded->rows)
      if (auto table = ConstantBytes::of(encoded->bytes))
        lookUps[{table->bytes.data(), Type()}].push_back(op);
  });
  for (auto [number, weights] : llvm::enumerate(all))
    weights.use(starts[number], owner, number, lookUps);
  // The largest first, so that the threads end together.
  auto order = llvm::to_vector(llvm::seq(all.size()));
  llvm::sort(order, [&](size_t x, size_t y) {
    return starts[x + 1] - starts[x] > starts[y + 1] - starts[y];
  });
  packing.emplace(order.size(),
                  [all = std::move(all), owner, starts, order](size_t job) {
                    all[order[job]].pack(starts[order[job]]);
                  });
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
  explicit PackConstants(std::optional<refops::Jobs> *later = nullptr)
      : later(later) {}

  void runOnOperation() final {
    std::optional<refops::Jobs> now;
    if (failed(packWeights(getOperation(), later ? *later : now)))
      return signalPassFailure();
    if (now)
      now->finish();
    eraseDeadOps(getOperation());
    getOperation().walk(storeAsBytes);
  }

  std::optional<refops::Jobs> *later;
};

} // namespace

std::unique_ptr<Pass>
ref::createPackConstantsPass(std::optional<refops::Jobs> *later) {
  return std::make_unique<PackConstants>(later);
}
