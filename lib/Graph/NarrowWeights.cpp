// Importers widen the weights of float convolutions, which is faster. Where
// space matters more, this finds the halves or the bytes again.

#include "Graph/Passes.h"
#include "IR/Product.h"
#include "Support/Constants.h"
#include "Target/Schedule.h"

#include <cmath>
#include <cstring>

namespace mlir::ref {
#define GEN_PASS_DEF_NARROWWEIGHTSPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Fewer would save less than the code that widens them takes.
constexpr int64_t kLeastWeights = 64;

/// Each of these is empty unless it holds every weight.
static std::vector<uint16_t> asHalves(ArrayRef<float> weights) {
  std::vector<uint16_t> halves;
  for (float weight : weights) {
    APFloat half(weight);
    bool loses = false;
    half.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven, &loses);
    if (loses)
      return {};
    halves.push_back(half.bitcastToAPInt().getZExtValue());
  }
  return halves;
}

/// `run` weights in a row share a scale. Each is off by a rounding at most.
static std::vector<int8_t> asBytes(ArrayRef<float> weights,
                                   ArrayRef<double> scales, int64_t run) {
  std::vector<int8_t> bytes;
  for (auto [index, weight] : llvm::enumerate(weights)) {
    double steps = weight / scales[index / run % scales.size()];
    if (!(std::abs(steps - std::rint(steps)) <= 0x1p-22 * std::abs(steps)))
      return {};
    bytes.push_back(static_cast<int8_t>(std::rint(steps)));
  }
  return bytes;
}

static void narrow(const Product &product) {
  ProductOp op = product.op;
  Value rhs = product.rhs.operand->get();
  auto type = cast<RankedTensorType>(rhs.getType());
  std::optional<ConstantBytes> source = ConstantBytes::of(rhs);
  if (!source || source->isSplat || !type.getElementType().isF32() ||
      !type.hasStaticShape() || type.getNumElements() < kLeastWeights ||
      op->hasAttr(kScheduleAttr) ||
      !llvm::all_of(rhs.getUsers(), llvm::IsaPred<ProductOp>))
    return;
  std::vector<float> weights(type.getNumElements());
  std::memcpy(weights.data(), source->bytes.data(), source->bytes.size());
  OpsBuilder b(op.getLoc(), op);
  auto store = [&](const auto &elements, Type element) {
    if (elements.empty())
      return false;
    product.rhs.operand->set(arith::ConstantOp::create(
        b, makeResource(type.clone(element), [&](MutableArrayRef<char> out) {
          std::memcpy(out.data(), elements.data(), out.size());
        })));
    op.getMatchingBlockArgument(product.rhs.operand).setType(element);
    return true;
  };
  if (store(asHalves(weights), b.getF16Type()))
    return;

  // Quantizers make the largest 127: of the tensor, or of each column.
  unsigned axis = product.rhs.axisOf(product.n);
  int64_t run = llvm::product_of(type.getShape().drop_front(axis + 1));
  for (int64_t count : {int64_t{1}, type.getDimSize(axis)}) {
    // Not 0, for a column of zeros.
    SmallVector<double> scales(count, 0x1p-60);
    for (auto [index, weight] : llvm::enumerate(weights)) {
      double &scale = scales[index / run % count];
      scale = std::max(scale, std::abs(weight) / 127.0);
    }
    if (2 * count >= type.getNumElements() ||
        !store(asBytes(weights, scales, run), b.getI8Type()))
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
    AffineMap map = op.getIndexingMapsArray().back();
    b.setInsertionPointAfter(op);
    Indexed factors =
        along(vectorOrScalar(b, b.getF32Type(), scales), map.getNumResults(),
              *map.getResultPosition(b.getAffineDimExpr(product.n)));
    Value scaled = b.createOrFold<tensor::CastOp>(
        op.getType(0),
        mapElements(b, b.getF32Type(), {whole(op.getResult(0)), factors},
                    [&](ValueRange in) {
                      return arith::MulFOp::create(b, in[0], in[1]);
                    }));
    for (OpOperand *use : uses)
      use->set(scaled);
    return;
  }
}

namespace {
struct NarrowWeights : ref::impl::NarrowWeightsPassBase<NarrowWeights> {
  void runOnOperation() final {
    getOperation().walk([](ProductOp op) { narrow(Product(op)); });
  }
};
} // namespace
