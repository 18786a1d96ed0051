// What the passes of every stage have in common.

include "mlir/Pass/PassBase.td"

defvar upstreamDialects = [
  "::mlir::affine::AffineDialect",
  "::mlir::arith::ArithDialect",
  "::mlir::bufferization::BufferizationDialect",
  "::mlir::cf::ControlFlowDialect",
  "::mlir::func::FuncDialect",
  "::mlir::linalg::LinalgDialect",
  "::mlir::math::MathDialect",
  "::mlir::memref::MemRefDialect",
  "::mlir::scf::SCFDialect",
  "::mlir::tensor::TensorDialect",
  "::mlir::vector::VectorDialect",
];

class RefPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = upstreamDialects;
}
