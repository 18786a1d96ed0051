#include "Fusion/Tokens.h"

#include "Sizes/SizeAnalysis.h"

using namespace mlir;
using namespace mlir::ref;

Tokens ref::loopsFor(AffineMap map, const Tokens &axes) {
  Tokens loops;
  for (int64_t axis : axes) {
    auto loop = dyn_cast<AffineDimExpr>(map.getResult(axis));
    if (!loop || llvm::is_contained(loops, loop.getPosition()))
      return {};
    loops.push_back(loop.getPosition());
  }
  return loops;
}

Tokens ref::axesFor(AffineMap map, const Tokens &loops) {
  Tokens axes;
  for (int64_t loop : loops) {
    std::optional<unsigned> axis =
        map.getResultPosition(getAffineDimExpr(loop, map.getContext()));
    if (!axis)
      return {};
    axes.push_back(*axis);
  }
  return axes;
}

bool ref::isView(Operation *op) {
  return isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp, tensor::ExtractSliceOp>(op);
}

/// Tokens take whole groups of the reshape, but for axes of size 1.
static Tokens acrossReshape(ArrayRef<ReassociationIndices> groups,
                            RankedTensorType split, const Tokens &axes,
                            bool joins) {
  auto parted = [&](const Tokens &joined) {
    Tokens parts;
    for (int64_t axis : joined)
      llvm::copy_if(groups[axis], std::back_inserter(parts),
                    [&](int64_t part) { return split.getDimSize(part) != 1; });
    return parts;
  };
  if (!joins)
    return parted(axes);
  Tokens joined;
  for (int64_t axis : axes)
    for (auto [index, group] : llvm::enumerate(groups))
      if (llvm::is_contained(group, axis) && !llvm::is_contained(joined, index))
        joined.push_back(static_cast<int64_t>(index));
  return parted(joined) == axes ? joined : Tokens();
}

template <typename Slice>
static Tokens acrossSlice(Slice slice, Value all, const Tokens &axes,
                          bool toPart, SmallVectorImpl<Span> &spans) {
  AffineMap kept = whole(all).map.dropResults(slice.getDroppedDims());
  Tokens other = toPart ? axesFor(kept, axes) : loopsFor(kept, axes);
  for (int64_t axis : toPart ? axes : other) {
    if (isWholeAlong(slice, all, axis))
      continue;
    OpFoldResult size = knownSize(all, axis);
    if (!size || !slice.isDynamicSize(axis))
      return {};
    spans.push_back(
        {slice.getMixedSizes()[axis], size, slice.getMixedStrides()[axis]});
  }
  return other;
}

Tokens ref::across(Operation *view, const Tokens &axes, bool toSource,
                   SmallVectorImpl<Span> &spans) {
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(view))
    return acrossReshape(expand.getReassociationIndices(),
                         expand.getResultType(), axes, toSource);
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(view))
    return acrossReshape(collapse.getReassociationIndices(),
                         collapse.getSrcType(), axes, !toSource);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(view))
    return acrossSlice(slice, slice.getSource(), axes, !toSource, spans);
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(view))
    return acrossSlice(insert, insert.getDest(), axes, toSource, spans);
  return axes;
}

Tokens ref::acrossBoth(Value result, Value source, const Tokens &axes,
                       SmallVectorImpl<Span> &spans) {
  int64_t last = *llvm::max_element(axes);
  if (last >= cast<ShapedType>(source.getType()).getRank())
    return {};
  for (int64_t axis : llvm::seq(last + 1)) {
    Span span{knownSize(result, axis), knownSize(source, axis),
              getAsIndexOpFoldResult(result.getContext(), 1)};
    if (!span.size || !span.whole)
      return {};
    spans.push_back(span);
  }
  return axes;
}
