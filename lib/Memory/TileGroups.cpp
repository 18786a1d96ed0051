// Moves the members of each group into one loop over its tasks, where they work
// on slices. A buffer that only they use shrinks to the size of one task.

#include "IR/Entry.h"
#include "IR/Membership.h"
#include "IR/Parts.h"
#include "IR/Product.h"
#include "IR/Scratch.h"
#include "Memory/Passes.h"
#include "Memory/SeenKeys.h"
#include "Target/Schedule.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::ref {
#define GEN_PASS_DEF_TILEGROUPSPASS
#include "Memory/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;
using linalg::LinalgOp;

namespace {

struct Member {
  LinalgOp op;
  Membership place;
  SmallVector<linalg::FillOp> fills;
  /// Found before any group is tiled, which hides where its scores come from.
  std::optional<Mask> mask;
};

struct Axis {
  Index size, block, count = {};
  /// Of the task at hand.
  OpFoldResult offset = {}, length = {};
};

class Tiler {
public:
  explicit Tiler(SmallVector<Member, 0> all)
      : members(std::move(all)), b(members[0].op.getLoc(), members.back().op) {
    for (Member &member : members) {
      inGroup.insert(member.op);
      inGroup.insert_range(member.fills);
      for (Value operand : member.op->getOperands())
        if (isa<MemRefType>(operand.getType()) && !shapes.contains(operand))
          shapes[operand] = memref::getMixedSizes(b, b.getLoc(), operand);
    }
    // Members leave their places, but what is built for them stays in order.
    b.setInsertionPointAfter(members.back().op);
  }

  void run() {
    for (auto [index, block] : llvm::enumerate(members[0].place.blocks))
      axes.push_back({sizeOfAxis(index), block});
    if (members[0].place.rows != 0)
      fitBlocks(members[0].place);
    SmallVector<Index> counts;
    Index tasks = 1;
    for (Axis &axis : axes) {
      axis.count = (axis.size + (axis.block - 1)) / axis.block;
      tasks = tasks * counts.emplace_back(axis.count);
    }
    findMask();
    Member &heaviest =
        *llvm::max_element(members, [](const Member &x, const Member &y) {
          return x.place.parallelWork < y.place.parallelWork;
        });
    forEachPart(b, heaviest.place.threads, heaviest.place.parallelWork,
                heaviest.op, [&](const Share &share) {
                  Interval range = share.of(tasks);
                  // The keys that the task before has packed.
                  Values none(seen ? 2 : 0, Index(0).build(b));
                  forEach(b, range, 1, none,
                          [&](const Index &task, const Values &before) {
                            locate(delinearize(task, counts));
                            Values own = seen ? locateKeys(before) : Values();
                            for (Member &member : members)
                              moveIn(member, task, range.begin);
                            return own;
                          });
                });
    for (Value buffer : shrunk.keys())
      buffer.getDefiningOp()->erase();
  }

private:
  /// Static if any member has it so.
  Index sizeOfAxis(size_t axis) {
    for (Member &member : members)
      if (int64_t size = staticSizeOf(member.op, member.place.loops[axis]);
          ShapedType::isStatic(size))
        return size;
    return {
        b, members[0]
               .op.createLoopRanges(b, b.getLoc())[members[0].place.loops[axis]]
               .size};
  }

  /// Takes as many whole lines as fit, and leaves each thread a task.
  void fitBlocks(const Membership &place) {
    Index all = 1;
    for (const Axis &axis : axes)
      all = all * axis.size;
    Index rows = max(min(ceilDiv(all, place.threads), place.rows), 1);
    for (Axis &axis : llvm::reverse(axes)) {
      Index last = max(axis.size, 1) - 1;
      axis.block = last / (last / rows + 1) + 1;
      rows = max(rows / (last + 1), 1);
    }
  }

  void findMask() {
    for (const Member &member : members)
      if (member.mask) {
        seen.emplace(b, *member.mask, member.place.keyLoop);
        masking = &member;
        keys.size = keys.block = seen->count();
      }
  }

