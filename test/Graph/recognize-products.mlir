// RUN: ref-opt %s --ref-normalize --ref-recognize-products --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=reduction

// CHECK-LABEL: @start_is_added_afterwards
// CHECK: %[[SUMS:.*]] = ref_graph.product
// CHECK: ins(%[[SUMS]], %arg1 :
// CHECK: arith.addf
func.func @start_is_added_afterwards(%x: tensor<2x2xf32>, %start: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %y = linalg.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%start : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// The matrix becomes the rhs, and the vector one row.
// CHECK-LABEL: @matvec
// CHECK: ref_graph.product {indexing_maps = [{{.*}} -> (d0, d2)>, {{.*}} -> (d1, d2)>, {{.*}} -> (d0, d1)>]}
// CHECK-SAME: %arg0 : tensor<1x3xf32>, tensor<5x3xf32>) outs(%{{.*}} : tensor<1x5xf32>)
func.func @matvec(%w: tensor<5x3xf32>, %x: tensor<3xf32>) -> tensor<5xf32> {
  %zeros = arith.constant dense<0.0> : tensor<5xf32>
  %y = linalg.matvec ins(%w, %x : tensor<5x3xf32>, tensor<3xf32>) outs(%zeros : tensor<5xf32>) -> tensor<5xf32>
  return %y : tensor<5xf32>
}

// CHECK-LABEL: @two_summed_axes_become_one
// CHECK: ref_graph.product {{.*}} : tensor<2x21xf32>, tensor<5x21xf32>)
func.func @two_summed_axes_become_one(%a: tensor<7x2x3xf32>, %b: tensor<7x3x5xf32>) -> tensor<2x5xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x5xf32>
  %y = linalg.batch_reduce_matmul ins(%a, %b : tensor<7x2x3xf32>, tensor<7x3x5xf32>)
      outs(%zeros : tensor<2x5xf32>) -> tensor<2x5xf32>
  return %y : tensor<2x5xf32>
}

// CHECK-LABEL: @halves_sum_in_f32
// CHECK: ref_graph.sum {{.*}} : f16, f16 -> f32
func.func @halves_sum_in_f32(%x: tensor<2x2xf16>) -> tensor<2x2xf16> {
  %y = linalg.matmul ins(%x, %x : tensor<2x2xf16>, tensor<2x2xf16>) outs(%x : tensor<2x2xf16>) -> tensor<2x2xf16>
  return %y : tensor<2x2xf16>
}

// CHECK-LABEL: @one_sum_is_a_loop_nest
// CHECK: linalg.generic {{.*}}reduction
func.func @one_sum_is_a_loop_nest(%x: tensor<9xf32>, %start: tensor<f32>) -> tensor<f32> {
  %y = linalg.dot ins(%x, %x : tensor<9xf32>, tensor<9xf32>) outs(%start : tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
