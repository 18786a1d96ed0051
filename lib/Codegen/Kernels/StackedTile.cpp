// A register tile for tiny matrices. Both operands are loaded whole, and each
// step along K shuffles them into vectors that hold several rows of the result.

#include "Codegen/Kernels/Epilogue.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ref;

namespace {

struct Axis {
  int64_t size = 0;
  Index stride;
};

/// A small matrix of floats in one vector.
class LoadedMatrix {
public:
  LoadedMatrix(OpsBuilder &b, Type type, const Buffer &buffer, const Index &at,
               Axis outer, Axis inner)
      : b(b), outerStep(inner.size) {
    if (!inner.stride.is(1) && outer.stride.is(1)) {
      std::tie(outerStep, innerStep) = std::pair(1, outer.size);
      std::swap(outer, inner);
    }
    if (inner.stride.is(1) && outer.stride.is(inner.size))
      std::tie(outer.size, inner.size) = std::pair(1, outer.size * inner.size);
    Values runs = llvm::map_to_vector(llvm::seq(outer.size), [&](int64_t run) {
      return buffer.load(at + outer.stride * run, inner.stride, {inner.size});
    });
    elements = convertElements(b, buffer.decode(concatenate(b, runs)), type);
  }

  /// `place` gives each lane's indices.
  Value pick(int64_t lanes,
             function_ref<std::pair<int64_t, int64_t>(int64_t)> place) const {
    return vector::ShuffleOp::create(
        b, elements, elements,
        llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
          auto [outer, inner] = place(lane);
          return outer * outerStep + inner * innerStep;
        }));
  }

private:
  OpsBuilder &b;
  Value elements;
  int64_t outerStep, innerStep = 1;
};

} // namespace

/// Whether all that the epilogue touches runs on from one row into the next.
static bool hasAdjacentRows(const ProductKernel &kernel, unsigned rowLoop) {
  const Product &product = kernel.product;
  return llvm::all_of(product.op->getOpOperands(), [&](OpOperand &use) {
    const Operand *operand = kernel.operand(&use);
    return !operand || &use == product.lhs.operand ||
           &use == product.rhs.operand ||
           (operand->strides[product.n] * kernel.sizeOf(product.n) -
            operand->strides[rowLoop])
               .is(0);
  });
}

void ref::emitStackedTile(const ProductKernel &kernel, const Position &batch,
                          const Rows &rows) {
  OpsBuilder &b = kernel.b;
  const Product &product = kernel.product;
  auto m = static_cast<int64_t>(rows.positions.size());
  int64_t n = *kernel.sizeOf(product.n).known();
  int64_t k = *kernel.sizeOf(product.k).known();
  int64_t lanes = *kernel.schedule.lanes;
  Type type = product.laneType();
  const Operand &x = *kernel.operand(product.lhs.operand);
  const Operand &w = *kernel.operand(product.rhs.operand);
  LoadedMatrix lhs(b, type, x.buffer, x.at(rows.positions[0]),
                   {m, x.strides[rows.loop]}, {k, x.strides[product.k]});
  LoadedMatrix rhs(b, type, w.buffer, w.at(batch), {k, w.strides[product.k]},
                   {n, w.strides[product.n]});

  bool isOneRun = hasAdjacentRows(kernel, rows.loop);
  for (int64_t first = 0; first < m; first += *kernel.schedule.rowsPerVector) {
    int64_t count = std::min(*kernel.schedule.rowsPerVector, m - first);
    Value sums = zeros(b, type, lanes);
    for (int64_t step : llvm::seq(k)) {
      Value left = lhs.pick(lanes, [&](int64_t lane) {
        return std::pair(first + std::min(lane / n, count - 1), step);
      });
      Value right = rhs.pick(
          lanes, [&](int64_t lane) { return std::pair(step, lane % n); });
      sums = multiplyAdd(b, Dot::Fma, sums, left, right);
    }
    int64_t run = isOneRun ? count * n : n;
    for (int64_t lane = 0; lane < count * n; lane += run)
      finishSums(kernel, rows.positions[first + lane / n], {run},
                 lanesOf(b, sums, lane, run));
  }
}
