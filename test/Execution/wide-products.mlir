// RUN: %python %S/Inputs/wide_products.py %t %each_way ref-runner
// RUN: ref-opt %s --ref-normalize --ref-recognize-products --ref-schedule='triple=x86_64-linux-gnu cpu=haswell' | FileCheck %s

// Upstream's products in these types get the same kernels.
// CHECK-LABEL: @matmuls
// CHECK: dot = "fma"
// CHECK-COUNT-2: dot = "mla"
func.func @matmuls(%a: tensor<8x8xf64>, %b: tensor<8x8xi32>, %c: tensor<8x8xi64>)
    -> (tensor<8x8xf64>, tensor<8x8xi32>, tensor<8x8xi64>) {
  %x = linalg.matmul ins(%a, %a : tensor<8x8xf64>, tensor<8x8xf64>) outs(%a : tensor<8x8xf64>) -> tensor<8x8xf64>
  %y = linalg.matmul ins(%b, %b : tensor<8x8xi32>, tensor<8x8xi32>) outs(%b : tensor<8x8xi32>) -> tensor<8x8xi32>
  %z = linalg.matmul ins(%c, %c : tensor<8x8xi64>, tensor<8x8xi64>) outs(%c : tensor<8x8xi64>) -> tensor<8x8xi64>
  return %x, %y, %z : tensor<8x8xf64>, tensor<8x8xi32>, tensor<8x8xi64>
}
