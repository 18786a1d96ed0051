#include "Import/Onnx/Activations.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"

namespace mlir::ref::importer {

namespace {

struct Function {
  llvm::StringLiteral name;
  Value (*build)(GraphBuilder &, Value x, double alpha, double beta);
  /// The defaults of the parameters that it has.
  std::optional<double> alpha = std::nullopt, beta = std::nullopt;
};

} // namespace

template <Unary Kind>
static Value buildUnary(GraphBuilder &b, Value x, double alpha, double beta) {
  return unary(b, Kind, x, alpha, beta);
}

static Value buildClip(GraphBuilder &b, Value x, double least, double most) {
  return clip(b, x, least, most);
}

static Value buildRelu(GraphBuilder &b, Value x, double, double) {
  return clip(b, x, 0, HUGE_VAL);
}

static Value buildAffine(GraphBuilder &b, Value x, double alpha, double beta) {
  return plus(b, scaled(b, x, alpha), scalar(b, elementOf(x), beta));
}

static Value buildScaledTanh(GraphBuilder &b, Value x, double alpha,
                             double beta) {
  return scaled(b, unary(b, Unary::Tanh, scaled(b, x, beta)), alpha);
}

constexpr Function kFunctions[] = {
    {"Affine", buildAffine, 1, 0},
    {"Clip", buildClip, -HUGE_VAL, HUGE_VAL},
    {"Elu", buildUnary<Unary::Elu>, 1},
    {"HardSigmoid", buildUnary<Unary::HardSigmoid>, 0.2, 0.5},
    {"HardSwish", buildUnary<Unary::HardSwish>},
    {"LeakyRelu", buildUnary<Unary::LeakyRelu>, 0.01},
    {"Relu", buildRelu},
    {"ScaledTanh", buildScaledTanh, 1, 1},
    {"Sigmoid", buildUnary<Unary::Logistic>},
    {"Softplus", buildUnary<Unary::Softplus>},
    {"Softsign", buildUnary<Unary::Softsign>},
    {"Tanh", buildUnary<Unary::Tanh>},
    {"ThresholdedRelu", buildUnary<Unary::ThresholdedRelu>, 1},
};

ActivationFn takeActivation(GraphBuilder &b, StringRef name,
                            ArrayRef<float> &alphas, ArrayRef<float> &betas) {
  const Function *function =
      llvm::find_if(kFunctions, [&](const Function &each) {
        return name.equals_insensitive(each.name);
      });
  require(function != std::end(kFunctions),
          "the activation {0} is not supported", quoted(name));
  auto take = [](std::optional<double> otherwise,
                 ArrayRef<float> &list) -> double {
    return otherwise && !list.empty() ? list.consume_front()
                                      : otherwise.value_or(1);
  };
  return [&b, function, alpha = take(function->alpha, alphas),
          beta = take(function->beta, betas)](Value x) {
    return function->build(b, x, alpha, beta);
  };
}

} // namespace mlir::ref::importer
