// A residual block on bytes, whose three live images take 3 x 4,096 bytes, and
// whose weights take 5,552.

!image = tensor<1x16x16x16xi8>
!padded = tensor<1x18x18x16xi8>
!sums = tensor<1x16x16x16xi32>
!reals = tensor<1x16x16x16xf32>
!steps = tensor<1x16x16x16x!quant.uniform<i8:f32, 1024.0:-3>>

func.func private @pad(%x: !image) -> !padded {
  %zero = arith.constant -3 : i8
  %y = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %zero : i8
  } : !image to !padded
  return %y : !padded
}

func.func private @round(%x: !reals) -> !image {
  %steps = quant.qcast %x : !reals to !steps
  %y = quant.scast %steps : !steps to !image
  return %y : !image
}

func.func private @rescale(%sums: !sums) -> !image {
  %reals = arith.sitofp %sums : !sums to !reals
  %y = call @round(%reals) : (!reals) -> !image
  return %y : !image
}

func.func private @real(%x: !image) -> !reals {
  %steps = quant.scast %x : !image to !steps
  %y = quant.dcast %steps : !steps to !reals
  return %y : !reals
}

func.func private @convolve(%x: !image, %w: tensor<3x3x16x16xi8>) -> !image {
  %zeros = arith.constant dense<0> : !sums
  %zero = arith.constant -3 : i32
  %none = arith.constant 0 : i32
  %padded = call @pad(%x) : (!image) -> !padded
  %sums = linalg.conv_2d_nhwc_hwcf_q ins(%padded, %w, %zero, %none : !padded, tensor<3x3x16x16xi8>, i32, i32)
      outs(%zeros : !sums) -> !sums
  %y = call @rescale(%sums) : (!sums) -> !image
  return %y : !image
}

func.func @main(%x: tensor<1x18x18x3xi8>) -> !image {
  %zeros = arith.constant dense<0> : !sums
  %w0 = arith.constant dense<RANDOM> : tensor<3x3x3x16xi8>
  %w1 = arith.constant dense<RANDOM> : tensor<3x3x16x16xi8>
  %w2 = arith.constant dense<RANDOM> : tensor<3x3x16x16xi8>
  %w3 = arith.constant dense<RANDOM> : tensor<1x1x16x16xi8>
  %w4 = arith.constant dense<RANDOM> : tensor<4x4x16xi8>
  %stem = linalg.conv_2d_nhwc_hwcf ins(%x, %w0 : tensor<1x18x18x3xi8>, tensor<3x3x3x16xi8>) outs(%zeros : !sums) -> !sums
  %a = call @rescale(%stem) : (!sums) -> !image
  %b = call @convolve(%a, %w1) : (!image, tensor<3x3x16x16xi8>) -> !image
  %c = call @convolve(%b, %w2) : (!image, tensor<3x3x16x16xi8>) -> !image
  %side = linalg.conv_2d_nhwc_hwcf ins(%a, %w3 : !image, tensor<1x1x16x16xi8>) outs(%zeros : !sums) -> !sums
  %d = call @rescale(%side) : (!sums) -> !image
  %left = call @real(%c) : (!image) -> !reals
  %right = call @real(%d) : (!image) -> !reals
  %both = arith.addf %left, %right : !reals
  %e = call @round(%both) : (!reals) -> !image
  %zero = arith.constant 0 : i8
  %wide = tensor.pad %e low[0, 1, 1, 0] high[0, 2, 2, 0] {
  ^bb0(%n: index, %h: index, %w: index, %k: index):
    tensor.yield %zero : i8
  } : !image to tensor<1x19x19x16xi8>
  %last = linalg.depthwise_conv_2d_nhwc_hwc ins(%wide, %w4 : tensor<1x19x19x16xi8>, tensor<4x4x16xi8>) outs(%zeros : !sums) -> !sums
  %y = call @rescale(%last) : (!sums) -> !image
  return %y : !image
}
