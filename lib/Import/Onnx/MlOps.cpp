// The linear models and the preprocessing of ai.onnx.ml, which scikit-learn's
// converter writes.

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Normalization.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Import/Onnx/Ops.h"
#include "Import/Onnx/Scores.h"

#include <cfloat>

namespace mlir::ref::importer {

/// These ops take several types, and compute in f32.
static Value featuresOf(const Node &n) {
  return convert(n.b, n.input(0), n.b.getF32Type());
}

Value rowsOf(const Node &n, Type real, size_t index) {
  Value x = convert(n.b, n.input(index), real);
  return flatten(n.b, x, rankOf(x) > 1 ? 1 : 0);
}

Transform transformOf(const Node &n) {
  return Transform(n.choice("post_transform",
                            {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"}));
}

Value transformed(GraphBuilder &b, Transform kind, Value scores) {
  auto number = [&](double x) { return scalar(b, elementOf(scores), x); };
  if (kind == Transform::SoftmaxZero)
    scores = select(b, binary(b, Binary::Equal, scores, number(0)),
                    number(-FLT_MAX), scores);
  return kind == Transform::None       ? scores
         : kind == Transform::Logistic ? unary(b, Unary::Logistic, scores)
                                       : softmax(b, scores, 1);
}

Value withRival(GraphBuilder &b, Value score, double sum) {
  Value rival = binary(b, Binary::Sub, scalar(b, elementOf(score), sum), score);
  return concat(b, {rival, score}, 1);
}

static Integers labelsOf(const Node &n) {
  require(!n.has("classlabels_strings"),
          "another layer looks at its labels, which are strings; number the "
          "classes");
  return n.integers(n.has("classlabels_int64s") ? "classlabels_int64s"
                                                : "classlabels_ints");
}

int64_t classCount(const Node &n) {
  return static_cast<int64_t>(n.has("classlabels_strings")
                                  ? n.texts("classlabels_strings").size()
                                  : labelsOf(n).size());
}

Value bestLabel(const Node &n, Value scores) {
  GraphBuilder &b = n.b;
  b.same(b.shapeOf(scores)[1], b.size(classCount(n)),
         "it scores {0} classes, but has {1} labels");
  if (!n.wants(0))
    return {};
  Value best = argBest(b, Binary::Max, scores, 1, /*keepDims=*/false,
                       /*takesLast=*/false);
  return take(b, vectorOf<int64_t>(b, labelsOf(n)), best);
}

static Value linearScores(const Node &n, Size count) {
  GraphBuilder &b = n.b;
  Value weights =
      reshapeInferring(b, n.tensor("coefficients"), {count, b.size(-1)});
  BatchMatmulOptions options;
  options.transposeRhs = true;
  Value scores = matmul(b, rowsOf(n, b.getF32Type()), weights, options);
  return n.has("intercepts") ? plus(b, scores, n.tensor("intercepts")) : scores;
}

static Values importLinearRegressor(const Node &n) {
  require(n.integer("targets", 1) > 0, "it needs a target at least");
  return {transformed(n.b, transformOf(n),
                      linearScores(n, n.b.size(n.integer("targets", 1))))};
}

static Values importLinearClassifier(const Node &n) {
  GraphBuilder &b = n.b;
  Transform transform = transformOf(n);
  Size count = n.has("intercepts")
                   ? b.product(b.shapeOf(n.tensor("intercepts")))
                   : b.size(classCount(n));
  Value scores = linearScores(n, count);
  if (!isOneInteger(count))
    return {bestLabel(n, scores), transformed(b, transform, scores)};
  // ONNX Runtime takes one score, if it is left as it is, for a probability.
  return {bestLabel(n, withRival(b, scores, 0)),
          transformed(b, transform,
                      withRival(b, scores, transform == Transform::None))};
}

static Values importNormalizer(const Node &n) {
  Value x = featuresOf(n);
  auto power = static_cast<int64_t>(n.choice("norm", {"MAX", "L1", "L2"}));
  return {divideUnlessZero(
      n.b, x,
      power == 0 ? reduce(n.b, Binary::Max, x, -1, /*keepDims=*/true)
                 : norm(n.b, x, power, -1, /*keepDims=*/true))};
}

static Values importScaler(const Node &n) {
  Value x = featuresOf(n);
  for (auto [name, kind] :
       {std::pair("offset", Binary::Sub), std::pair("scale", Binary::Mul)})
    if (n.has(name))
      x = binary(n.b, kind, x, n.tensor(name));
  return {x};
}

/// Here NaN matches NaN.
static Value matches(GraphBuilder &b, Value x, Value wanted) {
  wanted = convert(b, wanted, elementOf(x));
  Value isNaN = binary(b, Binary::NotEqual, x, x);
  Value bothNaN = binary(b, Binary::And, isNaN,
                         binary(b, Binary::NotEqual, wanted, wanted));
  return binary(b, Binary::Or, bothNaN, binary(b, Binary::Equal, x, wanted));
}

static Values importImputer(const Node &n) {
  GraphBuilder &b = n.b;
  Value x = n.input(0);
  std::string kind = elementOf(x).isFloat() ? "float" : "int64";
  Value missing = n.has("replaced_value_" + kind)
                      ? n.tensor("replaced_value_" + kind)
                      : scalar(b, elementOf(x), 0);
  Value imputed =
      convert(b, n.tensor("imputed_value_" + kind + "s"), elementOf(x));
  return {select(b, matches(b, x, missing), imputed, x)};
}

static Values importBinarizer(const Node &n) {
  Type element = elementOf(n.input(0)),
       real = element.isFloat() ? element : n.b.getF64Type();
  Value x = convert(n.b, n.input(0), real);
  return {convert(n.b,
                  binary(n.b, Binary::Greater, x,
                         scalar(n.b, real, n.real("threshold", 0))),
                  element)};
}

static Values importArrayFeatureExtractor(const Node &n) {
  GraphBuilder &b = n.b;
  Value chosen = gather(b, n.input(0),
                        reshapeInferring(b, n.input(1), {b.size(-1)}), {-1});
  return {rankOf(chosen) == 1 ? unsqueeze(b, chosen, {0}) : chosen};
}

/// Each input is cut or padded to its stated width.
static Values importFeatureVectorizer(const Node &n) {
  GraphBuilder &b = n.b;
  Integers widths = n.integers("inputdimensions");
  require(widths.size() == n.inputs().size(),
          "it needs a width for each input");
  Values parts;
  for (auto [index, width] : llvm::enumerate(widths)) {
    Value x = rowsOf(n, b.getF32Type(), index);
    parts.push_back(padAlong(b, x, 1, b.size(0),
                             b.subtract(b.size(width), b.shapeOf(x)[1])));
  }
  return {concat(b, parts, 1)};
}

static Values importOneHotEncoder(const Node &n) {
  GraphBuilder &b = n.b;
  require(n.has("cats_int64s"),
          "its categories are strings; number them instead");
  Value x = unsqueeze(b, convert(b, n.input(0), b.getI64Type()), -1);
  Value isCategory = binary(b, Binary::Equal, x, n.tensor("cats_int64s"));
  if (!n.flag("zeros", true)) {
    Value found = convert(b, reduce(b, Binary::Or, isCategory, -1, false),
                          b.getI32Type());
    b.check(Predicate::eq, extreme(b, Binary::Min, found, 1), b.size(1),
            "a value is in none of the categories");
  }
  return {convert(b, isCategory, b.getF32Type())};
}

static Values importLabelEncoder(const Node &n) {
  GraphBuilder &b = n.b;
  auto anyOf = [&](ArrayRef<StringRef> names) -> Value {
    const StringRef *given =
        llvm::find_if(names, [&](StringRef name) { return n.has(name); });
    return given == names.end() ? nullptr : n.tensor(*given);
  };
  Value keys = anyOf({"keys_int64s", "keys_floats", "keys_tensor"});
  Value values = anyOf({"values_int64s", "values_floats", "values_tensor"});
  require(keys && values, "its labels are strings; number them instead");
  Type element = elementOf(values);
  Value other = anyOf({"default_tensor",
                       element.isFloat() ? "default_float" : "default_int64"});
  other = other ? convert(b, other, element)
                : scalar(b, element, element.isFloat() ? -0.0 : -1);

  // The default stands first, so that it is the last match only if it is the
  // only one.
  Value found = matches(b, unsqueeze(b, n.input(0), -1), keys);
  found =
      padAlong(b, found, -1, b.size(1), b.size(0), scalar(b, b.getI1Type(), 1));
  Value last = argBest(b, Binary::Max, found, -1, /*keepDims=*/false,
                       /*takesLast=*/true);
  return {gather(b, concat(b, {reshape(b, other, b.size(1)), values}, 0), last,
                 {})};
}

constexpr OnnxOp kOps[] = {
    {"ai.onnx.ml.ArrayFeatureExtractor", importArrayFeatureExtractor},
    {"ai.onnx.ml.Binarizer", importBinarizer},
    {"ai.onnx.ml.FeatureVectorizer", importFeatureVectorizer},
    {"ai.onnx.ml.Imputer", importImputer,
     "replaced_value_float replaced_value_int64"},
    {"ai.onnx.ml.LabelEncoder", importLabelEncoder,
     "default_float default_int64 default_string"},
    {"ai.onnx.ml.LinearClassifier", importLinearClassifier, "multi_class"},
    {"ai.onnx.ml.LinearRegressor", importLinearRegressor},
    {"ai.onnx.ml.Normalizer", importNormalizer},
    {"ai.onnx.ml.OneHotEncoder", importOneHotEncoder},
    {"ai.onnx.ml.Scaler", importScaler},
    {"ai.onnx.ml.ZipMap", [](const Node &n) -> Values { return {n.input(0)}; },
     "classlabels_int64s classlabels_strings"},
};

ArrayRef<OnnxOp> onnxMlOps() { return kOps; }

} // namespace mlir::ref::importer
