// In 16 bits, a sum of ones would stop at 2048 or at 256.

// RUN: %each_way ref-runner %s --entry softmax --input 4096x2xf16=1 --expect 4096x2xf16=0.000244140625 --atol 0
func.func @softmax(%x: tensor<4096x2xf16>) -> tensor<4096x2xf16> {
  %y = linalg.softmax dimension(0) ins(%x : tensor<4096x2xf16>) outs(%x : tensor<4096x2xf16>) -> tensor<4096x2xf16>
  return %y : tensor<4096x2xf16>
}

// RUN: %each_way ref-runner %s --entry reduce --input 1000x2xbf16=1 --input 2xbf16=24,8 --expect 2xbf16=1024,1008 --atol 0
func.func @reduce(%x: tensor<1000x2xbf16>, %start: tensor<2xbf16>) -> tensor<2xbf16> {
  %y = linalg.reduce { arith.addf } ins(%x : tensor<1000x2xbf16>) outs(%start : tensor<2xbf16>) dimensions = [0]
  return %y : tensor<2xbf16>
}

// Each term is too large for an f16, and their sum is not.
// RUN: %each_way ref-runner %s --entry matmul --input 1x2xf16=300,-300 --input 2x1xf16=300,299 --expect 1x1xf16=300 --atol 0
// RUN: %each_way ref-runner %s --entry matmul --input 1x3000xf16=1 --input 3000x1xf16=1 --expect 1x1xf16=3000 --atol 0
func.func @matmul(%a: tensor<1x?xf16>, %b: tensor<?x1xf16>) -> tensor<1x1xf16> {
  %zeros = arith.constant dense<0.0> : tensor<1x1xf16>
  %y = linalg.matmul ins(%a, %b : tensor<1x?xf16>, tensor<?x1xf16>) outs(%zeros : tensor<1x1xf16>) -> tensor<1x1xf16>
  return %y : tensor<1x1xf16>
}

// RUN: %each_way ref-runner %s --entry convolve --input 601xbf16=1 --input 600xbf16=1 --expect 2xbf16=600 --atol 0
func.func @convolve(%x: tensor<601xbf16>, %filter: tensor<600xbf16>) -> tensor<2xbf16> {
  %zeros = arith.constant dense<0.0> : tensor<2xbf16>
  %y = linalg.conv_1d ins(%x, %filter : tensor<601xbf16>, tensor<600xbf16>) outs(%zeros : tensor<2xbf16>) -> tensor<2xbf16>
  return %y : tensor<2xbf16>
}

// LLVM would narrow a half that a loop carries by a call of its runtime library.
// RUN: %each_way ref-runner %s --entry carried_from_an_empty_tensor --input 4x8xbf16=2 --input 8xbf16=3 --expect bf16=6 --atol 0
func.func @carried_from_an_empty_tensor(%x: tensor<4x8xbf16>, %y: tensor<8xbf16>) -> tensor<bf16> {
  %empty = tensor.empty() : tensor<bf16>
  %last = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> ()>],
                          iterator_types = ["reduction", "reduction"]}
      ins(%x, %y : tensor<4x8xbf16>, tensor<8xbf16>) outs(%empty : tensor<bf16>) {
  ^bb0(%a: bf16, %b: bf16, %unused: bf16):
    %product = arith.mulf %a, %b : bf16
    linalg.yield %product : bf16
  } -> tensor<bf16>
  return %last : tensor<bf16>
}
