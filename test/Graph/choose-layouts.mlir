// RUN: ref-opt %s --ref-normalize --ref-choose-layouts | FileCheck %s

!image = tensor<1x8x5x6xf32>
!filters = tensor<7x8x3x3xf32>
!result = tensor<1x7x3x4xf32>

// The op after the convolution follows its order, so only the edges transpose.
// CHECK-LABEL: @channels_go_last
// CHECK: %[[IMAGE:.*]] = linalg.generic {{.*}} ins(%arg0 : {{.*}} outs(%{{.*}} : tensor<1x5x6x8xf32>)
// CHECK: %[[SUMS:.*]] = linalg.generic {{.*}} ins(%[[IMAGE]], %arg1 : {{.*}} outs(%{{.*}} : tensor<1x3x4x7xf32>)
// CHECK: %[[POWERS:.*]] = linalg.generic {{.*}} ins(%[[SUMS]] : {{.*}} outs(%{{.*}} : tensor<1x3x4x7xf32>)
// CHECK: math.exp
// CHECK: %[[Y:.*]] = linalg.generic {{.*}} ins(%[[POWERS]] : {{.*}} outs(%{{.*}} : tensor<1x7x3x4xf32>)
// CHECK: return %[[Y]]
func.func @channels_go_last(%x: !image, %w: !filters, %start: !result) -> !result {
  %sums = linalg.conv_2d_nchw_fchw ins(%x, %w : !image, !filters) outs(%start : !result) -> !result
  %y = math.exp %sums : !result
  return %y : !result
}
