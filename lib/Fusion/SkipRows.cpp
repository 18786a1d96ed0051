// Each call works out a flag for each token: whether any result can depend on
// it. A product takes those flags, and gives zeros for the other rows.

#include "Fusion/Passes.h"
#include "Fusion/UnreadRows.h"
#include "Sizes/SizeAnalysis.h"
#include "Support/Index.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ref {
#define GEN_PASS_DEF_SKIPROWSPASS
#include "Fusion/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

using Sizes = SmallVector<OpFoldResult>;

static Sizes sizesAlong(ArrayRef<OpFoldResult> all, const Tokens &tokens) {
  return llvm::map_to_vector(tokens, [&](int64_t axis) { return all[axis]; });
}

static bool areAlike(const Mask &x, const Mask &y) {
  auto valuesOf = [](const Mask &mask) {
    return llvm::map_range(mask.inputs, std::mem_fn(&OpOperand::get));
  };
  return llvm::equal(valuesOf(x), valuesOf(y)) &&
         x.op.getIndexingMaps() == y.op.getIndexingMaps() &&
         llvm::equal(x.op.getDpsInits(), y.op.getDpsInits()) &&
         OperationEquivalence::isRegionEquivalentTo(
             &x.op->getRegion(0), &y.op->getRegion(0),
             OperationEquivalence::IgnoreLocations);
}

namespace {

/// One row of flags, by the tokens' numbers. Each op sees as many as it has.
class Flags {
public:
  Flags(OpsBuilder &b, const UnreadRows &unread) : b(b) {
    Index most = 0;
    auto makeRoom = [&](const Sizes &all, const Tokens &tokens) {
      most = max(most, countOf(sizesAlong(all, tokens)));
    };
    for (const auto &[mask, loops] : unread.masks)
      makeRoom(sizesOfLoops(b, mask.op), loops);
    for (auto [pick, axes] : unread.picks)
      makeRoom(SizeAnalysis().shapeOf(b, pick.getSource()), axes);
    for (const auto &[product, loops] : unread.products)
      makeRoom(sizesOfLoops(b, product), loops);
    flags = filled(b, most.fold(b), anyIsCut(unread.spans));

    for (auto [index, own] : llvm::enumerate(unread.masks))
      if (index == 0 || !areAlike(own.first, unread.masks[index - 1].first))
        addKept(own.first, own.second);
    for (const auto &[pick, axes] : unread.picks)
      addPicked(pick, axes);
  }

  Value along(linalg::LinalgOp op, const Tokens &loops) {
    return shaped(sizesAlong(sizesOfLoops(b, op), loops));
  }

private:
  using Key = SmallVector<const void *>;

  static Key keyOf(const Sizes &shape) {
    return llvm::map_to_vector(shape, [](OpFoldResult size) -> const void * {
      return size.getOpaqueValue();
    });
  }

  Value shaped(const Sizes &shape) {
    Value &view = views[{flags, keyOf(shape)}];
    if (!view)
      view = reshape(b, sliceFromStart(b, flags, countOf(shape).fold(b), one()),
                     shape);
    return view;
  }

  OpFoldResult one() { return b.getIndexAttr(1); }
  Value boolean(bool value) { return integerConstant(b, b.getI1Type(), value); }
  Value either(Value x, Value y) { return b.createOrFold<arith::OrIOp>(x, y); }
  Value compare(arith::CmpIPredicate how, const Index &x, const Index &y) {
    return b.createOrFold<arith::CmpIOp>(how, x.build(b), y.build(b));
  }

  Index countOf(const Sizes &shape) {
    auto [known, isNew] = counts.try_emplace(keyOf(shape));
    if (isNew)
      known->second = multiply(shape);
    return known->second;
  }

  Index multiply(const Sizes &shape) {
    Index count = 1;
    for (OpFoldResult size : shape)
      count = count * Index(b, size);
    // Bufferization compares the slices of the flags, and takes seconds over
    // long chains of sizes. It does not look behind this.
    return {b, b.createOrFold<arith::AndIOp>(count.build(b),
                                             Index(INT64_MAX).build(b))};
  }

  Value anyIsCut(ArrayRef<Span> spans) {
    Value any = boolean(false);
    for (const Span &span : spans) {
      Index last = Index(b, span.size) - 1;
      for (const Index &other :
           {Index(b, span.whole) - 1, last * Index(b, span.stride)})
        any = either(any, compare(arith::CmpIPredicate::ne, last, other));
    }
    return any;
  }

  /// Sets the flags of the first loops where `isRead` holds in any step.
  void add(const Sizes &shape, unsigned loops, ArrayRef<Indexed> inputs,
           BodyFn isRead) {
    Value more = buildGeneric(
        b, inputs,
        {shaped(shape),
         b.getMultiDimIdentityMap(loops).getMajorSubMap(shape.size())},
        [&](ValueRange in) { return either(in.back(), isRead(in)); });
    Sizes count{countOf(shape).fold(b)};
    flags = tensor::InsertSliceOp::create(b, reshape(b, more, count), flags,
                                          Sizes{b.getIndexAttr(0)}, count,
                                          Sizes{one()});
  }

