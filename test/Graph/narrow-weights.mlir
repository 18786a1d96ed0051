// RUN: ref-opt %s --convert-ref-to-linalg --ref-normalize --ref-recognize-products --ref-narrow-weights | FileCheck %s
// RUN: ref-runner %s --entry halves --optimize size --check
// RUN: ref-runner %s --entry bytes --optimize size --check

// CHECK-LABEL: @halves
// CHECK: ref_graph.sum {{.*}} : f32, f16 -> f32
func.func @halves(%x: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %w = arith.constant dense<[
      [0.25, 0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 0.0],
      [-1.75, -3.5, -7.0, -14.0, -21.0, -28.0, -35.0, -0.0],
      [-1.75, -3.5, -7.0, -14.0, -21.0, -28.0, -35.0, -0.0],
      [-1.75, -3.5, -7.0, -14.0, -21.0, -28.0, -35.0, -0.0],
      [0.75, 1.5, 3.0, 6.0, 9.0, 12.0, 15.0, 0.0],
      [0.75, 1.5, 3.0, 6.0, 9.0, 12.0, 15.0, 0.0],
      [0.75, 1.5, 3.0, 6.0, 9.0, 12.0, 15.0, 0.0],
      [0.75, 1.5, 3.0, 6.0, 9.0, 12.0, 15.0, 0.0]]> : tensor<8x8xf32>
  %y = ref.batch_matmul %x, %w : (tensor<3x8xf32>, tensor<8x8xf32>) -> tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}

// CHECK-LABEL: @bytes
// CHECK: ref_graph.sum {{.*}} : f32, i8 -> f32
// CHECK: arith.mulf
func.func @bytes(%x: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %w = arith.constant dense<[
      [-12.7, -25.4, -38.1, -88.9, -1.27, -3.81, -114.3, -0.0],
      [0.5, 1.0, 1.5, 3.5, 0.05, 0.15, 4.5, 0.0],
      [0.5, 1.0, 1.5, 3.5, 0.05, 0.15, 4.5, 0.0],
      [0.5, 1.0, 1.5, 3.5, 0.05, 0.15, 4.5, 0.0],
      [2.0, 4.0, 6.0, 14.0, 0.2, 0.6, 18.0, 0.0],
      [2.0, 4.0, 6.0, 14.0, 0.2, 0.6, 18.0, 0.0],
      [2.0, 4.0, 6.0, 14.0, 0.2, 0.6, 18.0, 0.0],
      [2.0, 4.0, 6.0, 14.0, 0.2, 0.6, 18.0, 0.0]]> : tensor<8x8xf32>
  %y = ref.batch_matmul %x, %w : (tensor<3x8xf32>, tensor<8x8xf32>) -> tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}

// CHECK-LABEL: @others
// CHECK: ref_graph.sum {{.*}} : f32, f32 -> f32
func.func @others(%x: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %w = arith.constant dense<[
      [-12.7, -25.4, -38.1, -88.9, -1.27, -3.81, -114.3, -0.0],
      [0.5001, 1.0002, 1.5003, 3.5007, 0.05001, 0.15003, 4.5009, 0.0],
      [0.5001, 1.0002, 1.5003, 3.5007, 0.05001, 0.15003, 4.5009, 0.0],
      [0.5001, 1.0002, 1.5003, 3.5007, 0.05001, 0.15003, 4.5009, 0.0],
      [2.0, 4.0, 6.0, 14.0, 0.2, 0.6, 18.0, 0.0],
      [2.0, 4.0, 6.0, 14.0, 0.2, 0.6, 18.0, 0.0],
      [2.0, 4.0, 6.0, 14.0, 0.2, 0.6, 18.0, 0.0],
      [2.0, 4.0, 6.0, 14.0, 0.2, 0.6, 18.0, 0.0]]> : tensor<8x8xf32>
  %y = ref.batch_matmul %x, %w : (tensor<3x8xf32>, tensor<8x8xf32>) -> tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}
