// Finds each linalg.generic that is a sum of products, whatever its loops, and
// gives it the loops (taps..., batch..., m, n, k) of a ref_graph.product.

#include "Graph/BlockProducts.h"
#include "Graph/Factors.h"
#include "Graph/Passes.h"
#include "Graph/Piece.h"
#include "IR/Entry.h"
#include "IR/Windows.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::ref {
#define GEN_PASS_DEF_RECOGNIZEPRODUCTSPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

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
      return refuse("each summed loop must index both factors, and each other "
                    "loop one axis of the result");
    if (slides(second.operand.map))
      return assignWindows(second, first);
    if (slides(first.operand.map))
      return assignWindows(first, second);
    std::optional<Roles> written = assign(first, second);
    std::optional<Roles> swapped = assign(second, first);
    return !written || (swapped && merit(*swapped) > merit(*written)) ? swapped
                                                                      : written;
  }

  /// Why `choose` found no roles.
  StringRef objection() const { return lastObjection; }

  void replace(Roles roles) {
    unsigned loops = op.getNumLoops();
    SmallVector<unsigned> order;
    op.getParallelDims(order);
    llvm::erase_if(order, [&](unsigned loop) {
      return roles.m == loop || roles.n == loop;
    });
    NewFactor &lhs = roles.lhs, &rhs = roles.rhs;
    SmallVector<unsigned> taps;
    if (slides(lhs.operand.map)) {
      // Groups of channels go outside the pixels, which are then all rows.
      order = sortedBy(order, [&](unsigned loop) {
        return !rhs.operand.map.isFunctionOfDim(loop);
      });
      taps = readWindows(roles, order);
      order.insert(order.begin(), taps.begin(), taps.end());
    } else {
      lhs.operand = withOneDepth(lhs.operand);
    }
    rhs.operand = withOneDepth(rhs.operand);

    // The two loops past the op's own stand for a missing m and n.
    order.append(
        {roles.m.value_or(loops), roles.n.value_or(loops + 1), depths.back()});
    SmallVector<AffineExpr> renamed(loops + 2, b.getAffineConstantExpr(0));
    for (auto [position, loop] : llvm::enumerate(order))
      renamed[loop] = b.getAffineDimExpr(position);
    auto rename = [&](AffineMap map) {
      return map.replaceDimsAndSymbols(renamed, {}, order.size(), 0);
    };

    for (NewFactor *factor : {&lhs, &rhs}) {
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
    ProductOp product =
        createProduct(b, lhs, rhs, sumType, padded, sumsMap, taps.size());
    if (Attribute schedule = op->getAttr(kScheduleAttr))
      product->setAttr(kScheduleAttr, schedule);
    Value sums = product.getResult(0);
    if (padded != shape)
      sums = reshape(b, sums, shape);
    op.getResult(0).replaceAllUsesWith(addStart(b, sums, start));
    op.erase();
    if (Product(product).isPlain())
      recognizeBlocks(product);
  }

private:
  std::nullopt_t refuse(StringRef reason) {
    lastObjection = reason;
    return std::nullopt;
  }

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
    return ifSupported({lhs, rhs, ownLoop(lhs, rhs), ownLoop(rhs, lhs)});
  }

  /// The pixels are the rows. If each channel has one filter, the channels are
  /// the columns.
  std::optional<Roles> assignWindows(const NewFactor &image,
                                     const NewFactor &filters) {
    Roles roles{image, filters, {}, ownLoop(filters, image)};
    for (unsigned loop : loopsOf(image.operand.map))
      if (!filters.operand.map.isFunctionOfDim(loop) &&
          (!roles.m || staticSizeOf(op, loop) != 1))
        roles.m = loop;
    auto last = dyn_cast<AffineDimExpr>(image.operand.map.getResults().back());
    if (last && (!roles.n || staticSizeOf(op, *roles.n) == 1) &&
        resultMap.isFunctionOfDim(last.getPosition()) &&
        filters.operand.map.isFunctionOfDim(last.getPosition()))
      roles.n = last.getPosition();
    if (!roles.m || !roles.n || slides(filters.operand.map) ||
        llvm::is_contained(op.getStaticLoopRanges(), 0))
      return refuse("a convolution needs pixels, filters or channels, and "
                    "windows in one factor only");
    return ifSupported(roles);
  }

  std::optional<Roles> ifSupported(const Roles &roles) {
    const NewFactor &lhs = roles.lhs, &rhs = roles.rhs;
    auto isScalar = [](const Indexed &zero) {
      return !zero.value || zero.map.getNumResults() == 0;
    };
    bool hasKernelZeros =
        isScalar(lhs.zero) &&
        (isScalar(rhs.zero) ||
         (roles.n &&
          rhs.zero.map.getResults() == ArrayRef(b.getAffineDimExpr(*roles.n))));
    if (!roles.m && !roles.n)
      return refuse("neither factor has a loop of its own");
    if (!hasKernelZeros)
      return refuse("a zero point must be a scalar, or one for each column");
    if (!hasKernelTypes(lhs, rhs, getElementTypeOrSelf(start)))
      return refuse("no kernel multiplies these element types");
    return roles;
  }

  /// Lanes run along n, so it should exist and be the result's inner loop.
  static std::pair<bool, bool> merit(const Roles &roles) {
    return {roles.n.has_value(), roles.n > roles.m};
  }

  /// The summed loops that run on through the image's memory, outermost first.
  /// Their axes become one, along which the last of them does all the counting.
  SmallVector<unsigned> joinRun(Indexed &image,
                                MutableArrayRef<OpFoldResult> sizes) {
    ArrayRef<int64_t> shape =
        cast<ShapedType>(image.value.getType()).getShape();
    SmallVector<unsigned> run;
    size_t first = shape.size();
    int64_t inner = 1;
    // A unit axis, or one that a summed loop covers, lets the run go on.
    for (; first > 1 && ShapedType::isStatic(shape[first - 1]); --first) {
      auto loop = dyn_cast<AffineDimExpr>(image.map.getResult(first - 1));
      if (loop && llvm::is_contained(depths, loop.getPosition()))
        run.insert(run.begin(), loop.getPosition());
      else if (shape[first - 1] != 1)
        break;
      inner *= shape[first - 1];
    }
    AffineExpr outer = image.map.getResult(--first);
    auto *next = llvm::find_if(depths, [&](unsigned loop) {
      return coefficientOf(outer, loop) == 1 &&
             ShapedType::isStatic(staticSizeOf(op, loop));
    });
    if (next != depths.end())
      run.insert(run.begin(), *next);
    if (run.size() < 2 || llvm::any_of(run, [&](unsigned loop) {
          return llvm::count_if(image.map.getResults(), [&](AffineExpr index) {
                   return index.isFunctionOfDim(loop);
                 }) > 1;
        }))
      return {depths.back()};

    if (next != depths.end())
      outer =
          outer.replace(b.getAffineDimExpr(*next), b.getAffineConstantExpr(0));
    image = {collapseFrom(image.value, first),
             image.map.getSliceMap(0, first).insertResult(
                 outer * inner + b.getAffineDimExpr(run.back()), first)};
    sizes[run.back()] = b.getIndexAttr(staticSizeOf(op, run));
    return run;
  }

  /// Gives the lhs an axis for each loop. Leaves the loops of k in `depths`,
  /// and returns the taps: those that are summed besides.
  SmallVector<unsigned> readWindows(Roles &roles, ArrayRef<unsigned> batch) {
    Indexed &image = roles.lhs.operand;
    SmallVector<OpFoldResult> sizes = sizesOfLoops(b, op);
    unsigned any = depths.back();
    depths = llvm::filter_to_vector(loopsOf(image.map), [&](unsigned loop) {
      return llvm::is_contained(depths, loop) && staticSizeOf(op, loop) != 1;
    });
    if (depths.empty())
      depths = {any};
    SmallVector<unsigned> taps = depths;
    depths = joinRun(image, sizes);
    llvm::erase_if(
        taps, [&](unsigned loop) { return llvm::is_contained(depths, loop); });

    SmallVector<unsigned> loops(batch);
    loops.push_back(*roles.m);
    loops.append(taps);
    loops.append({depths.back(), *roles.n});
    llvm::erase_if(
        loops, [&](unsigned loop) { return !image.map.isFunctionOfDim(loop); });
    image = viewWindows(b, image, loops, sizes);
    return taps;
  }

  Value collapseFrom(Value tensor, size_t first) {
    SmallVector<ReassociationIndices> groups(first + 1);
    for (size_t axis :
         llvm::seq<size_t>(cast<ShapedType>(tensor.getType()).getRank()))
      groups[std::min(axis, first)].push_back(static_cast<int64_t>(axis));
    return tensor::CollapseShapeOp::create(b, tensor, groups);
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
    size_t kept = order.size();
    for (unsigned loop : depths)
      order.push_back(*operand.map.getResultPosition(b.getAffineDimExpr(loop)));
    Indexed copy =
        permuted(b, operand, order, getElementTypeOrSelf(operand.value),
                 [](ValueRange in) { return in[0]; });

    return {collapseFrom(copy.value, kept),
            copy.map.getMajorSubMap(kept + 1).dropResult(kept).insertResult(
                b.getAffineDimExpr(depths.back()), kept)};
  }

  linalg::GenericOp op;
  OpsBuilder b;
  Value start;
  AffineMap resultMap;
  SmallVector<unsigned> depths;
  StringRef lastObjection;
};

