// NaN on both sides matches, but shows little, so --check says how often.

// RUN: ref-runner %s --check --input 3xf32=-1,4,-9 2>&1 | FileCheck %s
// CHECK: note: 2 of 3 elements of 'result0' are NaN on both sides
// CHECK: the results match the reference

// RUN: ref-runner %s --check --input 3xf32=1,4,9 2>&1 | not grep note

func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = math.sqrt %x : tensor<3xf32>
  return %y : tensor<3xf32>
}
