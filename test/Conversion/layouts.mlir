// Transposes and broadcasts become indexing maps, and copy nothing.
// RUN: ref-opt %s --convert-ref-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic

// CHECK-LABEL: @transposed_and_broadcast
// CHECK: linalg.generic
// CHECK-SAME: (d0, d1, d2, d3, d4) -> (d0, 0, d4, d2)>
// CHECK-SAME: (d0, d1, d2, d3, d4) -> (d1, d3, d4)>
// CHECK-SAME: (d0, d1, d2, d3, d4) -> (d0, d1, d2, d3)>
// CHECK-SAME: ins(%arg0, %arg1 :
func.func @transposed_and_broadcast(%a: tensor<2x1x4x5xf32>, %b: tensor<3x6x4xf32>) -> tensor<2x3x5x6xf32> {
  %c = ref.batch_matmul %a, %b {transpose_lhs, transpose_rhs}
      : (tensor<2x1x4x5xf32>, tensor<3x6x4xf32>) -> tensor<2x3x5x6xf32>
  return %c : tensor<2x3x5x6xf32>
}

// CHECK-LABEL: @channels_last
// CHECK: linalg.generic
// CHECK-SAME: (d0, d1, d2, d3) -> (d1, d3, d0)>
// CHECK-SAME: (d0, d1, d2, d3) -> (d3, d2, d0)>
// CHECK-SAME: (d0, d1, d2, d3) -> (d1, d2, d0)>
func.func @channels_last(%a: tensor<2x3x5xf32>, %b: tensor<3x4x5xf32>) -> tensor<2x4x5xf32> {
  %c = ref.batch_matmul %a, %b {channels_last} : (tensor<2x3x5xf32>, tensor<3x4x5xf32>) -> tensor<2x4x5xf32>
  return %c : tensor<2x4x5xf32>
}

// CHECK-LABEL: @input_read_as_rows
// CHECK: %[[ROWS:.*]] = tensor.expand_shape {{.*}} into tensor<6x4xf32>
// CHECK: linalg.generic {{.*}} ins(%[[ROWS]], %arg1 :
func.func @input_read_as_rows(%x: tensor<3x8xf32>, %w: tensor<4x5xf32>) -> tensor<6x5xf32> {
  %y = ref.fully_connected %x, %w : (tensor<3x8xf32>, tensor<4x5xf32>) -> tensor<6x5xf32>
  return %y : tensor<6x5xf32>
}

// CHECK-LABEL: @no_terms_give_zeros
// CHECK: %[[ZEROS:.*]] = linalg.fill
// CHECK: return %[[ZEROS]]
func.func @no_terms_give_zeros(%a: tensor<2x0xf32>, %b: tensor<0x3xf32>) -> tensor<2x3xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<2x0xf32>, tensor<0x3xf32>) -> tensor<2x3xf32>
  return %c : tensor<2x3xf32>
}

// A `?` that turns out to be 1 is read with a stride of 0.
// CHECK-LABEL: @size_may_be_one
// CHECK: cf.assert {{.*}} "ref.logical_binary: {{.*}}"
// CHECK: %[[MOVES:.*]] = arith.cmpi eq
// CHECK: %[[STRIDE:.*]] = arith.index_castui %[[MOVES]]
// CHECK: %[[P:.*]] = tensor.extract_slice %arg0[0] [5] [%[[STRIDE]]]
// CHECK: linalg.generic {{.*}} ins(%[[P]], %arg1 :
// CHECK: arith.xori
func.func @size_may_be_one(%p: tensor<?xi1>, %q: tensor<5xi1>) -> tensor<5xi1> {
  %r = ref.logical_binary xor %p, %q : (tensor<?xi1>, tensor<5xi1>) -> tensor<5xi1>
  return %r : tensor<5xi1>
}
