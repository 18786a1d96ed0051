// An op that slides over an image gets it with the channels last, and gives its
// result so. The ops after it then follow that order, as far as they can, so
// that transposes remain only at the edges of a run of such layers.

#include "Graph/Passes.h"
#include "IR/Windows.h"
#include "Sizes/TraceSizes.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ref {
#define GEN_PASS_DEF_CHOOSELAYOUTSPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// With fewer channels, and no sum over them, lanes had better run along a
/// line.
constexpr int64_t kLeastChannels = 4;

/// The axes of a tensor as they lie in memory, outermost first.
using Order = SmallVector<int64_t>;

static RankedTensorType typeOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

static Order plainOrder(Value tensor) {
  return llvm::to_vector(llvm::seq(typeOf(tensor).getRank()));
}

static bool movesElements(Value tensor, Order order) {
  llvm::erase_if(order, [&](int64_t axis) {
    return typeOf(tensor).getDimSize(axis) == 1;
  });
  return !llvm::is_sorted(order);
}

static AffineMap inOrder(AffineMap map, const Order &order) {
  return map.getSubMap(llvm::to_vector_of<unsigned>(order));
}

/// Whether the parallel loops may run in any order, and the results be
/// permuted.
static bool mayReorder(linalg::GenericOp op) {
  if (op->hasAttr(kScheduleAttr) || !op.hasPureTensorSemantics())
    return false;
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  return llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
    AffineMap map = op.getMatchingIndexingMap(&output);
    return picksLoops(map) && llvm::all_of(parallel, [&](unsigned loop) {
             return map.isFunctionOfDim(loop);
           });
  });
}

/// The order that an op wants for an image whose channels come before its
/// lines.
static std::optional<Order> channelsLast(linalg::GenericOp op,
                                         OpOperand &image) {
  ArrayRef<AffineExpr> indices = op.getMatchingIndexingMap(&image).getResults();
  auto isPlain = llvm::IsaPred<AffineDimExpr>;
  auto lines = static_cast<int64_t>(indices.take_while(isPlain).size());
  if (lines < 2 || isPlain(indices.back()))
    return std::nullopt;
  auto channels =
      llvm::map_to_vector(indices.slice(1, lines - 1), [](AffineExpr index) {
        return cast<AffineDimExpr>(index).getPosition();
      });
  if (int64_t count = staticSizeOf(op, channels);
      ShapedType::isStatic(count) && count < kLeastChannels &&
      linalg::isParallelIterator(op.getIteratorTypesArray()[channels.back()]))
    return std::nullopt;
  Order order = plainOrder(image.get());
  std::rotate(order.begin() + 1, order.begin() + lines, order.end());
  return order;
}

/// A product takes its operands in any order, and chooses for itself.
static bool isProduct(linalg::GenericOp op) {
  return linalg::isaContractionOpInterface(op) ||
         (op.getNumReductionLoops() > 0 && op.getNumDpsInputs() > 2);
}

namespace {

class Chooser {
public:
  explicit Chooser(MLIRContext *context)
      : b(UnknownLoc::get(context), context) {}

  bool changed = false;

  void visit(Operation *any) {
    b.setInsertionPoint(any);
    b.setLoc(any->getLoc());
    TypeSwitch<Operation *>(any)
        .Case<linalg::GenericOp, tensor::InsertSliceOp>(
            [&](auto op) { follow(op); })
        .Case<tensor::ExtractSliceOp, tensor::ExpandShapeOp,
              tensor::CollapseShapeOp, tensor::CastOp>([&](auto op) {
          if (stored.contains(op->getOperand(0)))
            follow(op, stored.lookup(op->getOperand(0)));
        });
  }

private:
  /// What a tensor is the transpose of.
  struct Stored {
    Value tensor;
    Order order;
  };

  SmallVector<OpFoldResult> sizesOf(Value tensor, const Order &order) {
    return applyPermutation(tensor::getMixedSizes(b, b.getLoc(), tensor),
                            order);
  }

