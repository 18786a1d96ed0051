// A bad index then fails the call before the heavy work, and that work is one
// unbroken run of kernels, which threads can share from end to end.

#include "IR/Entry.h"
#include "Memory/Passes.h"

namespace mlir::ref {
#define GEN_PASS_DEF_CHECKFIRSTPASS
#include "Memory/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// The ops of the block that `root` needs and that are not placed yet, and
/// `root` itself.
static SmallVector<Operation *> takeNeeded(Operation *root,
                                           DenseSet<Operation *> &placed) {
  SmallVector<Operation *> needed{root};
  placed.insert(root);
  for (size_t next = 0; next < needed.size(); ++next)
    needed[next]->walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && source->getBlock() == root->getBlock() &&
            placed.insert(source).second)
          needed.push_back(source);
    });
  return needed;
}

static void checkFirst(Block &block) {
  DenseMap<Operation *, size_t> positions;
  for (auto [position, op] : llvm::enumerate(block))
    positions[&op] = position;
  DenseSet<Operation *> placed;
  SmallVector<Operation *> first;
  // Checks keep their order, and so still come before what they guard.
  for (Operation &op : block) {
    if (isMemoryEffectFree(&op))
      continue;
    SmallVector<Operation *> needed = takeNeeded(&op, placed);
    llvm::sort(needed, [&](Operation *x, Operation *y) {
      return positions[x] < positions[y];
    });
    first.append(needed);
  }
  for (Operation *op : llvm::reverse(first))
    op->moveBefore(&block, block.begin());
}

namespace {

struct CheckFirst : ref::impl::CheckFirstPassBase<CheckFirst> {
  void runOnOperation() final {
    getOperation().walk([](Block *block) {
      if (checksFirst(*block))
        checkFirst(*block);
    });
  }
};

} // namespace
