// LLVM finds that the product is NaN, and folds the polynomial that reads it.

// RUN: %each_way ref-runner %s --entry exp --input-shape 7x7 --input-shape 7x1 --expect 7x1xf16=nan
func.func @exp(%x: tensor<7x7xf16>, %w: tensor<7x1xf16>) -> tensor<7x1xf16> {
  %nan = arith.constant dense<0x7E00> : tensor<1xf16>
  %y = ref.fully_connected %x, %w, %nan : (tensor<7x7xf16>, tensor<7x1xf16>, tensor<1xf16>) -> tensor<7x1xf16>
  %z = math.exp %y : tensor<7x1xf16>
  return %z : tensor<7x1xf16>
}

// RUN: %each_way ref-runner %s --entry expm1 --input-shape 7x7 --input-shape 7x1 --expect 7x1xf16=nan
func.func @expm1(%x: tensor<7x7xf16>, %w: tensor<7x1xf16>) -> tensor<7x1xf16> {
  %nan = arith.constant dense<0x7E00> : tensor<1xf16>
  %y = ref.fully_connected %x, %w, %nan : (tensor<7x7xf16>, tensor<7x1xf16>, tensor<1xf16>) -> tensor<7x1xf16>
  %z = math.expm1 %y : tensor<7x1xf16>
  return %z : tensor<7x1xf16>
}

// RUN: %each_way ref-runner %s --entry erfc --input-shape 7x7 --input-shape 7x1 --expect 7x1xf16=nan
func.func @erfc(%x: tensor<7x7xf16>, %w: tensor<7x1xf16>) -> tensor<7x1xf16> {
  %nan = arith.constant dense<0x7E00> : tensor<1xf16>
  %y = ref.fully_connected %x, %w, %nan : (tensor<7x7xf16>, tensor<7x1xf16>, tensor<1xf16>) -> tensor<7x1xf16>
  %z = math.erfc %y : tensor<7x1xf16>
  return %z : tensor<7x1xf16>
}