  void addPicked(tensor::ExtractSliceOp pick, const Tokens &axes) {
    Sizes shape = sizesAlong(SizeAnalysis().shapeOf(b, pick.getSource()), axes);
    Index position(b, pick.getMixedOffsets()[axes.back()]);
    add(shape, shape.size(), {}, [&](ValueRange) {
      Value own = linalg::IndexOp::create(b, shape.size() - 1);
      return compare(arith::CmpIPredicate::eq, Index(b, own), position);
    });
  }

  void addKept(const Mask &mask, const Tokens &tokens) {
    Tokens used = tokens;
    SmallVector<AffineExpr> places(mask.loops.size(),
                                   b.getAffineConstantExpr(0));
    for (unsigned loop : mask.loops.set_bits())
      if (!llvm::is_contained(used, loop))
        used.push_back(loop);
    for (auto [place, loop] : llvm::enumerate(used))
      places[loop] = b.getAffineDimExpr(place);
    unsigned loops = used.size();
    auto renamed = AffineMap::get(loops, 0, places, b.getContext());
    Sizes all = sizesOfLoops(b, mask.op);
    SmallVector<Indexed> inputs = mask.inputsOn(renamed);
    auto keeps = [&](ValueRange in) { return mask.keeps(b, renamed, in); };
    if (isa<arith::MulFOp>(mask.subject().getOwner()))
      return add(sizesAlong(all, tokens), loops, inputs, keeps);

    // A query that sees no key may take an equal share of them all.
    AffineMap queries =
        b.getMultiDimIdentityMap(loops).dropResult(tokens.size() - 1);
    Sizes shape =
        applyPermutationMap<OpFoldResult>(queries, sizesAlong(all, used));
    Value sees = buildGeneric(
        b, inputs, {filled(b, shape, boolean(false)), queries},
        [&](ValueRange in) { return either(in.back(), keeps(in)); });
    inputs.push_back({sees, queries});
    add(sizesAlong(all, tokens), loops, inputs, [&](ValueRange in) {
      return either(keeps(in), arith::XOrIOp::create(b, in[inputs.size() - 1],
                                                     boolean(true)));
    });
  }

  OpsBuilder &b;
  Value flags;
  DenseMap<Key, Index> counts;
  DenseMap<std::pair<Value, Key>, Value> views;
};

} // namespace

/// Makes the flags the op's last input, and gives their element.
static Value addInput(linalg::LinalgOp op, Value flags, const Tokens &loops) {
  Builder b(op.getContext());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  unsigned place = op.getNumDpsInputs();
  maps.insert(maps.begin() + place,
              b.getMultiDimIdentityMap(op.getNumLoops())
                  .getSubMap(llvm::to_vector_of<unsigned>(loops)));
  llvm::TypeSwitch<Operation *>(op).Case<linalg::GenericOp, ProductOp>(
      [&](auto own) {
        own.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
        own.getInputsMutable().append(flags);
      });
  return op.getBlock()->insertArgument(place, b.getI1Type(), op.getLoc());
}

static void zeroUnless(Value isRead, OpOperand &use) {
  OpsBuilder b(use.getOwner()->getLoc(), use.getOwner());
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(use.get().getType()));
  use.set(arith::SelectOp::create(b, isRead, use.get(), zero));
}

static void skipRows(Block &block) {
  UnreadRows unread = findUnreadRows(block);
  if (unread.products.empty())
    return;
  auto b =
      OpsBuilder::atBlockTerminator(unread.masks[0].first.op.getLoc(), &block);
  Operation *first = unread.products.back().first;
  for (const Mask &mask : llvm::make_first_range(unread.masks))
    if (mask.op->isBeforeInBlock(first))
      first = mask.op;
  Flags all(b, unread);
  Values flags;
  for (const auto &[product, loops] : unread.products)
    flags.push_back(all.along(product, loops));
  for (const auto &[mask, loops] : unread.masks)
    flags.push_back(all.along(mask.op, loops));
  Origins origins(block);
  if (llvm::none_of(
          flags,
          [&](Value own) { return origins.of(own) == Origin::Layers; }) &&
      moveAhead(flags, first)) {
    Value *own = flags.begin();
    for (auto [product, loops] : unread.products) {
      Value isRead = addInput(product, *own++, loops);
      Product(product).sum.getIsReadMutable().assign(isRead);
      for (OpOperand &result :
           product.getBody()->getTerminator()->getOpOperands())
        zeroUnless(isRead, result);
    }
    // What is made of those zeros may be NaN, which a mask would let through.
    for (const auto &[mask, loops] : unread.masks)
      zeroUnless(addInput(mask.op, *own++, loops), mask.subject());
  }
  eraseDeadOps(block.getParentOp());
}

namespace {

struct SkipRows : ref::impl::SkipRowsPassBase<SkipRows> {
  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal())
        skipRows(function.front());
  }
};

} // namespace
