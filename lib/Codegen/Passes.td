// From ops on buffers to vector loops and threads.

include "Support/RefPass.td"

def GenerateKernelsPass : RefPass<"ref-generate-kernels"> {
  let summary = "Emit the vector loops that each op's schedule describes";
  let options = [Option<"countsInWords", "counts-in-words", "bool", "false",
                        "No buffer has 2^31 bytes, so loops count in 32 bits">];
  let dependentDialects = upstreamDialects # ["::mlir::LLVM::LLVMDialect"];
}

def LeaveLoopsPass : RefPass<"ref-leave-loops"> {
  let summary = "Give each scf.while its condition back";
}

def ShareThreadsPass : RefPass<"ref-share-threads"> {
  let summary = "Put each run of kernels into functions, and into one OpenMP region";
  let dependentDialects = upstreamDialects # ["::mlir::LLVM::LLVMDialect",
                                              "::mlir::omp::OpenMPDialect"];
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
    Option<"convertsToNearest", "converts-to-nearest", "bool", "false",
           "LLVM's lrint of f32 lanes is one instruction">,
    Option<"fusesMultiplyAdd", "fuses-multiply-add", "bool", "false",
           "The CPU has a fused multiply-add">,
    Option<"hasVcvtr", "has-vcvtr", "bool", "false",
           "Round f32 lanes to integers one by one, with Arm's vcvtr">,
    Option<"convertsI64ByLane", "converts-i64-by-lane", "bool", "false",
           "The CPU has vectors of f64, but takes i64 to f32 one by one">,
  ];
}

def ExpandViewsPass : RefPass<"ref-expand-views"> {
  let summary = "Turn each view, and each kernel's argument, into a pointer and indices";
  let dependentDialects = upstreamDialects # ["::mlir::LLVM::LLVMDialect"];
}

def ReportChecksPass : RefPass<"ref-report-checks"> {
  let summary = "Turn each failed check into an early return of its status";
}

def NameTargetPass : RefPass<"ref-name-target"> {
  let summary = "Write the triple and the CPU into a module of the LLVM dialect";
  let options = [
    Option<"triple", "triple", "std::string", "", "As for --ref-to-llvm">,
    Option<"cpu", "cpu", "std::string", "", "As for --ref-to-llvm">,
    Option<"features", "features", "std::string", "", "As for --ref-to-llvm">,
  ];
}
