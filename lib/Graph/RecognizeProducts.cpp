// Finds each linalg.generic that is a sum of products, whatever its loops, and
// gives it the loops (batch..., m, n, k) of a ref_graph.product.

#include "Dialect/Schedule.h"
#include "Graph/BlockProducts.h"
#include "Graph/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ref {
#define GEN_PASS_DEF_RECOGNIZEPRODUCTSPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// The input of `op` that a value in its body stands for, if any.
static Indexed inputOf(linalg::GenericOp op, Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !llvm::is_contained(op.getRegionInputArgs(), argument))
    return {};
  OpOperand *input = op.getMatchingOpOperand(argument);
  return {input->get(), op.getMatchingIndexingMap(input)};
}

/// Matches widen(operand) - zero.
static std::optional<NewFactor> matchFactor(linalg::GenericOp op, Value value) {
  NewFactor factor;
  if (Operation *step = value.getDefiningOp();
      isa_and_present<arith::SubIOp, arith::SubFOp>(step)) {
    factor.zero = inputOf(op, step->getOperand(1));
    if (!factor.zero.value || !matchPattern(factor.zero.value, m_Constant()))
      return std::nullopt;
    value = step->getOperand(0);
  }
  if (Operation *step = value.getDefiningOp();
      isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp,
                      arith::SIToFPOp, arith::UIToFPOp>(step)) {
    factor.isSigned = !isa<arith::ExtUIOp, arith::UIToFPOp>(step);
    value = step->getOperand(0);
  }
  factor.operand = inputOf(op, value);
  if (!factor.operand.value || !picksLoops(factor.operand.map))
    return std::nullopt;
  return factor;
}

/// The multiplication whose result the body adds to its one output.
static Operation *termOf(linalg::GenericOp op) {
  if (op.getNumDpsInits() != 1 || op.getNumReductionLoops() == 0 ||
      !op.hasPureTensorSemantics())
    return nullptr;
  Operation *add = combinerOf(op, *op.getDpsInitOperand(0));
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(add))
    return nullptr;
  Operation *term =
      add->getOperand(add->getOperand(0) == op.getRegionOutputArgs()[0] ? 1 : 0)
          .getDefiningOp();
  return isa_and_present<arith::MulFOp, arith::MulIOp>(term) ? term : nullptr;
}

static bool hasKernelTypes(const NewFactor &lhs, const NewFactor &rhs,
                           Type sum) {
  auto typeOf = [](const NewFactor &factor) {
    return getElementTypeOrSelf(factor.operand.value);
  };
  auto isFloat = [&](const NewFactor &factor) {
    return isa<Float32Type, Float16Type, BFloat16Type>(typeOf(factor)) &&
           !factor.zero.value;
  };
  auto isNarrow = [&](const NewFactor &factor) {
    return typeOf(factor).isInteger(8) ||
           (typeOf(factor).isInteger(16) && factor.isSigned);
  };
  auto isPlain = [&](const NewFactor &factor) {
    return typeOf(factor) == sum && !factor.zero.value;
  };
  if (sum.isF32())
    return isFloat(lhs) && (isFloat(rhs) || isNarrow(rhs));
  bool isInteger = sum.isInteger(32) || sum.isInteger(64);
  if (isPlain(lhs) && isPlain(rhs))
    return isInteger || sum.isF64();
  return isInteger && isNarrow(lhs) && isNarrow(rhs);
}

static bool isZeros(Value tensor) {
  auto fill = tensor.getDefiningOp<linalg::FillOp>();
  Value source = fill ? fill.value() : tensor;
  return matchPattern(source, m_Zero()) ||
         matchPattern(source, m_PosZeroFloat());
}

namespace {

/// One way to see an op as a product. A missing m or n is a loop of one step.
struct Roles {
  NewFactor lhs, rhs;
  std::optional<unsigned> m, n;
};

class Recognizer {
public:
  explicit Recognizer(linalg::GenericOp op)
      : op(op), b(op.getLoc(), op), start(op.getOutputs()[0]),
        resultMap(op.getIndexingMapsArray().back()) {
    op.getReductionDims(depths);
  }

  std::optional<Roles> choose(const NewFactor &first, const NewFactor &second) {
    if (!resultMap.isProjectedPermutation() ||
        resultMap.getNumResults() != op.getNumParallelLoops() ||
        !llvm::all_of(depths, [&](unsigned loop) {
          return first.operand.map.isFunctionOfDim(loop) &&
                 second.operand.map.isFunctionOfDim(loop) &&
                 !resultMap.isFunctionOfDim(loop);
        }))
      return std::nullopt;
    std::optional<Roles> written = assign(first, second);
    std::optional<Roles> swapped = assign(second, first);
    return !written || (swapped && merit(*swapped) > merit(*written)) ? swapped
                                                                      : written;
  }