  Value transposed(Value tensor, const Order &order) {
    if (llvm::is_sorted(order))
      return tensor;
    Type type = typeOf(tensor).clone(
        applyPermutation(typeOf(tensor).getShape(), order));
    return b.createOrFold<tensor::CastOp>(
        type,
        movesElements(tensor, order)
            ? permuted(b, whole(tensor), llvm::to_vector_of<unsigned>(order),
                       typeOf(tensor).getElementType(),
                       [](ValueRange in) { return in[0]; })
                  .value
            : reshape(b, tensor, sizesOf(tensor, order)));
  }

  /// The tensor with its axes in that order. A padding or a concatenation is
  /// made anew in it, so that its parts are transposed on their way in.
  Value arranged(Value tensor, const Order &order) {
    if (auto known = stored.find(tensor); known != stored.end())
      return transposed(
          known->second.tensor,
          applyPermutation(invertPermutationVector(known->second.order),
                           order));
    Type element = typeOf(tensor).getElementType();
    auto typed = [&](Value value) {
      return b.createOrFold<tensor::CastOp>(
          typeOf(tensor).clone(
              applyPermutation(typeOf(tensor).getShape(), order)),
          value);
    };
    if (tensor.getDefiningOp<tensor::EmptyOp>())
      return typed(tensor::EmptyOp::create(b, sizesOf(tensor, order), element));
    if (auto fill = tensor.getDefiningOp<linalg::FillOp>();
        fill && fill.value().getType() == element)
      return typed(filled(b, sizesOf(tensor, order), fill.value()));
    if (auto insert = tensor.getDefiningOp<tensor::InsertSliceOp>();
        insert && insert->hasOneUse() && isAssembled(insert))
      return arranged(insert, order);
    return transposed(tensor, order);
  }

  Value arranged(tensor::InsertSliceOp op, const Order &order) {
    Value whole = arranged(op.getDest(), order);
    return tensor::InsertSliceOp::create(
        b, arranged(op.getSource(), order), whole,
        applyPermutation(op.getMixedOffsets(), order),
        applyPermutation(op.getMixedSizes(), order),
        applyPermutation(op.getMixedStrides(), order));
  }

  /// Whether it is one of a few steps that make a tensor from nothing.
  static bool isAssembled(tensor::InsertSliceOp op) {
    constexpr int kMostParts = 64;
    for (int parts = 0; op && parts < kMostParts && keepsRank(op); ++parts) {
      if (isa_and_present<tensor::EmptyOp, linalg::FillOp>(
              op.getDest().getDefiningOp()))
        return true;
      op = op.getDest().getDefiningOp<tensor::InsertSliceOp>();
    }
    return false;
  }

  static bool keepsRank(Operation *op) {
    return isa<RankedTensorType>(op->getResultTypes()[0]) &&
           typeOf(op->getOperand(0)).getRank() ==
               typeOf(op->getResult(0)).getRank();
  }

  /// Whoever cannot follow reads `result` from a transpose.
  void replace(Value result, Value tensor, const Order &order) {
    Value back = b.createOrFold<tensor::CastOp>(
        result.getType(), transposed(tensor, invertPermutationVector(order)));
    if (movesElements(back, order))
      stored[back] = {tensor, order};
    result.replaceAllUsesWith(back);
    changed = true;
  }

  void follow(tensor::InsertSliceOp op) {
    Value leader =
        stored.contains(op.getDest()) ? op.getDest() : op.getSource();
    if (!stored.contains(leader) ||
        !(leader == op.getDest() ? keepsRank(op) : isAssembled(op)))
      return;
    Order order = stored.lookup(leader).order;
    replace(op, arranged(op, order), order);
  }

  void follow(tensor::ExtractSliceOp op, const Stored &source) {
    if (keepsRank(op))
      replace(op,
              tensor::ExtractSliceOp::create(
                  b, source.tensor,
                  applyPermutation(op.getMixedOffsets(), source.order),
                  applyPermutation(op.getMixedSizes(), source.order),
                  applyPermutation(op.getMixedStrides(), source.order)),
              source.order);
  }

