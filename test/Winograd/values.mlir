// RUN: ref-runner %s --entry line --input 1x7x1xf32=1,2,3,4,5,6,7 | FileCheck %s --check-prefix=LINE
// LINE: {{\[+}}321],
// LINE-NEXT: [432],
// LINE-NEXT: [543],
// LINE-NEXT: [654],
// LINE-NEXT: [765]]]

// A NaN reaches no other result of its patch.
// RUN: ref-runner %s --entry line --no-specialize --input 1x7x1xf32=nan,2,3,4,5,nan,7 | FileCheck %s --check-prefix=NAN
// NAN: {{\[+ *}}nan],
// NAN-NEXT: [432],
// NAN-NEXT: [543],
// NAN-NEXT: nan],
// NAN-NEXT: nan]]]

// RUN: ref-runner %s --entry bytes --input-shape 2x9x12x2 --check
// RUN: ref-runner %s --entry bytes --input 1x4x4x2xi8=-128 --check --no-specialize

// What follows a layer is in its last kernel, and all three share their tasks.
// RUN: ref-runner %s --entry layer --input-shape 1x130x130x32 --threads 2 --print-schedule \
// RUN:   | grep -E 'product|loops' | FileCheck %s --check-prefix=FUSED
// FUSED: loops 16x{{.*}} in group 0
// FUSED-NEXT: product 16x{{.*}} in group 0
// FUSED-NEXT: loops {{.*}} in group 0
// FUSED-NOT: {{.}}

// RUN: ref-runner %s --entry layer --input-shape 2x35x21x32 --no-specialize --threads 1 --check --output %t.npy
// RUN: ref-runner %s --entry layer --input-shape 2x35x21x32 --no-specialize --threads 3 --expect %t.npy

module attributes {ref.winograd = 2} {

func.func @line(%x: tensor<1x?x1xf32>) -> tensor<1x5x1xf32> {
  %w = arith.constant dense<[[[1.0]], [[10.0]], [[100.0]]]> : tensor<3x1x1xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x5x1xf32>
  %y = linalg.conv_1d_nwc_wcf ins(%x, %w : tensor<1x?x1xf32>, tensor<3x1x1xf32>)
      outs(%zeros : tensor<1x5x1xf32>) -> tensor<1x5x1xf32>
  return %y : tensor<1x5x1xf32>
}

func.func @bytes(%x: tensor<?x?x?x2xi8>) -> tensor<?x?x?x1xi32> {
  %w = arith.constant dense<[[[[-128, 127], [3, -128], [127, 127]], [[-128, -128], [1, 0], [-77, 5]],
                              [[127, -128], [-128, 9], [-128, -128]]]]> : tensor<1x3x3x2xi8>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?x?x?x2xi8>
  %height = tensor.dim %x, %c1 : tensor<?x?x?x2xi8>
  %width = tensor.dim %x, %c2 : tensor<?x?x?x2xi8>
  %rows = arith.subi %height, %c2 : index
  %columns = arith.subi %width, %c2 : index
  %start = arith.constant 7 : i32
  %starts = tensor.splat %start[%n, %rows, %columns] : tensor<?x?x?x1xi32>
  %image_zero = arith.constant 127 : i32
  %weight_zero = arith.constant -3 : i32
  %y = linalg.conv_2d_nhwc_fhwc_q ins(%x, %w, %image_zero, %weight_zero : tensor<?x?x?x2xi8>, tensor<1x3x3x2xi8>, i32, i32)
      outs(%starts : tensor<?x?x?x1xi32>) -> tensor<?x?x?x1xi32>
  return %y : tensor<?x?x?x1xi32>
}

func.func @layer(%x: tensor<?x?x?x32xf32>) -> tensor<?x?x?x32xf32> {
  %w = arith.constant dense<0.03> : tensor<3x3x32x32xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?x?x?x32xf32>
  %height = tensor.dim %x, %c1 : tensor<?x?x?x32xf32>
  %width = tensor.dim %x, %c2 : tensor<?x?x?x32xf32>
  %rows = arith.subi %height, %c2 : index
  %columns = arith.subi %width, %c2 : index
  %zero = arith.constant 0.0 : f32
  %zeros = tensor.splat %zero[%n, %rows, %columns] : tensor<?x?x?x32xf32>
  %y = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<?x?x?x32xf32>, tensor<3x3x32x32xf32>)
      outs(%zeros : tensor<?x?x?x32xf32>) -> tensor<?x?x?x32xf32>
  %z = linalg.abs ins(%y : tensor<?x?x?x32xf32>) outs(%y : tensor<?x?x?x32xf32>) -> tensor<?x?x?x32xf32>
  return %z : tensor<?x?x?x32xf32>
}

}
