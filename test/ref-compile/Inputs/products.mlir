// One product of each kind of operands, small enough to compile at once.

!q8 = !quant.uniform<i8:f32, 0.5:3>
!w8 = !quant.uniform<i8:f32, 0.5>
!q16 = !quant.uniform<i16:f32, 0.5>

func.func @f32(%a: tensor<16x64xf32>, %b: tensor<64x16xf32>) -> tensor<16x16xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<16x64xf32>, tensor<64x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}

func.func @f16(%a: tensor<16x64xf16>, %b: tensor<64x16xf16>) -> tensor<16x16xf16> {
  %c = ref.batch_matmul %a, %b : (tensor<16x64xf16>, tensor<64x16xf16>) -> tensor<16x16xf16>
  return %c : tensor<16x16xf16>
}

func.func @bf16(%a: tensor<16x64xbf16>, %b: tensor<64x16xbf16>) -> tensor<16x16xbf16> {
  %c = ref.batch_matmul %a, %b : (tensor<16x64xbf16>, tensor<64x16xbf16>) -> tensor<16x16xbf16>
  return %c : tensor<16x16xbf16>
}

func.func @q8(%a: tensor<16x64x!q8>) -> tensor<16x16x!q8> {
  %bits = arith.constant dense<7> : tensor<64x16xi8>
  %b = quant.scast %bits : tensor<64x16xi8> to tensor<64x16x!w8>
  %c = ref.batch_matmul %a, %b : (tensor<16x64x!q8>, tensor<64x16x!w8>) -> tensor<16x16x!q8>
  return %c : tensor<16x16x!q8>
}

func.func @large_q8(%a: tensor<16x64x!q8>) -> tensor<16x16x!q8> {
  %bits = arith.constant dense<65> : tensor<64x16xi8>
  %b = quant.scast %bits : tensor<64x16xi8> to tensor<64x16x!w8>
  %c = ref.batch_matmul %a, %b : (tensor<16x64x!q8>, tensor<64x16x!w8>) -> tensor<16x16x!q8>
  return %c : tensor<16x16x!q8>
}

func.func @q16(%a: tensor<16x64x!q16>) -> tensor<16x16x!q16> {
  %bits = arith.constant dense<7> : tensor<64x16xi8>
  %b = quant.scast %bits : tensor<64x16xi8> to tensor<64x16x!w8>
  %c = ref.batch_matmul %a, %b : (tensor<16x64x!q16>, tensor<64x16x!w8>) -> tensor<16x16x!q16>
  return %c : tensor<16x16x!q16>
}

func.func @weights(%a: tensor<16x64xf32>) -> tensor<16x16xf32> {
  %b = arith.constant dense<0.3> : tensor<64x16xf32>
  %c = ref.batch_matmul %a, %b : (tensor<16x64xf32>, tensor<64x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}