  void follow(tensor::CastOp op, const Stored &source) {
    if (keepsRank(op))
      replace(op,
              b.createOrFold<tensor::CastOp>(
                  typeOf(op).clone(
                      applyPermutation(typeOf(op).getShape(), source.order)),
                  source.tensor),
              source.order);
  }

  /// The axes of those groups one after another, and the groups that they make.
  static std::pair<Order, SmallVector<ReassociationIndices>>
  lineUp(ArrayRef<ReassociationIndices> groups, const Order &order) {
    Order axes;
    SmallVector<ReassociationIndices> runs;
    for (int64_t group : order) {
      runs.emplace_back();
      for (int64_t axis : groups[group]) {
        runs.back().push_back(static_cast<int64_t>(axes.size()));
        axes.push_back(axis);
      }
    }
    return {axes, runs};
  }

  void follow(tensor::ExpandShapeOp op, const Stored &source) {
    auto [order, groups] = lineUp(op.getReassociationIndices(), source.order);
    Type type =
        typeOf(op).clone(applyPermutation(typeOf(op).getShape(), order));
    replace(op,
            tensor::ExpandShapeOp::create(
                b, type, source.tensor, groups,
                applyPermutation(op.getMixedOutputShape(), order)),
            order);
  }

  /// Axes that lie apart are brought together at the innermost of them.
  void follow(tensor::CollapseShapeOp op, const Stored &source) {
    Order places = invertPermutationVector(source.order);
    auto joined = op.getReassociationIndices();
    Order order = sortedBy(plainOrder(op), [&](int64_t group) {
      std::pair<bool, int64_t> last;
      for (int64_t axis : joined[group])
        last = std::max(last,
                        {op.getSrcType().getDimSize(axis) != 1, places[axis]});
      return last.second;
    });
    auto [axes, groups] = lineUp(joined, order);
    replace(
        op,
        tensor::CollapseShapeOp::create(b, arranged(op.getSrc(), axes), groups),
        order);
  }

  /// The map, as it reads memory, of the input that has the most to say.
  AffineMap leaderOf(linalg::GenericOp op) {
    AffineMap leader;
    std::pair<size_t, bool> most;
    for (OpOperand *input : op.getDpsInputOperands()) {
      AffineMap map = op.getMatchingIndexingMap(input);
      std::pair weight(
          static_cast<size_t>(llvm::count_if(
              op.getShape(input), [](int64_t size) { return size != 1; })),
          stored.contains(input->get()));
      if (weight <= most)
        continue;
      most = weight;
      leader = weight.second ? inOrder(map, stored.lookup(input->get()).order)
                             : AffineMap();
    }
    // A gather, such as a resizing, leaves most axes where they are.
    AffineMap result = op.getIndexingMapsArray().back();
    for (auto gather : op.getBody()->getOps<tensor::ExtractOp>())
      if (Order order = stored.lookup(gather.getTensor()).order;
          !leader && !order.empty() && order.size() == result.getNumResults())
        leader = inOrder(result, order);
    return leader;
  }

  void read(linalg::GenericOp op, OpOperand &use, const Order &order) {
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    AffineMap &map = maps[use.getOperandNumber()];
    map = inOrder(map, order);
    use.set(arranged(use.get(), order));
    op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
  }

  void follow(linalg::GenericOp op) {
    if (!mayReorder(op))
      return;
    AffineMap leader = isProduct(op) ? AffineMap() : leaderOf(op);
    bool hasWindows = false;
    for (OpOperand *input : op.getDpsInputOperands()) {
      if (op.getNumReductionLoops() == 0 ||
          !slides(op.getMatchingIndexingMap(input)))
        continue;
      // Windows are read from memory, and not through a transpose.
      hasWindows = true;
      std::optional<Order> order = channelsLast(op, *input);
      if (order)
        read(op, *input, *order);
      leader = order ? op.getMatchingIndexingMap(input) : AffineMap();
    }
    if (!leader)
      return;
    if (!hasWindows)
      readAsStored(op);
    reorderLoops(op, loopsAfter(op, leader, hasWindows));
    reorderResults(op);
  }

