#include "Admit/Advice.h"

#include "llvm/ADT/Twine.h"

using llvm::StringLiteral;

constexpr StringLiteral kControlFlow =
    "IREE's --iree-stablehlo-legalize-control-flow";

/// By the start of an op's name. The first that fits counts.
constexpr std::pair<StringLiteral, StringLiteral> kLowerings[] = {
    {"stablehlo.while", kControlFlow},
    {"stablehlo.if", kControlFlow},
    {"stablehlo.case", kControlFlow},
    {"stablehlo.composite",
     "StableHLO's --stablehlo-legalize-composite-to-call"},
    {"stablehlo.", "StableHLO's --stablehlo-legalize-to-linalg"},
    {"chlo.", "StableHLO's --chlo-legalize-to-stablehlo"},
    {"torch.",
     "torch-mlir's --torch-backend-to-linalg-on-tensors-backend-pipeline"},
    {"tm_tensor.", "torch-mlir's --torch-backend-to-tosa-backend-pipeline in "
                   "place of the one to linalg"},
    {"shape.", "--remove-shape-constraints --convert-shape-to-std"},
    {"affine.", "--lower-affine"},
    {"complex.", "--convert-complex-to-standard"},
    {"cf.", "--lift-cf-to-scf"},
    {"arith.scaling", "--arith-expand"},
};

std::string mlir::ref::adviceFor(llvm::StringRef op) {
  // No tool lowers these to linalg on tensors.
  if (op == "stablehlo.sort" || op == "stablehlo.scatter")
    return "";
  // The parser meets this before it is done with the op around it.
  if (op == "stablehlo.return")
    return ("; if it ends a branch, lower that first, with " + kControlFlow)
        .str();
  for (auto [start, passes] : kLowerings)
    if (op.starts_with(start))
      return ("; lower it first, with " + passes).str();
  return "";
}
