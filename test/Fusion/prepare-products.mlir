// RUN: ref-opt %s --convert-ref-to-linalg --ref-recognize-products --ref-prepare-products --canonicalize | FileCheck %s

!x = tensor<1x2x!quant.uniform<i8:f32, 1.0:3>>
!plain = tensor<1x2x!quant.uniform<i8:f32, 1.0>>
!w = tensor<2x2x!quant.uniform<i8:f32, 1.0>>
!shifted_w = tensor<2x2x!quant.uniform<i8:f32, 1.0:5>>
!sums = tensor<1x2xi32>

// The input moves up by 128, and its zero point to 131. The correction is 131
// times the columns' sums: 524 = 0x20C and 786 = 0x312.
// CHECK-LABEL: @vpdpbusd_takes_an_unsigned_input
// CHECK: %[[CORRECTION:.*]] = arith.constant dense_resource<[[NAME:.*]]> : tensor<2xi32>
// CHECK: arith.subi %in, %c-128_i8
// CHECK: %[[SUMS:.*]] = ref_graph.product {{.*}}dot = "vpdpbusd"
// CHECK-NEXT: ^bb0
// CHECK-NEXT: ref_graph.sum {{.*}} {lhs_unsigned} : i8, i8 -> i32
// CHECK: ins(%[[SUMS]], %[[CORRECTION]] :
// CHECK: arith.subi
func.func @vpdpbusd_takes_an_unsigned_input(%x: !x) -> !sums {
  %bits = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %w = quant.scast %bits : tensor<2x2xi8> to !w
  %y = ref.batch_matmul %x, %w {ref.schedule = {dot = "vpdpbusd"}} : (!x, !w) -> !sums
  return %y : !sums
}

// CHECK-LABEL: @widening_absorbs_the_zero_point
// CHECK: arith.subi %{{.*}}, %c3_i16
// CHECK: %[[SUMS:.*]] = ref_graph.product {{.*}}dot = "pmaddwd"{{.*}} : tensor<1x2xi16>, tensor<2x2xi8>)
// CHECK: return %[[SUMS]]
func.func @widening_absorbs_the_zero_point(%x: !x, %w: !w) -> !sums {
  %y = ref.batch_matmul %x, %w {ref.schedule = {dot = "pmaddwd"}} : (!x, !w) -> !sums
  return %y : !sums
}

// CHECK-LABEL: @weights_zero_point_needs_row_sums
// CHECK: %[[ROWS:.*]] = linalg.generic {{.*}}"reduction"]} ins(%arg0 : tensor<1x2xi8>)
// CHECK: %[[SUMS:.*]] = ref_graph.product {{.*}}dot = "sdot"{{.*}} ins(%arg0, %arg1 :
// CHECK: ins(%[[SUMS]], %[[ROWS]], %c5_i32 :
func.func @weights_zero_point_needs_row_sums(%x: !plain, %w: !shifted_w) -> !sums {
  %y = ref.batch_matmul %x, %w {ref.schedule = {dot = "sdot"}} : (!plain, !shifted_w) -> !sums
  return %y : !sums
}

// CHECK-LABEL: @steps_of_k_are_brought_together
// CHECK: %[[COPY:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<4x3xbf16>) outs(%{{.*}} : tensor<3x4xbf16>)
// CHECK: dot = "vdpbf16ps"{{.*}} ins(%[[COPY]], %arg0 :
func.func @steps_of_k_are_brought_together(%a: tensor<4x3xbf16>) -> tensor<3x3xf32> {
  %c = ref.batch_matmul %a, %a {transpose_lhs, ref.schedule = {dot = "vdpbf16ps"}}
      : (tensor<4x3xbf16>, tensor<4x3xbf16>) -> tensor<3x3xf32>
  return %c : tensor<3x3xf32>
}

// CHECK-LABEL: @only_the_input_is_widened_ahead
// CHECK: dot = "fma"{{.*}} ins(%{{.*}}, %arg0 : tensor<2x2xf32>, tensor<2x2xf16>)
func.func @only_the_input_is_widened_ahead(%a: tensor<2x2xf16>) -> tensor<2x2xf32> {
  %c = ref.batch_matmul %a, %a {ref.schedule = {dot = "fma"}} : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf32>
  return %c : tensor<2x2xf32>
}

// CHECK: dialect_resources
// CHECK: [[NAME]]: "0x400000000C02000012030000"