  void readAsStored(linalg::GenericOp op) {
    for (OpOperand *input : op.getDpsInputOperands())
      if (stored.contains(input->get()))
        read(op, *input, stored.lookup(input->get()).order);
    op.walk([&](tensor::ExtractOp gather) {
      if (Stored source = stored.lookup(gather.getTensor()); source.tensor) {
        SmallVector<Value> indices(gather.getIndices());
        gather.getIndicesMutable().assign(
            applyPermutation(indices, source.order));
        gather.getTensorMutable().assign(source.tensor);
      }
    });
  }

  /// The parallel loops as the leader has them, and then the others as they
  /// were. One that it lacks stays behind its neighbour, but filters go last.
  static SmallVector<unsigned> loopsAfter(linalg::GenericOp op,
                                          AffineMap leader, bool hasWindows) {
    SmallVector<unsigned> parallel, loops = loopsOf(leader);
    op.getParallelDims(parallel);
    llvm::erase_if(loops, [&](unsigned loop) {
      return !llvm::is_contained(parallel, loop);
    });
    for (auto [index, loop] : llvm::enumerate(parallel))
      if (!llvm::is_contained(loops, loop))
        loops.insert(hasWindows   ? loops.end()
                     : index == 0 ? loops.begin()
                                  : llvm::find(loops, parallel[index - 1]) + 1,
                     loop);
    op.getReductionDims(loops);
    return loops;
  }

  void reorderLoops(linalg::GenericOp op, ArrayRef<unsigned> loops) {
    AffineMap toOld =
        inversePermutation(AffineMap::getPermutationMap(loops, b.getContext()));
    op.setIndexingMapsAttr(b.getAffineMapArrayAttr(
        llvm::map_to_vector(op.getIndexingMapsArray(), [&](AffineMap map) {
          return map.compose(toOld);
        })));
    op.setIteratorTypesAttr(b.getArrayAttr(llvm::map_to_vector(
        loops, [&](unsigned loop) { return op.getIteratorTypes()[loop]; })));
    op.walk([&](linalg::IndexOp index) {
      if (index->getParentOfType<linalg::LinalgOp>() == op)
        index.setDim(toOld.getDimPosition(index.getDim()));
    });
  }

  /// Gives each result its axes in the order of the loops.
  void reorderResults(linalg::GenericOp op) {
    SmallVector<Order> orders;
    for (OpOperand &output : op.getDpsInitsMutable()) {
      AffineMap map = op.getMatchingIndexingMap(&output);
      read(op, output,
           orders.emplace_back(
               sortedBy(plainOrder(output.get()), [&](int64_t axis) {
                 auto loop = dyn_cast<AffineDimExpr>(map.getResult(axis));
                 return loop ? loop.getPosition() : int64_t{-1};
               })));
    }
    auto copy = cast<linalg::GenericOp>(b.clone(*op));
    for (auto [old, result, output, order] : llvm::zip_equal(
             op.getResults(), copy.getResults(), copy.getOutputs(), orders)) {
      result.setType(output.getType());
      // A transpose has become no work at all.
      bool isIdle =
          isCopy(copy) && llvm::all_equal(copy.getIndexingMapsArray());
      replace(old, isIdle ? copy.getInputs()[0] : result, order);
    }
    op.erase();
  }

  OpsBuilder b;
  DenseMap<Value, Stored> stored;
};

struct ChooseLayouts : ref::impl::ChooseLayoutsPassBase<ChooseLayouts> {
  void runOnOperation() final {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (!op->getParentOfType<linalg::LinalgOp>())
        ops.push_back(op);
    });
    Chooser chooser(&getContext());
    for (Operation *op : ops)
      chooser.visit(op);
    if (chooser.changed)
      traceSizes(getOperation());
  }
};

} // namespace