  void replace(Roles roles) {
    unsigned loops = op.getNumLoops();
    SmallVector<unsigned> order;
    op.getParallelDims(order);
    llvm::erase_if(order, [&](unsigned loop) {
      return roles.m == loop || roles.n == loop;
    });
    // The two loops past the op's own stand for a missing m and n.
    order.append(
        {roles.m.value_or(loops), roles.n.value_or(loops + 1), depths.back()});
    SmallVector<AffineExpr> renamed(loops + 2, b.getAffineConstantExpr(0));
    for (auto [position, loop] : llvm::enumerate(order))
      renamed[loop] = b.getAffineDimExpr(position);
    auto rename = [&](AffineMap map) {
      return map.replaceDimsAndSymbols(renamed, {}, order.size(), 0);
    };

    NewFactor &lhs = roles.lhs, &rhs = roles.rhs;
    for (NewFactor *factor : {&lhs, &rhs}) {
      factor->operand = withOneDepth(factor->operand);
      factor->operand.map = rename(factor->operand.map);
      if (factor->zero.value)
        factor->zero.map = rename(factor->zero.map);
    }
    SmallVector<OpFoldResult> shape = sizesOf(start), padded = shape;
    AffineMap sumsMap = rename(resultMap);
    if (!roles.m || !roles.n) {
      AffineExpr added = renamed[roles.m ? loops + 1 : loops];
      Indexed &operand = (roles.m ? rhs : lhs).operand;
      SmallVector<OpFoldResult> sizes = sizesOf(operand.value);
      sizes.insert(sizes.begin(), b.getIndexAttr(1));
      operand = {reshape(b, operand.value, sizes),
                 operand.map.insertResult(added, 0)};
      padded.insert(padded.begin(), b.getIndexAttr(1));
      sumsMap = sumsMap.insertResult(added, 0);
    }

    Type sumType = getElementTypeOrSelf(start);
    ProductOp product = createProduct(b, lhs, rhs, sumType, padded, sumsMap);
    if (Attribute schedule = op->getAttr(kScheduleAttr))
      product->setAttr(kScheduleAttr, schedule);
    Value sums = product.getResult(0);
    if (padded != shape)
      sums = reshape(b, sums, shape);
    if (!isZeros(start))
      sums = mapElements(b, sumType, {whole(sums), whole(start)},
                         [&](ValueRange in) {
                           return ArithBuilder(b, b.getLoc()).add(in[0], in[1]);
                         });
    op.getResult(0).replaceAllUsesWith(
        b.createOrFold<tensor::CastOp>(start.getType(), sums));
    op.erase();
    recognizeBlocks(product);
  }

private:
  SmallVector<OpFoldResult> sizesOf(Value tensor) {
    return tensor::getMixedSizes(b, b.getLoc(), tensor);
  }

  /// The innermost loop that only this factor reads along.
  std::optional<unsigned> ownLoop(const NewFactor &factor,
                                  const NewFactor &other) {
    for (unsigned loop : llvm::reverse(llvm::seq(op.getNumLoops())))
      if (factor.operand.map.isFunctionOfDim(loop) &&
          !other.operand.map.isFunctionOfDim(loop))
        return loop;
    return std::nullopt;
  }

  std::optional<Roles> assign(const NewFactor &lhs, const NewFactor &rhs) {
    Roles roles{lhs, rhs, ownLoop(lhs, rhs), ownLoop(rhs, lhs)};
    auto isScalar = [](const Indexed &zero) {
      return !zero.value || zero.map.getNumResults() == 0;
    };
    bool hasKernelZeros =
        isScalar(lhs.zero) &&
        (isScalar(rhs.zero) ||
         (roles.n &&
          rhs.zero.map.getResults() == ArrayRef(b.getAffineDimExpr(*roles.n))));
    if ((!roles.m && !roles.n) || !hasKernelZeros ||
        !hasKernelTypes(lhs, rhs, getElementTypeOrSelf(start)))
      return std::nullopt;
    return roles;
  }

  /// Lanes run along n, so it should exist and be the result's inner loop.
  static std::pair<bool, bool> merit(const Roles &roles) {
    return {roles.n.has_value(), roles.n > roles.m};
  }

  /// Several summed axes become one. The copy goes if they were adjacent.
  Indexed withOneDepth(const Indexed &operand) {
    if (depths.size() == 1)
      return operand;
    SmallVector<unsigned> order;
    for (auto [axis, index] : llvm::enumerate(operand.map.getResults()))
      if (llvm::none_of(depths, [&, index = index](unsigned loop) {
            return index.isFunctionOfDim(loop);
          }))
        order.push_back(axis);
    auto kept = static_cast<int64_t>(order.size());
    for (unsigned loop : depths)
      order.push_back(*operand.map.getResultPosition(b.getAffineDimExpr(loop)));
    Indexed copy =
        permuted(b, operand, order, getElementTypeOrSelf(operand.value),
                 [](ValueRange in) { return in[0]; });

    SmallVector<ReassociationIndices> groups(kept + 1);
    for (int64_t axis : llvm::seq<int64_t>(order.size()))
      groups[std::min(axis, kept)].push_back(axis);
    return {tensor::CollapseShapeOp::create(b, copy.value, groups),
            copy.map.getMajorSubMap(kept + 1).dropResult(kept).insertResult(
                b.getAffineDimExpr(depths.back()), kept)};
  }

  linalg::GenericOp op;
  OpsBuilder b;
  Value start;
  AffineMap resultMap;
  SmallVector<unsigned> depths;
};

struct RecognizeProducts
    : ref::impl::RecognizeProductsPassBase<RecognizeProducts> {
  void runOnOperation() final {
    getOperation().walk([](linalg::GenericOp op) {
      Operation *term = termOf(op);
      if (!term)
        return;
      std::optional<NewFactor> first = matchFactor(op, term->getOperand(0));
      std::optional<NewFactor> second = matchFactor(op, term->getOperand(1));
      Recognizer recognizer(op);
      if (first && second)
        if (std::optional<Roles> roles = recognizer.choose(*first, *second))
          recognizer.replace(*roles);
    });
  }
};

} // namespace