/// Replaces the op, or says why it is no product.
StringRef recognize(linalg::GenericOp op) {
  Operation *term = termOf(op);
  if (!term)
    return "its body does more than add a product to one sum";
  std::optional<NewFactor> first = matchFactor(op, term->getOperand(0));
  std::optional<NewFactor> second = matchFactor(op, term->getOperand(1));
  if (!first || !second)
    return "a factor is more than an input, read plainly or in windows";
  Recognizer recognizer(op);
  std::optional<Roles> roles = recognizer.choose(*first, *second);
  if (!roles)
    return recognizer.objection();
  recognizer.replace(*roles);
  return {};
}

/// A multiplication on the way to a sum, whose factors a tile would reuse.
/// Without that, plain loops are as fast.
Operation *reusingTermOf(linalg::GenericOp op) {
  SmallVector<unsigned> depths;
  op.getReductionDims(depths);
  auto isReused = [&](Value factor) {
    Piece piece(op, factor);
    return piece.repeats() && !piece.isFixedInSum();
  };
  if (depths.empty() || llvm::is_contained(op.getStaticLoopRanges(), 0))
    return nullptr;
  for (Operation &step : *op.getBody())
    if (isa<arith::MulFOp, arith::MulIOp, math::FmaOp>(step) &&
        llvm::all_of(step.getOperands().take_front(2), isReused))
      return &step;
  return nullptr;
}

struct RecognizeProducts
    : ref::impl::RecognizeProductsPassBase<RecognizeProducts> {
  void runOnOperation() final {
    getOperation().walk([](linalg::GenericOp op) {
      StringRef reason = recognize(op);
      Operation *term = reason.empty() ? nullptr : reusingTermOf(op);
      if (!term)
        return;
      emitRemark(op.getLoc(), "this sum of products runs as plain loops: ")
          << reason;
      term->setAttr(kMissedAttr, StringAttr::get(op.getContext(), reason));
    });
    getOperation().walk([](linalg::GenericOp op) { viewWindows(op); });
  }
};

} // namespace
