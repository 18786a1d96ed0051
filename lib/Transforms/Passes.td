// The stages of --ref-to-llvm that obey a schedule or need none, in order.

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

def SelectEntryPass : RefPass<"ref-select-entry"> {
  let summary = "Make every function but one private";
  let options = [Option<"entry", "entry", "std::string", "", "The one to keep">];
}

def DropFlagsPass : RefPass<"ref-drop-flags"> {
  let summary = "Drop the fastmath, overflow and exact flags of upstream ops";
}

def RefuseUnsupportedPass : RefPass<"ref-refuse-unsupported"> {
  let summary = "Name each op and type that the later stages cannot compile";
}

def CheckSizesPass : RefPass<"ref-check-sizes"> {
  let summary = "Check, before anything folds, that run-time sizes agree";
}

def NormalizePass : RefPass<"ref-normalize"> {
  let summary = "Express upstream tensor computations as linalg.generic";
}

def PreventTrapsPass : RefPass<"ref-prevent-traps"> {
  let summary = "Keep computed indices within their axes, and divisors from 0";
}

def PrepareProductsPass : RefPass<"ref-prepare-products"> {
  let summary = "Give each product the operands that its instruction wants";
}

def FusePass : RefPass<"ref-fuse"> {
  let summary = "Fuse elementwise ops into each other and into products";
}

def PackConstantsPass : RefPass<"ref-pack-constants"> {
  let summary = "Lay out constant weights in the order that a kernel reads";
}

def BindBuffersPass : RefPass<"ref-bind-buffers"> {
  let summary = "Make entries take the caller's buffers and return a status";
}

def BufferizePass : RefPass<"ref-bufferize"> {
  let summary = "Turn tensors into buffers, computing results in place";
}

def OutlineKernelsPass : RefPass<"ref-outline-kernels"> {
  let summary = "Move each linalg op into a function; equal ones share it";
  let options = [Option<"profile", "profile", "bool", "false", "Time each call">];
}

def PlanWorkspacePass : RefPass<"ref-plan-workspace"> {
  let summary = "Place every temporary in the caller's workspace";
  let options = [Option<"pointerBits", "pointer-bits", "unsigned", "64",
                        "The width of size_t">];
}

def GenerateKernelsPass : RefPass<"ref-generate-kernels"> {
  let summary = "Emit the vector loops that each op's schedule describes";
  let dependentDialects = upstreamDialects # ["::mlir::LLVM::LLVMDialect"];
}

def ShareThreadsPass : RefPass<"ref-share-threads"> {
  let summary = "Run consecutive parallel kernels in one OpenMP region";
  let dependentDialects = ["::mlir::omp::OpenMPDialect"];
}

def ExpandMathPass : RefPass<"ref-expand-math"> {
  let summary = "Rewrite arithmetic that would otherwise become library calls";
  let options = [
    Option<"convertsF16", "converts-f16", "bool", "false",
           "The CPU converts between f16 and f32">,
    Option<"narrowsBF16", "narrows-bf16", "bool", "false",
           "The CPU rounds f32 to bf16">,
    Option<"roundsToEven", "rounds-to-even", "bool", "false",
           "The CPU rounds floats to whole numbers">,
    Option<"fusesMultiplyAdd", "fuses-multiply-add", "bool", "false",
           "The CPU has a fused multiply-add">,
  ];
}

def ReportChecksPass : RefPass<"ref-report-checks"> {
  let summary = "Turn each failed check into an early return of its status";
}
