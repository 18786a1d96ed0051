// RUN: ref-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @through_a_chain
// CHECK-NEXT: ref.fully_connected %arg0, %arg1 : (tensor<2x6xf32>, tensor<3x4xf32>) -> tensor<4x4xf32>
// CHECK-NEXT: ref.batch_matmul {{.*}} -> tensor<4x3xf32>
// CHECK-NEXT: tensor.cast {{.*}} to tensor<?x?xf32>
func.func @through_a_chain(%x: tensor<2x6xf32>, %w: tensor<3x4xf32>) -> tensor<?x?xf32> {
  %hidden = tensor.cast %x : tensor<2x6xf32> to tensor<?x?xf32>
  %y = ref.fully_connected %hidden, %w : (tensor<?x?xf32>, tensor<3x4xf32>) -> tensor<?x?xf32>
  %z = ref.batch_matmul %y, %w {transpose_rhs} : (tensor<?x?xf32>, tensor<3x4xf32>) -> tensor<?x?xf32>
  return %z : tensor<?x?xf32>
}

// Against 1 a `?` stays unknown; against any other size it is that size.
// CHECK-LABEL: @broadcast
// CHECK-NEXT: ref.logical_binary {{.*}} -> tensor<?x5x0xi1>
func.func @broadcast(%p: tensor<?x?x?xi1>, %q: tensor<1x5x0xi1>) -> tensor<?x?x?xi1> {
  %r = ref.logical_binary and %p, %q : (tensor<?x?x?xi1>, tensor<1x5x0xi1>) -> tensor<?x?x?xi1>
  return %r : tensor<?x?x?xi1>
}

// CHECK-LABEL: @n_from_bias_and_declared_rows
// CHECK-NEXT: ref.fully_connected {{.*}} -> tensor<9x4xf32>
func.func @n_from_bias_and_declared_rows(%x: tensor<?x?xf32>, %b: tensor<4xf32>) -> tensor<9x?xf32> {
  %r = ref.fully_connected %x, %x, %b : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<4xf32>) -> tensor<9x?xf32>
  return %r : tensor<9x?xf32>
}

// Dropping the cast would make the op invalid.
// CHECK-LABEL: @mismatch_is_left_for_run_time
// CHECK-NEXT: tensor.cast
// CHECK-NEXT: ref.batch_matmul {{.*}} (tensor<2x?xf32>, tensor<2x3xf32>)
func.func @mismatch_is_left_for_run_time(%a: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %hidden = tensor.cast %a : tensor<2x3xf32> to tensor<2x?xf32>
  %r = ref.batch_matmul %hidden, %a : (tensor<2x?xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}
