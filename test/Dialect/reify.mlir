// RUN: ref-opt %s --resolve-ranked-shaped-type-result-dims --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @matrix_axes
// CHECK-DAG: %[[C0:.*]] = arith.constant 0 : index
// CHECK-DAG: %[[C1:.*]] = arith.constant 1 : index
// CHECK-DAG: %[[M:.*]] = tensor.dim %arg0, %[[C1]]
// CHECK-DAG: %[[N:.*]] = tensor.dim %arg1, %[[C0]]
// CHECK: return %[[M]], %[[N]]
func.func @matrix_axes(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = ref.batch_matmul %a, %b {transpose_lhs, transpose_rhs} : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %m = tensor.dim %r, %c0 : tensor<?x?xf32>
  %n = tensor.dim %r, %c1 : tensor<?x?xf32>
  return %m, %n : index, index
}

// CHECK-LABEL: @rows
// CHECK-DAG: %[[K:.*]] = arith.constant 3 : index
// CHECK-DAG: %[[WIDTH:.*]] = arith.constant 6 : index
// CHECK: %[[HEIGHT:.*]] = tensor.dim %arg0
// CHECK: %[[ELEMENTS:.*]] = arith.muli %[[HEIGHT]], %[[WIDTH]]
// CHECK: %[[ROWS:.*]] = arith.divui %[[ELEMENTS]], %[[K]]
// CHECK: return %[[ROWS]]
func.func @rows(%x: tensor<?x6xf32>, %w: tensor<3x4xf32>) -> index {
  %c0 = arith.constant 0 : index
  %r = ref.fully_connected %x, %w : (tensor<?x6xf32>, tensor<3x4xf32>) -> tensor<?x4xf32>
  %rows = tensor.dim %r, %c0 : tensor<?x4xf32>
  return %rows : index
}

// Not the maximum: 1 against 0 gives 0.
// CHECK-LABEL: @broadcast
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1 : index
// CHECK-DAG: %[[P:.*]] = tensor.dim %arg0
// CHECK-DAG: %[[Q:.*]] = tensor.dim %arg1
// CHECK: %[[STRETCHES:.*]] = arith.cmpi eq, %[[P]], %[[ONE]]
// CHECK: %[[SIZE:.*]] = arith.select %[[STRETCHES]], %[[Q]], %[[P]]
// CHECK: return %[[SIZE]]
func.func @broadcast(%p: tensor<?xi1>, %q: tensor<?xi1>) -> index {
  %c0 = arith.constant 0 : index
  %r = ref.logical_binary or %p, %q : (tensor<?xi1>, tensor<?xi1>) -> tensor<?xi1>
  %size = tensor.dim %r, %c0 : tensor<?xi1>
  return %size : index
}
