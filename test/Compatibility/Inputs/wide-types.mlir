// Frozen: products in f64, i32 and i64.

func.func @f64(%x: tensor<1x2xf64>, %w: tensor<2x2xf64>, %b: tensor<2xf64>)
    -> (tensor<1x2xf64>, tensor<1x2xf64>) {
  %y = ref.fully_connected %x, %w, %b {activation = #ref.activation<relu>}
      : (tensor<1x2xf64>, tensor<2x2xf64>, tensor<2xf64>) -> tensor<1x2xf64>
  %z = ref.batch_matmul %x, %w {adjugate_rhs} : (tensor<1x2xf64>, tensor<2x2xf64>) -> tensor<1x2xf64>
  return %y, %z : tensor<1x2xf64>, tensor<1x2xf64>
}

func.func @i32(%x: tensor<1x2xi32>, %w: tensor<2x2xi32>, %b: tensor<2xi32>) -> tensor<1x2xi32> {
  %y = ref.fully_connected %x, %w, %b : (tensor<1x2xi32>, tensor<2x2xi32>, tensor<2xi32>) -> tensor<1x2xi32>
  return %y : tensor<1x2xi32>
}

func.func @i64(%x: tensor<1x2xi64>, %w: tensor<2x2xi64>) -> tensor<1x2xi64> {
  %y = ref.batch_matmul %x, %w {transpose_rhs} : (tensor<1x2xi64>, tensor<2x2xi64>) -> tensor<1x2xi64>
  return %y : tensor<1x2xi64>
}
