// Rewrites of the whole program that know no target.

include "Support/RefPass.td"

def NormalizePass : RefPass<"ref-normalize"> {
  let summary = "Express upstream tensor computations as linalg.generic";
}

def SettleSizesPass : RefPass<"ref-settle-sizes"> {
  let summary = "Make equal sizes one value, and fold what that decides";
}

def IsolateProductsPass : RefPass<"ref-isolate-products"> {
  let summary = "Leave each sum of products with nothing but its two factors";
  let options = [
    Option<"optimizeSize", "optimize-size", "bool", "false",
           "Leave the weights of convolutions narrow too">,
  ];
}

def ChooseLayoutsPass : RefPass<"ref-choose-layouts"> {
  let summary = "Keep images with their channels last";
}

def RecognizeProductsPass : RefPass<"ref-recognize-products"> {
  let summary = "Turn each sum of products into a ref_graph.product";
  let dependentDialects = upstreamDialects # ["::mlir::ref::GraphDialect"];
}

def MoveScalesPass : RefPass<"ref-move-scales"> {
  let summary = "Scale a product's lhs in place of its larger rhs";
}

def FoldViewsPass : RefPass<"ref-fold-views"> {
  let summary = "Read through reshapes, transposes and broadcasts";
}

def PushSlicesPass : RefPass<"ref-push-slices"> {
  let summary = "Compute only the part of a tensor that is read";
}

def NarrowStatesPass : RefPass<"ref-narrow-states"> {
  let summary = "Store appending states of f32 as f16";
  let options = [
    Option<"always", "always", "bool", "false",
           "Even if the module does not ask for it">,
  ];
}

def EvaluateConstantsPass : RefPass<"ref-evaluate-constants"> {
  let summary = "Compute now what depends on constants alone";
}

def LowerPrecisionPass : RefPass<"ref-lower-precision"> {
  let summary = "Round the weights or the operands of float products";
  let options = [
    Option<"weightBits", "weight-bits", "unsigned", "0",
           "Store constant weights in 4 or 8 bits">,
    Option<"computeBits", "compute-bits", "unsigned", "0",
           "Round operands to bf16 (16) or to integers (8)">,
  ];
}

def PreventTrapsPass : RefPass<"ref-prevent-traps"> {
  let summary = "Keep computed indices within their axes, and divisors from 0";
}