  Values locateKeys(const Values &before) {
    Interval range = seen->of([&](unsigned loop) -> std::optional<Interval> {
      const Axis *axis = axisAlong(*masking, b.getAffineDimExpr(loop));
      if (!axis)
        return std::nullopt;
      Index first(b, axis->offset);
      return Interval{first, first + Index(b, axis->length)};
    });
    Values own{range.begin.build(b),
               boundedSize(b, range.end - range.begin, keys.size)};
    std::tie(keys.offset, keys.length) = std::tie(own[0], own[1]);
    Value moved = arith::XOrIOp::create(b, own[0], before[0]);
    changeOfKeys =
        Index(b, arith::OrIOp::create(
                     b, moved, arith::XOrIOp::create(b, own[1], before[1]))
                     .getResult());
    return own;
  }

  void locate(SmallVector<Index> indices) {
    // From both ends in turn, so that any run of tasks sees about as many keys.
    if (Index &last = indices.back(); seen)
      last = last / 2 + last % 2 * (axes.back().count - last + last % 2 - 1);
    for (auto [axis, index] : llvm::zip_equal(axes, indices)) {
      Index offset = index * axis.block;
      Index length = (axis.size % axis.block).is(0)
                         ? axis.block
                         : min(axis.size - offset, axis.block);
      axis.offset = offset.fold(b);
      axis.length = length.fold(b);
    }
  }

  const Axis *axisAlong(const Member &member, AffineExpr index) const {
    for (auto [axis, loop] : llvm::zip_equal(axes, member.place.loops))
      if (index == getAffineDimExpr(loop, index.getContext()))
        return &axis;
    auto loop = dyn_cast<AffineDimExpr>(index);
    return loop && loop.getPosition() == member.place.keyLoop ? &keys : nullptr;
  }

  bool isPrivate(Value buffer) const {
    return shrunk.contains(buffer) ||
           (buffer.getDefiningOp<memref::AllocOp>() &&
            buffer.getParentBlock() == block &&
            llvm::all_of(buffer.getUsers(), [&](Operation *user) {
              return inGroup.contains(user);
            }));
  }

  /// A task's buffer that an elementwise op reads for the last time, each
  /// element just where it writes one. Writing there halves what is in cache.
  Value dyingInputFor(const Member &member, OpOperand &output) {
    LinalgOp op = member.op;
    if (!op.isDpsInit(&output) || !op.isAllParallelLoops() ||
        op.getNumDpsInits() != 1 || op.payloadUsesValueFromOperand(&output) ||
        !writesAllOf(op, output) || !member.fills.empty())
      return {};
    for (Value original : originals)
      if (shrunk.contains(original) && original.use_empty() &&
          original.getType() == output.get().getType() &&
          llvm::all_of(op.getDpsInputOperands(), [&](OpOperand *input) {
            return originals[input->getOperandNumber()] != original ||
                   op.getMatchingIndexingMap(input) ==
                       op.getMatchingIndexingMap(&output);
          }))
        return shrunk.lookup(original);
    return {};
  }

  Value sliceOf(Member &member, OpOperand &use) {
    Value buffer = use.get();
    bool isOwn = isPrivate(buffer), isWhole = true;
    SmallVector<OpFoldResult> sizes = shapes[buffer], room = sizes;
    SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
    for (auto [position, index] :
         llvm::enumerate(member.op.getMatchingIndexingMap(&use).getResults())) {
      const Axis *axis = axisAlong(member, index);
      if (!axis)
        continue;
      sizes[position] = axis->length;
      if (isOwn)
        room[position] = axis->block.fold(b);
      else
        offsets[position] = axis->offset;
      isWhole &=
          sizes[position] == room[position] && isZeroInteger(offsets[position]);
    }
    if (isOwn) {
      Value small = shrunk.lookup(buffer);
      if (!small)
        small = dyingInputFor(member, use);
      if (!small)
        small = memref::AllocOp::create(b, room, getElementTypeOrSelf(buffer));
      shrunk[buffer] = small;
      buffer = small;
    }
    if (isWhole)
      return buffer;
    // Rows are one loop only where it is known that they lie together.
    if (isOwn && member.place.rows != 0)
      return denseView(b, buffer, sizes);
    return memref::SubViewOp::create(
        b, buffer, offsets, sizes,
        SmallVector<OpFoldResult>(sizes.size(), b.getIndexAttr(1)));
  }

