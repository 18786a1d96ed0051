// One product of each regime.

!q = !quant.uniform<i8:f32, 0.5>

func.func @many_rows(%x: tensor<384x384xf32>) -> tensor<384x1536xf32> {
  %w = arith.constant dense<1.0> : tensor<384x1536xf32>
  %y = ref.fully_connected %x, %w : (tensor<384x384xf32>, tensor<384x1536xf32>) -> tensor<384x1536xf32>
  return %y : tensor<384x1536xf32>
}

func.func @one_row(%x: tensor<1x2048xf32>) -> tensor<1x2048xf32> {
  %w = arith.constant dense<1.0> : tensor<2048x2048xbf16>
  %y = ref.fully_connected %x, %w : (tensor<1x2048xf32>, tensor<2048x2048xbf16>) -> tensor<1x2048xf32>
  return %y : tensor<1x2048xf32>
}

func.func @few_rows_transposed(%a: tensor<2x4096xf32>, %b: tensor<509x4096xf32>) -> tensor<2x509xf32> {
  %c = ref.batch_matmul %a, %b {transpose_rhs} : (tensor<2x4096xf32>, tensor<509x4096xf32>) -> tensor<2x509xf32>
  return %c : tensor<2x509xf32>
}

func.func @tiny_matrices(%a: tensor<9999x3x3xf32>) -> tensor<9999x3x3xf32> {
  %c = ref.batch_matmul %a, %a : (tensor<9999x3x3xf32>, tensor<9999x3x3xf32>) -> tensor<9999x3x3xf32>
  return %c : tensor<9999x3x3xf32>
}

func.func @bytes(%a: tensor<251x251x!q>) -> tensor<251x251xi32> {
  %c = ref.batch_matmul %a, %a : (tensor<251x251x!q>, tensor<251x251x!q>) -> tensor<251x251xi32>
  return %c : tensor<251x251xi32>
}

func.func @unknown_sizes(%a: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c = ref.batch_matmul %a, %a : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}
