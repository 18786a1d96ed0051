// RUN: ref-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @toggles_both
// CHECK-NEXT: ref.batch_matmul %arg0, %arg1 {transpose_lhs} : (tensor<7x3x2xf32>, tensor<3x4xf32>)
func.func @toggles_both(%a: tensor<7x3x2xf32>, %b: tensor<3x4xf32>) -> tensor<7x2x4xf32> {
  %ea = tensor.empty() : tensor<7x2x3xf32>
  %eb = tensor.empty() : tensor<4x3xf32>
  %ta = linalg.transpose ins(%a : tensor<7x3x2xf32>) outs(%ea : tensor<7x2x3xf32>) permutation = [0, 2, 1]
  %tb = linalg.transpose ins(%b : tensor<3x4xf32>) outs(%eb : tensor<4x3xf32>) permutation = [1, 0]
  %r = ref.batch_matmul %ta, %tb {transpose_rhs} : (tensor<7x2x3xf32>, tensor<4x3xf32>) -> tensor<7x2x4xf32>
  return %r : tensor<7x2x4xf32>
}

// Only the second transpose swaps the matrix axes of this layout.
// CHECK-LABEL: @channels_last
// CHECK: %[[KEPT:.*]] = linalg.transpose ins(%arg0
// CHECK-NEXT: ref.batch_matmul %[[KEPT]], %arg0 {channels_last, transpose_rhs}
func.func @channels_last(%a: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %e = tensor.empty() : tensor<2x2x2xf32>
  %s = linalg.transpose ins(%a : tensor<2x2x2xf32>) outs(%e : tensor<2x2x2xf32>) permutation = [0, 2, 1]
  %t = linalg.transpose ins(%a : tensor<2x2x2xf32>) outs(%e : tensor<2x2x2xf32>) permutation = [1, 0, 2]
  %r = ref.batch_matmul %s, %t {channels_last} : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  return %r : tensor<2x2x2xf32>
}

// CHECK-LABEL: @not_for_an_adjugate
// CHECK: %[[KEPT:.*]] = linalg.transpose
// CHECK-NEXT: ref.batch_matmul %[[KEPT]], %arg0 {adjugate_lhs, transpose_rhs}
func.func @not_for_an_adjugate(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %e = tensor.empty() : tensor<2x2xf32>
  %t = linalg.transpose ins(%a : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) permutation = [1, 0]
  %r = ref.batch_matmul %t, %t {adjugate_lhs} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// CHECK-LABEL: @weights_but_not_input
// CHECK: %[[KEPT:.*]] = linalg.transpose
// CHECK-NEXT: ref.fully_connected %[[KEPT]], %arg0 {transpose_weights}
func.func @weights_but_not_input(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %e = tensor.empty() : tensor<2x2xf32>
  %t = linalg.transpose ins(%a : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) permutation = [1, 0]
  %r = ref.fully_connected %t, %t : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

!w = !quant.uniform<i8:f32:1, {0.5, 0.25}>

// CHECK-LABEL: @not_for_per_axis
// CHECK: %[[KEPT:.*]] = linalg.transpose
// CHECK-NEXT: ref.fully_connected %arg0, %[[KEPT]] :
func.func @not_for_per_axis(%x: tensor<2x2xf32>, %w: tensor<2x2x!w>) -> tensor<2x2xf32> {
  %e = tensor.empty() : tensor<2x2x!w>
  %t = linalg.transpose ins(%w : tensor<2x2x!w>) outs(%e : tensor<2x2x!w>) permutation = [1, 0]
  %r = ref.fully_connected %x, %t : (tensor<2x2xf32>, tensor<2x2x!w>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