  /// Consecutive tasks that read one rhs need pack it only once.
  void keepPanels(const Member &member, const Product &product,
                  const Index &task, const Index &first) {
    if (product.hasWeights() || ProductSchedule::of(product.op).pack != true)
      return;
    Index run = 1;
    for (auto [axis, loop] : llvm::zip_equal(axes, member.place.loops)) {
      if (!product.rhs.map().isFunctionOfDim(loop))
        run = run * axis.count;
      else if (axis.block.is(1))
        run = 1;
      else
        return;
    }
    if (run.is(1))
      return;
    Index steps = min(task - first, task % run);
    Value sinceChange =
        (seen ? steps * (Index(1) - min(changeOfKeys, 1)) : steps).build(b);
    product.sum.getRepackMutable().assign(arith::CmpIOp::create(
        b, arith::CmpIPredicate::eq, sinceChange, Index(0).build(b)));
  }

  /// A task's own rows depend on the threads, so they may not pick the kernel.
  void countAllRows(const Product &product) {
    if (ProductSchedule::of(product.op).variants().empty())
      return;
    Index rows = 1;
    for (unsigned loop : product.rowLoops()) {
      for (OpOperand &use : product.op->getOpOperands()) {
        if (std::optional<unsigned> axis =
                product.op.getMatchingIndexingMap(&use).getResultPosition(
                    b.getAffineDimExpr(loop))) {
          rows = rows * Index(b, shapes[use.get()][*axis]);
          break;
        }
      }
    }
    product.sum.getAllRowsMutable().assign(rows.build(b));
  }

  void shiftIndices(Member &member) {
    for (auto index :
         llvm::to_vector(member.op.getBlock()->getOps<linalg::IndexOp>())) {
      const Axis *axis = axisAlong(member, b.getAffineDimExpr(index.getDim()));
      if (!axis)
        continue;
      Value offset = Index(b, axis->offset).build(b);
      OpsBuilder inBody(index.getLoc(), index->getNextNode());
      auto shifted = arith::AddIOp::create(inBody, index, offset);
      index.getResult().replaceAllUsesExcept(shifted, shifted);
    }
  }

  void moveIn(Member &member, const Index &task, const Index &first) {
    if (auto op = dyn_cast<ProductOp>(*member.op)) {
      keepPanels(member, Product(op), task, first);
      countAllRows(Product(op));
    }
    shiftIndices(member);
    originals = member.op->getOperands();
    for (OpOperand &use : member.op->getOpOperands()) {
      if (!isa<MemRefType>(use.get().getType()))
        continue;
      Value slice = sliceOf(member, use);
      for (linalg::FillOp fill : member.fills)
        fill->replaceUsesOfWith(use.get(), slice);
      use.set(slice);
    }
    for (Operation *op : llvm::concat<Operation *>(
             SmallVector<Operation *>(member.fills.begin(), member.fills.end()),
             SmallVector<Operation *>{member.op})) {
      op->remove();
      b.insert(op);
    }
    Schedule alone;
    alone.threads = 1;
    alone.writeTo(member.op);
  }

  SmallVector<Member, 0> members;
  OpsBuilder b;
  Block *block = b.getBlock();
  DenseSet<Operation *> inGroup;
  SmallVector<Axis> axes;
  /// Where a mask may hide keys. Their change since the last task is 0 for
  /// none.
  std::optional<SeenKeys> seen;
  const Member *masking = nullptr;
  Axis keys;
  Index changeOfKeys;
  /// Of each operand, as it is outside the loop.
  DenseMap<Value, SmallVector<OpFoldResult>> shapes;
  DenseMap<Value, Value> shrunk;
  /// The operands of the member at hand, before it moved in.
  Values originals;
};

struct TileGroups : ref::impl::TileGroupsPassBase<TileGroups> {
  void runOnOperation() final {
    llvm::MapVector<int64_t, SmallVector<Member, 0>> groups;
    getOperation().walk([&](LinalgOp op) {
      if (std::optional<Membership> place = Membership::of(op))
        groups[place->group].push_back(
            {op, *place, fillsOf(op),
             op->removeAttr(kHidesAttr) ? Mask::ofScores(op) : std::nullopt});
    });
    for (SmallVector<Member, 0> &members : groups.values())
      Tiler(std::move(members)).run();
  }
};

} // namespace
