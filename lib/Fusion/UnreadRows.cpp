// Going backwards, a use of a tensor needs all of it, or else only the elements
// of tokens that are read. Masks and picks start that, and indexing maps and
// views carry it to the ops before.

#include "Fusion/UnreadRows.h"

#include "IR/HiddenScores.h"

#include <set>

using namespace mlir;
using namespace mlir::ref;
using linalg::LinalgOp;

/// An element is needed only if its token is read, in each of these ways to
/// number them. A score has its query's and its key's.
using Ways = SmallVector<Tokens, 2>;

static bool isLayer(Operation *op) {
  auto product = dyn_cast_if_present<ProductOp>(op);
  return product && Product(product).hasWeights();
}

Origins::Origins(Block &block) : block(block) {
  for (Operation &op : block) {
    Origin origin = isLayer(&op) ? Origin::Layers : Origin::Sizes;
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        origin = std::max(origin, of(operand));
    });
    known[&op] = isa<tensor::DimOp>(op) && origin == Origin::Arguments
                     ? Origin::Sizes
                     : origin;
  }
}

static Tokens axesOf(OpOperand &use, const Tokens &loops) {
  return axesFor(cast<LinalgOp>(use.getOwner()).getMatchingIndexingMap(&use),
                 loops);
}

/// Whether its unread rows are true or else zeros, and so no NaN that skipping
/// has made.
static bool comesFromLayer(Value tensor) {
  for (;;) {
    Operation *source = tensor.getDefiningOp();
    auto copy = dyn_cast_if_present<linalg::GenericOp>(source);
    if (!isView(source) && !(copy && isCopy(copy)))
      return isLayer(source);
    tensor = source->getOperand(0);
  }
}

/// The inputs that count only through what the mask hides.
static SmallVector<OpOperand *> inputsBehind(const Mask &mask) {
  Block *body = mask.op.getBlock();
  DenseSet<Value> exposed;
  for (Operation &step : llvm::reverse(*body))
    step.walk([&](Operation *user) {
      for (OpOperand &use : user->getOpOperands())
        if (&use != &mask.subject() &&
            (&step == body->getTerminator() ||
             llvm::any_of(step.getResults(),
                          [&](Value made) { return exposed.contains(made); })))
          exposed.insert(use.get());
    });
  return llvm::filter_to_vector(
      mask.op.getDpsInputOperands(), [&](OpOperand *input) {
        return !exposed.contains(mask.op.getMatchingBlockArgument(input));
      });
}

/// The scores' last axis is taken for the keys, and the first for the batch if
/// the mask has it. A wrong guess only leaves nothing to skip.
static Tokens keysOf(const Mask &mask) {
  OpOperand *scores = mask.op.getDpsInitOperand(0);
  ArrayRef<int64_t> shape = mask.op.getShape(scores);
  int64_t last = mask.op.getRank(scores) - 1,
          first = llvm::find_if(shape, [](int64_t size) { return size != 1; }) -
                  shape.begin();
  if (last < 0)
    return {};
  Tokens loops =
      loopsFor(mask.op.getMatchingIndexingMap(scores),
               first < last - 1 ? Tokens{first, last} : Tokens{last});
  if (loops.empty() || llvm::all_of(mask.inputs, [&](OpOperand *input) {
        return axesOf(*input, {loops.back()}).empty();
      }))
    return {};
  llvm::erase_if(loops, [&](int64_t loop) { return !mask.loops.test(loop); });
  return loops;
}

/// Those on which all inputs that have keys agree.
static Tokens loopsAlong(LinalgOp op, const DenseMap<Value, Tokens> &keysIn) {
  Ways all;
  for (OpOperand *input : op.getDpsInputOperands())
    if (auto axes = keysIn.find(input->get()); axes != keysIn.end())
      all.push_back(loopsFor(op.getMatchingIndexingMap(input), axes->second));
  return !all.empty() && llvm::all_equal(all) ? all[0] : Tokens();
}

namespace {

class Finder {
public:
  explicit Finder(Block &block) : block(block), origins(block) {}

  UnreadRows run() {
    for (LinalgOp op : block.getOps<LinalgOp>())
      if (std::optional<Mask> mask = Mask::ofScores(op); mask && isGiven(*mask))
        followAttention(*mask);
    if (found.masks.empty())
      return {};
    for (Operation &op : llvm::reverse(block)) {
      if (op.getNumResults() == 0 ||
          origins.of(op.getResult(0)) != Origin::Layers)
        continue;
      if (auto loops = dyn_cast<LinalgOp>(op))
        visit(loops);
      else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
        visit(insert);
      else if (isView(&op))
        visitView(&op);
    }
    return found;
  }

private:
  bool isGiven(const Mask &mask) const {
    Origin latest = Origin::Sizes;
    for (OpOperand *input : mask.inputs)
      latest = std::max(latest, origins.of(input->get()));
    return latest == Origin::Arguments;
  }

  void allow(OpOperand &use, const Tokens &way) {
    if (!way.empty())
      ways[&use].push_back(way);
  }

  void add(const Mask &mask, const Tokens &loops) {
    found.masks.emplace_back(mask, loops);
    for (OpOperand *input : inputsBehind(mask))
      allow(*input, axesOf(*input, loops));
  }

