// An op in the syntax of a dialect that RefOps lacks is refused by name, with advice.

// RUN: not ref-runner %s 2>&1 | FileCheck %s --implicit-check-not=note
// CHECK: other-dialects.mlir:[[@LINE+2]]:8: 'stablehlo.add' cannot be compiled; lower it first, with StableHLO's --stablehlo-legalize-to-linalg
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = stablehlo.add %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
