// Has each op read through the reshapes, transposes and broadcasts before it,
// by changing its maps. Where a loop runs over axes that were collapsed, it is
// split, and the collapse moves on behind the op. Repeated keys and values are
// then read where they lie.

#include "Graph/Passes.h"
#include "Graph/View.h"
#include "IR/Product.h"
#include "Sizes/TraceSizes.h"

namespace mlir::ref {
#define GEN_PASS_DEF_FOLDVIEWSPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// A shorter innermost loop would leave the vectors empty.
constexpr int64_t kLeastInnerSize = 16;
/// These keep the work for one op bounded.
constexpr int kMaxStepsBack = 32;
constexpr unsigned kMaxLoops = 12;

static bool hasPlainMap(linalg::LinalgOp op, OpOperand &use) {
  AffineMap map = op.getMatchingIndexingMap(&use);
  return picksLoops(map) &&
         llvm::all_of(llvm::zip_equal(map.getResults(), op.getShape(&use)),
                      [](auto axis) {
                        auto [index, size] = axis;
                        return size != 0 &&
                               (isa<AffineDimExpr>(index) || size == 1);
                      });
}

static void setMaps(linalg::LinalgOp op, ArrayRef<AffineMap> maps) {
  op->setAttr("indexing_maps", Builder(op).getAffineMapArrayAttr(maps));
}

namespace {

class Reader {
public:
  explicit Reader(linalg::LinalgOp op) : op(op), b(op.getLoc(), op) {}

  void foldInto(OpOperand &use) {
    while (std::optional<Split> split = foldAsFarAsLoopsAllow(use))
      splitLoop(*split);
  }

private:
  /// Gives the split that would let it go on, if that is worth making.
  std::optional<Split> foldAsFarAsLoopsAllow(OpOperand &use) {
    ranges = op.getStaticLoopRanges();
    View view{use.get(), {}};
    SmallVector<OpFoldResult> sizes(ranges.size());
    for (auto [axis, index] :
         llvm::enumerate(op.getMatchingIndexingMap(&use).getResults())) {
      Digits &digits = view.axes.emplace_back();
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && op.getShape(&use)[axis] != 1) {
        digits.push_back(loop.getPosition());
        sizes[loop.getPosition()] = knownSize(use.get(), axis);
      }
    }
    std::optional<View> best;
    for (int steps = 0; steps < kMaxStepsBack; ++steps) {
      auto step = stepBack(view, sizes);
      if (auto *split = std::get_if<Split>(&step); split && maySplit(*split))
        return *split;
      if (!std::holds_alternative<View>(step))
        break;
      view = std::get<View>(step);
      if (std::optional<View> complete = completed(use, view))
        best = complete;
    }
    if (best)
      read(use, *best);
    return std::nullopt;
  }

  /// Whether the operand's map must keep this loop: to give it its size, or
  /// because a product has no kernel without it.
  bool isNeeded(OpOperand &use, unsigned loop) {
    if (!op.getMatchingIndexingMap(&use).isFunctionOfDim(loop))
      return false;
    if (auto product = dyn_cast<ProductOp>(*op))
      return loop >= Product(product).m || loop < product.getTaps() ||
             ranges[loop] == 1;
    return !op.getIndexingMapsArray().back().getResultPosition(
        b.getAffineDimExpr(loop));
  }

  /// Rows that share their weights fill a tile only while they lie in order.
  bool scattersRows(OpOperand &use, const View &view) {
    auto productOp = dyn_cast<ProductOp>(*op);
    if (!productOp)
      return false;
    Product product(productOp);
    if (&use != product.lhs.operand)
      return false;
    SmallVector<LoopGroup> lines = product.batchAndRows().second;
    LoopGroup rows = lines.empty() ? LoopGroup() : lines.back();
    Digits all;
    for (const Digits &digits : view.axes)
      all.append(digits);
    return rows.size() > 1 && std::search(all.begin(), all.end(), rows.begin(),
                                          rows.end()) == all.end();
  }

  /// The view with the loops of one step that it needs, if it can be read.
  std::optional<View> completed(OpOperand &use, View view) {
    auto type = dyn_cast<RankedTensorType>(view.tensor.getType());
    if (!type || scattersRows(use, view))
      return std::nullopt;
    for (auto [digits, size] : llvm::zip_equal(view.axes, type.getShape()))
      if (ShapedType::isDynamic(size) !=
          ShapedType::isDynamic(staticSizeOf(op, digits)))
        return std::nullopt;
    for (unsigned loop : llvm::seq(op.getNumLoops())) {
      if (!isNeeded(use, loop) ||
          llvm::any_of(view.axes, [&](const Digits &digits) {
            return llvm::is_contained(digits, loop);
          }))
        continue;
      if (ranges[loop] != 1 || view.axes.empty())
        return std::nullopt;
      Digits *unused = llvm::find(view.axes, Digits());
      Digits &host = unused == view.axes.end() ? view.axes.front() : *unused;
      host.insert(host.begin(), loop);
    }
    return view;
  }

  void read(OpOperand &use, const View &view) {
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    AffineMap &map = maps[use.getOperandNumber()];
    SmallVector<AffineExpr> indices;
    SmallVector<OpFoldResult> shape;
    SmallVector<ReassociationIndices> groups;
    for (const Digits &digits : view.axes) {
      groups.emplace_back();
      for (unsigned loop : digits) {
        groups.back().push_back(static_cast<int64_t>(indices.size()));
        indices.push_back(b.getAffineDimExpr(loop));
        shape.push_back(
            ShapedType::isStatic(ranges[loop])
                ? b.getIndexAttr(ranges[loop])
                : sizeOf(use.get(), *map.getResultPosition(indices.back())));
      }
      if (digits.empty()) {
        groups.back().push_back(static_cast<int64_t>(indices.size()));
        indices.push_back(b.getAffineConstantExpr(0));
        shape.push_back(b.getIndexAttr(1));
      }
    }
    use.set(expanded(view.tensor, groups, shape));
    map = AffineMap::get(map.getNumDims(), 0, indices, b.getContext());
    setMaps(op, maps);
  }

