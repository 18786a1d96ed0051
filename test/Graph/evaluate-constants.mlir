// RUN: ref-opt %s --ref-normalize --ref-evaluate-constants --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic --implicit-check-not=_slice

// CHECK-LABEL: @mask
// CHECK: dense<{{\[\[}}true, false, false], [true, true, false]]>
func.func @mask() -> tensor<2x3xi1> {
  %mask = tensor.generate {
  ^bb0(%row: index, %column: index):
    %seen = arith.cmpi ule, %column, %row : index
    tensor.yield %seen : i1
  } : tensor<2x3xi1>
  return %mask : tensor<2x3xi1>
}

// CHECK-LABEL: @slices_and_sums
// CHECK: dense<[111, 217]>
func.func @slices_and_sums() -> tensor<2xi32> {
  %table = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : tensor<2x4xi32>
  %start = arith.constant dense<[100, 200]> : tensor<2xi32>
  %patch = arith.constant dense<[7, 9]> : tensor<2xi32>
  %odd = tensor.extract_slice %table[0, 1] [2, 2] [1, 2] : tensor<2x4xi32> to tensor<2x2xi32>
  %patched = tensor.insert_slice %patch into %odd[0, 0] [2, 1] [1, 1] : tensor<2xi32> into tensor<2x2xi32>
  %sums = linalg.reduce {arith.addi} ins(%patched : tensor<2x2xi32>) outs(%start : tensor<2xi32>) dimensions = [1]
  return %sums : tensor<2xi32>
}

// Subnormals, a signed zero, the largest number and an infinity.
// CHECK-LABEL: @halves
// CHECK: dense<[5.96046448E-8, -6.09755516E-5, -0.000000e+00, 6.550400e+04, 0xFF800000]>
func.func @halves() -> tensor<5xf32> {
  %stored = arith.constant dense_resource<halves> : tensor<5xf16>
  %wide = arith.extf %stored : tensor<5xf16> to tensor<5xf32>
  return %wide : tensor<5xf32>
}

// CHECK-LABEL: @concatenation
// CHECK: dense<{{\[\[}}1, 3, 4, 1], [2, 5, 6, 2]]>
func.func @concatenation() -> tensor<2x4xi8> {
  %side = arith.constant dense<[[1], [2]]> : tensor<2x1xi8>
  %middle = arith.constant dense<[[3, 4], [5, 6]]> : tensor<2x2xi8>
  %all = tensor.concat dim(1) %side, %middle, %side : (tensor<2x1xi8>, tensor<2x2xi8>, tensor<2x1xi8>) -> tensor<2x4xi8>
  return %all : tensor<2x4xi8>
}

// CHECK-LABEL: @past_the_budget
// CHECK: linalg.generic
func.func @past_the_budget() -> tensor<1000000xindex> {
  %positions = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<1000000xindex>
  return %positions : tensor<1000000xindex>
}

{-# dialect_resources: { builtin: { halves: "0x020000000100FF830080FF7B00FC" } } #-}
