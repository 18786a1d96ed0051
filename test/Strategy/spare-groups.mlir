// The smaller the weights, the more of their products are added in 16 bits.
// RUN: ref-opt %s --convert-ref-to-linalg --ref-recognize-products \
// RUN:   --ref-schedule='triple=x86_64-linux-gnu cpu=haswell' | FileCheck %s --implicit-check-not=spare_groups

!q = tensor<256x256x!quant.uniform<i8:f32, 0.5>>
!sums = tensor<256x256xi32>

// CHECK-LABEL: @four_fit
// CHECK: dot = "pmaddubsw", {{.*}} paired_groups = true
func.func @four_fit(%x: !q) -> !sums {
  %bits = arith.constant dense<-32> : tensor<256x256xi8>
  %w = quant.scast %bits : tensor<256x256xi8> to !q
  %y = ref.batch_matmul %x, %w : (!q, !q) -> !sums
  return %y : !sums
}

// CHECK-LABEL: @two_fit
// CHECK: dot = "pmaddubsw", {{.*}} pack = true, prefetch
func.func @two_fit(%x: !q) -> !sums {
  %bits = arith.constant dense<33> : tensor<256x256xi8>
  %w = quant.scast %bits : tensor<256x256xi8> to !q
  %y = ref.batch_matmul %x, %w : (!q, !q) -> !sums
  return %y : !sums
}

// CHECK-LABEL: @one_fits
// CHECK: dot = "pmaddwd", {{.*}} pack = true
func.func @one_fits(%x: !q) -> !sums {
  %bits = arith.constant dense<65> : tensor<256x256xi8>
  %w = quant.scast %bits : tensor<256x256xi8> to !q
  %y = ref.batch_matmul %x, %w : (!q, !q) -> !sums
  return %y : !sums
}
