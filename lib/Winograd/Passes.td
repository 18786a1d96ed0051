include "Support/RefPass.td"

def WinogradPass : RefPass<"ref-winograd"> {
  let summary = "Compute convolutions with fewer multiplies, where that pays";
  let dependentDialects = upstreamDialects # ["::mlir::ref::GraphDialect"];
  let options = [
    Option<"triple", "triple", "std::string", "", "As for --ref-to-llvm">,
    Option<"cpu", "cpu", "std::string", "", "As for --ref-to-llvm">,
    Option<"features", "mattr", "std::string", "", "As for --ref-to-llvm">,
    Option<"largestPatch", "largest-patch", "unsigned", "2",
           "The most results along an axis of a patch">,
  ];
}
