#ifndef REFOPS_CONVERSION_PASSES_TD
#define REFOPS_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerQuantCastsPass : Pass<"ref-lower-quant-casts"> {
  let summary = "Lower quant.qcast and quant.dcast, rounding and saturating";
  let description = [{
    Run this before anything that folds: upstream folds `dcast(qcast(x))` to
    `x`, which drops the rounding.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect",
  ];
}

def ConvertRefToLinalgPass : Pass<"convert-ref-to-linalg", "::mlir::ModuleOp"> {
  let summary = "Lower the ref dialect to plain linalg on tensors";
  let description = [{
    Also lowers the quant casts, and replaces each quantized type by its storage
    type, in function signatures too. Nothing in the result depends on a target.
  }];
  let options = [
    Option<"checkSizes", "check-sizes", "bool", "true",
           "Emit a cf.assert for each rule that a `?` size could break">
  ];
  let dependentDialects = LowerQuantCastsPass.dependentDialects # [
    "::mlir::cf::ControlFlowDialect",
    "::mlir::scf::SCFDialect",
  ];
}

#endif // REFOPS_CONVERSION_PASSES_TD
