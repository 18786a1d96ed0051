// A convolution's weights are widened ahead, unless size matters most.

// DEFINE: %{graph} = ref-opt %s --ref-lower-quant-casts --inline --symbol-dce --ref-normalize
// DEFINE: %{rest} = --ref-recognize-products --ref-evaluate-constants --canonicalize
// RUN: %{graph} --ref-isolate-products %{rest} | FileCheck %s --check-prefix=WIDE --implicit-check-not=linalg.generic
// RUN: %{graph} --ref-isolate-products=optimize-size %{rest} | FileCheck %s
// RUN: ref-runner %s --entry halves --optimize size --check
// RUN: ref-runner %s --entry bytes --optimize size --check

// WIDE-COUNT-2: ref_graph.sum {{.*}} : f32, f32 -> f32

func.func private @convolve(%x: tensor<1x9x2xf32>, %w: tensor<2x2x3xf32>) -> tensor<1x8x3xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x8x3xf32>
  %y = linalg.conv_1d_nwc_wcf ins(%x, %w : tensor<1x9x2xf32>, tensor<2x2x3xf32>) outs(%zeros : tensor<1x8x3xf32>) -> tensor<1x8x3xf32>
  return %y : tensor<1x8x3xf32>
}

// CHECK-LABEL: @halves
// CHECK: ref_graph.sum {{.*}} : f32, f16 -> f32
func.func @halves(%x: tensor<1x9x2xf32>) -> tensor<1x8x3xf32> {
  %stored = arith.constant dense_resource<halves> : tensor<2x2x3xf16>
  %w = arith.extf %stored : tensor<2x2x3xf16> to tensor<2x2x3xf32>
  %y = call @convolve(%x, %w) : (tensor<1x9x2xf32>, tensor<2x2x3xf32>) -> tensor<1x8x3xf32>
  return %y : tensor<1x8x3xf32>
}

// CHECK-LABEL: @bytes
// CHECK: ref_graph.sum {{.*}} : f32, i8 -> f32
// CHECK: arith.mulf
!bytes = tensor<2x2x3x!quant.uniform<i8:f32:2, {0.5, 0.1, 3.0}>>
func.func @bytes(%x: tensor<1x9x2xf32>) -> tensor<1x8x3xf32> {
  %stored = arith.constant dense<[[[1, -2, 3], [-128, 5, 6]], [[7, 127, -9], [0, 11, 12]]]> : tensor<2x2x3xi8>
  %q = quant.scast %stored : tensor<2x2x3xi8> to !bytes
  %w = quant.dcast %q : !bytes to tensor<2x2x3xf32>
  %y = call @convolve(%x, %w) : (tensor<1x9x2xf32>, tensor<2x2x3xf32>) -> tensor<1x8x3xf32>
  return %y : tensor<1x8x3xf32>
}

{-# dialect_resources: { builtin: {
  halves: "0x02000000003C00C0003800440000008000420045005400B4663201BC"
} } #-}
