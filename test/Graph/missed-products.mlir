// A sum of products that misses the fast path says why, and no other op does.

// RUN: ref-opt %s --ref-to-llvm=threads=1 --verify-diagnostics -o /dev/null
// RUN: ref-runner %s --entry masked --profile | FileCheck %s
// CHECK: loops 4x16x8 (not the fast path: its body does more than add a product to one sum)

#lhs = affine_map<(m, n, k) -> (m, k)>
#rhs = affine_map<(m, n, k) -> (k, n)>
#sums = affine_map<(m, n, k) -> (m, n)>
#product = {indexing_maps = [#lhs, #rhs, #sums], iterator_types = ["parallel", "parallel", "reduction"]}

func.func @masked(%x: tensor<4x8xf32>, %w: tensor<8x16xf32>, %start: tensor<4x16xf32>) -> tensor<4x16xf32> {
  // expected-remark @below {{this sum of products runs as plain loops: its body does more}}
  %y = linalg.generic #product ins(%x, %w : tensor<4x8xf32>, tensor<8x16xf32>) outs(%start : tensor<4x16xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %term = arith.mulf %a, %b : f32
    %size = math.absf %term : f32
    %next = arith.addf %sum, %size : f32
    linalg.yield %next : f32
  } -> tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}

func.func @narrow_sums(%x: tensor<4x8xi8>, %w: tensor<8x16xi8>, %start: tensor<4x16xi16>) -> tensor<4x16xi16> {
  // expected-remark @below {{no kernel multiplies these element types}}
  %y = linalg.matmul ins(%x, %w : tensor<4x8xi8>, tensor<8x16xi8>) outs(%start : tensor<4x16xi16>) -> tensor<4x16xi16>
  return %y : tensor<4x16xi16>
}

// Nothing is read twice, so plain loops lose nothing.
func.func @dot(%x: tensor<64xf32>, %start: tensor<f32>) -> tensor<f32> {
  %y = linalg.dot ins(%x, %x : tensor<64xf32>, tensor<64xf32>) outs(%start : tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