  /// A value wherever the type has a `?`.
  OpFoldResult sizeOf(Value tensor, int64_t axis) {
    OpFoldResult known = knownSize(tensor, axis);
    if (known && isa<Value>(known) ==
                     cast<ShapedType>(tensor.getType()).isDynamicDim(axis))
      return known;
    return tensor::DimOp::create(b, tensor, axis).getResult();
  }

  Value expanded(Value tensor, ArrayRef<ReassociationIndices> groups,
                 ArrayRef<OpFoldResult> shape) {
    if (groups.size() == shape.size())
      return tensor;
    if (tensor.getDefiningOp<tensor::EmptyOp>())
      return tensor::EmptyOp::create(b, shape, getElementTypeOrSelf(tensor));
    // A reduction starts from a fill only if it can see it.
    if (auto fill = tensor.getDefiningOp<linalg::FillOp>();
        fill && fill.value().getType() == getElementTypeOrSelf(tensor))
      return filled(b, shape, fill.value());
    Type type = cast<RankedTensorType>(tensor.getType())
                    .clone(decomposeMixedValues(shape).first);
    return tensor::ExpandShapeOp::create(b, type, tensor, groups, shape);
  }

  bool maySplit(const Split &split) {
    if (op.hasIndexSemantics() ||
        op.getNumLoops() + split.parts.size() > kMaxLoops)
      return false;
    if (auto product = dyn_cast<ProductOp>(*op);
        product &&
        (split.loop > Product(product).m || split.loop < product.getTaps()))
      return false;
    int64_t inner = split.parts.back().size;
    bool isDynamic = llvm::any_of(split.parts, [](const Split::Part &part) {
      return ShapedType::isDynamic(part.size);
    });
    return llvm::all_of(op->getOpOperands(), [&](OpOperand &use) {
      std::optional<unsigned> axis =
          op.getMatchingIndexingMap(&use).getResultPosition(
              b.getAffineDimExpr(split.loop));
      return hasPlainMap(op, use) &&
             (!axis ||
              (ShapedType::isDynamic(op.getShape(&use)[*axis]) == isDynamic &&
               (ShapedType::isDynamic(inner) || inner >= kLeastInnerSize ||
                !runsAlongLastAxis(op, &use, split.loop) ||
                (op.getNumReductionLoops() > 0 && op.isDpsInit(&use)) ||
                isa<ProductOp>(op))));
    });
  }

  void splitLoop(const Split &split) {
    SmallVector<OpFoldResult> parts =
        llvm::map_to_vector(split.parts, [&](const Split::Part &part) {
          return ShapedType::isStatic(part.size)
                     ? b.getIndexAttr(part.size)
                     : sizeOf(split.source, part.axis);
        });
    unsigned added = parts.size() - 1;
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    for (auto [use, map] : llvm::zip_equal(op->getOpOperands(), maps)) {
      SmallVector<AffineExpr> indices;
      SmallVector<OpFoldResult> shape;
      SmallVector<ReassociationIndices> groups;
      bool isSplit = map.isFunctionOfDim(split.loop);
      for (auto [axis, index] : llvm::enumerate(map.getResults())) {
        groups.emplace_back();
        bool isThis = index.isFunctionOfDim(split.loop);
        for (unsigned part : llvm::seq(isThis ? added + 1 : 1)) {
          groups.back().push_back(static_cast<int64_t>(indices.size()));
          indices.push_back(
              isThis ? b.getAffineDimExpr(split.loop + part)
                     : index.shiftDims(map.getNumDims(), added, split.loop));
          if (isSplit)
            shape.push_back(isThis ? parts[part] : sizeOf(use.get(), axis));
        }
      }
      map =
          AffineMap::get(map.getNumDims() + added, 0, indices, b.getContext());
      if (isSplit)
        use.set(expanded(use.get(), groups, shape));
      if (isSplit && op.isDpsInit(&use))
        collapseResult(use, groups);
    }
    if (auto generic = dyn_cast<linalg::GenericOp>(*op)) {
      SmallVector<Attribute> kinds(generic.getIteratorTypes().getValue());
      kinds.insert(kinds.begin() + split.loop, added,
                   generic.getIteratorTypes()[split.loop]);
      generic.setIteratorTypesAttr(b.getArrayAttr(kinds));
    }
    setMaps(op, maps);
  }

  void collapseResult(OpOperand &output,
                      ArrayRef<ReassociationIndices> groups) {
    OpResult result = op.getTiedOpResult(&output);
    Type before = result.getType();
    result.setType(output.get().getType());
    OpsBuilder after(op.getLoc(), op->getNextNode());
    auto collapse =
        tensor::CollapseShapeOp::create(after, before, result, groups);
    result.replaceAllUsesExcept(collapse, collapse);
  }

  linalg::LinalgOp op;
  OpsBuilder b;
  SmallVector<int64_t> ranges;
};

struct FoldViews : ref::impl::FoldViewsPassBase<FoldViews> {
  void runOnOperation() final {
    getOperation().walk([](linalg::LinalgOp op) {
      if (!isa<linalg::GenericOp, ProductOp>(op))
        return;
      for (OpOperand *input : op.getDpsInputOperands())
        if (isa<TensorType>(input->get().getType()) && hasPlainMap(op, *input))
          Reader(op).foldInto(*input);
    });
    traceSizes(getOperation());
  }
};

} // namespace
