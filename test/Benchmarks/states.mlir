// The benchmarks read ref-compile's header to find each state's buffer.

// REQUIRES: clang-22
// RUN: %python -B %S/Inputs/step.py %source/benchmarks %build/bin %s | FileCheck %s
// CHECK:      [10.0, 20.0, 1.0]
// CHECK-NEXT: [30.0, 40.0, 2.0]

func.func @main(%new: tensor<2x?xf32> {ref.name = "new", ref.dimensions = ["row", "added"]},
                %past: tensor<2x?xf32> {ref.name = "past", ref.dimensions = ["row", "length"]})
    -> (tensor<2x?xf32> {ref.name = "present"}) {
  %present = tensor.concat dim(1) %past, %new : (tensor<2x?xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>
  return %present : tensor<2x?xf32>
}
