// Exact where the bits are fixed, and one step with an adjugate.
// RUN: print-tolerances %s quantized 2x2xf32=1,2,3,4 | FileCheck %s --check-prefix QUANTIZED --match-full-lines
// QUANTIZED: 0.000000
// QUANTIZED-NEXT: 1.000000
!q = tensor<2x2x!quant.uniform<i8:f32, 0.3>>
func.func @quantized(%real: tensor<2x2xf32>) -> (tensor<2x2xf32>, !q) {
  %x = quant.qcast %real : tensor<2x2xf32> to !q
  %plain = ref.batch_matmul %x, %x : (!q, !q) -> !q
  %back = quant.dcast %plain : !q to tensor<2x2xf32>
  %adjugate = ref.batch_matmul %x, %x {adjugate_lhs} : (!q, !q) -> !q
  return %back, %adjugate : tensor<2x2xf32>, !q
}

// A sum of 1 gets 2 to 4 times 2^-24 * (K + 4 + sqrt(K)): 1.2e-6 to 2.4e-6 for
// K = 4, and 5e-4 to 1e-3 for K = 4096. The next layer multiplies it by 1000.
// RUN: print-tolerances %s chain 1x4xf32=0.5 | FileCheck %s --check-prefix SHORT
// SHORT: {{^0.00000[12]$}}
// RUN: print-tolerances %s chain 1x4096xf32=0.015625 | FileCheck %s --check-prefix LONG
// LONG: {{^0.000[4-9]}}
// LONG-NEXT: {{^0.[4-9]}}
!one = tensor<1x1xf32>
func.func @chain(%x: tensor<1x?xf32>) -> (!one, !one) {
  %sum = ref.batch_matmul %x, %x {transpose_rhs} : (tensor<1x?xf32>, tensor<1x?xf32>) -> !one
  %w = arith.constant dense<1000.> : !one
  %amplified = ref.fully_connected %sum, %w : (!one, !one) -> !one
  return %sum, %amplified : !one, !one
}

// 2048 is far from a tie, and 2049 is one.
// RUN: print-tolerances %s narrowed 1x2xf16=2048,0 | FileCheck %s --check-prefix FAR --match-full-lines
// FAR: 0.000000
// RUN: print-tolerances %s narrowed 1x2xf16=2048,1 | FileCheck %s --check-prefix TIE --match-full-lines
// TIE: 4.000000
func.func @narrowed(%x: tensor<1x2xf16>) -> tensor<1x1xf16> {
  %w = arith.constant dense<1.> : tensor<2x1xf16>
  %y = ref.fully_connected %x, %w : (tensor<1x2xf16>, tensor<2x1xf16>) -> tensor<1x1xf16>
  return %y : tensor<1x1xf16>
}

// A sum that cancels has the errors of its terms; a maximum has none.
// RUN: print-tolerances %s reductions 3xf32=1000,0,-1000 | FileCheck %s --check-prefix REDUCTIONS
// REDUCTIONS: {{^0.0([1-9]|0[1-9])}}
// REDUCTIONS-NEXT: 0.000000
func.func @reductions(%x: tensor<3xf32>) -> (tensor<f32>, tensor<f32>) {
  %zero = arith.constant dense<0.> : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<3xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  %max = linalg.reduce { arith.maximumf } ins(%x : tensor<3xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  return %sum, %max : tensor<f32>, tensor<f32>
}

// The length of a sum counts even where only a strided operand gives it.
// RUN: print-tolerances %s strided 2x4096xf32=1 | FileCheck %s --check-prefix STRIDED
// STRIDED: {{^[1-4]\.}}
func.func @strided(%x: tensor<2x4096xf32>) -> tensor<1xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %sum = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i * 2, k)>, affine_map<(i, k) -> (i)>],
                         iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x4096xf32>) outs(%zero : tensor<1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %next = arith.addf %in, %out : f32
    linalg.yield %next : f32
  } -> tensor<1xf32>
  return %sum : tensor<1xf32>
}
