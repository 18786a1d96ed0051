// Which layers take a form. The products' count is the first size of the rhs.

// DEFINE: %{opt} = ref-opt %s --linalg-generalize-named-ops --ref-winograd
// RUN: %{opt}='triple=x86_64-linux-gnu cpu=haswell' | FileCheck %s --check-prefixes=CHECK,LEAST,PAIRS
// RUN: %{opt}='triple=x86_64-linux-gnu cpu=alderlake largest-patch=6' | FileCheck %s --check-prefixes=CHECK,FAST,BYTES
// RUN: %{opt}='largest-patch=0' | not grep ref_graph

// CHECK-LABEL: @large_image
// LEAST: ref_graph.product {{.*}} tensor<16x1x28x28x64xf32>, tensor<16x64x64xf32>
// FAST: ref_graph.product {{.*}} tensor<{{36|64}}x64x64xf32>
func.func @large_image(%x: tensor<1x58x58x64xf32>, %y: tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3x64x64xf32>
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x58x58x64xf32>, tensor<3x3x64x64xf32>)
      outs(%y : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %z : tensor<1x56x56x64xf32>
}

// Seven taps are runs of 3, 3 and 1.
// CHECK-LABEL: @open_length
// LEAST: ref_graph.product {{.*}} tensor<10x1x?x128xf32>, tensor<10x128x128xf32>
func.func @open_length(%x: tensor<1x?x128xf32>, %y: tensor<1x?x128xf32>) -> tensor<1x?x128xf32> {
  %w = arith.constant dense<0.5> : tensor<7x128x128xf32>
  %z = linalg.conv_1d_nwc_wcf ins(%x, %w : tensor<1x?x128xf32>, tensor<7x128x128xf32>)
      outs(%y : tensor<1x?x128xf32>) -> tensor<1x?x128xf32>
  return %z : tensor<1x?x128xf32>
}

// CHECK-LABEL: @bytes
// PAIRS: ref_graph.product {{.*}} tensor<16x64x64xi16>
// BYTES-NOT: ref_graph
func.func @bytes(%x: tensor<1x58x58x64xi8>, %y: tensor<1x56x56x64xi32>) -> tensor<1x56x56x64xi32> {
  %w = arith.constant dense<5> : tensor<3x3x64x64xi8>
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x58x58x64xi8>, tensor<3x3x64x64xi8>)
      outs(%y : tensor<1x56x56x64xi32>) -> tensor<1x56x56x64xi32>
  return %z : tensor<1x56x56x64xi32>
}

// The sums fit 32 bits, but not at four times their size.
// CHECK-LABEL: @deep_bytes
// CHECK-NOT: ref_graph
func.func @deep_bytes(%x: tensor<1x58x58x4096xi8>, %y: tensor<1x56x56x64xi32>) -> tensor<1x56x56x64xi32> {
  %w = arith.constant dense<-128> : tensor<3x3x4096x64xi8>
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x58x58x4096xi8>, tensor<3x3x4096x64xi8>)
      outs(%y : tensor<1x56x56x64xi32>) -> tensor<1x56x56x64xi32>
  return %z : tensor<1x56x56x64xi32>
}

// CHECK-LABEL: @waits_for_weights
// CHECK-NOT: ref_graph
func.func @waits_for_weights(%x: tensor<1x4x4x512xf32>, %y: tensor<1x2x2x512xf32>) -> tensor<1x2x2x512xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3x512x512xf32>
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x4x4x512xf32>, tensor<3x3x512x512xf32>)
      outs(%y : tensor<1x2x2x512xf32>) -> tensor<1x2x2x512xf32>
  return %z : tensor<1x2x2x512xf32>
}

// CHECK-LABEL: @few_channels
// LEAST-NOT: ref_graph
func.func @few_channels(%x: tensor<1x58x58x3xf32>, %y: tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32> {
  %w = arith.constant dense<0.5> : tensor<3x3x3x64xf32>
  %z = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x58x58x3xf32>, tensor<3x3x3x64xf32>)
      outs(%y : tensor<1x56x56x64xf32>) -> tensor<1x56x56x64xf32>
  return %z : tensor<1x56x56x64xf32>
}