  /// Looks for products that give the hidden keys a share of 0.
  void followAttention(const Mask &mask) {
    Tokens keys = keysOf(mask);
    HiddenScores scores(mask);
    DenseMap<Value, Tokens> keysIn;
    auto isBefore = [](Operation *x, Operation *y) {
      return x->isBeforeInBlock(y);
    };
    std::set<Operation *, decltype(isBefore)> pending({mask.op}, isBefore);
    auto reach = [&](Value tensor, const Tokens &axes) {
      if (axes.empty())
        return;
      keysIn[tensor] = axes;
      for (Operation *user : tensor.getUsers())
        if (user->getBlock() == &block)
          pending.insert(user);
    };
    bool isAttention = false;
    while (!pending.empty()) {
      Operation *next = pending.extract(pending.begin()).value();
      if (isView(next)) {
        Tokens axes = across(next, keysIn.at(next->getOperand(0)),
                             /*toSource=*/false, found.spans);
        if (!axes.empty())
          scores.followView(next);
        reach(next->getResult(0), axes);
      }
      auto op = dyn_cast<LinalgOp>(next);
      if (!op)
        continue;
      Tokens loops = op == mask.op ? keys : loopsAlong(op, keysIn);
      if (loops.empty() || !scores.follow(op, loops.back()))
        continue;
      if (auto product = dyn_cast<ProductOp>(next);
          product && Product(product).k == loops.back()) {
        OpOperand &values = *Product(product).rhs.operand;
        if (comesFromLayer(values.get()))
          allow(values, axesOf(values, loops));
        isAttention = true;
      }
      for (OpOperand &output : op.getDpsInitsMutable())
        reach(op.getTiedOpResult(&output), axesOf(output, loops));
    }
    if (isAttention)
      add(mask, keys);
  }

  /// Those that all readers of the results allow: as loops, if the op has any.
  Ways waysOf(Operation *op) {
    std::optional<Ways> common;
    for (OpOperand &use : op->getUses()) {
      if (isa<tensor::DimOp>(use.getOwner()))
        continue;
      Ways own;
      for (Tokens way : ways.lookup(&use)) {
        if (auto loops = dyn_cast<LinalgOp>(op))
          way = loopsFor(
              loops.getIndexingMapMatchingResult(cast<OpResult>(use.get())),
              way);
        if (!way.empty() && (!common || llvm::is_contained(*common, way)))
          own.push_back(way);
      }
      common = own;
    }
    return common.value_or(Ways());
  }

  void visit(tensor::InsertSliceOp insert) {
    for (const Tokens &way : waysOf(insert)) {
      allow(insert.getDestMutable(), way);
      allow(insert.getSourceMutable(),
            across(insert, way, /*toSource=*/true, found.spans));
    }
  }

  void visitView(Operation *view) {
    Ways own = waysOf(view);
    auto flat = view->getOperand(0).getDefiningOp<tensor::CollapseShapeOp>();
    for (const Tokens &way : own) {
      Tokens before = across(view, way, /*toSource=*/true, found.spans);
      allow(view->getOpOperand(0), before);
      if (before.empty() && isa<tensor::ExpandShapeOp>(view) && flat &&
          flat->hasOneUse())
        allow(flat.getSrcMutable(),
              acrossBoth(view->getResult(0), flat.getSrc(), way, found.spans));
    }
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(view);
        slice && own.empty())
      notePick(slice);
  }

  /// The first axis is taken for the batch, and the last for no position.
  void notePick(tensor::ExtractSliceOp slice) {
    ArrayRef<int64_t> shape = slice.getSourceType().getShape();
    for (int64_t axis :
         llvm::seq(std::max<int64_t>(slice.getSourceType().getRank() - 1, 0))) {
      if (shape[axis] == 1 || slice.getStaticSize(axis) != 1)
        continue;
      Tokens axes = axis == 0 || shape[0] == 1 ? Tokens{axis} : Tokens{0, axis};
      found.picks.emplace_back(slice, axes);
      return allow(slice.getSourceMutable(), axes);
    }
  }

  /// A sum over tokens, with a given weight for each.
  void notePooling(LinalgOp op) {
    SmallVector<unsigned> summed;
    op.getReductionDims(summed);
    if (summed.empty())
      return;
    for (auto step : op.getBlock()->getOps<arith::MulFOp>()) {
      for (OpOperand &weight : step->getOpOperands()) {
        std::optional<Mask> mask = Mask::of(&weight);
        if (!mask || !isGiven(*mask))
          continue;
        Tokens loops;
        // Later loops are channels, over which the weights are often spread.
        for (unsigned loop : mask->loops.set_bits())
          if (loop <= summed.back() && staticSizeOf(op, loop) != 1)
            loops.push_back(loop);
        if (!loops.empty())
          return add(*mask, loops);
      }
    }
  }

  void visit(LinalgOp op) {
    Ways own = waysOf(op);
    if (isLayer(op)) {
      Product product(cast<ProductOp>(op));
      llvm::erase_if(own, [&](const Tokens &way) {
        return llvm::is_contained(way, product.n);
      });
      if (!own.empty()) {
        own.truncate(1);
        found.products.emplace_back(product.op, own[0]);
      }
    } else if (own.empty() && !isa<ProductOp>(op)) {
      notePooling(op);
    }
    for (OpOperand &use : op->getOpOperands())
      for (const Tokens &way : own)
        allow(use, axesOf(use, way));
  }

  Block &block;
  Origins origins;
  DenseMap<OpOperand *, Ways> ways;
  UnreadRows found;
};

} // namespace

UnreadRows ref::findUnreadRows(Block &block) { return Finder(block).run(); }
