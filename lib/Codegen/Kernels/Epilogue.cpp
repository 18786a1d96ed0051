#include "Codegen/Kernels/Epilogue.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ref;

/// What a math function is taken to expand to.
constexpr int64_t kOpsOfFormula = 12, kInterleavedVectors = 4;
/// Rows share an epilogue from so many ops on, and from so many with the steps
/// of K.
constexpr int64_t kLeastOpsToShare = 8, kLeastStepsToShare = 48;

/// Sums each vector into one lane of the result, by halving and pairing.
static Value sumEach(OpsBuilder &b, Values vectors) {
  int64_t lanes = widthOf(vectors[0]);
  vectors.resize(lanes);
  for (int64_t half = lanes / 2; half > 0; half /= 2) {
    for (int64_t i = 0; i < half && vectors[i]; ++i) {
      Value first = vectors[i];
      Value second = vectors[i + half] ? vectors[i + half] : first;
      auto pick = [&](int64_t shift) {
        return vector::ShuffleOp::create(
            b, first, second,
            llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
              return (lane & half ? lanes + lane - half : lane) + shift;
            }));
      };
      Value low = pick(0);
      vectors[i] = addLanes(b, low, pick(half));
    }
  }
  return vectors[0];
}

/// The even or the odd lanes, which make half as many vectors.
static Values everyOtherLane(OpsBuilder &b, ArrayRef<Value> vectors,
                             int64_t parity) {
  Values halved;
  for (size_t i = 0; i < vectors.size(); i += 2)
    halved.push_back(vector::ShuffleOp::create(
        b, vectors[i], vectors[std::min(i + 1, vectors.size() - 1)],
        llvm::map_to_vector(llvm::seq(widthOf(vectors[i])),
                            [&](int64_t lane) { return 2 * lane + parity; })));
  return halved;
}

namespace {

class Epilogue {
public:
  Epilogue(const ProductKernel &kernel, const Rows &rows, const Panel &panel,
           const PanelReader &rhs)
      : kernel(kernel), product(kernel.product), rows(rows), panel(panel),
        rhs(rhs), b(kernel.b), lanes(*kernel.schedule.lanes) {}

  void run(ArrayRef<Value> sums) {
    auto height = static_cast<int64_t>(rows.positions.size());
    if (!wantsOneEpilogue()) {
      for (int64_t row : llvm::seq(height))
        finish(rows.positions[row], columnsOf(row, sums));
      return;
    }
    Values all;
    for (int64_t row : llvm::seq(height))
      all.append(columnsOf(row, sums));
    int64_t width = widthOf(all[0]),
            each = static_cast<int64_t>(all.size()) / height;
    auto atStart = OpsBuilder::atBlockBegin(b.getLoc(), kernel.op->getBlock());
    Buffer stack(b, memref::AllocaOp::create(
                        atStart,
                        MemRefType::get(height * each * width,
                                        getElementTypeOrSelf(all[0])),
                        b.getI64IntegerAttr(kCacheLineBytes)));
    for (int64_t i : llvm::seq(height * each))
      stack.store(all[i], i * width, 1, {width});
    forEach(b, {0, height}, 1, [&](const Index &row) {
      Index start = row * (each * width);
      Values own = llvm::map_to_vector(llvm::seq(each), [&](int64_t i) {
        return stack.load(start + i * width, 1, {width});
      });
      finish(rows.positionOf(row), own);
    });
  }

private:
  /// The sums of one row, with a lane for each column.
  Values columnsOf(int64_t row, ArrayRef<Value> sums) {
    int64_t together = infoOf(*kernel.schedule.dot).rows;
    Values own(sums.slice(row / together * rhs.vectors, rhs.vectors));
    if (together > 1)
      own = everyOtherLane(b, own, row % together);
    for (int64_t left = kernel.schedule.lanesPerColumn.value_or(1) / together;
         left > 1; left /= 2) {
      Values even = everyOtherLane(b, own, 0);
      own = everyOtherLane(b, own, 1);
      for (auto [sum, other] : llvm::zip_equal(own, even))
        sum = addLanes(b, other, sum);
    }
    return *kernel.schedule.lanesAlongK ? Values{sumEach(b, own)}
                                        : rhs.inColumnOrder(own);
  }

  /// Whether a copy of the epilogue for each row would cost much to compile,
  /// and save little of the tile's time.
  bool wantsOneEpilogue() const {
    int64_t ops = llvm::range_size(*product.op.getBody()) +
                  (kOpsOfFormula - 1) * product.formulas();
    int64_t groups = (kernel.sizeOf(product.k) * kernel.taps() / rhs.steps)
                         .known()
                         .value_or(0);
    return rows.positions.size() > 2 && ops >= kLeastOpsToShare &&
           ops + groups >= kLeastStepsToShare;
  }

  /// Runs the epilogue on one row and stores it.
  void finish(Position position, ArrayRef<Value> sums) {
    if (!panel.spacing.is(1)) {
      for (int64_t column : llvm::seq(panel.columns.width)) {
        position[product.n] = panel.firstColumn + panel.spacing * column;
        finishSums(kernel, position, {1}, lanesOf(b, sums[0], column, 1));
      }
      return;
    }
    // Two vectors at a time let narrowing use the instructions that pack pairs.
    bool narrows = llvm::any_of(product.op.getOutputs(), [](Value output) {
      return bytesOf(getElementTypeOrSelf(output)) < 4;
    });
    int64_t together = narrows ? std::max<int64_t>(1, 16 / lanes) : 1;
    // A formula is one long chain, whose latency only other vectors can hide.
    if (product.formulas() > 0)
      together = std::max(together, kInterleavedVectors);
    for (size_t first = 0; first < sums.size(); first += together) {
      int64_t column = static_cast<int64_t>(first) * lanes;
      Extent extent = panel.columns.slice(column, together * lanes);
      Value some = concatenate(b, sums.drop_front(first).take_front(together));
      position[product.n] = panel.firstColumn + column;
      finishSums(kernel, position, extent, lanesOf(b, some, 0, extent.width));
    }
  }

  const ProductKernel &kernel;
  const Product &product;
  const Rows &rows;
  const Panel &panel;
  const PanelReader &rhs;
  OpsBuilder &b;
  int64_t lanes;
};

} // namespace

void ref::finishTile(const ProductKernel &kernel, const Rows &rows,
                     const Panel &panel, const PanelReader &rhs,
                     ArrayRef<Value> sums) {
  Epilogue(kernel, rows, panel, rhs).run(sums);
}

/// Where two NaNs meet, the one that survives depends on LLVM's choice of
/// registers, which differs with the number of threads.
static Value withOneNaN(OpsBuilder &b, Value real) {
  Value isNaN = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, real, real);
  return arith::SelectOp::create(b, isNaN,
                                 floatConstant(b, real.getType(), NAN), real);
}

void ref::finishSums(const ProductKernel &kernel, const Position &first,
                     const Extent &extent, Value sums) {
  const Product &product = kernel.product;
  ProductOp op = product.op;
  Lanes body(kernel, first, product.n, extent);
  body.define(product.sum, sums);
  for (unsigned result : llvm::seq<unsigned>(op.getNumDpsInits())) {
    Value real = op.getBody()->getTerminator()->getOperand(result);
    if (auto narrowing = real.getDefiningOp<arith::TruncFOp>())
      real = narrowing.getIn();
    if (isa<Float32Type, Float64Type>(real.getType()) &&
        !product.sum.getAnyNan() && real.getParentBlock() == op.getBody())
      body.define(real, withOneNaN(kernel.b, body.vector(real)));
    body.store(result, body.yielded(result));
  }
}
