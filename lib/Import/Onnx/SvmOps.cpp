// The support vector machines of ai.onnx.ml, which are LIBSVM's.

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Repeat.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Onnx/Ops.h"
#include "Import/Onnx/Scores.h"

namespace mlir::ref::importer {

static Value matrixIn(const Node &n, StringRef name, int64_t rows) {
  return reshapeInferring(n.b, n.tensor(name), {n.b.size(rows), n.b.size(-1)});
}

static Value timesRows(GraphBuilder &b, Value x, Value rows) {
  BatchMatmulOptions options;
  options.transposeRhs = true;
  return matmul(b, x, rows, options);
}

/// The kernel of each row with each of `count` support vectors. Without any,
/// the coefficients weigh the features themselves.
static Value kernelsOf(const Node &n, int64_t count) {
  GraphBuilder &b = n.b;
  Type f32 = b.getF32Type();
  Value x = rowsOf(n, f32);
  if (count == 0)
    return x;
  enum Kind : uint8_t { Linear, Poly, Rbf, Sigmoid };
  size_t kind = n.choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  SmallVector<float> parameters(n.reals("kernel_params"));
  parameters.resize(3);
  auto [gamma, offset, degree] =
      std::tie(parameters[0], parameters[1], parameters[2]);
  Value vectors = matrixIn(n, "support_vectors", count);
  b.same(b.shapeOf(x)[1], b.shapeOf(vectors)[1],
         "a row has {0} features, but a support vector {1}");
  if (kind == Rbf) {
    // As a product, the distances of large features would cancel.
    Value squares = binary(b, Binary::SquaredDifference, unsqueeze(b, x, -1),
                           transpose(b, vectors, {1, 0}));
    return unary(b, Unary::Exp,
                 scaled(b, reduce(b, Binary::Add, squares, 1, false), -gamma));
  }
  x = timesRows(b, x, vectors);
  if (kind == Linear)
    return x;
  x = plus(b, scaled(b, x, gamma), scalar(b, f32, offset));
  return kind == Poly ? binary(b, Binary::Pow, x, scalar(b, f32, degree))
                      : unary(b, Unary::Tanh, x);
}

static Value weighed(const Node &n, Value kernels, int64_t columns) {
  return plus(n.b,
              timesRows(n.b, kernels, matrixIn(n, "coefficients", columns)),
              n.tensor("rho"));
}

static Values importRegressor(const Node &n) {
  GraphBuilder &b = n.b;
  Value scores = weighed(n, kernelsOf(n, n.integer("n_supports", 0)), 1);
  auto number = [&](double x) { return scalar(b, b.getF32Type(), x); };
  if (n.flag("one_class"))
    scores = select(b, binary(b, Binary::Greater, scores, number(0)), number(1),
                    number(-1));
  return {transformed(b, transformOf(n), scores)};
}

static Value columnsOf(GraphBuilder &b, Value x, ArrayRef<int64_t> columns) {
  return take(b, x, vectorOf(b, columns), 1);
}

/// A score for each pair of classes i < j, which is positive if i wins. Each
/// class's vectors have a row of coefficients against each other class.
static Value pairScores(const Node &n, ArrayRef<int64_t> counts) {
  GraphBuilder &b = n.b;
  auto classes = static_cast<int64_t>(counts.size());
  require(
      llvm::all_of(counts,
                   [](int64_t count) { return uint64_t(count) < INT32_MAX; }),
      "its vectors_per_class are not counts");
  Value kernels = kernelsOf(n, llvm::sum_of(counts));
  Shape sizes = getAsIndexOpFoldResult(b.getContext(), counts);
  Values parts;
  for (auto [own, coefficients] :
       llvm::zip(split(b, kernels, 1, sizes),
                 split(b, matrixIn(n, "coefficients", classes - 1), 1, sizes)))
    parts.push_back(timesRows(b, own, coefficients));
  Value rho = n.tensor("rho");
  b.same(b.product(b.shapeOf(rho)), b.size(classes * (classes - 1) / 2),
         "its rho has {0} entries for {1} pairs of classes");
  Integers firsts, seconds;
  for (int64_t i : llvm::seq(classes)) {
    for (int64_t j : llvm::seq(i + 1, classes)) {
      firsts.push_back(i * (classes - 1) + j - 1);
      seconds.push_back(j * (classes - 1) + i);
    }
  }
  Value all = concat(b, parts, 1);
  return combine(b, Binary::Add,
                 {columnsOf(b, all, firsts), columnsOf(b, all, seconds), rho});
}

/// For each row, a square of each class's share against each other, from the
/// first's in each pair. The diagonal is 0.
static Value squareOf(GraphBuilder &b, Value shares, int64_t classes) {
  Integers pairs(classes * classes);
  int64_t pair = 0;
  for (int64_t i : llvm::seq(classes))
    for (int64_t j : llvm::seq(i + 1, classes))
      pairs[i * classes + j] = pairs[j * classes + i] = pair++;
  Size side = b.size(classes);
  shares = reshape(b, columnsOf(b, shares, pairs),
                   {b.shapeOf(shares)[0], side, side});
  Type f32 = b.getF32Type();
  Value diagonals = diagonalsOf(b, side, side);
  auto lies = [&](Binary where) {
    return binary(b, where, diagonals, scalar(b, b.getI64Type(), 0));
  };
  return select(b, lies(Binary::Greater), shares,
                select(b, lies(Binary::Less),
                       binary(b, Binary::Sub, scalar(b, f32, 1), shares),
                       scalar(b, f32, 0)));
}

/// The second method of Wu, Lin and Weng: the probabilities p that make p'Qp
/// least. LIBSVM stops well short of them, so this takes just its steps.
static Value coupled(GraphBuilder &b, Value shares, int64_t classes) {
  constexpr int64_t kMostSweeps = 100;
  auto op = [&](Binary kind, Value x, Value y) {
    return binary(b, kind, x, y);
  };
  auto number = [&](double x) { return scalar(b, b.getF32Type(), x); };
  auto dot = [&](Value x, Value y, int64_t axis) {
    return reduce(b, Binary::Add, op(Binary::Mul, x, y), axis, true);
  };
  // The rows go last, to be in the lanes.
  Size one = b.size(1), side = b.size(classes), rows = b.shapeOf(shares)[0];
  shares = transpose(b, shares, {1, 2, 0});
  Value own = squeeze(b, dot(shares, shares, 0), 0), all = counting(b, side, 2);
  Value q = select(
      b, unsqueeze(b, op(Binary::Equal, all, counting(b, side)), -1), own,
      scaled(b, op(Binary::Mul, shares, transpose(b, shares, {1, 0, 2})), -1));
  Value start =
      expand(b, number(1.0 / static_cast<double>(classes)), {side, rows});
  auto gapsOf = [&](Value p, Value qp) {
    return op(Binary::Sub, dot(p, qp, 0), qp);
  };
  auto sweep = [&](Size, Values state) -> Values {
    Value qp = squeeze(b, dot(q, state[0], 1), 1);
    Value worst = reduce(b, Binary::Max,
                         unary(b, Unary::Abs, gapsOf(state[0], qp)), 0, true);
    Value goesOn = op(Binary::GreaterEqual, worst,
                      number(0.005 / static_cast<double>(classes)));
    auto improve = [&](Size which, Values now) -> Values {
      auto part = [&](Value x) { return sliceAlong(b, x, 0, {which, one}); };
      Value move = op(Binary::Div, part(gapsOf(now[0], now[1])), part(own));
      move = select(b, goesOn, move, number(0));
      Value isMoved = op(Binary::Equal, all, scalarOfSize(b, which));
      now[0] = plus(b, now[0], select(b, isMoved, move, number(0)));
      now[1] = plus(b, now[1], op(Binary::Mul, move, squeeze(b, part(q), 0)));
      for (Value &x : now)
        x = op(Binary::Div, x, plus(b, move, number(1)));
      return now;
    };
    return {repeat(b, side, {state[0], qp}, improve)[0],
            convert(b, reduce(b, Binary::Or, goesOn, {0, 1}, false),
                    b.getI64Type())};
  };
  // Once no row goes on, each sweep is repeated no times.
  Value p = repeat(b, b.size(kMostSweeps), {start, scalarOfSize(b, one)},
                   [&](Size, Values state) {
                     return repeat(b, extreme(b, Binary::Max, state[1], 0),
                                   state, sweep);
                   })[0];
  return transpose(b, p, {1, 0});
}

static Values importClassifier(const Node &n) {
  GraphBuilder &b = n.b;
  Type f32 = b.getF32Type();
  int64_t classes = classCount(n);
  Transform transform = transformOf(n);
  Integers counts = n.integers("vectors_per_class", SIZE_MAX);
  if (llvm::all_of(counts, [](int64_t count) { return count == 0; })) {
    Value scores = weighed(n, kernelsOf(n, 0), classes);
    return {bestLabel(n, scores), transformed(b, transform, scores)};
  }
  require(classes > 1 && counts.size() == size_t(classes),
          "it has {0} labels, and vectors for {1} classes", classes,
          counts.size());
  Value scores = pairScores(n, counts);
  Value wins =
      convert(b, binary(b, Binary::Greater, scores, scalar(b, f32, 0)), f32);
  Value label = bestLabel(
      n, reduce(b, Binary::Add, squareOf(b, wins, classes), 2, false));
  if (!n.reals("prob_a").empty()) {
    scores = plus(b, binary(b, Binary::Mul, scores, n.tensor("prob_a")),
                  n.tensor("prob_b"));
    Value shares = clip(b, unary(b, Unary::Logistic, scaled(b, scores, -1)),
                        1e-7, 1 - 1e-7);
    scores = coupled(b, squareOf(b, shares, classes), classes);
  } else if (classes == 2) {
    scores = withRival(b, scores, 0);
  }
  return {label, transformed(b, transform, scores)};
}

constexpr llvm::StringLiteral kOfKernels =
    "kernel_params kernel_type support_vectors prob_b";

constexpr OnnxOp kOps[] = {
    {"ai.onnx.ml.SVMClassifier", importClassifier, kOfKernels},
    {"ai.onnx.ml.SVMRegressor", importRegressor, kOfKernels},
};

ArrayRef<OnnxOp> onnxSvmOps() { return kOps; }

} // namespace mlir::ref::importer
