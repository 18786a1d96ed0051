// RUN: ref-opt %s --convert-ref-to-linalg | FileCheck %s

// CHECK-LABEL: @halves_are_narrowed_once
// CHECK-COUNT-2: arith.extf {{.*}} : f16 to f32
// CHECK: arith.mulf {{.*}} : f32
// CHECK: arith.addf {{.*}} : f32
// CHECK: linalg.generic
// CHECK: arith.addf {{.*}} : f32
// CHECK: arith.select
// CHECK: arith.truncf {{.*}} : f32 to f16
// CHECK-NEXT: linalg.yield
func.func @halves_are_narrowed_once(%x: tensor<2x3xf16>, %w: tensor<3x4xf16>, %b: tensor<4xf32>) -> tensor<2x4xf16> {
  %y = ref.fully_connected %x, %w, %b {activation = #ref.activation<relu>}
      : (tensor<2x3xf16>, tensor<3x4xf16>, tensor<4xf32>) -> tensor<2x4xf16>
  return %y : tensor<2x4xf16>
}

// 33025 * 255 * 255 is just below 2^31.
!u8 = !quant.uniform<u8:f32, 0.5>
// CHECK-LABEL: @sums_that_fit(%arg0: tensor<1x33025xi8>)
// CHECK: arith.extui {{.*}} : i8 to i32
// CHECK-NOT: i64
func.func @sums_that_fit(%x: tensor<1x33025x!u8>) -> tensor<1x1xi32> {
  %y = ref.batch_matmul %x, %x {transpose_rhs} : (tensor<1x33025x!u8>, tensor<1x33025x!u8>) -> tensor<1x1xi32>
  return %y : tensor<1x1xi32>
}

// CHECK-LABEL: @sums_that_may_not
// CHECK: arith.extui {{.*}} : i8 to i64
// CHECK: arith.minsi
// CHECK: arith.trunci {{.*}} : i64 to i32
func.func @sums_that_may_not(%x: tensor<1x33026x!u8>) -> tensor<1x1xi32> {
  %y = ref.batch_matmul %x, %x {transpose_rhs} : (tensor<1x33026x!u8>, tensor<1x33026x!u8>) -> tensor<1x1xi32>
  return %y : tensor<1x1xi32>
}

// 10 * 0.0625 / (0.5 * 0.5) is a tie, and 2 is its even neighbour.
!bias = !quant.uniform<i32:f32, 0.0625>
// CHECK-LABEL: @constant_bias_is_rescaled
// CHECK: arith.constant dense<[2, -4]> : tensor<2xi32>
// CHECK: math.roundeven
func.func @constant_bias_is_rescaled(%x: tensor<2x2x!u8>) -> tensor<2x2x!u8> {
  %bits = arith.constant dense<[10, -16]> : tensor<2xi32>
  %b = quant.scast %bits : tensor<2xi32> to tensor<2x!bias>
  %y = ref.fully_connected %x, %x, %b : (tensor<2x2x!u8>, tensor<2x2x!u8>, tensor<2x!bias>) -> tensor<2x2x!u8>
  return %y : tensor<2x2x!u8>
}
